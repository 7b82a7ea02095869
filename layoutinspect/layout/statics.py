"""Static fields, which live in the class's own `java.lang.Class` object: its mirror."""

from collections.abc import Iterable

from msgspec import Struct

from layoutinspect.classfile.descriptors import PRIMITIVE_SIZES
from layoutinspect.classfile.shape import ACC_STATIC, Field
from layoutinspect.layout.engine import Layouts, placed_field
from layoutinspect.vm.machine import align_up
from layoutinspect.vm.records import PlacedField

MIRROR_CLASS = "java.lang.Class"


class Mirror(Struct, frozen=True):
    size: int
    statics: tuple[PlacedField, ...]
    """By rising offset."""


def mirror_of(layouts: Layouts, name: str) -> Mirror:
    layouts.of(name)
    found = layouts.found(name)
    return mirror_with(layouts, name, layouts.loaded_fields(found.shape, found.in_jdk))


def mirror_with(layouts: Layouts, name: str, fields: Iterable[Field]) -> Mirror:
    """References come first, then primitives by falling size. Only the first long or double can leave a gap."""
    machine = layouts.vm.machine
    statics = [field for field in fields if field.flags & ACC_STATIC]
    statics.sort(key=lambda field: -PRIMITIVE_SIZES.get(field.descriptor, 9))
    end = layouts.of(MIRROR_CLASS).size
    gap = range(0)
    placed = []
    for field in statics:
        size = PRIMITIVE_SIZES.get(field.descriptor, machine.reference_size)
        if machine.fills_gap_among_statics and size <= len(gap):
            offset, gap = gap.start, gap[size:]
        else:
            offset = align_up(end, size)
            gap, end = gap or range(end, offset), offset + size
        placed.append(placed_field(field, name, offset, size))
    placed.sort(key=lambda field: field.offset)
    return Mirror(align_up(end, machine.alignment), tuple(placed))
