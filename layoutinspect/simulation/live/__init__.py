"""`footprint --live`: the code runs on a real JVM, and its result is weighed from a heap dump."""
