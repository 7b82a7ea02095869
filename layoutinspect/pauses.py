"""We make millions of small records and few cycles, so Python's frequent collections are wasted time."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

_THRESHOLDS = (200_000, 50, 50)


@contextmanager
def few_collections() -> Iterator[None]:
    """For the length of a job; as a decorator too. Afterwards the caller has its own settings back."""
    before = gc.get_threshold()
    if not 0 < before[0] < _THRESHOLDS[0]:  # off, or raised already
        yield
        return
    gc.set_threshold(*_THRESHOLDS)
    try:
        yield
    finally:
        gc.set_threshold(*before)
