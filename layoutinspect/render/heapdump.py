"""`heapdump` as JSON and CSV, and as the blocks of a document."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from msgspec.structs import asdict

from layoutinspect.dumps.results import ClassWeight, DumpDuplicates, DumpEstimates, DumpStats
from layoutinspect.render import json
from layoutinspect.render.class_page import dumped_details
from layoutinspect.render.document import (
    Block,
    Caveats,
    Heading,
    Lines,
    Listing,
    OnVM,
    Paragraph,
    Picture,
    Repeated,
    Table,
    Totals,
    listing,
)
from layoutinspect.render.heapdump_chart import as_svg, doubt, extent, in_units, percent_change, ranked, total_in_units
from layoutinspect.render.words import (
    as_csv,
    caveat_kinds,
    caveat_lines,
    count,
    csv_text,
    marked,
    row_kinds,
    span,
    vm_lines,
)

RETAINED_MEANS = "bytes that would be freed if it were gone"
LIVE_SHARE_MEANS = "of the live bytes"
_CLASS_COLUMNS = {
    "COUNT": "instances",
    "BYTES": "of those instances, without the objects referred to",
    "SHARE": "of all bytes",
    "PADDING": "bytes that hold neither header nor data",
    "CLASS": "opens to its details",
}
_CHANGE_COLUMNS = {
    "CHANGE": "bytes more or less than as dumped",
    "BYTES": "of all instances on this VM",
    "COUNT": "instances",
    "CLASS": "opens to its details",
}
_DUPLICATE_COLUMNS = {
    "SAVING": "bytes freed if equal objects were shared",
    "DUPLICATES": "objects beyond the first of each value",
    "VALUES": "how many occur more than once",
    "KIND": "how they were compared",
    "CLASS": "of the objects",
}
_GROUP_COLUMNS = {
    "SAVING": "bytes freed if one copy were shared",
    "COPIES": "equal objects",
    "ONE IS AT": "an address in the dump",
    "CLASS": "of the objects",
    "VALUE": "the start of their contents",
}


def stats_json(results: Sequence[DumpStats]) -> bytes:
    return json.document(map(_stats_entry, results))


def estimates_json(estimates: DumpEstimates) -> bytes:
    before = estimates.source.total
    entries = (_stats_entry(stats, change=stats.total - before) for stats in estimates.vms)
    return json.document(entries, source=_stats_entry(estimates.source))


def duplicates_json(results: Sequence[DumpDuplicates]) -> bytes:
    return json.document(
        json.entry(each, total=each.total, saving=each.saving, classes=each.classes, groups=each.groups)
        for each in results
    )


def _stats_entry(stats: DumpStats, **more: object) -> dict[str, object]:
    ranges = stats.ranges or {}
    classes = [asdict(each) | {"range": ranges[each.name]} if each.name in ranges else each for each in stats.classes]
    return json.entry(stats, total=stats.total, range=stats.range, **more, count=stats.count, classes=classes)


def stats_csv(results: Sequence[DumpStats], top: int | None = None) -> bytes:
    rows = []
    for stats in results:
        spec, confidence = csv_text(stats.vm.spec), stats.vm.confidence
        kinds = {estimated: row_kinds(stats, estimated) for estimated in (False, True)}
        for each in stats.classes[:top]:
            low, high = (None, None) if stats.ranges is None else stats.range_of(each)
            figures = each.count, each.bytes, each.padding, each.basis
            rows.append((spec, csv_text(each.name), *figures, confidence, low, high, kinds[each.basis != "exact"]))
    return as_csv(
        [("vm", "name", "count", "bytes", "padding", "basis", "confidence", "low", "high", "rests_on"), *rows]
    )


def duplicates_csv(results: Sequence[DumpDuplicates]) -> bytes:
    rows = []
    for result in results:
        spec, closing = csv_text(result.vm.spec), (result.vm.confidence, caveat_kinds(result))
        for each in result.classes:
            rows.append((spec, csv_text(each.name), each.kind, each.groups, each.duplicates, each.saving, *closing))
    return as_csv([("vm", "name", "kind", "groups", "duplicates", "saving", "confidence", "rests_on"), *rows])


def stats_blocks(results: Sequence[DumpStats], top: int) -> Iterator[Block]:
    yield Caveats(caveat_lines(results))
    for stats in results:
        yield OnVM(stats.vm.spec)
        yield Lines(list(vm_lines(stats)))
        yield class_listing(stats, top)
        yield Lines(list(left_out(stats.classes, top)))
        yield Totals(class_totals(stats))


def class_listing(stats: DumpStats, top: int, more: Callable[[str], Iterable[Block]] = lambda name: ()) -> Listing:
    """`more` adds to what a class opens to."""
    total, shown = stats.total, stats.classes[:top]
    rows = [
        (
            f"{each.count:,}",
            span(*stats.range_of(each)),
            share(each.bytes, total),
            "?" if each.padding is None else f"{each.padding:,}",
            _projected_name(each) if each.name in (stats.ranges or ()) else _name(each),
        )
        for each in shown
    ]
    classes = listing("classes", _CLASS_COLUMNS, rows, "rrrrl", order="bytes")
    classes.names = [each.name for each in shown]
    classes.details = lambda row: [*_opened(stats, shown[row]), *more(shown[row].name)]
    return classes


def _opened(stats: DumpStats, weight: ClassWeight) -> Iterator[Block | Repeated]:
    size = marked(f"{span(*stats.range_of(weight))} bytes", *row_kinds(stats, weight.basis != "exact").split())
    lines = [f"{count(weight.count, 'instance')} in {size} on VM {stats.vm.spec}"]
    if layout := stats.layouts.get(weight.name):
        yield from dumped_details(stats.vm, layout, lines)
    elif not weight.count:
        yield Totals(lines)
    else:
        yield Totals([*lines, " It has no one layout: its instances differ in size, or its fields are unknown."])


def class_totals(stats: DumpStats) -> list[str]:
    at_least = "At least " if any(each.padding is None for each in stats.classes) else ""
    padding = f"{at_least}{stats.padding:,} bytes ({share(stats.padding, stats.total)}) are padding."
    return [_summary(stats), padding, *_incomplete(stats)]


def totals_table(estimates: DumpEstimates) -> Table:
    before, rows = estimates.source.total, []
    for stats in ranked(estimates.vms):
        low, high = extent(stats)
        change = span(low - before, high - before, signed=True)
        rows.append((span(low, high), change, percent_change(stats, before), marked(stats.vm.spec, doubt(stats))))
    meanings = "of all objects", "bytes more or less than as dumped", "the same in percent", "smallest heap first"
    return Table(("BYTES", "CHANGE", "PERCENT", "VM"), rows, "rrrl", meanings=meanings)


def best_vm(estimates: DumpEstimates) -> Iterator[str]:
    before = estimates.source.total
    for best in ranked(estimates.vms)[:1]:
        low, high = extent(best)
        if low >= before:
            yield "None of the VMs tried makes the heap smaller."
        else:
            saved = marked(f"{span(before - high, before - low)} bytes", percent_change(best, before), doubt(best))
            yield f'Of the VMs tried, "{best.vm.spec}" saves most by itself: {saved}.'


def estimates_blocks(estimates: DumpEstimates, top: int, is_html: bool = False) -> Iterator[Block]:
    source, before = estimates.source, estimates.source.total
    first, *rest = vm_lines(source)
    yield Caveats(caveat_lines([source, *estimates.vms]))
    yield Lines([f"From {first}", *rest])
    yield Totals([_summary(source), *_incomplete(source), *best_vm(estimates)])
    yield Picture(as_svg(estimates, in_page=True))
    yield totals_table(estimates)
    for stats in ranked(estimates.vms):
        yield OnVM(stats.vm.spec)
        headline = f"VM {stats.vm.spec}: {total_in_units(stats)}, {percent_change(stats, before)}"
        yield Heading(marked(headline, doubt(stats)))
        _, *notes = vm_lines(stats)
        yield Lines([stats.vm.description, *(note for note in notes if note not in rest)])
        yield from _changes(estimates, stats, top, is_html)


def _changes(estimates: DumpEstimates, stats: DumpStats, top: int, is_html: bool) -> Iterator[Block]:
    changes = estimates.changes(stats)
    gains = [each for each in changes if sum(each.range) >= 0]
    losses = [each for each in changes if sum(each.range) < 0]
    shown = [*losses[:top], *gains[:top]]
    in_view = len(shown)
    if is_html:  # the rest is there to be found
        shown += (*losses[top:], *gains[top:])
    rows = [
        (span(*change, signed=True), span(*stats.range_of(weight)), f"{weight.count:,}", _projected_name(weight))
        for weight, change in ((each.weight, each.range) for each in shown)
    ]
    if changes:
        classes = listing("classes", _CHANGE_COLUMNS, rows, "rrrl")
        classes.first_rows, classes.names = in_view, [each.weight.name for each in shown]
        classes.details = lambda row: _opened(stats, shown[row].weight)
        yield classes
        may = "may " if stats.ranges else ""
        yield Paragraph(f"Classes that {may}shrink: {len(losses):,}. Classes that {may}grow: {len(gains):,}.")


def duplicates_blocks(results: Sequence[DumpDuplicates], top: int) -> Iterator[Block]:
    yield Caveats(caveat_lines(results))
    for result in results:
        yield OnVM(result.vm.spec)
        yield Lines(list(vm_lines(result)))
        if result.classes:
            classes = [
                (f"{each.saving:,}", f"{each.duplicates:,}", f"{each.groups:,}", each.kind, each.name)
                for each in result.classes[:top]
            ]
            yield listing("classes", _DUPLICATE_COLUMNS, classes, "rrrll", order="saving")
            yield Lines(list(left_out(result.classes, top)))
            yield Heading("The values that would save most")
            yield from _groups(result)
        part = share(result.saving, result.total)
        saving = f"{result.saving:,} bytes ({in_units(result.saving)}), {part} of the heap"
        saving = marked(saving, *caveat_kinds(result).split())
        yield Totals([f"Sharing equal objects would save {saving}.", *_incomplete(result)])


def _groups(result: DumpDuplicates) -> Iterator[Block]:
    has_values = any(each.value is not None for each in result.groups)
    columns = 5 if has_values else 4
    rows = [
        (
            f"{each.saving:,}",
            f"{each.copies:,}",
            f"{each.address % 2**64:#x}",
            each.name if each.length is None else each.name.replace("[]", f"[{each.length}]", 1),
            each.value or "",
        )[:columns]
        for each in result.groups
    ]
    yield listing("values", dict(list(_GROUP_COLUMNS.items())[:columns]), rows, "rrrll"[:columns], order="saving")
    if not has_values:
        yield Lines(["Contents may be secrets; --values prints them."])


def _summary(stats: DumpStats) -> str:
    objects = f"{count(stats.count, 'object')} of {count(len(stats.classes), 'class', 'classes')}"
    return f"{objects} take {stats.total:,} {marked('bytes', in_units(stats.total), doubt(stats))}."


def _incomplete(result: DumpStats | DumpDuplicates) -> Iterator[str]:
    if not result.complete:
        yield f"This is not the whole heap: {result.problems[0].source}: {result.problems[0].cause}."


def left_out(classes: Sequence[object], top: int) -> Iterator[str]:
    if len(classes) > top:
        yield f"... and {len(classes) - top:,} more; --top N lists more."


def _name(weight: ClassWeight) -> str:
    return weight.name if weight.basis == "exact" else f"{weight.name} ({weight.basis})"


def _projected_name(weight: ClassWeight) -> str:
    """Beside a range, "unchanged" would mislead."""
    return f"{weight.name} (fields unknown)" if weight.basis == "unchanged" else _name(weight)


def share(part: int, whole: int) -> str:
    return f"{part / (whole or 1):.1%}"
