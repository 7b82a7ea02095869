"""Which fields to drop or narrow to reach the next size down. Reordering is never advised: the VM sets the order."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from layoutinspect.classfile.descriptors import PRIMITIVE_NAMES, PRIMITIVE_SIZES
from layoutinspect.classfile.shape import ACC_STATIC, ACC_SYNTHETIC, Field
from layoutinspect.classpath.loader import Found
from layoutinspect.layout.engine import Layouts
from layoutinspect.vm.records import ClassLayout
from layoutinspect.vm.registry import BUILT_IN

_NARROWER = {"J": "ISB", "I": "SB", "S": "B", "D": "F"}
_MOST_NARROWED = 4
_MOST_DECLARERS = 3  # the class, then its nearest superclasses that have fields
_EXTRA_TRIES = 3  # gaps can swallow what the arithmetic promises


class Advice(Struct, frozen=True, omit_defaults=True):
    """Dropping or narrowing any `count` of these fields gives `size`, as laying the edited class out has shown."""

    action: Literal["drop", "narrow"]
    fields: tuple[str, ...]
    count: int
    declared_by: str
    size: int
    to: str | None = None
    """The narrower type."""
    synthetic: tuple[str, ...] = ()
    """Those of the fields that the compiler added."""


def advise(layouts: Layouts, layout: ClassLayout) -> list[Advice]:
    """The edits that touch the fewest fields. Only the targets are edited, never the JDK or a library."""
    if layout.kind != "class" or layout.size - layouts.vm.machine.alignment < layout.header_size:
        return []
    for editor in islice(_editors(layouts.seen_by(layout.name), layout), _MOST_DECLARERS):
        if found := editor.advice():
            return found
    return []


def _editors(layouts: Layouts, layout: ClassLayout) -> Iterator["_Editor"]:
    chain: list[Found] = []
    name: str | None = layout.name
    while name is not None and (found := layouts.classes.target(name)):
        chain.insert(0, found)
        if fields := [field for field in found.shape.fields if not field.flags & ACC_STATIC]:
            yield _Editor(layouts, layout, list(chain), fields)
        name = found.shape.superclass


class _Editor:
    """Tries edits to the first class of a chain, for their effect on the last."""

    def __init__(self, layouts: Layouts, layout: ClassLayout, chain: list[Found], fields: list[Field]) -> None:
        self._layouts, self._layout, self._chain, self._fields = layouts, layout, chain, fields
        vm = layouts.vm
        self._reference_size = vm.machine.reference_size
        declarer = chain[0].shape.name
        self._flat_sizes = {
            each.name: each.size for each in layout.fields if each.flat and each.declared_by == declarer
        }
        self._excess = 1 if layout.contended else vm.machine.alignment - layout.waste
        # HotSpot tells plain fields apart by size alone, so one stands for all of its kind. A plugin need not.
        self._interchangeable = not layout.contended and vm.origin(vm.placement) == BUILT_IN

    def advice(self) -> list[Advice]:
        by_kind: dict[tuple[int | str | None, str], list[int]] = {}
        by_type: dict[str, list[int]] = {}
        for at, field in enumerate(self._fields):
            role = field.name[:4] if field.flags & ACC_SYNTHETIC else ""
            kind = field.descriptor if field.name in self._flat_sizes else PRIMITIVE_SIZES.get(field.descriptor)
            by_kind.setdefault((kind, role), []).append(at)
            if field.descriptor in _NARROWER and not role:
                by_type.setdefault(field.descriptor, []).append(at)
        drops = _fewest([self._try(group, None, len(group)) for group in islice(by_kind.values(), 12)])
        narrowings = [
            _fewest([self._try(group, narrower, _MOST_NARROWED) for narrower in _NARROWER[descriptor]])[:1]
            for descriptor, group in by_type.items()
        ]
        drops.sort(key=lambda each: not each.synthetic)
        return [*_fewest([each for found in narrowings for each in found]), *(drops or self._drop_widest())]

    def _try(self, group: list[int], narrower: str | None, most: int) -> Advice | None:
        freed = self._width(group[0]) - PRIMITIVE_SIZES.get(narrower or "", 0)
        least = max(1, -(-self._excess // freed))
        for count in range(least, min(least + _EXTRA_TRIES, len(group), most) + 1):
            if (size := self._size_with(group[:count], narrower)) < self._layout.size:
                return self._advice(group if self._interchangeable else group[:count], count, size, narrower)
        return None

    def _drop_widest(self) -> list[Advice]:
        """Where no one kind of field is enough."""
        widest = sorted(range(len(self._fields)), key=lambda at: -self._width(at))
        if len(widest) > 1 and self._size_with(widest, None) < self._layout.size:
            for count in range(1, min(len(widest), self._layouts.vm.machine.alignment) + 1):
                if (size := self._size_with(widest[:count], None)) < self._layout.size:
                    return [self._advice(sorted(widest[:count]), count, size, None)]
        return []

    def _width(self, at: int) -> int:
        field = self._fields[at]
        return self._flat_sizes.get(field.name) or PRIMITIVE_SIZES.get(field.descriptor, self._reference_size)

    def _size_with(self, chosen: Sequence[int], narrower: str | None) -> int:
        edited = {id(self._fields[at]) for at in chosen}
        top, *below = self._chain
        fields = [
            replace(field, descriptor=narrower) if id(field) in edited else field
            for field in top.shape.fields
            if narrower or id(field) not in edited
        ]
        layout = self._layouts.lay_out(replace(top.shape, fields=tuple(fields)), top.trusted, top.in_jdk)
        for found in below:
            layout = self._layouts.lay_out(found.shape, found.trusted, found.in_jdk, layout)
        return layout.size

    def _advice(self, group: list[int], count: int, size: int, narrower: str | None) -> Advice:
        fields = [self._fields[at] for at in group]
        return Advice(
            "narrow" if narrower else "drop",
            tuple(field.name for field in fields),
            count,
            self._chain[0].shape.name,
            size,
            PRIMITIVE_NAMES[narrower] if narrower else None,
            tuple(field.name for field in fields if field.flags & ACC_SYNTHETIC),
        )


def _fewest(tried: Sequence[Advice | None]) -> list[Advice]:
    found = [each for each in tried if each]
    fewest = min((each.count for each in found), default=0)
    return [each for each in found if each.count == fewest]
