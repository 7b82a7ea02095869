"""What a class would be with a field more or less."""

import re
from collections.abc import Sequence

from msgspec.structs import replace

from layoutinspect.classfile.descriptors import type_name
from layoutinspect.classfile.shape import ACC_FINAL, ACC_INTERFACE, ACC_STATIC, ACC_STRICT_INIT, ClassShape, Field
from layoutinspect.classpath.loader import Found
from layoutinspect.errors import InputError
from layoutinspect.layout.engine import Layouts
from layoutinspect.vm.records import ClassLayout

_MOST_SPARE_BYTES = 1 << 14


def hierarchy(layouts: Layouts, name: str) -> list[Found]:
    """From `java.lang.Object` down to the class."""
    layouts.of(name)
    return list(layouts.seen_by(name).classes.lineage(name))[::-1]


def edited(layouts: Layouts, name: str, add: Sequence[Field] = (), drop: Sequence[str] = ()) -> ClassLayout:
    """Fields are added to the class itself, and dropped from whichever class declares them."""
    chain, layouts = hierarchy(layouts, name), layouts.seen_by(name)
    shapes = [found.shape for found in chain]
    for dropped in drop:
        _drop(shapes, dropped)
    if add and shapes[-1].flags & ACC_INTERFACE:
        raise InputError(f"{name}: it is an interface, and cannot have instance fields")
    declared = {field.name for field in shapes[-1].fields}
    for field in add:
        if field.name in declared:
            raise InputError(f"{name}: it already has a field called {field.name}; to change its type, drop it too")
        declared.add(field.name)
    shapes[-1] = _with_fields(layouts, shapes[-1], add)
    if not drop:  # the superclasses are laid out already
        return layouts.lay_out(shapes[-1], chain[-1].trusted, chain[-1].in_jdk)
    layout = None
    for found, shape in zip(chain, shapes, strict=True):
        layout = layouts.lay_out(shape, found.trusted, found.in_jdk, layout)
    assert layout is not None
    return layout


def spare_bytes(layouts: Layouts, name: str, add: Sequence[Field] = (), drop: Sequence[str] = ()) -> int:
    """How many one-byte fields the class can gain before it grows, found by laying them out."""
    layout = edited(layouts, name, add, drop) if add or drop else layouts.of(name)
    fits, too_many = 0, min(layout.waste, _MOST_SPARE_BYTES) + 1
    while too_many - fits > 1:
        count = too_many - 1 if too_many > layout.waste else (fits + too_many) // 2  # mostly all that is lost is spare
        extra = [Field(f"<spare {number}>", "B") for number in range(count)]
        if edited(layouts, name, [*add, *extra], drop).size <= layout.size:
            fits = count
        else:
            too_many = count
    return fits


def _with_fields(layouts: Layouts, shape: ClassShape, add: Sequence[Field]) -> ClassShape:
    """As javac would write them: it lists their value classes, and makes them strict if the others are."""
    if not layouts.values:
        return replace(shape, fields=(*shape.fields, *add))
    strict = ACC_STRICT_INIT | ACC_FINAL if any(field.flags & ACC_STRICT_INIT for field in shape.fields) else 0
    known = [field.descriptor for field in add if layouts.classes.find(type_name(field.descriptor))]
    fields = (*shape.fields, *(replace(field, flags=field.flags | strict) for field in add))
    return replace(shape, fields=fields, loadable_descriptors=(*shape.loadable_descriptors, *known))


def _drop(shapes: list[ClassShape], name: str) -> None:
    names: list[str] = []
    for at, shape in reversed(list(enumerate(shapes))):
        simple = re.split(r"[.$]", shape.name)[-1]
        for field in shape.fields:
            if not field.flags & ACC_STATIC:
                if name in (field.name, f"{simple}.{field.name}", f"{shape.name}.{field.name}"):
                    shapes[at] = replace(shape, fields=tuple(kept for kept in shape.fields if kept is not field))
                    return
                names.append(field.name)
    known = f"it has {', '.join(names[:20])}{', ...' if len(names) > 20 else ''}" if names else "it has none"
    raise InputError(f"{shapes[-1].name}: it declares no instance field called {name}; {known}")
