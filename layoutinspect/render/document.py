"""What a command has to say, in blocks. `text`, `markdown` and `html` each print any document."""

from collections.abc import Iterable, Iterator, Sequence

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


class Tree(Struct):
    """In HTML, a click opens or closes it."""

    label: str
    figure: str
    share: float
    """Of the whole, from 0 to 1."""
    below: Sequence["Tree"]

    def rows(self, depth: int = 0) -> Iterator[tuple[str, str, str]]:
        yield self.figure, f"{self.share:.1%}", f"{'. ' * depth}{self.label}"
        for each in self.below:
            yield from each.rows(depth + 1)


class Trees(Struct):
    headers: tuple[str, str, str]
    """Of the figure, the share and the label."""
    trees: Sequence[Tree]

    def as_table(self) -> Table:
        return Table(self.headers, [row for each in self.trees for row in each.rows()], "rrl")


Block = Heading | Paragraph | Lines | Caveats | Verbatim | Table | Trees | Picture


class Document(Struct):
    title: str
    blocks: Iterable[Block]
    page: Iterable[Block] | None = None
    """For Markdown and HTML, if they differ: a terminal shows the end of a text, and a page its start."""
    most_bytes: float = SUMMARY_BYTES
    """Of Markdown."""
