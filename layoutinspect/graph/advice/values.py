"""The values that each field has over all live instances."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from layoutinspect.classfile.descriptors import PRIMITIVE_SIZES
from layoutinspect.graph.advice.library import is_editable, tells_value
from layoutinspect.graph.columns import rest, stretches
from layoutinspect.graph.compiled import DUMPED, Bytes, Indexes, Numbers, helper, kernel, u4
from layoutinspect.graph.model import Member, Strength, Type
from layoutinspect.graph.objects import Graph

_GARBAGE = int(Strength.GARBAGE)
_LEAST, _MOST, _SET, _INEXACT = range(4)

_PADDING_NAME = re.compile(r"(?i)[_$]*(cache_?line_?)?(pad(ding)?|filler)([_\d]\w*)?")
_PADDING_CLASS = re.compile(r".*Pad(ding)?\d*")
_NUMBERED = re.compile(r"[_$]*[a-zA-Z]{1,2}_?\d[\da-f]*")
_LEAST_PADDING = 40
"""Bytes."""


class FieldTable:
    """For kernels, a row for each field that tells the value of an instance.

    A row is the offset and the width, which is negative for a double; or the slot, from the end, and 0.
    """

    def __init__(self, graph: Graph) -> None:
        tells = cache(tells_value)
        self.members: list[Member] = []
        rows, starts = [], [0]
        for type_ in graph.types:
            slot = -len(type_.references)
            for member, offset in zip(type_.members, type_.offsets, strict=True) if type_.kind == "instance" else ():
                if tells(member):
                    width = -8 if member.descriptor == "D" else PRIMITIVE_SIZES.get(member.descriptor, 0)
                    rows.append((offset if width else slot, width))
                    self.members.append(member)
                slot += member.is_reference
            starts.append(len(rows))
        self.starts, self.rows = np.array(starts, np.int64), np.array(rows, np.int64).reshape(-1, 2)


@dataclass
class FieldValues:
    member: Member
    types: list[Type]
    """Those that have it, and have live instances."""
    count: int
    set: int
    """In how many it is neither null nor zero."""
    least: int
    most: int
    """As signed numbers: the bits of a float, or an object's number."""
    fits_float: bool

    @property
    def is_constant(self) -> bool:
        return self.least == self.most


def field_values(graph: Graph, table: FieldTable, strength: Bytes, counts: Numbers) -> list[FieldValues]:
    """Of the fields that someone could edit. `counts` are the live objects by type."""
    editable = cache(is_editable)
    is_wanted = np.array(
        [any(map(editable, each.members)) and "$$Lambda" not in each.name for each in graph.types], np.uint8
    )
    seen = np.zeros((len(table.rows), 4), np.int64)
    seen[:, _LEAST], seen[:, _MOST] = np.iinfo(np.int64).max, np.iinfo(np.int64).min
    columns = graph.type_of, graph.starts, graph.targets, graph.data, graph.position, strength
    for rows in stretches(len(graph)):
        _observe(*columns, is_wanted, table.starts, table.rows, seen, rows.start, rows.stop)
        rest(graph.data, graph.position)
    found: dict[Member, FieldValues] = {}
    for type_ in (graph.types[number] for number in np.flatnonzero(is_wanted * counts).tolist()):
        rows = slice(*table.starts[type_.number : type_.number + 2])
        for member, (least, most, set_, inexact) in zip(table.members[rows], seen[rows].tolist(), strict=True):
            if editable(member):
                known = found.setdefault(member, FieldValues(member, [], 0, 0, least, most, True))
                known.types.append(type_)
                known.count += int(counts[type_.number])
                known.set += set_
                known.least, known.most = min(known.least, least), max(known.most, most)
                known.fits_float &= not inexact
    return sorted(found.values(), key=lambda each: str(each.member))  # releases dump fields in either order


def padding(fields: Sequence[FieldValues]) -> Iterator[FieldValues]:
    """Those that look as if they keep others off a cache line: unused, and so named or one of a numbered run."""
    numbered = defaultdict(list)
    for each in fields:
        member = each.member
        if each.is_constant and not member.is_reference:
            if _PADDING_NAME.fullmatch(member.name) or _PADDING_CLASS.fullmatch(member.declared_by):
                yield each
            elif _NUMBERED.fullmatch(member.name):
                numbered[member.declared_by].append(each)
    for run in numbered.values():
        if sum(PRIMITIVE_SIZES[each.member.descriptor] for each in run) >= _LEAST_PADDING:
            yield from run


@helper
def signed(data: Bytes, at: Any, width: Any) -> Any:
    if width == 4:
        return u4(data, at) << 32 >> 32
    if width == 1:
        return np.int64(data[at]) << 56 >> 56
    if width == 2:
        return (np.int64(data[at]) << 56 | np.int64(data[at + 1]) << 48) >> 48
    return u4(data, at) << 32 | u4(data, at + 4)


@helper
def _fits_float(bits: Any) -> Any:
    exponent = bits >> 52 & 0x7FF
    return not bits << 1 or (not bits & (1 << 29) - 1 and (exponent == 0x7FF or -126 <= exponent - 1023 <= 127))


@kernel(f"u4[::1], u4[::1], u4[::1], {DUMPED}, i8[::1], u1[::1], u1[::1], i8[::1], i8[:, ::1], i8[:, ::1], i8, i8")
def _observe(
    type_of: Indexes,
    starts: Indexes,
    targets: Indexes,
    data: Bytes,
    position: Numbers,
    strength: Bytes,
    is_wanted: Bytes,
    row_starts: Numbers,
    rows: Numbers,
    seen: Numbers,
    start: int,
    stop: int,
) -> None:
    for object_ in range(start, stop):
        type_ = type_of[object_]
        if strength[object_] == _GARBAGE or not is_wanted[type_]:
            continue
        for row in range(row_starts[type_], row_starts[type_ + 1]):
            at, width = rows[row, 0], rows[row, 1]
            value = (
                signed(data, position[object_] + at, width) if width else np.int64(targets[starts[object_ + 1] + at])
            )
            seen[row, _LEAST], seen[row, _MOST] = min(seen[row, _LEAST], value), max(seen[row, _MOST], value)
            seen[row, _SET] += value != 0
            if width < 0 and not _fits_float(value):
                seen[row, _INEXACT] = 1
