"""What a command has to say, in blocks. `text`, `markdown` and `html` each print any document."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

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


class Totals(Lines):
    """In HTML they stand out at the top, wherever the text has them."""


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
    meanings: Sequence[str] = ()
    """What each column holds. Shown in HTML only."""


class Listing(Table, kw_only=True):
    """In HTML it can be searched and sorted."""

    key: str
    """Names it in the page's URL."""
    order: str = ""
    """The column that it is sorted by at first, as the URL spells it."""
    first_rows: int = 100
    """A page shows the rest on demand."""
    names: Sequence[str] = ()
    """The class of each row, if rows open."""
    details: "Callable[[int], Iterable[Block | Repeated]]" = lambda row: ()
    """What the row at a position opens to."""


class Repeated(Struct):
    """Details that many rows have in common. They are made once for each key."""

    key: Hashable
    make: "Callable[[], Iterable[Block]]"


def listing(
    key: str, columns: Mapping[str, str], rows: Sequence[Sequence[object]], align: str, title: str = "", order: str = ""
) -> Listing:
    """`columns` has each header with its meaning."""
    return Listing(list(columns), rows, align, title, list(columns.values()), key=key, order=order)


class OnVM(Struct):
    """The blocks up to the next of these are about one VM, or about all. HTML shows one VM at a time."""

    spec: str = ""


class Cell(NamedTuple):
    kind: str
    width: int
    label: str


class ByteMap(Struct):
    """Shown in HTML only. A row is an offset and eight bytes."""

    cells: Sequence[Cell]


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
    meanings: Sequence[str] = ()

    def as_table(self) -> Table:
        return Table(self.headers, [row for each in self.trees for row in each.rows()], "rrl")


Block = Heading | Paragraph | Lines | Caveats | Verbatim | Table | Trees | Picture | ByteMap | OnVM


class Document(Struct):
    title: str
    blocks: Iterable[Block]
    page: Iterable[Block] | None = None
    """For Markdown and HTML, if they differ: a terminal shows the end of a text, and a page its start."""
    most_bytes: float = SUMMARY_BYTES
    """Of Markdown."""
