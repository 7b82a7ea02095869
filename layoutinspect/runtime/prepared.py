"""The work on class files that need not be done again when the same code runs on another JVM of the same kind."""

from collections.abc import Sequence
from types import CodeType
from typing import NamedTuple

from layoutinspect.classfile.reader import ClassFile, Member
from layoutinspect.classpath.loader import Found
from layoutinspect.runtime.model import Body


class Translation(NamedTuple):
    code: CodeType
    """Defines the function."""
    body: Body
    variables: Sequence[str]
    points: Sequence[tuple[int, Sequence[str]]]
    sites: list[tuple[str, int]]
    settled: dict[tuple[str, int], str]
    """The questions about sites whose answers were built into it, with those answers."""


class Prepared:
    def __init__(self) -> None:
        self._files: dict[tuple[object, str], ClassFile] = {}
        self.verified: dict[ClassFile, list[str]] = {}
        """With the classes that verifying it loads, in order."""
        self.translations: dict[tuple[ClassFile | None, Member | None], Translation] = {}

    def file(self, found: Found) -> ClassFile:
        key = found.source, found.entry
        if key not in self._files:
            self._files[key] = found.class_file()
        return self._files[key]
