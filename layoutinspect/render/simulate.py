"""`simulate` as a document and as data."""

from collections.abc import Sequence

import msgspec

from layoutinspect.render import heapmap, json, svg, timeline
from layoutinspect.render.document import Block, Caveats, Document, Lines, Paragraph, Picture, Table
from layoutinspect.render.words import caveat_lines, count, vm_lines
from layoutinspect.simulation.measures import Measures
from layoutinspect.simulation.simulate import ProgramRun, Replay, Simulation

_LABELS = {
    "heap_size": "Heap size",
    "allocated_bytes": "Bytes allocated",
    "peak_bytes": "Peak bytes",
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
    "bytes_copied": "Bytes copied",
    "references_rewritten": "References rewritten",
    "loads_per_access": "Loads per field access",
}
_MARGIN = 24


def as_json(results: Sequence[Simulation]) -> bytes:
    return json.document(
        json.entry(
            each,
            workload=each.workload,
            collector=each.collector,
            **(msgspec.structs.asdict(each.measures) if each.measures else {}),
            **({} if each.output is None else {"output": each.output}),
        )
        for each in results
    )


def document(results: Sequence[Simulation]) -> Document:
    ran = [(each, each.measures) for each in results if each.measures]
    rows = [("Collector", *(each.collector for each, _ in ran))]
    rows += [(label, *(_cell(measures, name) for _, measures in ran)) for name, label in _LABELS.items()]
    for name in dict.fromkeys(name for _, measures in ran for name in measures.metrics):
        cells = (f"{measures.metrics[name]:,}" if name in measures.metrics else "" for _, measures in ran)
        rows.append((name, *cells))
    blocks: list[Block] = [
        Caveats(caveat_lines(results)),
        Lines([line for each, _ in ran for line in vm_lines(each)]),
        Paragraph(_in_words(results[0])),
        Table(("", *(each.vm.spec for each, _ in ran)), rows, "l" + "r" * len(ran)),
        Paragraph(
            "Sizes are bytes, after a last full collection once the work has ended, which the counts include. "
            "The footprint runs to the last live object of each space, and includes handles."
        ),
    ]
    if picture := as_svg(results, in_page=True):
        blocks.append(Picture(picture))
    return Document("One workload on each VM", blocks if ran else [])


def as_svg(results: Sequence[Simulation], in_page: bool = False) -> str:
    drawn = [(each, each.measures, each.maps) for each in results if each.measures and each.maps]
    if not drawn:
        return ""
    width = 2 * heapmap.WIDTH + 3 * _MARGIN
    series = [(result.vm.spec, measures.timeline) for result, measures, _ in drawn]
    elements = [
        svg.text(_MARGIN, 38, *svg.fitted(_in_words(results[0]), width - 2 * _MARGIN, 18), bold=True),
        *timeline.drawn(series, _MARGIN, 56, width - 2 * _MARGIN),
    ]
    y = 56 + timeline.height(series) + 2 * _MARGIN
    elements += heapmap.legend(_MARGIN, y - 20)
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
    return svg.picture(width, y, "The heap over time, and its maps", elements, () if in_page else caveat_lines(results))


def _cell(measures: Measures, name: str) -> str:
    return format(getattr(measures, name), ".1%" if name == "fragmentation" else ",")


def _in_words(result: Simulation) -> str:
    workload = result.workload
    if isinstance(workload, ProgramRun):
        return " ".join(("The program", workload.program, *workload.arguments))
    if isinstance(workload, Replay):
        return f"A replay of {workload.recorded}: {count(workload.count, 'object')}"
    objects, threads = count(workload.count, "object"), count(workload.threads, "thread")
    return f"{objects} from {threads}; {100 * workload.survival:g}% survive; seed {workload.seed}"
