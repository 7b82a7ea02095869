"""What a command has to say, in blocks. `text`, `markdown` and `html` each print any document."""

from collections.abc import Iterable, Sequence

from msgspec import Struct

COMMENT_BYTES = 65_000
"""A GitHub comment holds 65,536 characters. The rest is for whatever posts it."""
SUMMARY_BYTES = 1_000_000
"""A step's job summary holds 1 MiB."""


class Heading(Struct):
    text: str
    is_minor: bool = False


class Paragraph(Struct):
    text: str


class Lines(Struct):
    lines: Sequence[str]
    """One that starts with a space is a remark on the one before."""
    title: str = ""


class Caveats(Struct):
    lines: Sequence[str]


class Verbatim(Struct):
    """Lines whose columns must stay as they are."""

    lines: Sequence[str]


class Table(Struct):
    headers: Sequence[str]
    rows: Sequence[Sequence[object]]
    align: str
    """An `l` or an `r` for each column."""
    title: str = ""


class Picture(Struct):
    svg: str
    """Shown in HTML only."""


Block = Heading | Paragraph | Lines | Caveats | Verbatim | Table | Picture


class Document(Struct):
    title: str
    blocks: Iterable[Block]
    page: Iterable[Block] | None = None
    """For Markdown and HTML, if they differ: a terminal shows the end of a text, and a page its start."""
    most_bytes: float = SUMMARY_BYTES
    """Of Markdown."""
