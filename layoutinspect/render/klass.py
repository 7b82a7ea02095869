"""`klass` as a document and as data."""

from collections.abc import Iterator, Sequence

from layoutinspect.inspection.klass.describe import Klass, KlassReport
from layoutinspect.inspection.klass.slots import Slot
from layoutinspect.render import json
from layoutinspect.render.document import Block, Document, Lines, Paragraph, Table, Verbatim
from layoutinspect.render.words import count, marked_if_estimated, method_label, opening

_SLOT_ORDER = "Slots are grouped by the class that adds them; their order within a group is not the VM's."


def as_json(results: Sequence[KlassReport]) -> Iterator[bytes]:
    return json.streamed(json.entry(result, classes=result.classes) for result in results)


def document(results: Sequence[KlassReport]) -> Document:
    blocks: list[Block] = []
    for result in results:
        blocks += opening([result])
        if all(each.vtable is not None for each in result.classes):
            blocks += (block for each in result.classes for block in _details(each))
        else:
            blocks += _summary(result.classes)
    return Document("Class metadata", blocks)


def _summary(classes: Sequence[Klass]) -> Iterator[Block]:
    # Not through tabulate, which would take longer over a jar than the analysis does.
    row = "{:>6}  {:>6}  {:>6}  {:>7}  {:<15}  {}".format
    lines = [
        row("VTABLE", "ITABLE", "MIRROR", "STATICS", "KIND", "CLASS"),
        row(*("-" * n for n in (6, 6, 6, 7, 15, 5))),
    ]
    for each in classes:
        kind = "interface" if each.interface else each.kind
        name = marked_if_estimated(each.name, each.estimated)
        lines.append(row(each.vtable_length, each.itable_length, each.mirror_size, len(each.statics), kind, name))
    yield Verbatim(lines)
    yield Paragraph(f"{count(len(classes), 'class', 'classes')}. For the details, name a class or add --tables.")


def _details(klass: Klass) -> Iterator[Block]:
    traits = marked_if_estimated(" (an interface)" if klass.interface else "", klass.estimated)
    heading = (
        f"{klass.name}: {klass.kind} klass{traits}",
        f"  Loader: {klass.loader}",
        f"  Source: {klass.source}",
        f"  Primary supers: {' > '.join(klass.primary_supers)}",
        f"  Secondary supers: {', '.join(klass.secondary_supers) or 'none'}",
    )
    yield Lines(heading)

    yield Paragraph(f"Mirror: {klass.mirror_size:,} bytes, with {count(len(klass.statics), 'static field')}")
    if klass.statics:
        rows = [(each.offset, each.size, each.type, each.name) for each in klass.statics]
        yield Table(("OFFSET", "SIZE", "TYPE", "STATIC FIELD"), rows, "rrll")

    yield Paragraph(f"Reference map: {_walked(klass)}")
    if klass.reference_map:
        blocks = [(each.offset, each.count, ", ".join(each.fields)) for each in klass.reference_map]
        yield Table(("OFFSET", "COUNT", "FIELDS"), blocks, "rrl")

    yield Paragraph(f"vtable: {count(klass.vtable_length, 'slot')}. {_SLOT_ORDER}")
    yield Table(("ADDED BY", "METHOD", "SUPPLIED BY", "AS"), list(map(_slot_cells, klass.vtable or ())), "llll")

    yield Paragraph(f"itable: {count(klass.itable_length, 'word')}, for {count(len(klass.itable or ()), 'interface')}")
    if klass.itable:
        cells: list[tuple[str, ...]] = []
        for entry in klass.itable:
            cells += list(map(_slot_cells, entry.methods)) or [(entry.interface, "(no methods)", "", "")]
        yield Table(("INTERFACE", "METHOD", "SUPPLIED BY", "AS"), cells, "llll")


def _walked(klass: Klass) -> str:
    if klass.kind == "object array":
        return "none; the collector walks every element"
    also = {
        "reference": "; the referent and the collector's own links are handled apart",
        "mirror": "; the static references of each mirror are walked too",
        "stack chunk": "; the frames in each chunk are walked too",
    }
    return count(sum(each.count for each in klass.reference_map), "reference") + also.get(klass.kind, "")


def _slot_cells(slot: Slot) -> tuple[str, ...]:
    role = f"{slot.role}, abstract" if slot.abstract and slot.role not in ("miranda", "conflict") else slot.role
    return slot.introduced_by, method_label(slot.name, slot.descriptor), slot.supplied_by or "", role
