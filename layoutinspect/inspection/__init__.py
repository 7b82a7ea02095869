"""One class at a time: its layout, its metadata, and both against a real JVM."""
