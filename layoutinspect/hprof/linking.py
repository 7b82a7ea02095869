"""A dump as a graph: one pass counts the objects, one lists them, and one follows their references."""

import mmap
from itertools import accumulate, pairwise, starmap
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from layoutinspect.errors import InputError
from layoutinspect.graph.columns import column, in_parallel, rest, stretches
from layoutinspect.graph.compiled import DUMPED, Bytes, Indexes, Numbers, identifier, kernel
from layoutinspect.graph.links import ELEMENT
from layoutinspect.graph.model import ROOT
from layoutinspect.graph.objects import Graph
from layoutinspect.hprof import scanner
from layoutinspect.hprof.addresses import (
    INDEX,
    TABLE,
    Index,
    Table,
    find_objects,
    index_of,
    look_up,
    object_at,
    table_of,
)
from layoutinspect.hprof.census import Census
from layoutinspect.hprof.dump import Dump
from layoutinspect.hprof.reader import Batch
from layoutinspect.hprof.roots import Roots
from layoutinspect.hprof.scanner import DATA, ID, INSTANCE, KIND, LENGTH, TYPE
from layoutinspect.hprof.types import Types, record_sizes

MAX_ROWS = 2**32 - 2
"""Of objects, and of slots for references."""

_BUILT_IN_LOADERS = ("jdk.internal.loader.ClassLoaders$", "sun.misc.Launcher$")
_KIND_SHIFT = 56


class Linked(NamedTuple):
    census: Census
    graph: Graph
    dangling: Indexes
    """The fields and elements whose address is that of no object. They are null in the graph."""
    roots: Roots


class _Survey:
    """Of each batch, by where it starts: how many objects it has, and its roots, stacks and class numbers."""

    def __init__(self) -> None:
        self.counts: dict[int, int] = {}
        self.others: dict[int, Numbers] = {}

    def take(self, batch: Batch) -> None:
        if len(batch.objects):
            self.counts[batch.start.offset] = len(batch.objects)
        if len(batch.others):
            kinds = batch.others[:, KIND]
            wanted = (scanner.LOAD_CLASS, scanner.STACK_FRAME, scanner.STACK_TRACE)
            rows = self.others[batch.start.offset] = batch.others[(kinds >= scanner.ROOT) | np.isin(kinds, wanted)]
            rows[:, DATA] += batch.base


def link(dump: Dump) -> Linked:
    """The dump must not be compressed. Raises InputError unless it is whole."""
    preface = _Survey()
    dump.preface(preface)
    census, surveys = dump.census(lambda _: _Survey())
    if census.fault:
        raise not_whole(census.fault)
    by_offset = {offset: rows for each in (preface, *surveys) for offset, rows in each.others.items()}
    others = np.concatenate([np.empty((0, scanner.COLUMNS), np.int64), *(by_offset[at] for at in sorted(by_offset))])
    records, stacks = others[others[:, KIND] >= scanner.ROOT], others[others[:, KIND] < scanner.ROOT]
    linker = _Linker(dump, dict(sorted(pair for each in surveys for pair in each.counts.items())))
    graph, dangling = linker.graph(records[:, ID])
    roots = Roots(dump, graph, records, stacks)
    graph.describe_root = roots.describe
    sources, labels = graph.origins(dangling)
    is_field = np.array([label == ELEMENT or not each.is_of_the_vm for label, each in enumerate(graph.members)])
    return Linked(census, graph, dangling[is_field[labels] & ~roots.is_in_archive_index(sources)], roots)


def not_whole(fault: str) -> InputError:
    return InputError(f"{fault}, so what holds its objects cannot be told; `heapdump stats` counts the rest")


class _Linker:
    """Objects are numbered in the order of the file, and the mirrors of the classes follow them."""

    def __init__(self, dump: Dump, counts: dict[int, int]) -> None:
        """`counts` has the objects of each batch, by where it starts."""
        self._dump = dump
        firsts = list(accumulate(counts.values(), initial=1))
        count = firsts[-1] + len(dump.classes)
        if count > MAX_ROWS:
            raise InputError(f"it has more than {MAX_ROWS:,} objects")
        self._rows = dict(zip(counts, starmap(slice, pairwise(firsts)), strict=True))
        self._mirrors = mirrors = np.arange(firsts[-1], count)
        self._type_of, self._length = column(count, np.uint32), column(count, np.uint32)
        self._address, self._position = column(count, np.int64), column(count, np.int64)
        self._types = table_of(np.array([key ^ kind << _KIND_SHIFT for kind, key in dump.kinds], np.int64))
        self._record_sizes = np.array(record_sizes(dump), np.int64)
        dump.read(lambda: self)
        self._type_of[mirrors] = np.arange(len(mirrors)) + len(dump.kinds) + 1
        self._address[mirrors] = list(dump.classes)
        self._position[mirrors] = [each.position for each in dump.class_records.values()]
        self._index = index_of(self._address)

    def take(self, batch: Batch) -> None:
        if not len(batch.objects):
            return
        rows = self._rows.get(batch.start.offset, slice(0, 0))
        parts = self._type_of[rows], self._length[rows], self._address[rows], self._position[rows]
        if len(batch.objects) != len(parts[0]):
            raise InputError("it changed while it was read")
        if (bad := _list(batch.objects, batch.base, self._types, self._record_sizes, *parts)) >= 0:
            where = int(batch.objects[bad, ID]) % 2**64
            raise InputError(f"it is damaged: the object at {where:#x} does not have the fields of its class")
        rest(*parts)

    def graph(self, recorded_roots: Numbers) -> tuple[Graph, Indexes]:
        """And the slots that dangle."""
        stays = self._are_never_unloaded()
        types = Types(self._dump, set(self._address[self._mirrors[~stays]].tolist()))
        roots = np.concatenate([self._mirrors[stays], self._objects_at(recorded_roots)])
        self._length[ROOT] = len(roots)
        starts = _starts(types, self._type_of, self._length)
        targets = column(int(starts[-1]), np.uint32)
        targets[: len(roots)] = roots
        with Path(self._dump.path).open("rb") as file:
            mapped = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        data: Bytes = np.ndarray(len(mapped), np.uint8, mapped)
        graph = Graph(types.all, self._type_of, self._length, self._address, starts, targets, data, self._position)
        return graph, self._follow(graph, types)

    def _are_never_unloaded(self) -> NDArray[np.bool_]:
        """For each class: whether its loader is one of the JDK's own."""
        dump = self._dump
        built_in = [True, *(dump.names.get(key, "").startswith(_BUILT_IN_LOADERS) for _, key in dump.kinds)]
        loaders = self._objects_at([each.loader for each in dump.class_records.values()])
        return np.isin(self._type_of[loaders], np.flatnonzero(built_in))

    def _follow(self, graph: Graph, types: Types) -> Indexes:
        implied = dict(zip(types.implied, self._objects_at(list(types.implied.values())).tolist(), strict=True))
        places = [
            offset if offset >= 0 else ~implied[type_.number]
            for type_ in types.all
            for member, offset in zip(type_.members, type_.offsets, strict=True)
            if member.is_reference
        ]
        plan = self._dump.id_size, self._index, graph.links.label_starts, np.array(places, np.int64)
        columns = graph.type_of, graph.starts, graph.position, graph.targets

        def follow(rows: slice) -> Indexes:
            dangling = column(graph.starts[rows.stop] - graph.starts[rows.start], np.uint32)
            missed = _follow(graph.data, *plan, *columns, max(rows.start, 1), rows.stop, dangling)
            graph.rest()
            return dangling[:missed].copy()

        return np.concatenate(in_parallel(follow, len(graph)))

    def _objects_at(self, addresses: ArrayLike) -> Indexes:
        wanted = np.array(addresses, np.int64)
        found = np.empty(len(wanted), np.uint32)
        find_objects(self._index, wanted, found)
        return found


def _starts(types: Types, type_of: Indexes, length: Indexes) -> Indexes:
    members = np.array([len(each.references) for each in types.all], np.int64)
    has_elements = np.array([each.has_reference_elements for each in types.all])
    starts = column(len(type_of) + 1, np.uint32)
    for rows in stretches(len(type_of)):
        slots = members.take(type_of[rows]) + length[rows] * has_elements.take(type_of[rows])
        ends = np.cumsum(slots) + int(starts[rows.start])
        if ends[-1] > MAX_ROWS:
            raise InputError(f"it has more than {MAX_ROWS:,} references, nulls included")
        starts[1:][rows] = ends
    return starts


@kernel(f"i8[:, ::1], i8, {TABLE}, i8[::1], u4[::1], u4[::1], i8[::1], i8[::1]")
def _list(
    objects: Numbers,
    base: int,
    types: Table,
    record_sizes: Numbers,
    type_of: Indexes,
    length: Indexes,
    address: Numbers,
    position: Numbers,
) -> int:
    """Returns the row of an object that does not fit its type, or -1."""
    for row in range(len(objects)):
        kind = objects[row, KIND]
        type_ = look_up(types, objects[row, TYPE] ^ kind << _KIND_SHIFT)
        if not type_ or record_sizes[type_] != (objects[row, LENGTH] if kind == INSTANCE else 0):
            return row
        type_of[row], length[row] = type_, 0 if kind == INSTANCE else objects[row, LENGTH]
        address[row], position[row] = objects[row, ID], base + objects[row, DATA]
    return -1


@kernel(f"{DUMPED}, i8, {INDEX}, u4[::1], i8[::1], u4[::1], u4[::1], i8[::1], u4[::1], i8, i8, u4[::1]")
def _follow(
    data: Bytes,
    id_size: int,
    index: Index,
    place_starts: Indexes,
    places: Numbers,
    type_of: Indexes,
    starts: Indexes,
    position: Numbers,
    targets: Indexes,
    first: int,
    last: int,
    dangling: Indexes,
) -> int:
    """A place is a member's offset, or the complement of its target. Returns how many references dangle."""
    missed = 0
    for object_ in range(first, last):
        type_, start, end = type_of[object_], np.int64(starts[object_]), np.int64(starts[object_ + 1])
        for slot in range(start, end):
            member = place_starts[type_ + 1] + slot - end
            place = places[member] if member >= place_starts[type_] else (slot - start) * id_size
            if place < 0:
                targets[slot] = ~place
                continue
            at = position[object_] + place
            address = identifier(data, at, id_size) if at + id_size <= len(data) else -1
            if address:
                targets[slot] = object_at(index, address)
                if not targets[slot]:
                    dangling[missed] = slot
                    missed += 1
    return missed
