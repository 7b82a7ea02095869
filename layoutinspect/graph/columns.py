"""Room for columns. Large ones are mapped temporary files, so the system can page them out, and they leave no trace."""

import mmap
import os
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from layoutinspect.errors import InputError

T = TypeVar("T")
S = TypeVar("S", bound=np.generic)

LARGE = 4 << 20
"""Bytes."""
STRETCH = 1 << 18
"""Rows: few enough for numpy's temporaries to stay small."""
_MOST_THREADS = 4


def column(length: int, dtype: type[S]) -> NDArray[S]:
    """Zeros. Its file has no name, and goes when the last view of it does."""
    size = int(length) * np.dtype(dtype).itemsize
    if size < LARGE:
        return np.zeros(length, dtype)
    try:
        with tempfile.TemporaryFile() as file:
            if hasattr(os, "posix_fallocate"):  # or a full disk would be a crash on some later write
                os.posix_fallocate(file.fileno(), 0, size)
            else:
                file.truncate(size)
            mapped = mmap.mmap(file.fileno(), size)
    except OSError as error:
        raise no_room(error) from None
    with suppress(AttributeError, OSError):  # where it works, writing takes far fewer faults
        mapped.madvise(mmap.MADV_HUGEPAGE)
    return np.ndarray(length, dtype, mapped)


def no_room(error: OSError) -> InputError:
    return InputError(
        f"there is not enough memory or room in {tempfile.gettempdir()} to analyse it ({error.strerror});"
        " TMPDIR names another folder"
    )


def rest(*columns: NDArray[Any]) -> None:
    """Leaves mapped columns to the page cache until they are next used."""
    for each in columns:
        owner: object = each
        while isinstance(owner, np.ndarray):
            owner = owner.base
        if isinstance(owner, mmap.mmap) and hasattr(mmap, "MADV_DONTNEED"):
            owner.madvise(mmap.MADV_DONTNEED)


def stretches(length: int) -> Iterator[slice]:
    return (slice(at, min(at + STRETCH, length)) for at in range(0, length, STRETCH))


def threads() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(cores, _MOST_THREADS)


def in_parallel(work: Callable[[slice], T], length: int) -> list[T]:
    """Gives each stretch of the rows to some thread."""
    pool = ThreadPoolExecutor(threads())
    try:
        return list(pool.map(work, stretches(length)))
    finally:
        pool.shutdown(cancel_futures=True)
