"""The start of an object's contents, as Java source would spell them."""

import json
import struct
from collections.abc import Iterator, Mapping
from itertools import islice

from layoutinspect.classfile.descriptors import PRIMITIVE_SIZES
from layoutinspect.hprof import scanner
from layoutinspect.hprof.census import DumpedClass
from layoutinspect.hprof.finder import Finder, Picked

_MOST_CHARACTERS, _MOST_ITEMS = 100, 8
_STRUCT_CODES = {"Z": "?", "B": "b", "C": "H", "S": "h", "I": "i", "F": "f", "J": "q", "D": "d"}


def spelt(finder: Finder, address: int, classes: Mapping[int, DumpedClass], id_size: int) -> str | None:
    picked = finder.found.get(address)
    if picked is None:
        return None
    text = finder.text(address)
    if picked.kind == scanner.PRIMITIVE_ARRAY and picked.type == scanner.CHAR:
        text = picked.head.decode("utf-16-be", "replace")
    if text is not None:
        return json.dumps(text[:_MOST_CHARACTERS], ensure_ascii=False) + ("..." if text[_MOST_CHARACTERS:] else "")
    items = list(islice(_items(picked, classes, id_size), _MOST_ITEMS + 1))
    return "{" + ", ".join([*items[:_MOST_ITEMS], "..."] if items[_MOST_ITEMS:] else items) + "}"


def _items(picked: Picked, classes: Mapping[int, DumpedClass], id_size: int) -> Iterator[str]:
    rest = picked.head
    for label, descriptor in _members(picked, classes):
        size = PRIMITIVE_SIZES.get(descriptor, id_size)
        if len(rest) < size:
            return
        yield label + _value(rest[:size], descriptor)
        rest = rest[size:]


def _members(picked: Picked, classes: Mapping[int, DumpedClass]) -> Iterator[tuple[str, str]]:
    while picked.kind != scanner.INSTANCE:
        yield "", scanner.DESCRIPTORS[picked.type if picked.kind == scanner.PRIMITIVE_ARRAY else scanner.REFERENCE]
    class_id = picked.type
    while class_id and (dumped := classes.get(class_id)):
        yield from ((f"{field.name}=", field.descriptor) for field in dumped.fields)
        class_id = dumped.superclass


def _value(raw: bytes, descriptor: str) -> str:
    if descriptor not in _STRUCT_CODES:
        return f"{int.from_bytes(raw):#x}" if any(raw) else "null"
    [value] = struct.unpack(">" + _STRUCT_CODES[descriptor], raw)
    return f"{value:.7g}" if descriptor == "F" else ascii(chr(value)) if descriptor == "C" else json.dumps(value)
