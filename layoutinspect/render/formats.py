"""The formats that every command has. Plugins add further subclasses of OutputFormat."""

from abc import abstractmethod
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from typing import Any, ClassVar

import msgspec

from layoutinspect.render.document import Document, Table
from layoutinspect.vm.hooks import hookimpl
from layoutinspect.vm.policies import Extension

Printed = str | bytes | Iterator[bytes]


class Result:
    """What a command found. Each view of it is made when it is first asked for."""

    def __init__(
        self, command: str, document: Callable[[], Document], printers: Mapping[str, Callable[[], Printed]]
    ) -> None:
        """`printers` are for JSON, and for the formats that this command has a way of its own for."""
        self.command, self._document, self.printers = command, document, printers

    @cached_property
    def document(self) -> Document:
        return self._document()

    @cached_property
    def data(self) -> Any:
        """The command's JSON document."""
        text = self.printers["json"]()
        return msgspec.json.decode(text if isinstance(text, str | bytes) else b"".join(text))

    @cached_property
    def tables(self) -> list[list[list[str]]]:
        """Those of the text: for each its headers, and then its rows."""
        tables = (block for block in self.document.blocks if isinstance(block, Table))
        return [[list(map(str, row)) for row in (table.headers, *table.rows)] for table in tables]


class OutputFormat(Extension):
    kind = "format"
    suffixes: ClassVar[tuple[str, ...]] = ()
    """Those of `-o` that choose it, with their dots."""

    @abstractmethod
    def write(self, result: Result) -> Printed:
        """Names from class files must stay text. Raises InputError for a command that it cannot do."""


class Text(OutputFormat):
    name = "text"
    summary = "for a terminal"
    suffixes = (".txt", ".log")

    def write(self, result: Result) -> Printed:
        from layoutinspect.render.text import as_text

        return as_text(result.document)


class Json(OutputFormat):
    name = "json"
    summary = "all of the result, for programs"
    suffixes = (".json",)

    def write(self, result: Result) -> Printed:
        return result.printers["json"]()


class Markdown(OutputFormat):
    name = "markdown"
    summary = "fits a pull-request comment or a job summary"
    suffixes = (".md", ".markdown")

    def write(self, result: Result) -> Printed:
        from layoutinspect.render.markdown import as_markdown

        return as_markdown(result.document)


class Html(OutputFormat):
    name = "html"
    summary = "one page that needs no network"
    suffixes = (".html", ".htm")

    def write(self, result: Result) -> Printed:
        from layoutinspect.render.html import as_html

        return as_html(result.document)


@hookimpl
def layoutinspect_formats() -> list[type[OutputFormat]]:
    return [Text, Json, Markdown, Html]
