"""Which fields one version of a class has and another lacks."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from msgspec import Struct

from layoutinspect.classfile.descriptors import PRIMITIVE_DESCRIPTORS, PRIMITIVE_SIZES
from layoutinspect.vm.records import ClassLayout


class Declared(NamedTuple):
    declared_by: str
    name: str
    type: str
    synthetic: bool = False


class FieldChange(Struct, frozen=True, omit_defaults=True):
    change: Literal["added", "removed", "retyped", "moved"]
    """`moved` is to another class of the hierarchy."""
    name: str
    declared_by: str
    type: str
    bytes: int
    """The data gained or lost. The object's size follows in steps."""
    was: str | None = None
    """The type before it was retyped, or the class that it moved from."""
    synthetic: bool = False


def declared(layout: ClassLayout) -> list[Declared]:
    return [Declared(each.declared_by, each.name, each.type, each.synthetic) for each in layout.fields]


def field_changes(old: Iterable[Declared], new: Iterable[Declared], reference_size: int) -> list[FieldChange]:
    """Those that did most for the overall gain or loss come first."""

    def width(field: Declared) -> int:
        return PRIMITIVE_SIZES.get(PRIMITIVE_DESCRIPTORS.get(field.type, ""), reference_size)

    before, after = {each[:3]: each for each in old}, {each[:3]: each for each in new}
    gone = {key: each for key, each in before.items() if key not in after}
    by_place = {(each.declared_by, each.name): key for key, each in gone.items()}
    by_type = {(each.name, each.type): key for key, each in gone.items()}
    changes = []
    for key, field in after.items():
        if key in before:
            continue
        owner, name, type_, synthetic = field
        if was := gone.pop(by_place.get((owner, name), key), None):
            changes.append(FieldChange("retyped", name, owner, type_, width(field) - width(was), was.type, synthetic))
        elif was := gone.pop(by_type.get((name, type_), key), None):
            changes.append(FieldChange("moved", name, owner, type_, 0, was.declared_by, synthetic))
        else:
            changes.append(FieldChange("added", name, owner, type_, width(field), None, synthetic))
    for field in gone.values():
        owner, name, type_, synthetic = field
        changes.append(FieldChange("removed", name, owner, type_, -width(field), None, synthetic))
    direction = -1 if sum(each.bytes for each in changes) < 0 else 1
    return sorted(changes, key=lambda each: (not each.bytes, -direction * each.bytes, each.declared_by, each.name))
