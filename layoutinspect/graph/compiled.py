"""Python functions compiled to machine code that runs without the interpreter's lock.

numba's cache notices a change to a kernel's own file only. After editing a helper or a constant, delete `__pycache__`.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.extending import register_jitable
from numpy.typing import NDArray

F = TypeVar("F", bound=Callable[..., Any])

Bytes = NDArray[np.uint8]
Numbers = NDArray[np.int64]
Indexes = NDArray[np.uint32]

_ODD, _OTHER_ODD = np.uint64(0x9E3779B97F4A7C15), np.uint64(0xC2B2AE3D27D4EB4F)
_jit: Any = numba.njit
_jitable: Any = register_jitable


def kernel(parameters: str) -> Callable[[F], F]:
    """Compiles at once, for these numba types. A kernel allocates nothing, and so needs no reference counts."""

    def compile_(function: F) -> F:
        options = {"nogil": True, "_nrt": False, "no_cfunc_wrapper": True, "error_model": "numpy"}
        try:
            cached = _jit(cache=True, **options)(function)
            with suppress(AttributeError):  # before loading, numba imports its compiler, which takes longer than a scan
                cached._cache.load_overload = cached._cache._load_overload
            cached.compile(f"({parameters},)")
            cached.disable_compile()
            return cast(F, cached)
        except Exception:  # no folder can be written, or the cache is damaged; any other fault comes again
            return cast(F, _jit(f"({parameters},)", **options)(function))

    return compile_


def helper(function: F) -> F:
    """Kernels can call it, and it stays a plain function for everyone else."""
    return cast(F, _jitable(_nrt=False, forceinline=True)(function))


@helper
def u4(data: Bytes, at: int) -> np.int64:
    # With an unsigned index there is no test for a negative one, and the four loads become one.
    return (
        np.int64(data[np.uint64(at)]) << 24
        | np.int64(data[np.uint64(at + 1)]) << 16
        | np.int64(data[np.uint64(at + 2)]) << 8
        | np.int64(data[np.uint64(at + 3)])
    )


@helper
def identifier(data: Bytes, at: int, size: int) -> np.int64:
    return u4(data, at) if size == 4 else u4(data, at) << 32 | u4(data, at + 4)


@helper
def mixed(state: Any, word: Any) -> Any:
    state = (state ^ np.uint64(word)) * _ODD
    state = (state ^ state >> np.uint64(32)) * _OTHER_ODD
    return state ^ state >> np.uint64(29)
