"""What `show` says of value classes: why a field stays a reference, and where a value would be flat."""

from collections.abc import Iterator, Sequence

from layoutinspect.classfile.descriptors import OBJECT, descriptor_of
from layoutinspect.classfile.shape import ACC_FINAL, ACC_STRICT_INIT, ClassShape, Field
from layoutinspect.errors import some_of
from layoutinspect.layout.engine import Layouts
from layoutinspect.layout.regions import Region, with_parts
from layoutinspect.vm.records import ClassLayout

_MOST_NAMED = 8


def value_notes(layouts: Layouts, layout: ClassLayout, regions: Sequence[Region], is_edited: bool) -> Iterator[str]:
    if layout.elements and layout.elements.not_flat:
        yield f"The elements stay references: {layout.elements.not_flat}."
    names: dict[str, list[str]] = {}
    for region in with_parts(regions):
        if region.field and region.field.not_flat:
            names.setdefault(region.field.not_flat, []).append(region.field.name)
    for reason, fields in names.items():
        verb = "each stay" if fields[1:] else "stays"
        yield f"{some_of(fields, _MOST_NAMED)} {verb} a reference: {reason}."
    if layout.value and layout.kind == "class":
        yield "It is a value class, and this is an instance on the heap."
        if not is_edited:
            yield from _forms(layouts.seen_by(layout.name), layout.name)


def _forms(layouts: Layouts, name: str) -> Iterator[str]:
    descriptor = descriptor_of(name)
    for place, flags in (("a record or a value class", ACC_STRICT_INIT | ACC_FINAL), ("any other class", 0)):
        holder = ClassShape("", OBJECT, 0, (Field("", descriptor, flags),), loadable_descriptors=(descriptor,))
        [field] = layouts.lay_out(holder).fields
        yield f"As a field of {place} {_form(field.size, field.not_flat)}."
    if elements := layouts.array(name, 0).elements:
        yield f"In an array {_form(elements.element_size, elements.not_flat)}."


def _form(size: int, not_flat: str) -> str:
    return f"it stays a reference: {not_flat}" if not_flat else f"it is flat, in {size} byte{'s' if size > 1 else ''}"
