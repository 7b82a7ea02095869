"""Holding our predictions against a real JVM."""
