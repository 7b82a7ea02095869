"""The door to the part that needs the extra `[heapdump]`."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from layoutinspect.classpath.parallel import Progress
from layoutinspect.errors import InputError
from layoutinspect.files import PathLike
from layoutinspect.hprof.signature import read_signature

if TYPE_CHECKING:
    from layoutinspect.hprof.dump import Dump


@contextmanager
def open_dump(path: PathLike, progress: Progress | None) -> Iterator["Dump"]:
    """An InputError from inside the block gets the file's name."""
    signature = read_signature(path)
    try:
        from layoutinspect.hprof.dump import Dump
    except ImportError as error:
        raise InputError(
            f"{path}: reading a heap dump needs the extra [heapdump] ({error}); install it with"
            ' `pip install numba isal`, or with `pip install ".[heapdump]"` in a clone of layoutinspect'
        ) from None
    try:
        yield Dump(signature, progress)
    except OSError as error:
        raise InputError(f"{path}: cannot read it: {error.strerror}") from None
    except MemoryError:
        raise InputError(f"{path}: there is not enough memory to analyse it") from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
