"""Counting objects by class, in memory that does not depend on how many there are."""

import secrets
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from layoutinspect.errors import InputError
from layoutinspect.graph.compiled import DUMPED, Bytes, Indexes, Numbers, kernel, u4
from layoutinspect.hprof.census import PERIOD
from layoutinspect.hprof.reader import Batch
from layoutinspect.hprof.scanner import COLUMNS, DATA, ID, INSTANCE, KIND, LENGTH, TYPE, is_longest

MAX_CLASSES, MAX_ARRAY_CLASSES = 1_000_000, 50_000
_TABLE_BITS = 21
_MOST_NEIGHBOURS = 1 << 19
_NO_SPACING = 1 << 62

_KIND, _TYPE, _COUNT, _ELEMENTS, _RESIDUES, _SPACING, _SPACED = range(7)
_CLASSES, _ARRAY_CLASSES, _ADDRESS_BITS, _DESCENTS = range(4)


class Watch(NamedTuple):
    """The objects that are wanted one by one."""

    chunk_class: int = -1
    chunk_size_offset: int = 0
    lowest_address: int = 0
    highest_address: int = -1
    inlined_bits: int = 0
    """An address with one of them is made up, and tells nothing."""


class Counted(NamedTuple):
    kind: int
    type: int
    number: int
    elements: int
    by_residue: dict[int, int]
    spacing: int
    spaced: int


@kernel(f"{DUMPED}, i8[:, ::1], UniTuple(i8, 5), u8, u4[::1], i8[:, ::1], i8[:, ::1], i8[::1], u4[::1]")
def _count(
    data: Bytes,
    objects: Numbers,
    watch: tuple[int, ...],
    multiplier: np.uint64,
    table: Indexes,
    classes: Numbers,
    residues: Numbers,
    totals: Numbers,
    watched: Indexes,
) -> int:
    """Returns how many row numbers it put into `watched`, or -1 if there are too many classes.

    `table` is a hash table of row numbers in `classes`, where row 0 is a spare.
    The length of a stack chunk becomes the words of its stack.
    """
    chunk_class, chunk_size_offset, lowest, highest, inlined_bits = watch
    watched_count, address_bits, descents = 0, 0, 0
    previous, previous_address = np.uint64(0), 0
    for row in range(len(objects)):
        kind, address, type_ = objects[row, KIND], objects[row, ID], objects[row, TYPE]
        place: Any = np.uint64(type_) * multiplier >> np.uint64(64 - _TABLE_BITS)
        slot = np.uint64(table[place])
        while slot and (classes[slot, _TYPE] != type_ or classes[slot, _KIND] != kind):
            place = (place + np.uint64(1)) & np.uint64((1 << _TABLE_BITS) - 1)
            slot = np.uint64(table[place])
        if not slot:
            totals[_CLASSES] += 1
            totals[_ARRAY_CLASSES] += kind != INSTANCE
            if totals[_CLASSES] > MAX_CLASSES or totals[_ARRAY_CLASSES] > MAX_ARRAY_CLASSES:
                return -1
            table[place] = slot = np.uint64(totals[_CLASSES])
            classes[slot, _KIND] = kind
            classes[slot, _TYPE] = type_
            classes[slot, _RESIDUES] = totals[_ARRAY_CLASSES]
            classes[slot, _SPACING] = _NO_SPACING
        classes[slot, _COUNT] += 1
        if address & inlined_bits and kind == INSTANCE:
            continue
        is_chunk = False
        if kind != INSTANCE:
            classes[slot, _ELEMENTS] += objects[row, LENGTH]
            residues[np.uint64(classes[slot, _RESIDUES]), np.uint64(objects[row, LENGTH] & (PERIOD - 1))] += 1
        elif type_ == chunk_class:
            is_chunk = True
            has_size = chunk_size_offset + 4 <= objects[row, LENGTH]
            objects[row, LENGTH] = u4(data, objects[row, DATA] + chunk_size_offset) if has_size else 0
        if is_chunk or lowest <= address <= highest:
            watched[watched_count] = row
            watched_count += 1
        address_bits |= address
        if address > previous_address:
            classes[previous, _SPACING] = min(classes[previous, _SPACING], address - previous_address)
            classes[previous, _SPACED] += 1
        else:
            descents += 1
        previous, previous_address = slot, address
    totals[_ADDRESS_BITS] |= address_bits
    totals[_DESCENTS] += descents
    return watched_count


class Tally:
    def __init__(self, watch: Watch, id_size: int) -> None:
        self._watch, self._id_size = watch, id_size
        self._multiplier = np.uint64(secrets.randbits(64) | 1)  # so that no file can be made to collide
        # Pages of zeros take no memory until they are written.
        self._table = np.zeros(1 << _TABLE_BITS, np.uint32)
        self._classes = np.zeros((MAX_CLASSES + 1, 8), np.int64)
        self._residues = np.zeros((MAX_ARRAY_CLASSES + 1, PERIOD), np.int64)
        self._totals = np.zeros(4, np.int64)
        self.stack_words: Counter[int] = Counter()
        self.cut_arrays: set[tuple[int, int]] = set()
        """Their kinds and types."""
        self.neighbours = np.empty((0, COLUMNS), np.int64)
        """The scanner's rows."""

    @property
    def address_bits(self) -> int:
        return int(self._totals[_ADDRESS_BITS])

    @property
    def descents(self) -> int:
        """How often an object's address was not above that of the one before."""
        return int(self._totals[_DESCENTS])

    def take(self, batch: Batch) -> None:
        watch, watched = self._watch, np.empty(len(batch.objects), np.uint32)
        tables = self._table, self._classes, self._residues, self._totals
        count = _count(batch.data, batch.objects, tuple(watch), self._multiplier, *tables, watched)
        if count < 0:
            raise InputError(
                f"it has objects of more than {MAX_CLASSES:,} classes or {MAX_ARRAY_CLASSES:,} array types"
            )
        for kind, _, type_, length, _ in batch.objects[-1:].tolist():  # a large object is the last of its batch
            if is_longest(kind, type_, length, self._id_size):
                self.cut_arrays.add((kind, type_))
        if count:
            rows = batch.objects[watched[:count]]
            is_chunk = (rows[:, KIND] == INSTANCE) & (rows[:, TYPE] == watch.chunk_class)
            self.stack_words.update(rows[is_chunk, LENGTH].tolist())
            near = rows[(rows[:, ID] >= watch.lowest_address) & (rows[:, ID] <= watch.highest_address)]
            if len(near) and len(self.neighbours) < _MOST_NEIGHBOURS:
                self.neighbours = np.concatenate([self.neighbours, near])

    def counted(self) -> Iterator[Counted]:
        for row in self._classes[1 : self._totals[_CLASSES] + 1].tolist():
            residues = () if row[_KIND] == INSTANCE else self._residues[row[_RESIDUES]].tolist()
            by_residue = {residue: count for residue, count in enumerate(residues) if count}
            yield Counted(row[_KIND], row[_TYPE], row[_COUNT], row[_ELEMENTS], by_residue, row[_SPACING], row[_SPACED])
