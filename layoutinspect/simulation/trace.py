"""A workload as a file: its classes, and its allocations, writes and deaths, in terms that fit any VM.

After `MAGIC` come blocks: a length, a CRC-32 and zlib data. The first is the `Header` in JSON, and the rest are events
of three little-endian 32-bit numbers. An object is known by the number of the event that made it, and 0 is null.

    2 * class + 1, length, until    makes an object: a root up to the event `until`, and then alive if it is reached
    2 * object, slot, object        stores a reference; a slot is an index, or counts fields as `numbered_slots` does
    0, THREAD | HASH | COLLECT, n   changes to thread n; takes the hash of object n; asks for a full collection
"""

import struct
import zlib
from array import array
from collections.abc import Iterator
from itertools import accumulate, chain
from pathlib import Path
from typing import BinaryIO

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from layoutinspect.classfile.descriptors import type_name
from layoutinspect.classfile.shape import ClassShape
from layoutinspect.errors import InputError
from layoutinspect.files import PathLike, refuse_to_replace, write_atomically
from layoutinspect.heap.classes import HeapClass
from layoutinspect.heap.objects import define_array
from layoutinspect.heap.raw import RawHeap
from layoutinspect.layout.engine import MAX_DEPTH, MAX_FIELDS, Layouts
from layoutinspect.layout.hidden import injected_fields
from layoutinspect.layout.statics import MIRROR_CLASS, mirror_with
from layoutinspect.vm.records import ClassLayout

MAGIC = b"layoutinspect trace 1\n\0"
THREAD, HASH, COLLECT = range(3)

_FRAME = struct.Struct("<II")
_EVENT_SIZE = 12
_BLOCK_SIZE = _EVENT_SIZE << 16
_LARGEST_BLOCK = 64 << 20


class TracedClass(Struct, frozen=True, omit_defaults=True):
    lineage: tuple[tuple[ClassShape, bool], ...] = ()
    """From Object down, and whether each is the JDK's."""
    element_type: str = ""
    """Of an array class, which needs no lineage."""
    mirrored: ClassShape | None = None


class Header(Struct, frozen=True, kw_only=True):
    source: str
    """What was recorded, in words."""
    jdk_version: tuple[int, ...]
    heap_size: int
    """One that the workload fills a few times."""
    events: int
    allocations: int
    classes: list[TracedClass]


def numbered_slots(layout: ClassLayout) -> list[int]:
    """The offsets of the reference fields, in an order that is the same on every VM."""
    fields = [each for each in layout.fields if each.is_reference and not each.injected]
    return [each.offset for each in sorted(fields, key=lambda each: (each.declared_by, each.name, each.descriptor))]


def refuse_to_record(path: PathLike) -> None:
    """A trace may take the place of an earlier one."""
    if Path(path).is_file():
        with Path(path).open("rb") as stream:
            if stream.read(len(MAGIC)) != MAGIC:
                refuse_to_replace(path)


def write_trace(path: PathLike, header: Header, events: "array[int]") -> None:
    def blocks() -> Iterator[bytes]:
        yield MAGIC
        data = memoryview(events).cast("B")
        pieces = (data[at : at + _BLOCK_SIZE].tobytes() for at in range(0, len(data), _BLOCK_SIZE))
        for piece in chain([msgspec.json.encode(header)], pieces):
            packed = zlib.compress(piece, 1)
            yield _FRAME.pack(len(packed), zlib.crc32(packed)) + packed

    write_atomically(path, blocks())


class Trace:
    """The whole file is checked before any of it is replayed. Only its compressed blocks are kept."""

    def __init__(self, path: PathLike) -> None:
        self.path = path
        try:
            with Path(path).open("rb") as stream:
                if stream.read(len(MAGIC)) != MAGIC:
                    raise self.refusal("byte 0", "this is not a trace that `simulate --record` wrote")
                self._blocks = dict(self._frames(stream))
        except OSError as error:
            raise InputError(f"{path}: cannot read it: {error.strerror}") from None
        place = len(MAGIC)
        if place not in self._blocks:
            raise self.refusal(f"byte {place:,}", "it is cut short before its header")
        try:
            self.header = msgspec.json.decode(self._unpacked(place), type=Header)
        except (msgspec.MsgspecError, RecursionError, UnicodeError) as error:
            raise self.refusal(f"byte {place:,}", f"the header is damaged: {error}") from None
        del self._blocks[place]
        self._check_classes()
        if len(self._blocks) != -(-self.header.events * _EVENT_SIZE // _BLOCK_SIZE):
            found = len(self._blocks) * _BLOCK_SIZE // _EVENT_SIZE
            fault = f"it is cut short after {found:,} of" if found < self.header.events else "it goes on beyond"
            raise self.refusal(f"byte {self._end:,}", f"{fault} its {self.header.events:,} events")

    def refusal(self, place: str, fault: str) -> InputError:
        return InputError(f"{self.path}: at {place}: {fault}")

    def blocks(self) -> Iterator["array[int]"]:
        left = self.header.events * _EVENT_SIZE
        for place in self._blocks:
            if len(data := self._unpacked(place)) != min(left, _BLOCK_SIZE):
                raise self.refusal(f"byte {place:,}", "the block has the wrong number of events")
            left -= len(data)
            yield array("I", data)

    def define(self, heap: RawHeap, layouts: Layouts) -> Iterator[HeapClass]:
        """Its classes, laid out for one VM."""
        for each in self.header.classes:
            yield (
                define_array(heap, each.element_type)
                if each.element_type
                else heap.classes.define(self._layout(each, layouts))
            )

    def _check_classes(self) -> None:
        fields = 0
        for number, each in enumerate(self.header.classes):
            place, shapes = f"class {number:,}", [shape for shape, _ in each.lineage]
            if not (each.element_type or shapes):
                raise self.refusal(place, "it has neither elements nor a name")
            if len(shapes) > MAX_DEPTH + 1:
                raise self.refusal(place, f"it has more than {MAX_DEPTH:,} superclasses")
            if (fields := fields + sum(accumulate(len(shape.fields) for shape in shapes))) > MAX_FIELDS:
                raise self.refusal(place, f"the classes have more than {MAX_FIELDS:,} fields, with inherited ones")
            try:
                for shape in filter(None, (*shapes, each.mirrored)):
                    for field in shape.fields:
                        type_name(field.descriptor)
            except ValueError:
                raise self.refusal(place, "one of its fields has no valid type") from None

    def _layout(self, traced: TracedClass, layouts: Layouts) -> ClassLayout:
        machine, layout = layouts.vm.machine, None
        for shape, in_jdk in traced.lineage:
            is_extended = in_jdk and shape.name in machine.injections
            added = injected_fields(shape, machine, self.header.jdk_version, lambda name: False) if is_extended else ()
            layout = layouts.lay_out(replace(shape, fields=(*shape.fields, *added)), trusted=in_jdk, parent=layout)
        assert layout is not None
        if not traced.mirrored:
            return layout
        statics = mirror_with(layouts, traced.mirrored.name, traced.mirrored.fields)
        shift = layout.size - layouts.of(MIRROR_CLASS).size  # the recorded JDK need not be the one at hand
        fields = (replace(each, offset=each.offset + shift) for each in statics.statics)
        return replace(layout, size=statics.size + shift, end=statics.size + shift, fields=(*layout.fields, *fields))

    def _frames(self, stream: BinaryIO) -> Iterator[tuple[int, bytes]]:
        self._end = len(MAGIC)
        while frame := stream.read(_FRAME.size):
            length, checksum = _FRAME.unpack(frame.ljust(_FRAME.size))
            packed = stream.read(min(length, _LARGEST_BLOCK))
            if len(frame) < _FRAME.size or len(packed) < length <= _LARGEST_BLOCK:
                raise self.refusal(f"byte {self._end + len(frame) + len(packed):,}", "it is cut short inside a block")
            if zlib.crc32(packed) != checksum:
                raise self.refusal(f"byte {self._end:,}", "the block that starts here is damaged")
            yield self._end, packed
            self._end += _FRAME.size + length

    def _unpacked(self, place: int) -> bytes:
        try:
            return zlib.decompressobj().decompress(self._blocks[place], _LARGEST_BLOCK)
        except zlib.error:
            raise self.refusal(f"byte {place:,}", "the block that starts here is damaged") from None
