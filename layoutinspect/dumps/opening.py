"""The door to the part that needs the extra `[heapdump]`."""

import errno
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from layoutinspect.classpath.parallel import Progress
from layoutinspect.dumps.piped import Copy, as_regular_file
from layoutinspect.errors import InputError
from layoutinspect.files import PathLike
from layoutinspect.hprof.signature import read_signature
from layoutinspect.vm.model import VM
from layoutinspect.workspace import Workspace

if TYPE_CHECKING:
    from layoutinspect.dumps.graphed import GraphedHeap
    from layoutinspect.hprof.dump import Dump


@contextmanager
def open_dump(path: PathLike, progress: Progress | None) -> Iterator["Dump"]:
    """An InputError from inside the block gets the file's name."""
    signature = read_signature(path)
    with _guarded(path):
        from layoutinspect.hprof.dump import Dump

        yield Dump(signature, progress)


@contextmanager
def _guarded(path: PathLike) -> Iterator[None]:
    try:
        yield
    except ImportError as error:
        raise InputError(
            f"{path}: reading a heap dump needs the extra [heapdump] ({error}); install it with"
            ' `pip install numba isal`, or with `pip install ".[heapdump]"` in a clone of layoutinspect'
        ) from None
    except (OSError, MemoryError) as error:
        if isinstance(error, OSError) and error.errno != errno.ENOMEM:
            raise InputError(f"{path}: cannot read it: {error.strerror}") from None
        raise InputError(f"{path}: there is not enough memory to analyse it") from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


@contextmanager
def open_graph(
    path: PathLike,
    workspace: Workspace,
    progress: Progress | None = None,
    stated: VM | None = None,
    later_stages: int = 0,
) -> Iterator["GraphedHeap"]:
    """The bar of `progress` leaves room for the caller's `later_stages`. `stated` is the VM that made the dump."""
    with as_regular_file(path) as given, ExitStack() as stack:
        signature = read_signature(given)
        stages = _Stages(progress, Path(given).stat().st_size, signature.gzipped + 3 + later_stages)
        file = given
        if signature.gzipped:  # a graph reads values where they lie
            with _guarded(given):
                file = Copy(stack.enter_context(TemporaryDirectory(prefix="layoutinspect-")), str(given))
                _inflate(given, file, stages.report)
        with open_dump(file, stages.report) as dump:
            from layoutinspect.dumps.graphed import GraphedHeap
            from layoutinspect.hprof.linking import link

            linked = link(dump)
            stages.advance()
            try:
                yield GraphedHeap(file, linked, workspace, stated, stages.advance)
            finally:  # Windows cannot remove a file that is mapped
                linked.graph.data = linked.graph.data[:0].copy()


class _Stages:
    """Several jobs as one bar, whose length is the file's."""

    def __init__(self, progress: Progress | None, size: int, count: int) -> None:
        self._progress, self._size, self._count, self._done = progress, size, count, 0

    def report(self, done: int, total: int) -> None:
        if self._progress and self._done < self._count:
            self._progress(self._size * (self._done * total + done) // (self._count * total), self._size)
        self._done += done == total

    def advance(self) -> None:
        self.report(1, 1)


def _inflate(source: PathLike, target: PathLike, progress: Progress) -> None:
    from layoutinspect.graph.columns import no_room
    from layoutinspect.hprof.linking import not_whole
    from layoutinspect.hprof.streams import Gzipped

    size, buffer = Path(source).stat().st_size, memoryview(bytearray(1 << 20))
    with closing(Gzipped(source)) as stream:
        try:
            with Path(target).open("wb") as file:
                while count := stream.read_into(buffer):
                    file.write(buffer[:count])
                    progress(stream.consumed(), size + 1)
        except OSError as error:
            raise no_room(error) from None
        if stream.damage:
            raise not_whole(stream.damage)
    progress(size, size)
