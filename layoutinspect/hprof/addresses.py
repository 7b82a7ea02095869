"""From addresses to the numbers of objects: a bitmap of the pages in use, and a count of the bits before each word."""

import secrets
from typing import Any

import numpy as np

from layoutinspect.errors import InputError
from layoutinspect.graph.columns import column, rest, stretches
from layoutinspect.graph.compiled import Indexes, Numbers, helper, kernel

_PAGE_BITS = 12
_WORDS = 1 << _PAGE_BITS - 6

TABLE = "Tuple((i8[:, ::1], u8))"
INDEX = f"Tuple(({TABLE}, i8, u8[::1], u4[::1], u4[::1]))"
"""For the signatures of kernels."""

Table = tuple[Numbers, np.uint64]
Index = tuple[Table, int, Any, Indexes, Indexes]


def table_of(keys: Numbers) -> Table:
    """Numbers distinct keys from 1."""
    rows = column(2 << (2 * len(keys)).bit_length(), np.int64).reshape(-1, 2)
    table = rows, np.uint64(secrets.randbits(64) | 1)  # so that no file can be made to collide
    _fill(table, keys)
    return table


@helper
def _row(table: Table, key: Any) -> Any:
    rows, multiplier = table
    mask, mixed = np.uint64(len(rows) - 1), np.uint64(key) * multiplier
    row = (mixed ^ mixed >> np.uint64(32)) * multiplier >> np.uint64(32) & mask
    while rows[row, 1] and rows[row, 0] != key:
        row = row + np.uint64(1) & mask
    return row


@helper
def look_up(table: Table, key: Any) -> Any:
    """0 if it is not there."""
    return table[0][_row(table, key), 1]


@kernel(f"{TABLE}, i8[::1]")
def _fill(table: Table, keys: Numbers) -> None:
    for number in range(len(keys)):
        row = _row(table, keys[number])
        table[0][row, 0], table[0][row, 1] = keys[number], number + 1


def index_of(addresses: Numbers) -> Index:
    """Of all but the first."""
    address_bits = int(np.bitwise_or.reduce(addresses))
    shift = max((address_bits & -address_bits).bit_length() - 1, 0)
    pages = []
    for rows in stretches(len(addresses)):
        some = addresses[rows] >> shift >> _PAGE_BITS
        pages.append(np.unique(np.append(some[1:][some[1:] != some[:-1]], some[0])))
    distinct = np.unique(np.concatenate(pages))
    words = (len(distinct) + 1) * _WORDS  # page 0 stays empty, for the addresses that are in none
    bits, before, objects = column(words, np.uint64), column(words, np.uint32), column(len(addresses), np.uint32)
    index = table_of(distinct), shift, bits, before, objects
    if repeated := _mark(index, addresses):
        raise InputError(f"it is damaged: two objects have the address {int(addresses[repeated]) % 2**64:#x}")
    rest(addresses)
    return index


@helper
def _bit(index: Index, address: Any) -> tuple[Any, Any]:
    granule = address >> index[1]
    word = look_up(index[0], granule >> _PAGE_BITS) * _WORDS + (granule >> 6 & _WORDS - 1)
    return np.uint64(word), np.uint64(1) << np.uint64(granule & 63)


@helper
def _ones(word: Any) -> Any:
    """The compiler knows this idiom, and makes one instruction of it."""
    word -= word >> np.uint64(1) & np.uint64(0x5555555555555555)
    word = (word & np.uint64(0x3333333333333333)) + (word >> np.uint64(2) & np.uint64(0x3333333333333333))
    return (word + (word >> np.uint64(4)) & np.uint64(0x0F0F0F0F0F0F0F0F)) * np.uint64(0x0101010101010101) >> np.uint64(
        56
    )


@kernel(f"{INDEX}, i8[::1]")
def _mark(index: Index, addresses: Numbers) -> int:
    """Returns an object whose address an earlier one has, or 0."""
    _, _, bits, before, objects = index
    for object_ in range(1, len(addresses)):
        word, bit = _bit(index, addresses[object_])
        if bits[word] & bit:
            return object_
        bits[word] |= bit
    for at in range(1, len(bits)):
        before[at] = before[at - 1] + _ones(bits[at - 1])
    for object_ in range(1, len(addresses)):
        word, bit = _bit(index, addresses[object_])
        objects[before[word] + _ones(bits[word] & bit - np.uint64(1))] = object_
    return 0


@helper
def object_at(index: Index, address: Any) -> Any:
    """0 if there is none."""
    _, shift, bits, before, objects = index
    word, bit = _bit(index, address)
    if not bits[word] & bit or address >> shift << shift != address:
        return np.uint32(0)
    return objects[before[word] + _ones(bits[word] & bit - np.uint64(1))]


@kernel(f"{INDEX}, i8[::1], u4[::1]")
def find_objects(index: Index, addresses: Numbers, objects: Indexes) -> None:
    for row in range(len(addresses)):
        objects[row] = object_at(index, addresses[row])
