"""A document as text for a terminal, with tables through tabulate."""

from collections.abc import Iterable, Sequence

from layoutinspect.render.document import (
    Block,
    ByteMap,
    Document,
    Heading,
    Lines,
    OnVM,
    Paragraph,
    Picture,
    Table,
    Trees,
)
from layoutinspect.render.words import printable

_ALIGNMENTS = {"l": "left", "r": "right"}
_MANY_ROWS = 200
_WIDEST_COLUMN = 120  # a longer cell sticks out, so that one endless name cannot pad every row


def as_text(document: Document) -> str:
    return "\n".join(f"{text}\n" for block in document.blocks if (text := _text(block)))


def text_table(headers: Sequence[str], rows: Iterable[Sequence[object]], align: str) -> str:
    titles, listed = [printable(header) for header in headers], list(rows)
    if len(listed) > _MANY_ROWS:
        return _long_table(titles, listed, align)
    return _table(titles, [[printable(str(cell)) for cell in row] for row in listed], align)


def _text(block: Block) -> str:
    match block:
        case Heading(text) | Paragraph(text):
            return printable(text)
        case Table(headers, rows, align, title):
            return (f"{printable(title)}\n" if title else "") + text_table(headers, rows, align)
        case Lines(lines, title) if title and lines:
            return "\n- ".join(map(printable, [title, *lines]))
        case Trees():
            return _text(block.as_table())
        case Picture() | ByteMap() | OnVM():
            return ""
        case _:
            return "\n".join(map(printable, block.lines))


def _table(headers: list[str], cells: list[list[str]], align: str) -> str:
    from tabulate import tabulate  # it takes a tenth of the time of a small job, and many documents have no table

    alignments = [_ALIGNMENTS[letter] for letter in align] if cells else None
    # Number parsing would print the hex 0000e001 as 0.
    return tabulate(cells, headers, tablefmt="simple", colalign=alignments, disable_numparse=True)


def _long_table(headers: list[str], rows: list[Sequence[object]], align: str) -> str:
    """tabulate measures each cell many times over. So it lays out the widest cells, and the rest follow suit."""
    from wcwidth import wcswidth

    columns = [list(map(str, column)) for column in zip(*rows, strict=True)]
    widest, overhangs = [], []
    for at, column in enumerate(columns):
        joined = "".join(column)
        if not joined.isprintable():
            columns[at] = column = list(map(printable, column))
        widths = list(map(len if joined.isascii() else wcswidth, column))
        widest.append("x" * min(max(widths), _WIDEST_COLUMN))
        overhangs.append(
            None if joined.isascii() else [width - len(cell) for width, cell in zip(widths, column, strict=True)]
        )
    title, rule, _ = _table(headers, [widest], align).split("\n")
    padded = []
    for column, overhang, letter, dashes in zip(columns, overhangs, align, rule.split(), strict=True):
        room = [len(dashes)] * len(column) if overhang is None else [len(dashes) - each for each in overhang]
        padded.append(map(str.rjust if letter == "r" else str.ljust, column, room))
    return "\n".join([title, rule, *map(str.rstrip, map("  ".join, zip(*padded, strict=True)))])
