"""`simulate` as a document and as data."""

from collections.abc import Sequence

import msgspec

from layoutinspect.render import heapmap, json, svg
from layoutinspect.render.document import Block, Caveats, Document, Lines, Paragraph, Table
from layoutinspect.render.words import caveat_lines, count, vm_lines
from layoutinspect.simulation.simulate import Measures, Simulation, Workload

_LABELS = {
    "heap_size": "Heap size",
    "allocated_bytes": "Bytes allocated",
    "live_objects": "Live objects",
    "live_bytes": "Live bytes",
    "footprint": "Footprint",
    "holes": "Holes",
    "fragmentation": "Fragmentation",
    "tlab_refills": "TLAB refills",
    "tlab_waste": "TLAB waste",
    "shared_allocations": "Allocations outside a TLAB",
    "cas_retries": "Compare-and-swap retries",
    "search_steps": "Search steps",
    "collections": "Collections",
    "objects_moved": "Objects moved",
    "references_rewritten": "References rewritten",
    "loads_per_access": "Loads per field access",
}
_MARGIN = 24


def as_json(results: Sequence[Simulation]) -> bytes:
    return json.document(
        json.entry(each, workload=each.workload, **(msgspec.structs.asdict(each.measures) if each.measures else {}))
        for each in results
    )


def document(results: Sequence[Simulation]) -> Document:
    ran = [(each, each.measures) for each in results if each.measures]
    rows = [(label, *(_cell(measures, name) for _, measures in ran)) for name, label in _LABELS.items()]
    blocks: list[Block] = [
        Caveats(caveat_lines(results)),
        Lines([line for each, _ in ran for line in vm_lines(each)]),
        Paragraph(_in_words(results[0].workload)),
        Table(("", *(each.vm.spec for each, _ in ran)), rows, "l" + "r" * len(ran)),
        Paragraph(
            "Sizes are bytes, after a last collection. "
            "The footprint runs to the last live object, and includes handles."
        ),
    ]
    return Document("One workload on each VM", blocks if ran else [])


def as_svg(results: Sequence[Simulation]) -> str:
    drawn = [(each, each.measures, each.maps) for each in results if each.measures and each.maps]
    if not drawn:
        return ""
    width = 2 * heapmap.WIDTH + 3 * _MARGIN
    elements = [svg.text(_MARGIN, 38, _in_words(results[0].workload), 18, bold=True), *heapmap.legend(_MARGIN, 64)]
    y = 84
    for result, measures, maps in drawn:
        title = svg.fitted(f"VM {result.vm.spec}", width - 2 * _MARGIN, 16)
        figures = (
            "footprint",
            "fragmentation",
            "search_steps",
            "objects_moved",
            "references_rewritten",
            "loads_per_access",
        )
        elements += [
            svg.text(_MARGIN, y + 20, *title, bold=True),
            svg.text(_MARGIN, y + 38, result.vm.description, 12, fill=svg.FAINT_INK),
            svg.text(_MARGIN, y + 58, "; ".join(f"{_LABELS[name]} {_cell(measures, name)}" for name in figures), 14),
        ]
        for column, (heap, when) in enumerate(zip(maps, ("Before", "After"), strict=True)):
            x = _MARGIN + column * (heapmap.WIDTH + _MARGIN)
            caption = f"{when} the last collection; a cell is {count(heap.cell_size, 'byte')}"
            elements += [svg.text(x, y + 80, caption, 12, fill=svg.FAINT_INK), *heapmap.drawn(heap, x, y + 88)]
        y += 88 + heapmap.height(maps[0]) + _MARGIN
    return svg.picture(width, y, "Heap maps", elements, caveat_lines(results))


def _cell(measures: Measures, name: str) -> str:
    return format(getattr(measures, name), ".1%" if name == "fragmentation" else ",")


def _in_words(workload: Workload) -> str:
    objects, threads = count(workload.count, "object"), count(workload.threads, "thread")
    return f"{objects} from {threads}; {100 * workload.survival:g}% survive; seed {workload.seed}"
