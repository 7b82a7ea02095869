"""Standard input and pipes, copied to a file, because a dump is read more than once."""

import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from layoutinspect.dumps.histogram import MAX_MEBIBYTES
from layoutinspect.errors import InputError
from layoutinspect.files import PathLike
from layoutinspect.hprof.signature import DUMP_STARTS, HEADER_SIZE


class Copy(os.PathLike[str]):
    """Opens as the copy, and is named in messages as the original."""

    def __init__(self, folder: str, name: str) -> None:
        self._folder, self._name = folder, name

    def __fspath__(self) -> str:
        return str(Path(self._folder, Path(self._name).name))

    def __str__(self) -> str:
        return self._name


@contextmanager
def as_regular_file(path: PathLike) -> Iterator[PathLike]:
    is_standard_input = os.fspath(path) == "-"
    if not (is_standard_input or Path(path).is_fifo() or Path(path).is_socket() or Path(path).is_char_device()):
        yield path
        return
    if is_standard_input and sys.stdin is None:
        raise InputError("standard input is closed")
    with TemporaryDirectory(prefix="layoutinspect-") as folder:
        copy = Copy(folder, "standard input" if is_standard_input else str(path))
        try:
            with ExitStack() as files:
                source = sys.stdin.buffer if is_standard_input else files.enter_context(Path(path).open("rb"))
                target = files.enter_context(Path(copy).open("wb"))
                target.write(head := source.read(HEADER_SIZE))
                if head.startswith(DUMP_STARTS):
                    shutil.copyfileobj(source, target)
                else:  # with the head, this is enough to be over the limit
                    target.write(source.read(MAX_MEBIBYTES << 20))
        except OSError as error:
            raise InputError(f"{copy}: cannot copy it to a temporary file: {error.strerror}") from None
        yield copy
