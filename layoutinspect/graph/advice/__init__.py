"""What to change in a heap, and what each change saves."""
