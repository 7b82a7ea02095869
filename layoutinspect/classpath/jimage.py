"""`lib/modules`, the class store of JDK 9 and later, plain or compressed by jlink."""

import struct
import zlib
from collections.abc import Callable, Mapping
from functools import cached_property, partial
from io import BytesIO
from pathlib import Path

from construct import ConstructError, Int8ul, Int16ul, Int32ul, Int64ul, Struct

from layoutinspect.classfile import grammar
from layoutinspect.classfile.reader import MAX_CLASS_BYTES
from layoutinspect.classpath.source import NOT_CLASSES, PREVIEW_FOLDER, Source, class_name_of, entry_of
from layoutinspect.classpath.zipreader import map_file
from layoutinspect.errors import InputError

_HEADER = Struct(
    "magic" / Int32ul,
    "minor_version" / Int16ul,
    "major_version" / Int16ul,
    "flags" / Int32ul,
    "resource_count" / Int32ul,
    "table_length" / Int32ul,
    "locations_size" / Int32ul,
    "strings_size" / Int32ul,
)
_COMPRESSION_HEADER = Struct(
    "magic" / Int32ul,
    "compressed_size" / Int64ul,
    "size" / Int64ul,
    "method" / Int32ul,
    "configuration" / Int32ul,
    "is_terminal" / Int8ul,
)
_MAGIC = 0xCAFEDADA
_COMPRESSED = b"\xfa\xfa\xfe\xca"
_MAX_COMPRESSION_LAYERS = 4
_HASH_MULTIPLIER = 0x01000193
_MODULE, _PARENT, _BASE, _EXTENSION, _OFFSET, _COMPRESSED_SIZE, _SIZE = range(1, 8)
_SHARED_STRING, _SHARED_DESCRIPTOR = 23, 25
_DAMAGE = (IndexError, KeyError, ValueError, OverflowError, StopIteration, struct.error, zlib.error, ConstructError)


class JImage(Source):
    """An entry is `module/package/Name.class`."""

    separator = "!/"

    def __init__(self, path: Path, label: str) -> None:
        super().__init__(label, str(path))
        try:
            self._data = map_file(path)
        except InputError as error:
            raise InputError(f"{path}: {error}") from None
        if len(self._data) < _HEADER.sizeof():
            raise self._damaged()
        header = _HEADER.parse(self._data[: _HEADER.sizeof()])
        if header.magic != _MAGIC or header.major_version != 1:
            raise InputError(f"{path}: not a little-endian JDK image of version 1")
        self._count: int = header.table_length
        self._redirects = _HEADER.sizeof()
        self._offsets = self._redirects + 4 * self._count
        self._locations = self._offsets + 4 * self._count
        self._strings: int = self._locations + header.locations_size
        self._resources: int = self._strings + header.strings_size
        if not self._count or self._resources > len(self._data):
            raise self._damaged()
        self._modules_of_package: dict[str, list[str]] = {}

    def entries(self, release: int) -> Mapping[str, str]:
        return self._classes

    def locate(self, name: str, release: int) -> str | None:
        return self._locate_in("", name)

    def locate_preview(self, name: str) -> str | None:
        return self._locate_in(PREVIEW_FOLDER, name)

    def read(self, entry: str) -> bytes:
        try:
            location = self._find("/" + entry)
            if location:
                return self._content(location)
        except _DAMAGE:
            pass
        raise InputError("corrupt JDK image: the entry cannot be unpacked")

    def opener(self) -> Callable[[], Source]:
        return partial(JImage, Path(self.path), self.label)

    @cached_property
    def _classes(self) -> dict[str, str]:
        try:
            paths = sorted(self._path(self._location(slot))[1:] for slot in range(self._count))
        except _DAMAGE:
            raise self._damaged() from None
        return {
            class_name_of(path.partition("/")[2]): path
            for path in paths
            if path.endswith(".class") and not path.endswith(NOT_CLASSES)
            if not path.startswith("modules/") and PREVIEW_FOLDER not in path
        }

    def _locate_in(self, folder: str, name: str) -> str | None:
        try:
            for module in self._modules_with(name.rpartition(".")[0]):
                entry = f"{module}/{folder}{entry_of(name)}"
                if self._find("/" + entry):
                    return entry
        except _DAMAGE:
            raise self._damaged() from None
        return None

    def _modules_with(self, package: str) -> list[str]:
        if package not in self._modules_of_package:
            location = self._find(f"/packages/{package}")
            pairs = struct.iter_unpack("<II", self._content(location) if location else b"")
            self._modules_of_package[package] = [self._string(name).decode() for _, name in pairs]
        return self._modules_of_package[package]

    def _find(self, path: str) -> list[int] | None:
        """The image is a perfect hash table: a first hash gives the slot, or the seed for a second."""
        key = path.encode("utf-8", "replace")
        (redirect,) = struct.unpack_from("<i", self._data, self._redirects + 4 * self._slot(key, _HASH_MULTIPLIER))
        if not redirect:
            return None
        location = self._location(-1 - redirect if redirect < 0 else self._slot(key, redirect))
        return location if self._path(location) == path else None

    def _slot(self, key: bytes, seed: int) -> int:
        for byte in key:
            seed = (seed * _HASH_MULTIPLIER & 0x7FFFFFFF) ^ byte
        return seed % self._count

    def _location(self, slot: int) -> list[int]:
        data = self._data
        position = self._locations + struct.unpack_from("<I", data, self._offsets + 4 * slot)[0]
        values = [0] * 32
        for _ in values:
            head = data[position]
            if head < 8:
                break
            start, position = position + 1, position + 2 + (head & 7)
            values[head >> 3] = int.from_bytes(data[start:position])
        return values

    def _path(self, location: list[int]) -> str:
        module, parent, base, extension = map(self._string, location[_MODULE : _EXTENSION + 1])
        parts = module and b"/" + module + b"/", parent and parent + b"/", base, extension and b"." + extension
        return b"".join(parts).decode("utf-8", "replace")

    def _string(self, offset: int) -> bytes:
        start = self._strings + offset
        return self._data[start : max(start, self._data.find(b"\0", start, start + 0x10000))]

    def _content(self, location: list[int]) -> bytes:
        if max(location[_SIZE], location[_COMPRESSED_SIZE]) > MAX_CLASS_BYTES:
            raise ValueError("too large")
        start = self._resources + location[_OFFSET]
        content = self._data[start : start + (location[_COMPRESSED_SIZE] or location[_SIZE])]
        for _ in range(_MAX_COMPRESSION_LAYERS if location[_COMPRESSED_SIZE] else 0):
            if not content.startswith(_COMPRESSED):
                break
            method = self._string(_COMPRESSION_HEADER.parse(content).method)
            body = content[_COMPRESSION_HEADER.sizeof() :]
            if method == b"zip":
                content = zlib.decompressobj().decompress(body, MAX_CLASS_BYTES)
            elif method == b"compact-cp":
                content = self._restore_shared_strings(BytesIO(body))
            else:
                raise InputError(f"the JDK image is compressed by an unknown method, {method!r}")
        return content

    def _restore_shared_strings(self, packed: BytesIO) -> bytes:
        """Undo `jlink --compress=1`, which moves the texts of the constant pool into the image's string table."""
        restored = bytearray(packed.read(10))
        slots = iter(range(1, int.from_bytes(restored[8:])))
        for _ in slots:
            tag = packed.read(1)[0]
            if tag == _SHARED_STRING:
                text = self._string(_read_packed_int(packed))
            elif tag == _SHARED_DESCRIPTOR:
                text = self._restore_descriptor(packed)
            elif tag == grammar.UTF8:
                text = packed.read(int.from_bytes(packed.read(2)))
            else:
                restored += bytes([tag]) + packed.read(grammar.constant_pool.sizes[tag] - 1)
                if tag in (grammar.LONG, grammar.DOUBLE):
                    next(slots, None)
                continue
            restored += struct.pack(">BH", grammar.UTF8, len(text)) + text
            if len(restored) > MAX_CLASS_BYTES:
                raise ValueError("too large")
        return bytes(restored) + packed.read()

    def _restore_descriptor(self, packed: BytesIO) -> bytes:
        """The skeleton has a bare `L` for each class; the packages and names follow as pairs of strings."""
        text, *pieces = self._string(_read_packed_int(packed)).split(b"L")
        names = BytesIO(packed.read(_read_packed_int(packed)))
        for piece in pieces:
            package, name = self._string(_read_packed_int(names)), self._string(_read_packed_int(names))
            text += b"L" + (package and package + b"/") + name + piece
            if len(text) > 0xFFFF:
                raise ValueError("too large")
        return text

    def _damaged(self) -> InputError:
        return InputError(f"{self.path}: truncated or corrupt JDK image")


def _read_packed_int(stream: BytesIO) -> int:
    head = stream.read(1)[0]
    length, high = (head >> 5 & 3, head & 0x1F) if head & 0x80 else (4, head)
    return int.from_bytes(bytes([high]) + stream.read(length - 1))
