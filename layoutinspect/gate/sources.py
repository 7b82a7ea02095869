"""Where in a checkout a class is written, so that a violation can point at it."""

import os
import re
from collections.abc import Callable, Iterator
from functools import cache, cached_property
from pathlib import Path

from msgspec.structs import replace

from layoutinspect.errors import InputError
from layoutinspect.files import read_text
from layoutinspect.gate.scene import Verdict

_LANGUAGES = {"java": ".java", "kotlin": ".kt", "scala": ".scala", "groovy": ".groovy"}
_MODULES = ("", "*/", "*/*/")


class SourceTree:
    """What the build knows, or else the usual source folders of a project and two levels of modules."""

    def __init__(self, project: Path, source_of: Callable[[str], Path | None] | None = None) -> None:
        self._project = project.resolve()
        self._source_of = cache(source_of or self._in_usual_folders)

    def placed(self, verdict: Verdict) -> Verdict:
        """With the line that declares the field responsible, or else the class."""
        for name, field in _culprits(verdict):
            if file := self._source_of(name):
                try:
                    line = _line(read_text(file, "a source file", 8), re.split(r"[.$]", name)[-1], field)
                    path = Path(os.path.relpath(file, self._project)).as_posix()
                except (InputError, ValueError):  # the second for another drive
                    continue
                return replace(verdict, source=os.fsencode(path).decode("utf-8", "replace"), line=line)
        return verdict

    def _in_usual_folders(self, name: str) -> Path | None:
        parts = name.partition("$")[0].split(".")
        if not all(part.isidentifier() for part in parts):  # a name from a class file must not lead elsewhere
            return None
        files = (root.joinpath(*parts).with_suffix(suffix) for root in self._roots for suffix in _LANGUAGES.values())
        return next(filter(os.path.isfile, files), None)

    @cached_property
    def _roots(self) -> list[Path]:
        patterns = [f"{module}src/*/{language}" for module in _MODULES for language in _LANGUAGES]
        return [root for pattern in (*patterns, "src") for root in sorted(self._project.glob(pattern))]


def _culprits(verdict: Verdict) -> Iterator[tuple[str, str]]:
    """Classes and fields, the likeliest first."""
    grown = sorted((each for each in verdict.fields if each.bytes > 0), key=lambda it: it.declared_by != verdict.name)
    yield from ((each.declared_by, each.name) for each in grown)
    shared = (name for each in verdict.distances if each.shared_at for name in (each.first, each.second))
    yield verdict.name, next((name for name in shared if not name.startswith("(")), "")


def _line(text: str, simple_name: str, field: str) -> int:
    declaration = re.search(rf"\b(?:class|record|enum|object) +{re.escape(simple_name)}\b", text)
    start = declaration.start() if declaration else 0
    member = field and re.search(rf"[\w>\],?] {re.escape(field)} ?[;=,:)]", text[start:])
    return text.count("\n", 0, start + (member.start() if member else 0)) + 1
