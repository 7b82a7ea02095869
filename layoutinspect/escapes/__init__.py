"""Escape analysis: whether the JIT needs to allocate an object at all."""
