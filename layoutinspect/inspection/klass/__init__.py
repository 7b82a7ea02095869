"""What an object's class pointer leads to."""
