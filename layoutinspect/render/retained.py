"""`heapdump retained` as JSON and CSV, and as a document."""

from collections.abc import Iterator, Sequence

from layoutinspect.dumps.results import DumpRetained
from layoutinspect.render import json
from layoutinspect.render.document import Block, Caveats, Document, Heading, Lines, OnVM, Table, Totals, listing
from layoutinspect.render.heapdump import LIVE_SHARE_MEANS, RETAINED_MEANS, left_out, share
from layoutinspect.render.heapdump_chart import in_units
from layoutinspect.render.words import as_csv, caveat_kinds, caveat_lines, count, csv_text, marked, vm_lines

_FIGURES = {"RETAINED": RETAINED_MEANS, "SHARE": LIVE_SHARE_MEANS}
HOLDER_COLUMNS = _FIGURES | {"HOLDER": "a field, in all objects that have it"}
_CLASS_COLUMNS = _FIGURES | {
    "COUNT": "live instances",
    "BYTES": "of the instances alone",
    "CLASS": "of those instances",
}
_OBJECT_COLUMNS = _FIGURES | {"ADDRESS": "in the dump", "CLASS": "of the object", "PATH": "how a root leads to it"}


def as_json(results: Sequence[DumpRetained]) -> bytes:
    keys = ("total", "garbage", "kept_only_by", "at", "holders", "classes", "objects")
    return json.document(json.entry(each, **{key: getattr(each, key) for key in keys}) for each in results)


def holders_csv(results: Sequence[DumpRetained]) -> bytes:
    rows = [
        (csv_text(result.vm.spec), csv_text(each.holder), each.retained, result.vm.confidence, caveat_kinds(result))
        for result in results
        for each in result.holders
    ]
    return as_csv([("vm", "holder", "retained", "confidence", "rests_on"), *rows])


def document(results: Sequence[DumpRetained], name: str, top: int) -> Document:
    blocks = (block for result in results for block in _blocks(result, top))
    return Document(f"Who holds the heap of {name}", [Caveats(caveat_lines(results)), *blocks])


def _blocks(result: DumpRetained, top: int) -> Iterator[Block]:
    def figures(retained: int) -> tuple[str, str]:
        return f"{retained:,}", share(retained, result.total)

    yield OnVM(result.vm.spec)
    yield Lines(list(vm_lines(result)))
    if result.holders:
        yield Heading("By holder")
        holders = [(*figures(each.retained), each.holder) for each in result.holders[:top]]
        yield listing("holders", HOLDER_COLUMNS, holders, "rrl", order="retained")
        yield Lines(list(left_out(result.holders, top)))
    if result.classes:
        yield Heading("By class")
        classes = [
            (*figures(each.retained), f"{each.count:,}", f"{each.bytes:,}", each.name) for each in result.classes[:top]
        ]
        yield listing("classes", _CLASS_COLUMNS, classes, "rrrrl", order="retained")
        yield Lines(list(left_out(result.classes, top)))
    if result.objects:
        yield Heading("By object")
        yield objects_table(result)
    yield Totals([*totals(result), _selection(result)])


def objects_table(result: DumpRetained, title: str = "") -> Table:
    rows = [
        (f"{each.retained:,}", share(each.retained, result.total), f"{each.address:#x}", each.name, each.path)
        for each in result.objects
    ]
    return listing("objects", _OBJECT_COLUMNS, rows, "rrrll", title, order="retained")


def totals(result: DumpRetained) -> Iterator[str]:
    live = marked(f"{result.total:,} bytes", in_units(result.total), *caveat_kinds(result).split())
    yield f"{live} are live, and {result.garbage:,} more are garbage."
    if weaker := [f"{total:,} {kind}" for kind, total in result.kept_only_by.items() if total]:
        yield f"Live bytes that only weaker references keep: {', '.join(weaker)}."


def _selection(result: DumpRetained) -> str:
    if not result.at:
        return "--at ADDRESS, CLASS or HOLDER shows what one of these keeps."
    if not result.at.objects:
        return f"{result.at.target} keeps nothing by itself."
    kept = f"{result.at.retained:,} bytes ({share(result.at.retained, result.total)})"
    return f"{result.at.target} keeps {kept}, through {count(result.at.objects, 'object')}."
