"""Class histograms, as `jcmd GC.class_histogram`, `jmap -histo`, `jhsdb jmap --histo` and GC logs print them.

No message quotes the text, which may be anything, such as a piece of a dump.
"""

import re
from collections.abc import Iterable
from typing import NamedTuple

from msgspec import Struct, field

from layoutinspect.classfile.descriptors import type_name
from layoutinspect.errors import InputError

MAX_MEBIBYTES = 256

# A log may put anything in front of a line.
_NUMBER = r"([0-9]{1,19})"
_ROW = re.compile(rf"(?<![\w:.,]){_NUMBER}:\s+{_NUMBER}\s+{_NUMBER}\s+(\S.*)")
_ROW_WITHOUT_COLON = re.compile(rf"{_NUMBER}\s+{_NUMBER}\s+{_NUMBER}\s+(\S.*)")
_TOTAL = re.compile(rf"\bTotal(?:\s*:)?\s+{_NUMBER}\s+{_NUMBER}$")
_CONTAINER = re.compile(r"[\w.-]+ +\||\[pod/[^\]]+\]")
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_MODULE = re.compile(r" \([^ ()]*\)?$")
_BASE_MODULE = re.compile(r"\(java\.base@([0-9][^)\s]{0,40})")
_PLAINLY_A_CLASS = re.compile(r"[a-z]\w*(\.\w+)*\.[A-Z][\w$]*|[\w$.]+(\[\])+")
_TOOL_FAILURE = re.compile(r'[\s0-9:]*(?:Exception in thread "main" )?((?:java|com\.sun|sun)\.[\w.]{1,80}Exception)\b')
_ELISIONS = ".\N{HORIZONTAL ELLIPSIS}-`[]() "


class HistogramRow(NamedTuple):
    name: str
    """A binary name; arrays as `int[]`."""
    count: int  # type: ignore[assignment]
    bytes: int


class Histogram(Struct, frozen=True):
    rows: list[HistogramRow]
    """One for each name, in the file's order. Classes of one name from several loaders are added up."""
    cut_off: bool = False
    """Whether rows are missing: there is no `Total` line, or the rows do not add up to it."""
    total_bytes: int | None = None
    """What the `Total` line says, if there is one."""
    java_base: str = ""
    """The version of that module, if a row names it."""
    predates_modules: bool = False
    """Whether it has the heading that JDK 8 prints."""


class _Listing(Struct):
    """One histogram, while it is read."""

    heading: str
    rows: list[HistogramRow] = field(default_factory=list)
    rank: int = 0
    total: int | None = None
    java_base: str = ""
    stray_line: int = 0
    """The first since the last row that is no row. It is another program's output, unless a row is missing."""
    bad_line: int = 0

    def add(self, rank: int, row: HistogramRow, text: str) -> None:
        if self.rows and rank != self.rank + 1:
            self.bad_line = self.bad_line or self.stray_line
        if not self.java_base and (module := _BASE_MODULE.search(text)):
            self.java_base = module[1]
        self.rows.append(row)
        self.rank, self.stray_line = rank, 0

    @property
    def is_histogram(self) -> bool:
        """Other text can hold three numbers and a word too."""
        framed = self.heading or self.total is not None
        return bool(self.rows and framed) or any(_PLAINLY_A_CLASS.fullmatch(row.name) for row in self.rows)

    def finished(self) -> Histogram:
        listed, total = sum(row.bytes for row in self.rows), self.total
        if line := self.bad_line or (total is not None and listed < total and self.stray_line):
            raise InputError(f"line {line:,} is not a row of a class histogram; give the rows as they were printed")
        if total is not None and listed > total:
            raise InputError("its rows add up to more than its Total line; give one histogram, as it was printed")
        predates_modules = self.heading.endswith("class name") and not self.java_base
        return Histogram(merged(self.rows), listed != total, total, self.java_base, predates_modules)


def parse_histogram(text: str, number: int | None = None) -> Histogram:
    """`number` chooses among several: 1 is the first, and -1 the last. Raises InputError."""
    if "\0" in text.strip("\0"):
        raise InputError("not a class histogram: it is not text; if it is a piece of a dump, join all pieces with cat")
    listings = [each for each in _listings(text) if each.is_histogram]
    if not listings:
        failure = _TOOL_FAILURE.match(text)
        found = f"it starts with {failure[1]!r}" if failure else "it has no rows" if text.strip() else "it is empty"
        raise InputError(f"not a class histogram: {found}; make one with `jcmd PID GC.class_histogram`")
    if number is None and len(listings) == 1:
        number = 1
    if not number or abs(number) > len(listings):
        held = f"{len(listings):,} histograms" if listings[1:] else "one histogram"
        raise InputError(f"it holds {held}; choose with --histogram N, where 1 is the first and -1 the last")
    return listings[number - 1 if number > 0 else number].finished()


def _listings(text: str) -> list[_Listing]:
    listings: list[_Listing] = []
    reading: dict[str, _Listing] = {}  # by container, as their lines may come mixed
    for number, raw in enumerate(re.split(r"\r\n?|\n", _COLOUR.sub("", text)), 1):
        line = raw.strip()
        container = prefix[0] if (prefix := _CONTAINER.match(line)) else ""
        current = reading.get(container)
        row = _ROW.search(line) or (_ROW_WITHOUT_COLON.match(line) if current else None)
        if row and (name := _binary_name(row[4])):
            if current is None or int(row[1]) <= current.rank:
                current = reading[container] = _Listing("")
                listings.append(current)
            current.add(int(row[1]), HistogramRow(name, int(row[2]), int(row[3])), row[4])
        elif "#instances" in line:
            reading[container] = _Listing(line)
            listings.append(reading[container])
        elif current is None or not current.rows:
            continue
        elif stated := _TOTAL.search(line):
            reading.pop(container).total = int(stated[2])
        elif line.strip(_ELISIONS):
            current.stray_line = current.stray_line or number
    return listings


def merged(rows: Iterable[HistogramRow]) -> list[HistogramRow]:
    by_name: dict[str, HistogramRow] = {}
    for row in rows:
        known = by_name.get(row.name)
        by_name[row.name] = HistogramRow(row.name, known.count + row.count, known.bytes + row.bytes) if known else row
    return list(by_name.values())


def _binary_name(text: str) -> str | None:
    name = _MODULE.sub("", text).rstrip()
    # Some releases print the filler array as a descriptor without its bracket.
    if name == "Ljdk.internal.vm.FillerArray;":
        name = "[" + name
    if not name.startswith("["):
        return name
    try:
        element = type_name(name)
    except ValueError:
        return None
    # The slash in the name of a hidden class is part of it.
    return name.lstrip("[")[1:-1] + "[]" * (len(name) - len(name.lstrip("["))) if "/" in name else element
