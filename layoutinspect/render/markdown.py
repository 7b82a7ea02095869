"""A document as Markdown that fits where GitHub shows it, however many rows there are."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from layoutinspect.render.document import Block, Caveats, Document, Heading, Lines, Paragraph, Table, Trees, Verbatim
from layoutinspect.render.words import markdown_text, no_commands, printable

_LONGEST_TEXT = 600
_KEPT_FOR_EACH_CUT = 100


class _Part(NamedTuple):
    head: list[str]
    rows: Iterable[str] = ()
    row_count: int = 0


def as_markdown(document: Document) -> bytes:
    """Headings and paragraphs come first in the claim for room. Lists and tables then share what is left, in turn."""
    parts = [part for block in document.page or document.blocks for part in _parts(block)]
    filled = [list(part.head) for part in parts]
    sources = {at: iter(part.rows) for at, part in enumerate(parts) if part.row_count}
    room = document.most_bytes - sum(sum(map(_size, head)) + 1 for head in filled) - _KEPT_FOR_EACH_CUT * len(sources)
    while sources:
        for at, rows in list(sources.items()):
            row = next(rows, None)
            if row is None or (needed := _size(row)) > room:
                del sources[at]
            else:
                filled[at].append(row)
                room -= needed
    for lines, part in zip(filled, parts, strict=True):
        if left_out := len(part.head) + part.row_count - len(lines):
            lines.append(f"\n{left_out:,} more did not fit here; the text and JSON formats have them all.")
    return "\n".join("\n".join(lines) + "\n" for lines in filled).encode()


def _parts(block: Block) -> Iterator[_Part]:
    match block:
        case Heading(text, is_minor):
            yield _Part([f"{'####' if is_minor else '###'} {_text(text)}"])
        case Paragraph(text):
            yield _Part([_text(text)])
        case Caveats(lines):
            yield from (_Part([_text(line)]) for line in lines)
        case Lines(lines, title) if lines:
            yield from _parts(Paragraph(title)) if title else ()
            items = (f"{'  ' if line.startswith(' ') else ''}- {_text(line.strip())}" for line in lines)
            yield _Part([], items, len(lines))
        case Verbatim(lines) if lines:
            fence = "`" * max(3, 1 + max(line.count("`") for line in lines))
            yield _Part([fence, *(no_commands(printable(line)) for line in lines), fence])
        case Trees():
            yield from _parts(block.as_table())
        case Table(headers, rows, align, title):
            yield from _parts(Heading(title, is_minor=True)) if title else ()
            # Cells are not padded as tabulate pads them, which would spend most of the room on spaces.
            rule = "|" + "".join("--:|" if letter == "r" else "---|" for letter in align)
            yield _Part([_row(headers), rule], map(_row, rows), len(rows))


def _size(line: str) -> int:
    return len(line.encode()) + 1


def _row(cells: Sequence[object]) -> str:
    return f"| {' | '.join(map(_text, cells))} |"


def _text(cell: object) -> str:
    text = str(cell)
    if isinstance(cell, int):
        return text
    return markdown_text(text if len(text) <= _LONGEST_TEXT else text[:_LONGEST_TEXT] + "...")
