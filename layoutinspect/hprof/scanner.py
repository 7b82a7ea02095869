"""The HPROF grammar: bytes to rows. Every bound is checked here, so that other code can trust the rows."""

from typing import Any

import numpy as np

from layoutinspect.graph.compiled import DUMPED, Bytes, Numbers, helper, identifier, kernel, u4

# Top-level records, each with a header of tag, time and length.
UTF8, LOAD_CLASS, STACK_FRAME, STACK_TRACE, LAST_PLAIN_TAG = 0x01, 0x02, 0x04, 0x05, 0x0E
HEAP_DUMP, HEAP_DUMP_SEGMENT, HEAP_DUMP_END = 0x0C, 0x1C, 0x2C
RECORD_HEADER = 9
# Records inside a heap dump or one of its segments.
CLASS_DUMP, INSTANCE, OBJECT_ARRAY, PRIMITIVE_ARRAY = 0x20, 0x21, 0x22, 0x23
# Parts of a class dump, which get rows of their own before the class's row.
STATIC_FIELD, INSTANCE_FIELD = 0x101, 0x102
ROOT = 0x200
"""Added to the tag of a root."""

REFERENCE, CHAR, BYTE = 2, 5, 8
DESCRIPTORS = {REFERENCE: "Ljava/lang/Object;", 4: "Z", 5: "C", 6: "F", 7: "D", 8: "B", 9: "S", 10: "I", 11: "J"}

KIND, ID, TYPE, LENGTH, DATA = range(5)
"""The columns of a row. DATA is where its contents start in the buffer.

KIND             ID       TYPE          LENGTH
INSTANCE         address  class         bytes
OBJECT_ARRAY     address  array class   elements
PRIMITIVE_ARRAY  address  element type  elements
UTF8             symbol                 bytes
LOAD_CLASS       class    its name      serial number
STACK_FRAME      frame                  bytes
STACK_TRACE      serial                 bytes
ROOT + tag       address  thread        depth of the frame, or a thread's stack trace
CLASS_DUMP       class    superclass    class loader
*_FIELD          name     type          bytes
"""
COLUMNS = 5
SMALLEST_OBJECT, SMALLEST_OTHER = 14, 5
"""The fewest bytes that yield a row."""

LARGE = 1 << 18
"""Of longer contents only this much need be in the buffer."""

MORE, AFTER_LARGE, UNKNOWN_RECORD, UNKNOWN_TYPE, BAD_LENGTH = range(5)
FAULTS = {
    UNKNOWN_RECORD: "a record is of no known kind",
    UNKNOWN_TYPE: "a value is of no known type",
    BAD_LENGTH: "a record's length does not fit",
}

_ENDLESS = 1 << 62
_VALUE_SIZES = np.array([0, 0, 0, 0, 1, 2, 4, 8, 1, 2, 4, 8] + [0] * 244, np.int64)


@helper
def value_size(type_: Any, id_size: int) -> Any:
    """0 for an unknown type."""
    return id_size if type_ == REFERENCE else _VALUE_SIZES[np.uint8(type_)]


@helper
def content_size(kind: Any, type_: Any, length: Any, id_size: int) -> Any:
    """The bytes that an object's fields or elements take in the dump."""
    return length * (1 if kind == INSTANCE else value_size(REFERENCE if kind == OBJECT_ARRAY else type_, id_size))


def is_longest(kind: int, type_: int, length: int, id_size: int) -> bool:
    """Whether it is an array with no room for another element, as a record's length has 32 bits."""
    header = 9 + 2 * id_size if kind == OBJECT_ARRAY else 10 + id_size
    return kind != INSTANCE and header + (length + 1) * int(content_size(kind, type_, 1, id_size)) >= 1 << 32


@helper
def _put(rows: Numbers, index: int, kind: Any, id_: Any, type_: Any, length: Any, data: Any) -> int:
    row = np.uint64(index)
    rows[row, KIND] = kind
    rows[row, ID] = id_
    rows[row, TYPE] = type_
    rows[row, LENGTH] = length
    rows[row, DATA] = data
    return index + 1


@helper
def _root_size(tag: Any, id_size: int) -> int:
    if tag == 0xFF or tag == 5 or tag == 7:  # unknown, sticky class, monitor
        return 1 + id_size
    if tag == 1:  # JNI global
        return 1 + 2 * id_size
    if tag == 4 or tag == 6:  # native stack, thread block
        return 5 + id_size
    return 9 + id_size if tag == 2 or tag == 3 or tag == 8 else 0  # JNI local, frame, thread


@helper
def _class_dump(data: Bytes, start: int, limit: int, id_size: int, rows: Numbers, count: Any) -> tuple[Any, Any]:
    """Where it ends, and the new number of rows. The end is past `limit` if it does not fit, and -1 for a bad type."""
    at: Any = start + 9 + 7 * id_size
    for table in range(3):  # constants, static fields, instance fields
        if at + 2 > limit:
            return limit + 1, count
        entries = np.int64(data[at]) << 8 | np.int64(data[at + 1])
        at += 2
        for _ in range(entries):
            value = at + (id_size if table else 2) + 1
            if value > limit:
                return limit + 1, count
            type_ = np.int64(data[value - 1])
            size = value_size(type_, id_size)
            if size == 0:
                return -1, count
            if table:
                count = _put(rows, count, STATIC_FIELD + table - 1, identifier(data, at, id_size), type_, size, value)
            at = value if table == 2 else value + size
    superclass, loader = identifier(data, start + 5 + id_size, id_size), start + 5 + 2 * id_size
    this = identifier(data, start + 1, id_size)
    return at, _put(rows, count, CLASS_DUMP, this, superclass, identifier(data, loader, id_size), start)


@kernel(f"{DUMPED}, i8, i8, i8, i8, i8[:, ::1], i8[:, ::1]")
def scan(
    data: Bytes, at: Any, end: int, segment_end: Any, id_size: int, objects: Numbers, others: Numbers
) -> tuple[int, int, int, int, int]:
    """Reads the whole records of `data[at:end]`; `segment_end` is where the segment that `at` is in ends.

    Returns why it stopped, the new `at` and `segment_end`, and how many rows it put into `objects` and `others`.
    `at` is past `end` if the last record is to be skipped. A large object is always the last row.
    """
    status, object_count, other_count = MORE, 0, 0
    while at < end:
        tag: Any = np.int64(data[np.uint64(at)])
        if at >= segment_end:
            if CLASS_DUMP <= tag <= PRIMITIVE_ARRAY:
                # Older JVMs write a segment's length last, so one that was killed leaves it at 0.
                segment_end = _ENDLESS
                continue
            if not (UTF8 <= tag <= LAST_PLAIN_TAG or tag in (HEAP_DUMP_SEGMENT, HEAP_DUMP_END)):
                status = UNKNOWN_RECORD
                break
            body = at + RECORD_HEADER
            if body > end:
                break
            size = u4(data, at + 5)
            id_: Any = 0
            type_: Any = 0
            length: Any = size - id_size
            contents = body + id_size
            if tag in (STACK_FRAME, STACK_TRACE) and size >= 8:
                if body + 8 > end:
                    break
                id_, length, contents = identifier(data, body, id_size if tag == STACK_FRAME else 4), size, body
            elif tag in (UTF8, LOAD_CLASS):
                if size > LARGE or size < (id_size if tag == UTF8 else 8 + 2 * id_size):
                    status = BAD_LENGTH
                    break
                if body + size > end:
                    break
                id_ = identifier(data, body if tag == UTF8 else body + 4, id_size)
                if tag == LOAD_CLASS:
                    type_, length = identifier(data, body + 8 + id_size, id_size), u4(data, body)
            other_count = _put(others, other_count, tag, id_, type_, length, contents)
            at = segment_end = body + size
            if tag in (HEAP_DUMP, HEAP_DUMP_SEGMENT):
                at = body
            continue

        limit = min(end, segment_end)
        if INSTANCE <= tag <= PRIMITIVE_ARRAY:
            fields = at + 5 + id_size  # after the address and a stack trace's number
            body = fields + (5 if tag == PRIMITIVE_ARRAY else 4 + id_size)
            following = body
            if body <= limit:
                if tag == INSTANCE:
                    type_ = identifier(data, fields, id_size)
                    length = u4(data, fields + id_size)
                elif tag == OBJECT_ARRAY:
                    length = u4(data, fields)
                    type_ = identifier(data, fields + 4, id_size)
                else:
                    length = u4(data, fields)
                    type_ = np.int64(data[np.uint64(fields + 4)])
                    if type_ == REFERENCE or value_size(type_, id_size) == 0:
                        status = UNKNOWN_TYPE
                        break
                size = content_size(tag, type_, length, id_size)
                following = body + size
                if following <= segment_end and body + min(size, LARGE) <= end:
                    address = identifier(data, at + 1, id_size)
                    object_count = _put(objects, object_count, tag, address, type_, length, body)
                    at = following
                    if size <= LARGE:
                        continue
                    status = AFTER_LARGE
                    break
        elif tag == CLASS_DUMP:
            following, count = _class_dump(data, at, limit, id_size, others, other_count)
            if following < 0:
                status = UNKNOWN_TYPE
                break
            if following <= limit:
                at, other_count = following, count
                continue
        else:
            following = at + _root_size(tag, id_size)
            if following == at:
                status = UNKNOWN_RECORD
                break
            if following <= limit:
                body = at + 1 + id_size
                thread = u4(data, body) if body + 4 <= following else 0
                depth = u4(data, body + 4) if body + 8 <= following else 0
                other_count = _put(
                    others, other_count, ROOT + tag, identifier(data, at + 1, id_size), thread, depth, at
                )
                at = following
                continue
        if following > segment_end:
            status = BAD_LENGTH
        break
    return status, at, segment_end, object_count, other_count
