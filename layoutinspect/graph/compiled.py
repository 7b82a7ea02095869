"""Python functions compiled to machine code that runs without the interpreter's lock.

numba's cache notices a change to a kernel's own file only. After editing a helper or a constant, delete `__pycache__`.
"""

import os
import stat
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core.compiler import Compiler
from numba.core.targetconfig import ConfigStack
from numba.extending import register_jitable
from numpy.typing import NDArray

F = TypeVar("F", bound=Callable[..., Any])

Bytes = NDArray[np.uint8]
Numbers = NDArray[np.int64]
Indexes = NDArray[np.uint32]

DUMPED = "Array(u1, 1, 'C', True)"
"""The bytes of a dump, in a kernel's signature. With one type for them, their helpers are compiled once."""

_ODD, _OTHER_ODD = np.uint64(0x9E3779B97F4A7C15), np.uint64(0xC2B2AE3D27D4EB4F)
_IDLE_PASSES = ("InlineClosureLikes", "NopythonRewrites", "InlineOverloads", "InlineInlinables", "WithLifting")
"""Kernels have no closures, no arithmetic on whole arrays and no `with`, and LLVM does the inlining."""
_numba: Any = numba
_jitable: Any = register_jitable
_Compiler: Any = Compiler
_callers: Any = ConfigStack


class _Quick(_Compiler):  # type: ignore[misc]
    """Leaves out work that numba does twice, which is a third of a first run."""

    def define_pipelines(self) -> Any:
        caller = _callers().top()  # a helper is compiled again for each caller whose flags differ
        caller.forceinline, caller.release_gil, caller.no_cpython_wrapper = True, False, True
        codegen = self.state.targetctx.codegen()
        library = self.state.library = codegen.create_library(self.state.func_id.func_qualname)
        library.enable_object_caching()

        def optimise() -> None:
            passes, builder = codegen._module_pass_manager()
            passes.run(library._final_module, builder)

        # The passes before that one serve to prune reference counts, of which there are none.
        library._optimize_functions, library._optimize_final_module = _spare_wrapper, optimise
        [pipeline] = super().define_pipelines()
        pipeline.passes = [each for each in pipeline.passes if each[0].__name__ not in _IDLE_PASSES]
        pipeline.finalize()
        return [pipeline]


def _spare_wrapper(module: Any) -> None:
    """The code that unpacks a kernel's arguments is long, and runs too seldom to be worth optimising."""
    for function in module.functions:
        if module.name == "wrapper" and not function.is_declaration:
            function.add_function_attribute("noinline")
            function.add_function_attribute("optnone")


_OPTIONS = {"_nrt": False, "no_cfunc_wrapper": True, "error_model": "numpy"}
if numba.__version__.startswith("0.68."):  # `_Quick` uses its private parts, so any other release goes the usual way
    _OPTIONS["pipeline_class"] = _Quick


def kernel(parameters: str) -> Callable[[F], F]:
    """Compiles at once, for these numba types. A kernel allocates nothing, and so needs no reference counts."""

    def compile_(function: F) -> F:
        try:
            with _caching_in(_numba.config.CACHE_DIR or _cache_folder()):
                cached = _numba.njit(cache=True, nogil=True, **_OPTIONS)(function)
            with suppress(AttributeError):  # before loading, numba imports its compiler, which takes longer than a scan
                cached._cache.load_overload = cached._cache._load_overload
            cached.compile(f"({parameters},)")
            cached.disable_compile()
            return cast(F, cached)
        except Exception:  # no folder can be written, or the cache is damaged; any other fault comes again
            return cast(F, _numba.njit(f"({parameters},)", nogil=True, **_OPTIONS)(function))

    return compile_


def helper(function: F) -> F:
    """Kernels can call it, and it stays a plain function for everyone else."""
    return cast(F, _jitable(forceinline=True, **_OPTIONS)(function))


@contextmanager
def _caching_in(folder: str) -> Iterator[None]:
    before, _numba.config.CACHE_DIR = _numba.config.CACHE_DIR, folder
    try:
        yield
    finally:
        _numba.config.CACHE_DIR = before


@cache
def _cache_folder() -> str:
    """Empty for `__pycache__`. What is cached is run, so elsewhere nobody but this user may be able to write it."""
    own = Path(__file__).with_name("__pycache__")
    if not hasattr(os, "geteuid") or os.access(own if own.exists() else own.parent, os.W_OK):
        return ""
    user = os.geteuid()
    usual = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111 (never raises)
    for folder in (Path(usual, "layoutinspect"), Path(tempfile.gettempdir(), f"layoutinspect-{user}")):
        with suppress(OSError):
            if folder.is_absolute():
                folder.mkdir(0o700, parents=True, exist_ok=True)
                found, above = folder.lstat(), folder.parent.stat()
                is_private = (
                    found.st_uid == user and found.st_mode == stat.S_IFDIR | 0o700 | found.st_mode & stat.S_ISGID
                )
                if is_private and above.st_uid in (0, user) and os.access(folder, os.W_OK):
                    return str(folder)
    raise PermissionError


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
