"""A dump's bytes, read forwards."""

import io
import os
from concurrent.futures import ThreadPoolExecutor

from isal import igzip, isal_zlib

from layoutinspect.files import PathLike


class Plain:
    damage = ""

    def __init__(self, path: PathLike) -> None:
        self._file = io.FileIO(path)
        self._size = os.fstat(self._file.fileno()).st_size

    def read_into(self, buffer: memoryview) -> int:
        return self._file.readinto(buffer) or 0

    def skip(self, count: int) -> bool:
        """Whether there were that many bytes."""
        return self._file.seek(min(count, self._size + 1), os.SEEK_CUR) <= self._size

    def consumed(self) -> int:
        """Bytes of the file on disk."""
        return min(self._file.tell(), self._size)

    def close(self) -> None:
        self._file.close()


class Gzipped(Plain):
    """Inflates on another core, one block ahead. The stream ends where the file is cut off or damaged."""

    _STEP, _STEPS = 1 << 16, 16

    def __init__(self, path: PathLike) -> None:
        super().__init__(path)
        self._inflated = igzip.IGzipFile(fileobj=self._file, mode="rb")  # type: ignore[no-untyped-call]
        self._thread = ThreadPoolExecutor(1)
        self._next = self._thread.submit(self._inflate)
        self._block = memoryview(b"")
        self._consumed = 0

    def read_into(self, buffer: memoryview) -> int:
        taken = self._take(len(buffer))
        buffer[: len(taken)] = taken
        return len(taken)

    def skip(self, count: int) -> bool:
        while count and (taken := self._take(count)):
            count -= len(taken)
        return not count

    def consumed(self) -> int:
        return self._consumed

    def close(self) -> None:
        self._thread.shutdown()
        super().close()

    def _take(self, most: int) -> memoryview:
        if not self._block:
            block, self._consumed, self.damage = self._next.result()
            self._block = memoryview(block)
            self._next = self._thread.submit(
                lambda: (b"", self._consumed, self.damage) if self.damage else self._inflate()
            )
        taken, self._block = self._block[:most], self._block[most:]
        return taken

    def _inflate(self) -> tuple[bytes, int, str]:
        steps, damage = [], ""
        try:
            for _ in range(self._STEPS):  # small steps, because the one that fails is lost
                steps.append(self._inflated.read1(self._STEP))
        except EOFError:
            damage = "it is cut off"
        except (igzip.BadGzipFile, isal_zlib.error) as error:  # type: ignore[misc]
            damage = f"its compressed data is damaged ({error})"
        return b"".join(steps), self._file.tell(), damage
