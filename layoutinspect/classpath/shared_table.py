"""The format of the embedded indexes: rows by class name, each stored once for all the releases that share it."""

from bisect import bisect_right
from collections.abc import Callable
from functools import cached_property
from pathlib import Path

import msgspec

from layoutinspect.classfile.reader import MAX_CLASS_BYTES
from layoutinspect.classpath.zipreader import ZipReader, map_file

INDEX_FOLDER = Path(__file__).with_name("index")
RUNS = "runs/"

Rows = list[tuple[list[int], msgspec.Raw]]
"""Each form that a class has had, as JSON, after the releases that have it."""


class SharedTable:
    """A zip of runs of keys in order, each run under its first key, so that a look-up unpacks only one."""

    def __init__(self, file_name: str, unpack: Callable[[bytes], bytes] = bytes) -> None:
        self.path = INDEX_FOLDER / file_name
        self._unpack = unpack
        self._runs: dict[str, dict[str, msgspec.Raw]] = {}

    def member(self, name: str) -> bytes:
        return self._unpack(self._zip.read(name, MAX_CLASS_BYTES))

    def row(self, key: str, release: int) -> msgspec.Raw | None:
        run = self._run_names[bisect_right(self._run_names, RUNS + key) - 1]
        if run not in self._runs:
            self._runs[run] = msgspec.json.decode(self.member(run), type=dict[str, msgspec.Raw])
        if key not in self._runs[run]:
            return None
        rows = msgspec.json.decode(self._runs[run][key], type=Rows)
        return next((row for releases, row in rows if release in releases), None)

    @cached_property
    def _zip(self) -> ZipReader:
        return ZipReader(map_file(self.path))

    @cached_property
    def _run_names(self) -> list[str]:
        return [name for name in self._zip.entries if name.startswith(RUNS)]
