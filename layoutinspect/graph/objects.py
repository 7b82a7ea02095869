"""The object graph. Objects are numbers, and what is known of them is columns that those numbers index."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from layoutinspect.graph.columns import column, in_parallel, rest, stretches
from layoutinspect.graph.compiled import Bytes, Indexes, Numbers, kernel
from layoutinspect.graph.links import ELEMENT, Links
from layoutinspect.graph.model import OBJECTS, Member, Type

Objects = NDArray[np.integer[Any]]

_CODES = {"Z": "u1", "B": "i1", "C": "u2", "S": "i2", "I": "i4", "F": "f4", "J": "i8", "D": "f8"}


class Scale(NamedTuple):
    """What objects weigh on one VM: by type, the fixed bytes and those for each element."""

    fixed: Numbers
    per_element: Numbers
    alignment: int

    def sizes(self, types: Objects, lengths: Objects) -> Numbers:
        sizes: Numbers = self.fixed.take(types) + self.per_element.take(types) * lengths + (self.alignment - 1)
        return sizes & -self.alignment


class Referrers(NamedTuple):
    """A row for each reference."""

    sources: Indexes
    labels: Indexes
    """Indexes of the graph's `members`."""
    targets: Indexes


@dataclass(eq=False)
class Graph:
    """Whoever makes one answers for it that every number is in range: kernels do not check."""

    types: Sequence[Type]
    type_of: Indexes
    length: Indexes
    """Of an array; otherwise 0."""
    address: Numbers
    starts: Indexes
    targets: Indexes
    """See `Links`."""
    data: Bytes
    position: Numbers
    """Where in `data` an object's primitive values are, big-endian."""
    describe_root: Callable[[int], str] = lambda _: "a root"
    """By slot of object 0."""

    def __len__(self) -> int:
        """Object 0 included."""
        return len(self.type_of)

    def type(self, object_: int) -> Type:
        return self.types[int(self.type_of[object_])]

    @cached_property
    def members(self) -> list[Member]:
        """By label: every member that is a reference, after one that stands for the elements of arrays."""
        found = dict.fromkeys(each for type_ in self.types for each in type_.references)
        return [Member("", "<element>", "Ljava/lang/Object;"), *found]

    @cached_property
    def links(self) -> Links:
        label_of = {member: label for label, member in enumerate(self.members)}
        labels = [[label_of[each] for each in type_.references] for type_ in self.types]
        label_starts = np.cumsum([0, *map(len, labels)], dtype=np.uint32)
        flat = np.array([each for some in labels for each in some], np.uint32)
        return Links(self.type_of, self.starts, self.targets, label_starts, flat)

    @cached_property
    def counts(self) -> Numbers:
        """Of objects, by type."""
        return _counted(self.type_of, len(self.types))

    def instances(self, type_: Type | str) -> Indexes:
        """Rising, garbage included. A name takes that class of every loader, and not its subclasses."""
        if isinstance(type_, str):
            found = [self.instances(each) for each in self.types if each.name == type_]
            return found[0] if len(found) == 1 else np.sort(_joined(found))
        ends, objects = self._by_type
        return objects[ends[type_.number] - self.counts[type_.number] : ends[type_.number]]

    def mirrors(self, name: str) -> Indexes:
        """The `java.lang.Class` objects of the classes of this name."""
        found = [self.instances(each) for each in self.types if each.kind == "class" and each.lineage[0] == name]
        return _joined(found)

    def at(self, address: int) -> Indexes:
        """The object that has the address, or none."""
        return np.flatnonzero(self.address[1:].view(np.uint64) == address).astype(np.uint32) + np.uint32(1)

    def values(self, objects: Objects, member: str | Member, expected: str = "") -> NDArray[Any]:
        """A field of each object, which may be of several types. A reference is an object's number, or 0.

        Raises KeyError if one has no such field, or one of another type than `expected`, such as OBJECTS or INTEGERS.
        No objects give an empty column of references.
        """
        types = self.type_of[objects]
        places, descriptors = np.zeros(len(self.types), np.int64), set()
        for type_ in self._distinct(types):
            if (found := type_.member(member)) is None:
                raise KeyError(f"{type_.name} has no field {member}")
            descriptors.add(descriptor := OBJECTS if found.is_reference else found.descriptor)
            if expected and descriptor not in expected:
                raise KeyError(f"the field {member} of {type_.name} has another type")
            if found.is_reference:
                places[type_.number] = type_.references.index(found) - len(type_.references)
            else:
                places[type_.number] = type_.offsets[type_.members.index(found)]
        if len(descriptors) > 1:
            raise KeyError(f"the field {member} has several types")
        if descriptors <= {OBJECTS}:
            return np.asarray(self.targets[self.starts[1:][objects] + places[types]])
        return self._read(self.position[objects] + places[types], descriptors.pop())

    def contents(self, array: int) -> NDArray[Any]:
        """The elements of one array, as a view. Raises KeyError for anything else."""
        type_, length = self.type(array), int(self.length[array])
        if not type_.element:
            raise KeyError(f"a {type_.name} is where an array should be")
        if type_.has_reference_elements:
            return self.targets[self.starts[array] :][:length]
        return np.frombuffer(self.data, ">" + _CODES[type_.element], length, int(self.position[array]))

    def elements(self, arrays: Objects) -> Indexes:
        """Those of many arrays of references, end to end. Raises KeyError for anything else."""
        for type_ in self._distinct(self.type_of[arrays]):
            if not type_.has_reference_elements:
                raise KeyError(f"a {type_.name} is where an array of references should be")
        lengths = self.length[arrays].astype(np.int64)
        within = np.arange(lengths.sum()) - np.repeat(np.cumsum(lengths) - lengths, lengths)
        return np.asarray(self.targets[np.repeat(self.starts[arrays], lengths) + within])

    def referrers(self, objects: Objects) -> Referrers:
        """Every reference to any of them, from garbage too. It reads all references, so ask for many at once."""
        is_wanted = column(len(self), np.bool_)
        is_wanted[objects] = True
        found = [np.flatnonzero(is_wanted[self.targets[each]]) + each.start for each in stretches(len(self.targets))]
        slots = np.concatenate([np.empty(0, np.int64), *found]).astype(np.uint32)
        return Referrers(*self.origins(slots), self.targets[slots])

    def origins(self, slots: Indexes) -> tuple[Indexes, Indexes]:
        """The object that has each slot, and the slot's label."""
        sources = np.searchsorted(self.starts, slots, "right") - 1
        types, links = self.type_of[sources], self.links
        at = links.label_starts[types + 1].astype(np.int64) + slots - self.starts[sources + 1]
        labels, is_member = np.full(len(slots), ELEMENT, np.uint32), at >= links.label_starts[types]
        labels[is_member] = links.labels[at[is_member]]
        return sources.astype(np.uint32), labels

    def weigh(self, scale: Scale) -> Numbers:
        """The bytes of each object."""
        weights = column(len(self), np.int64)

        def weigh(rows: slice) -> None:
            weights[rows] = scale.sizes(self.type_of[rows], self.length[rows])
            rest(weights, self.length)

        in_parallel(weigh, len(self))
        return weights

    def rest(self) -> None:
        rest(self.type_of, self.length, self.address, self.starts, self.targets, self.data, self.position)

    @cached_property
    def _by_type(self) -> tuple[Numbers, Indexes]:
        ends, objects = np.cumsum(self.counts) - self.counts, column(len(self), np.uint32)
        _sort(self.type_of, ends, objects)
        return ends, objects

    def _distinct(self, types: Indexes) -> list[Type]:
        return [self.types[number] for number in np.flatnonzero(np.bincount(types)).tolist()]

    def _read(self, positions: Numbers, descriptor: str) -> NDArray[Any]:
        code = np.dtype(">" + _CODES[descriptor])
        at_every_byte = np.ndarray(len(self.data) - code.itemsize + 1, code, self.data, strides=(1,))
        return at_every_byte[positions].astype(code.newbyteorder("="))


def _joined(columns: list[Indexes]) -> Indexes:
    return np.concatenate([np.empty(0, np.uint32), *columns])


def _counted(keys: Indexes, size: int) -> Numbers:
    counts = np.zeros(size, np.int64)
    for rows in stretches(len(keys)):
        counts += np.bincount(keys[rows], minlength=size)
    return counts


@kernel("u4[::1], i8[::1], u4[::1]")
def _sort(type_of: Indexes, places: Numbers, objects: Indexes) -> None:
    for object_ in range(len(type_of)):
        objects[places[type_of[object_]]] = object_
        places[type_of[object_]] += 1
