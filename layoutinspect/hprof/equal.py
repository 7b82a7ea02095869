"""Finding objects with equal contents, by a 64-bit hash of each."""

import secrets
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from layoutinspect.errors import InputError
from layoutinspect.graph.compiled import DUMPED, Bytes, Indexes, Numbers, identifier, kernel, mixed
from layoutinspect.hprof.finder import StringFields
from layoutinspect.hprof.reader import Batch
from layoutinspect.hprof.scanner import (
    BYTE,
    CHAR,
    DATA,
    ID,
    INSTANCE,
    KIND,
    LARGE,
    LENGTH,
    PRIMITIVE_ARRAY,
    TYPE,
    content_size,
)

MAX_OBJECTS = 2**32 - 2

_DIGEST, _ADDRESS, _TYPE, _SHAPE = range(4)
"""What is kept of an object. The shape is its kind and length. For a string, the digest is its array's address and the
shape is its coder."""
_KIND_SHIFT = 32

_PART_BITS = 6
_STRINGS, _TEXTS = 1 << _PART_BITS, (1 << _PART_BITS) + 1
"""Equal objects fall into the same part, and each part is small enough to be searched in the processor's cache.
Strings, and the arrays that they might own, have a part each."""


_TELLING_LENGTHS = 20
_LONGEST_TELLING = 1 << 12


class Groups(NamedTuple):
    """Columns, with a row for each set of equal objects."""

    kind: Numbers
    type: Numbers
    length: Numbers
    copies: Numbers
    address: Numbers
    """The lowest."""

    def only(self, wanted: NDArray[np.bool_]) -> "Groups":
        return Groups(*(column[wanted] for column in self))


class StringGroups(NamedTuple):
    strings: Groups
    arrays: Groups
    """Row for row, the distinct arrays behind the strings."""


class Equal(NamedTuple):
    strings: StringGroups
    others: Groups
    """Without the arrays of strings."""
    texts_are_alike: bool
    """Whether strings of one length hardly ever differ, as after a sanitiser and in no live heap."""
    numbers_are_alike: bool
    """Whether no two primitive arrays of one type and length differ, byte[] and char[] aside."""


@kernel(f"{DUMPED}, i8[:, ::1], i8, UniTuple(i8, 3), i8, i8[:, ::1], u1[::1]")
def _describe(
    data: Bytes,
    objects: Numbers,
    id_size: int,
    strings: tuple[int, ...],
    large_digest: int,
    kept: Numbers,
    parts: Bytes,
) -> None:
    string_class, value_offset, coder_offset = strings
    for row in range(len(objects)):
        kind, type_, length, at = objects[row, KIND], objects[row, TYPE], objects[row, LENGTH], objects[row, DATA]
        size, shape = content_size(kind, type_, length, id_size), kind << _KIND_SHIFT | length
        kept[row, _ADDRESS] = objects[row, ID]
        kept[row, _TYPE] = type_
        if kind == INSTANCE and type_ == string_class and max(value_offset + id_size, coder_offset + 1) <= size:
            kept[row, _DIGEST] = identifier(data, at + value_offset, id_size)
            kept[row, _SHAPE] = data[at + coder_offset] if coder_offset >= 0 else 0
            parts[row] = _STRINGS
            continue
        digest = mixed(mixed(np.uint64(1 << 63), type_), shape)
        if size > LARGE:
            digest = mixed(digest, large_digest)
        else:
            end = at + size
            while at + 8 <= end:
                digest = mixed(digest, identifier(data, at, 8))
                at += 8
            tail = 0
            for index in range(at, end):
                tail = tail << 8 | data[np.uint64(index)]
            digest = mixed(digest, tail)
        kept[row, _DIGEST] = np.int64(digest)
        kept[row, _SHAPE] = shape
        is_text = kind == PRIMITIVE_ARRAY and (type_ == BYTE or type_ == CHAR)  # noqa: SIM109 (quicker to compile)
        parts[row] = _TEXTS if is_text else np.int64(digest >> np.uint64(64 - _PART_BITS))


@kernel("i8[:], u8, u4[::1], u4[::1]")
def _find_firsts(keys: Numbers, multiplier: np.uint64, table: Indexes, firsts: Indexes) -> None:
    """`table` is all zeros, and its length is a power of two above that of `keys`."""
    mask = np.uint64(len(table) - 1)
    for row in range(len(keys)):
        place = mixed(multiplier, keys[row]) & mask
        while table[place] and keys[table[place] - 1] != keys[row]:
            place = (place + np.uint64(1)) & mask
        if not table[place]:
            table[place] = row + 1
        firsts[row] = table[place] - 1


def _firsts(keys: Numbers) -> Indexes:
    """For each key, where it first occurs."""
    if len(keys) > MAX_OBJECTS:
        raise InputError(f"it has more than {MAX_OBJECTS:,} strings and arrays, the limit for finding duplicates")
    firsts, table = np.empty(len(keys), np.uint32), np.zeros(1 << (len(keys) * 3 // 2).bit_length(), np.uint32)
    _find_firsts(keys, np.uint64(secrets.randbits(64)), table, firsts)
    return firsts


class Digests:
    """Keeps 32 bytes for each object."""

    def __init__(self, strings: StringFields, id_size: int, inlined_bits: int) -> None:
        self._strings, self._inlined_bits = strings, inlined_bits
        self._id_size = id_size
        self.parts: dict[int, bytearray] = defaultdict(bytearray)

    def take(self, batch: Batch) -> None:
        if self._inlined_bits:  # a flat value cannot be shared
            batch = batch._replace(objects=batch.objects[batch.objects[:, ID] & self._inlined_bits == 0])
        kept, parts = np.empty((len(batch.objects), 4), np.int64), np.empty(len(batch.objects), np.uint8)
        _describe(batch.data, batch.objects, self._id_size, tuple(self._strings), batch.large_digest, kept, parts)
        in_order, start = kept.take(parts.argsort(kind="stable"), axis=0), 0
        for part, count in enumerate(np.bincount(parts).tolist()):
            if count:
                self.parts[part] += in_order[start : start + count].data
                start += count


def find_equal(digests: list[Digests]) -> Equal:
    """It empties `digests`."""

    def part(number: int) -> Numbers:
        rows = digests[0].parts.pop(number, bytearray())
        for each in digests[1:]:
            rows += each.parts.pop(number, b"")
        return np.frombuffer(rows, np.int64).reshape(-1, 4)

    others, shapes, numbers_differ = [], set[tuple[int, int]](), False
    for rows in map(part, range(_STRINGS)):
        firsts = _firsts(rows[:, _DIGEST])
        others.append(_equal_rows(rows, firsts))
        if not numbers_differ:
            distinct = rows[np.unique(firsts[rows[:, _SHAPE] >> _KIND_SHIFT == PRIMITIVE_ARRAY])]
            expected = len(shapes) + len(distinct)
            shapes.update(zip(distinct[:, _TYPE].tolist(), distinct[:, _SHAPE].tolist(), strict=True))
            numbers_differ = len(shapes) < expected
    strings, texts = part(_STRINGS), part(_TEXTS)
    array_of = _firsts(np.concatenate([texts[:, _ADDRESS], strings[:, _DIGEST]]))[len(texts) :]
    has_array = array_of < len(texts)
    strings, array_of = strings[has_array], array_of[has_array]
    is_owned = np.zeros(len(texts), np.bool_)
    is_owned[array_of] = True
    unowned = texts[~is_owned]
    others.append(_equal_rows(unowned, _firsts(unowned[:, _DIGEST])))
    firsts = _firsts(texts[array_of, _DIGEST] ^ strings[:, _SHAPE])
    of_distinct = texts[array_of[firsts == np.arange(len(firsts))], _SHAPE] & (1 << _KIND_SHIFT) - 1
    lengths = np.count_nonzero(np.bincount(of_distinct.clip(max=_LONGEST_TELLING)))
    alike = lengths >= _TELLING_LENGTHS and len(of_distinct) < 2 * lengths
    return Equal(_equal_strings(strings, firsts, array_of, texts), _joined(others), bool(alike), not numbers_differ)


def _equal_rows(rows: Numbers, firsts: Indexes) -> Groups:
    leaders, copies, lowest = _repeated(firsts, rows[:, _ADDRESS])
    return _groups(rows[leaders], copies, lowest)


def _equal_strings(strings: Numbers, firsts: Indexes, array_of: Indexes, texts: Numbers) -> StringGroups:
    leaders, copies, lowest = _repeated(firsts, strings[:, _ADDRESS])
    # An array counts for one of the strings that share it, and those are equal.
    group_of_array = np.full(len(texts), len(strings))
    group_of_array[array_of] = firsts
    distinct = np.maximum(np.bincount(group_of_array, minlength=len(strings))[leaders], 1)
    instances = Groups(np.full(len(leaders), INSTANCE), strings[leaders, _TYPE], np.zeros_like(copies), copies, lowest)
    return StringGroups(instances, _groups(texts[array_of[leaders]], distinct, lowest))


def _repeated(firsts: Indexes, addresses: Numbers) -> tuple[Numbers, Numbers, Numbers]:
    """For each key that repeats: its first row, its number of rows, and their lowest address."""
    copies, lowest = np.bincount(firsts), addresses.copy()
    np.minimum.at(lowest, firsts, addresses)
    leaders = np.flatnonzero(copies > 1)
    return leaders, copies[leaders], lowest[leaders]


def _groups(rows: Numbers, copies: Numbers, addresses: Numbers) -> Groups:
    shapes = rows[:, _SHAPE]
    return Groups(shapes >> _KIND_SHIFT, rows[:, _TYPE].copy(), shapes & (1 << _KIND_SHIFT) - 1, copies, addresses)


def _joined(groups: Iterable[Groups]) -> Groups:
    return Groups(*map(np.concatenate, zip(*groups, strict=True)))
