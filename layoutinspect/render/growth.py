"""`heapdump diff` as JSON and CSV, and as a document."""

from collections.abc import Iterator, Mapping, Sequence

from layoutinspect.dumps.results import DumpDiff
from layoutinspect.render import json
from layoutinspect.render.document import Block, Caveats, Document, Lines, Totals, listing
from layoutinspect.render.heapdump_chart import in_units
from layoutinspect.render.words import as_csv, caveat_lines, csv_text, marked, vm_lines

_CLASS_COLUMNS = {"BYTES": "gained or lost by its instances", "COUNT": "instances gained or lost", "CLASS": "of those"}
_HOLDER_COLUMNS = {"RETAINED": "the change in the bytes that only it keeps alive", "HOLDER": "a field"}


def as_json(diff: DumpDiff) -> bytes:
    entry = json.entry(diff.new, total=diff.new.total, change=diff.change, classes=diff.classes, holders=diff.holders)
    entry["rests_on"] = diff.rests_on
    return json.document([entry], source=json.entry(diff.old, total=diff.old.total))


def classes_csv(diff: DumpDiff) -> bytes:
    rows = [(csv_text(each.name), each.count, each.bytes, " ".join(_kinds(diff))) for each in diff.classes]
    return as_csv([("name", "count", "bytes", "rests_on"), *rows])


def document(diff: DumpDiff, old: str, new: str, top: int) -> Document:
    return Document(f"What grew in the heap from {old} to {new}", list(_blocks(diff, top)))


def _blocks(diff: DumpDiff, top: int) -> Iterator[Block]:
    yield Caveats(caveat_lines([diff.old, diff.new], ["the old heap", "the new heap"]))
    for label, side in (("Old", diff.old), ("New", diff.new)):
        first, *rest = vm_lines(side)
        yield Lines([f"{label}: {side.total:,} bytes on {first}", *rest])
    classes = [(each.bytes, f"{each.count:+,}", each.name) for each in diff.classes]
    yield from _both_ends("classes", "By class", _CLASS_COLUMNS, classes, top)
    holders = [(each.retained, each.holder) for each in diff.holders or ()]
    yield from _both_ends("holders", "By holder", _HOLDER_COLUMNS, holders, top)
    part = f"{diff.change / (diff.old.total or 1):+.1%}"
    change = marked(f"{abs(diff.change):,} bytes", in_units(abs(diff.change)), part, *_kinds(diff))
    lines = [f"The heap {'grew' if diff.change > 0 else 'shrank'} by {change}."]
    if not diff.change:
        lines = [f"{marked('The heap has the same size', *_kinds(diff))}."]
    yield Totals([*lines, *(["Two heap dumps would tell the holders too."] if diff.holders is None else [])])


def _both_ends(
    key: str, title: str, columns: Mapping[str, str], rows: Sequence[tuple[int, *tuple[str, ...]]], top: int
) -> Iterator[Block]:
    """`rows` fall by their first cell."""
    shown = [*[row for row in rows if row[0] >= 0][:top], *[row for row in rows if row[0] < 0][-top:]]
    if shown:
        align = "l".rjust(len(columns), "r")
        yield listing(key, columns, [(f"{change:+,}", *rest) for change, *rest in shown], align, title)
    if len(shown) < len(rows):
        yield Lines([f"{len(rows) - len(shown):,} more changed less; --top N lists more."])


def _kinds(diff: DumpDiff) -> list[str]:
    return list(dict.fromkeys(each.kind for each in diff.rests_on))
