"""`show` as a document and as data."""

from collections.abc import Iterator, Sequence

import msgspec

from layoutinspect.inspection.show import Explained, Shown
from layoutinspect.layout.regions import Region, with_parts
from layoutinspect.render import json
from layoutinspect.render.comparison import Variant, folded, variants_by_class
from layoutinspect.render.document import Block, Document, Heading, Lines, Table
from layoutinspect.render.words import count, letters, marked_if_estimated, opening, simple_name
from layoutinspect.vm.records import ClassLayout, Elements, PlacedField

_UNUSED = {"gap": "(gap)", "padding": "(padding)", "tail": "(tail)"}
_HEADERS = ("OFFSET", "SIZE", "TYPE", "FIELD", "NOTE")
_MEANINGS = (
    "bytes from the object's start",
    "in bytes",
    "of the field",
    "with the class that declares it",
    "why bytes are unused, or how a field is held",
)


def as_json(results: Sequence[Shown]) -> bytes:
    return json.document(json.entry(result, classes=list(map(_class_entry, result.classes))) for result in results)


def document(results: Sequence[Shown], fold: bool = True) -> Document:
    classes = variants_by_class(results)
    blocks = opening(results) if classes else []
    for name, variants in classes.items():
        shown = [list(folded(each.explained.regions)) if fold else each.explained.regions for each in variants]
        if len(variants) == 1:
            blocks += _one_layout(name, variants[0], shown[0], len(results))
        else:
            blocks += _side_by_side(name, variants, shown)
    return Document("Object layouts", blocks, most_bytes=float("inf"))


def field_label(field: PlacedField) -> str:
    return f"{simple_name(field.declared_by)}.{field.name}" if field.declared_by else field.name


def region_cells(region: Region, layout: ClassLayout) -> tuple[str, str, str]:
    """Its type, what it is, and a note."""
    if field := region.field:
        origin = "added by the VM" if field.injected else "added by the compiler" if field.synthetic else ""
        storage = "flat" if field.flat else "not flat" if field.not_flat else ""
        return field.type, field_label(field), region.text or ", ".join(filter(None, (origin, storage)))
    if region.kind == "elements" and layout.elements:
        return layout.elements.type, count(layout.elements.length, "element"), _storage(layout.elements)
    if region.kind == "header":
        return "", f"(header: {region.text})", ""
    return "", _UNUSED[region.kind], region.text


def _storage(elements: Elements) -> str:
    if elements.flat:
        return f"flat, {count(elements.element_size, 'byte')} each"
    return "not flat" if elements.not_flat else ""


def _class_entry(explained: Explained) -> dict[str, object]:
    unused = [region for region in with_parts(explained.regions) if region.kind in _UNUSED]
    return {
        **msgspec.to_builtins(explained.layout),
        "spare": explained.spare,
        "gaps": [{"offset": each.offset, "size": each.size, "kind": each.kind, "reason": each.text} for each in unused],
        "notes": explained.notes,
        **({} if explained.size_before is None else {"size_before": explained.size_before}),
        **({} if explained.occupies is None else {"occupies": explained.occupies}),
    }


def _one_layout(name: str, variant: Variant, regions: list[Region], vm_count: int) -> Iterator[Block]:
    explained = variant.explained
    layout = explained.layout
    where = "" if vm_count == 1 else f" on {_specs(variant)}"
    yield Heading(f"{name}: {size_in_words(layout)}{where}")
    yield layout_table(layout, regions)
    yield Lines([*summary_lines(explained), *_notes([variant])])


def layout_table(layout: ClassLayout, regions: Sequence[Region]) -> Table:
    rows = [(region.offset, region.size, *region_cells(region, layout)) for region in with_parts(regions)]
    columns = 5 if any(row[4] for row in rows) else 4
    return Table(_HEADERS[:columns], [row[:columns] for row in rows], "rrlll"[:columns], meanings=_MEANINGS)


def sum_in_words(layout: ClassLayout, regions: Sequence[Region]) -> str:
    total = dict.fromkeys(("header", "field", "elements", *_UNUSED), 0)
    for region in regions:
        total[region.kind] += region.size
    places = {"gap": "in gaps", "padding": "of @Contended padding", "tail": "at the end"}
    total["flat"] = layout.waste - sum(total[kind] for kind in _UNUSED)
    places["flat"] = "inside flat values"
    losses = ", ".join(f"{total[kind]:,} {place}" for kind, place in places.items() if total[kind])
    data = layout.size - layout.waste - total["header"]
    return f"Header {total['header']} + data {data:,} + lost {layout.waste:,}{losses and f' ({losses})'}."


def summary_lines(explained: Explained) -> Iterator[str]:
    layout = explained.layout
    yield sum_in_words(layout, explained.regions)
    if elements := layout.elements:
        room = explained.spare // elements.element_size
        yield (
            f"Spare: {count(room, 'more element')} would fit."
            if room
            else "Spare: none; one more element makes it larger."
        )
    elif explained.spare:
        yield f"Spare: {count(explained.spare, 'byte')} of fields can be added before the size steps up."
    elif layout.kind != "interface":
        yield "Spare: none; one more field makes it larger."
    if (before := explained.size_before) is not None:
        if before == layout.size:
            yield f"The edit is free: the size stays {count(before, 'byte')}."
        else:
            verb = "costs" if layout.size > before else "saves"
            yield f"The edit {verb} {count(abs(layout.size - before), 'byte')}: {before:,} -> {layout.size:,}."


def _side_by_side(name: str, variants: list[Variant], shown: list[list[Region]]) -> Iterator[Block]:
    columns = letters(variants)
    layouts = [variant.explained.layout for variant in variants]
    yield Heading(f"{name}: {len(variants)} layouts")
    yield Lines(
        [
            f"{letter}: {size_in_words(each.explained.layout)} on {_specs(each)}"
            for letter, each in zip(columns, variants, strict=True)
        ]
    )
    rows = [*_offset_rows(layouts, shown), *_total_rows([variant.explained for variant in variants])]
    yield Table(("TYPE", "FIELD (offset+size)", *columns), rows, "ll" + "r" * len(variants))
    gaps: dict[str, list[str]] = {}
    for letter, regions in zip(columns, shown, strict=True):
        for region in regions:
            if region.kind == "gap":
                gaps.setdefault(f"gap {region.offset}+{region.size}: {region.text}", []).append(letter)
    if lines := [*(f"{', '.join(where)}: {gap}." for gap, where in gaps.items()), *_notes(variants)]:
        yield Lines(lines)


def _offset_rows(layouts: list[ClassLayout], shown: list[list[Region]]) -> Iterator[tuple[str, ...]]:
    yield "", "(header)", *(f"0+{layout.header_size}" for layout in layouts)
    rows: dict[tuple[str, str], dict[tuple[str, str], list[str]]] = {}  # a field's parts stay with it
    for column, (layout, regions) in enumerate(zip(layouts, shown, strict=True)):
        for whole in regions:
            for region in with_parts([whole]):
                if region.kind not in _UNUSED and region.offset >= layout.header_size:
                    group = rows.setdefault(region_cells(whole, layout)[:2], {})
                    row = group.setdefault(region_cells(region, layout)[:2], ["-"] * len(layouts))
                    row[column] = f"{region.offset}+{region.size}"
    yield from ((*label, *row) for group in rows.values() for label, row in group.items())


def _total_rows(explained: list[Explained]) -> Iterator[tuple[object, ...]]:
    yield "", "Lost", *(each.layout.waste for each in explained)
    yield "", "Spare", *(each.spare for each in explained)
    yield "", "Size", *(each.layout.size for each in explained)
    if explained[0].size_before is not None:
        changes = (each.layout.size - (each.size_before or 0) for each in explained)
        yield "", "Size before the edit", *(each.size_before for each in explained)
        yield "", "Cost of the edit", *(f"{change:+}" if change else "free" for change in changes)


def size_in_words(layout: ClassLayout) -> str:
    return marked_if_estimated(count(layout.size, "byte"), layout.estimated)


def _specs(variant: Variant) -> str:
    return ", ".join(vm.spec for vm in variant.vms)


def _notes(variants: list[Variant]) -> Iterator[str]:
    """A note that does not hold for every VM says which it is about."""
    notes: dict[str, list[str]] = {}
    for variant in variants:
        for note, vms in variant.notes.items():
            notes.setdefault(note, []).extend(vm.spec for vm in vms)
    vm_count = sum(len(variant.vms) for variant in variants)
    for note, specs in notes.items():
        yield note if len(specs) == vm_count else f"On {', '.join(specs)}: {note}"
