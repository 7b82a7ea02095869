"""What sharing the equal objects of a dump would save on a VM."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from layoutinspect.dumps.dumped import DumpedHeap
from layoutinspect.dumps.results import DuplicateClass, DuplicateGroup, DuplicateKind
from layoutinspect.errors import InputError
from layoutinspect.graph.compiled import Numbers
from layoutinspect.hprof.census import STRING
from layoutinspect.hprof.dump import Dump
from layoutinspect.hprof.equal import Groups, StringGroups
from layoutinspect.vm.model import VM

_BOXES = frozenset(
    f"java.lang.{name}" for name in ("Boolean", "Byte", "Character", "Short", "Integer", "Long", "Float", "Double")
)


class _Typed:
    """Groups, with their types numbered from 0."""

    def __init__(self, groups: Groups, dump: Dump) -> None:
        self.groups = groups
        types, numbers = np.unique(groups.type, return_inverse=True)
        pairs, self.numbers = np.unique(numbers << 8 | groups.kind, return_inverse=True)
        self.types = [dump.type_of(pair & 0xFF, int(types[pair >> 8])) for pair in pairs.tolist()]

    def savings(self, heap: DumpedHeap, vm: VM) -> Numbers:
        geometry = np.array([_geometry(type_, heap, vm) for type_ in self.types], np.int64).reshape(-1, 2)
        sizes = geometry[self.numbers, 0] + geometry[self.numbers, 1] * self.groups.length
        savings: Numbers = (sizes + -sizes % vm.machine.alignment) * (self.groups.copies - 1)
        return savings


class Savings:
    def __init__(self, dump: Dump, heap: DumpedHeap, strings: StringGroups, others: Groups) -> None:
        self._dump, self._heap = dump, heap
        self._strings, self._string_arrays, self._others = (_Typed(each, dump) for each in (*strings, others))

    def on(self, vm: VM, top: int) -> tuple[list[DuplicateClass], list[DuplicateGroup]]:
        """Every class that has duplicates, and the `top` groups; both by falling saving."""
        of_strings = self._strings.savings(self._heap, vm)
        of_strings += np.where(of_strings > 0, self._string_arrays.savings(self._heap, vm), 0)
        parts = [(self._strings, of_strings), (self._others, self._others.savings(self._heap, vm))]
        by_name: dict[str, DuplicateClass] = {}
        for each in (each for typed, saved in parts for each in self._classes(typed, saved)):
            known = by_name.get(each.name, DuplicateClass(each.name, each.kind, 0, 0, 0))
            sums = known.groups + each.groups, known.duplicates + each.duplicates, known.saving + each.saving
            by_name[each.name] = DuplicateClass(each.name, each.kind, *sums)
        groups = [group for part in parts for group in self._largest(*part, top)]
        return (
            sorted(by_name.values(), key=lambda each: (-each.saving, each.name)),
            sorted(groups, key=lambda each: (-each.saving, each.address))[:top],
        )

    def _classes(self, typed: _Typed, saved: Numbers) -> Iterator[DuplicateClass]:
        sums = (np.bincount(typed.numbers, each).tolist() for each in (None, typed.groups.copies - 1, saved))
        for type_, groups, duplicates, saving in zip(typed.types, *sums, strict=True):
            if saving:
                yield DuplicateClass(*self._named(type_), groups, int(duplicates), int(saving))

    def _largest(self, typed: _Typed, saved: Numbers, top: int) -> Iterator[DuplicateGroup]:
        least = np.partition(saved, -top)[-top] if 0 < top < len(saved) else 0
        rows = np.flatnonzero(saved >= max(least, 1))
        for row in rows[np.lexsort((typed.groups.address[rows], -saved[rows]))][:top].tolist():
            name, kind = self._named(typed.types[typed.numbers[row]])
            length = int(typed.groups.length[row]) if kind == "array" else None
            copies, address = int(typed.groups.copies[row]), int(typed.groups.address[row])
            yield DuplicateGroup(name, kind, length, copies, int(saved[row]), address)

    def _named(self, type_: int | str) -> tuple[str, DuplicateKind]:
        if isinstance(type_, str):
            return type_, "array"
        name = self._dump.classes[type_].name
        return name, "string" if name == STRING else "box" if name in _BOXES else "instance"


def _geometry(type_: int | str, heap: DumpedHeap, vm: VM) -> tuple[int, int]:
    """The fixed bytes and those for each element; none for what cannot be shared, or has no known size."""
    if isinstance(type_, str):
        elements = heap.sizes(vm).elements(type_)
        return elements.offset, elements.element_size
    with suppress(InputError):
        if heap.is_shareable(type_):
            return heap.instance_size(vm, type_), 0
    return 0, 0
