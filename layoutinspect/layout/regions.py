"""A layout as an unbroken run of regions, each with what it holds or why it is empty."""

from collections.abc import Iterable, Iterator
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from layoutinspect.vm.model import VM
from layoutinspect.vm.policies import ARRAY_LENGTH_SIZE
from layoutinspect.vm.records import NULL_MARKER, ClassLayout, PlacedField

RegionKind = Literal["header", "field", "elements", "gap", "padding", "tail"]


class Region(Struct, frozen=True):
    offset: int
    size: int
    kind: RegionKind
    text: str = ""
    """The name of a header part, or the reason for unused bytes."""
    field: PlacedField | None = None
    parts: "tuple[Region, ...]" = ()
    """They cover a flat field, or the first of flat elements. Their fields are named by path, as in `start.x`."""


def regions(vm: VM, layout: ClassLayout) -> list[Region]:
    """They cover every byte of the object, by rising offset."""
    filled = [Region(part.offset, part.size, "header", part.name) for part in vm.header.parts()]
    filled += map(_of_field, layout.fields)
    filled += (Region(offset, size, "padding", "@Contended") for offset, size in layout.padding)
    if elements := layout.elements:
        filled.append(Region(elements.length_offset, ARRAY_LENGTH_SIZE, "header", "array length"))
        start, width = elements.offset, elements.element_size
        first = PlacedField(
            "[0]", "", elements.type, start, width, False, "", flat=elements.flat, fields=elements.fields
        )
        filled.append(
            Region(start, elements.length * width, "elements", parts=_of_field(first).parts if elements.length else ())
        )
    filled.sort(key=lambda region: region.offset)
    return list(_with_gaps(vm, layout, filled))


def with_parts(regions: Iterable[Region]) -> Iterator[Region]:
    """Each region, followed by its parts at every depth."""
    for region in regions:
        yield region
        yield from with_parts(region.parts)


def _of_field(field: PlacedField) -> Region:
    if not field.flat:
        return Region(field.offset, field.size, "field", field=field)
    parts, end = [], field.offset
    for part in field.fields:
        if part.offset > end:
            parts.append(Region(end, part.offset - end, "gap", f"aligns {part.name} inside {field.name}"))
        name = f"{field.name}.{NULL_MARKER if part.null_marker else part.name}"
        parts.append(_of_field(replace(part, name=name, declared_by=field.declared_by)))
        end = part.end
    if field.end > end:
        parts.append(Region(end, field.end - end, "gap", f"rounds {field.name} up to {field.size} bytes"))
    return Region(field.offset, field.size, "field", field=field, parts=tuple(parts))


def _with_gaps(vm: VM, layout: ClassLayout, filled: list[Region]) -> Iterator[Region]:
    end = 0
    for region in filled:
        if region.offset > end:
            yield Region(end, region.offset - end, "gap", _reason(vm, layout, end, region))
        if region.size:
            yield region
        end = region.offset + region.size
    if layout.size > end:
        yield Region(end, layout.size - end, "tail", f"rounds the object up to a multiple of {vm.machine.alignment}")


def _reason(vm: VM, layout: ClassLayout, offset: int, following: Region) -> str:
    if following.field:
        with vm.calling(vm.placement):
            return str(vm.placement.explain_gap(layout, offset, following.field))
    if layout.elements:
        return f"elements start on a multiple of {min(following.offset & -following.offset, 8)}"
    return "end of a superclass"
