"""Where in a checkout a class is written, so that an annotation can point at it."""

import re
from functools import cached_property
from pathlib import Path

from layoutinspect.errors import InputError
from layoutinspect.files import read_text

_LANGUAGES = {"java": ".java", "kotlin": ".kt", "scala": ".scala", "groovy": ".groovy"}
_MODULES = ("", "*/", "*/*/")


class SourceTree:
    """The source folders of Maven and Gradle, in a project and two levels of modules."""

    def __init__(self, project: Path) -> None:
        self._project = project

    def locate(self, name: str, field: str = "") -> tuple[Path, int] | None:
        """The file, and the line that declares the field or else the class."""
        parts = name.partition("$")[0].split(".")
        if not all(part.isidentifier() for part in parts):  # a name from a class file must not lead elsewhere
            return None
        for root in self._roots:
            for suffix in _LANGUAGES.values():
                file = root.joinpath(*parts).with_suffix(suffix)
                try:
                    text = read_text(file, "a source file", 8)
                except InputError:
                    continue
                return file, _line(text, re.split(r"[.$]", name)[-1], field)
        return None

    @cached_property
    def _roots(self) -> list[Path]:
        patterns = [f"{module}src/*/{language}" for module in _MODULES for language in _LANGUAGES]
        return [root for pattern in (*patterns, "src") for root in sorted(self._project.glob(pattern))]


def _line(text: str, simple_name: str, field: str) -> int:
    declaration = re.search(rf"\b(?:class|record|enum|object) +{re.escape(simple_name)}\b", text)
    start = declaration.start() if declaration else 0
    member = field and re.search(rf"[\w>\],?] {re.escape(field)} ?[;=,:)]", text[start:])
    return text.count("\n", 0, start + (member.start() if member else 0)) + 1
