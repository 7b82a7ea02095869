"""A parsed class file."""

import struct
from io import BytesIO
from sys import intern
from typing import Any, NamedTuple

from construct import ConstructError
from msgspec.structs import replace

from layoutinspect.classfile import grammar
from layoutinspect.classfile.constructs import AttributeInfo
from layoutinspect.classfile.descriptors import OBJECT, type_name
from layoutinspect.classfile.pool import ConstantPool
from layoutinspect.classfile.shape import (
    ACC_INTERFACE,
    ACC_MODULE,
    ACC_STRICT_INIT,
    ACC_SUPER,
    UNNAMED_GROUP,
    ClassShape,
    Contended,
    Field,
)
from layoutinspect.errors import ClassFormatError

MAX_CLASS_BYTES = 32 << 20

_FIRST_MAJOR_VERSION = 45
_PREVIEW_MINOR_VERSION = 0xFFFF
_CONTENDED = ("Lsun/misc/Contended;", "Ljdk/internal/vm/annotation/Contended;")
_member_head = grammar.field_info.numbers().unpack_from
_MEMBER_HEAD_SIZE = grammar.field_info.numbers().size


class Member(NamedTuple):
    """A field or a method."""

    name: str
    descriptor: str
    flags: int
    attributes_at: int
    """Where its attribute table is; `ClassFile.attribute` reads from there."""


class ClassFile:
    """The whole structure is checked at once, so a cut file never passes; the contents are decoded on demand."""

    __slots__ = ("_parsed", "data", "flags", "major_version", "name", "pool", "superclass")

    def __init__(self, data: bytes) -> None:
        if not data.startswith(grammar.MAGIC):
            raise ClassFormatError(_why_not_a_class(data))
        try:
            stream = BytesIO(data)
            parsed = self._parsed = grammar.class_file.parsefunc(stream, None)  # it needs no context
        except (IndexError, struct.error):  # the compiled grammar reads past the end without a check
            raise ClassFormatError(f"truncated class file: it ends early, after {len(data):,} bytes") from None
        except ConstructError as error:
            raise ClassFormatError(f"corrupt class file: {error}") from None
        if extra := len(data) - stream.tell():
            raise ClassFormatError(f"corrupt class file: {extra:,} extra bytes follow its end")
        self.data = data
        self.major_version: int = parsed.major_version
        self.flags: int = parsed.access_flags
        self.pool = pool = ConstantPool(data, parsed.constant_pool)
        self.name = pool.class_name(parsed.this_class)
        self.superclass = intern(pool.class_name(parsed.super_class)) if parsed.super_class else None
        if self.superclass is None and self.name != OBJECT and not self.flags & ACC_MODULE:
            raise ClassFormatError("corrupt class file: it names no superclass")

    @property
    def interfaces(self) -> tuple[str, ...]:
        return tuple(map(self.pool.class_name, self._parsed.interfaces))

    @property
    def fields(self) -> list[Member]:
        return self._members(self._parsed.fields)

    @property
    def methods(self) -> list[Member]:
        return self._members(self._parsed.methods)

    @property
    def signatures(self) -> list[tuple[str, str, int]]:
        """The name, descriptor and flags of each method, for less than `methods` costs."""
        text = self.pool.name
        heads = (_member_head(self.data, at) for at in self._parsed.methods)
        return [(text(name), text(descriptor), flags) for flags, name, descriptor in heads]

    def attribute(self, name: str, member: Member | None = None) -> bytes | None:
        """The body of an attribute of the class, or of one of its members."""
        table = self._parsed.attributes if member is None else self._attributes_at(member.attributes_at)
        return self._find(name, table)

    def parsed(self, name: str, member: Member | None = None) -> Any:
        """The same, as `attributes` gives its grammar. None if there is none."""
        return _parsed(name, self.attribute(name, member))

    def class_names(self, attribute: str, member: Member | None = None) -> list[str]:
        """Of an attribute that is a table of classes."""
        return list(map(self.pool.class_name, self.parsed(attribute, member) or ()))

    def constant_value(self, field: Member) -> int | float | str | None:
        index = self.parsed("ConstantValue", field)
        return None if index is None else self.pool.value(index)

    def may_mention(self, text: bytes) -> bool:
        """False if it is not in the pool, which ends before the first member. That spares reading what would use it."""
        parsed = self._parsed
        return self.data.find(text, 0, (parsed.fields or parsed.methods or [len(self.data)])[0]) >= 0

    def shape(self) -> ClassShape:
        text, parsed = self.pool.name, self._parsed
        annotated = self.may_mention(b"/Contended;")
        fields = []
        for at in parsed.fields:
            flags, name_index, descriptor_index = _member_head(self.data, at)
            descriptor = intern(text(descriptor_index))
            try:
                type_name(descriptor)
            except ValueError as error:
                raise ClassFormatError(f"corrupt class file: {error}") from None
            contended = self._contended(self._attributes_at(at + _MEMBER_HEAD_SIZE)) if annotated else ()
            fields.append(Field(intern(text(name_index)), descriptor, flags & ~ACC_STRICT_INIT, contended))
        shape = ClassShape(
            self.name,
            self.superclass,
            self.flags,
            tuple(fields),
            self.major_version - _FIRST_MAJOR_VERSION + 1,
            self._contended(self._parsed.attributes) if annotated else (),
        )
        return self._as_preview(shape) if parsed.minor_version == _PREVIEW_MINOR_VERSION else shape

    def _as_preview(self, shape: ClassShape) -> ClassShape:
        """With what JEP 401 reads in preview class files only. There ACC_SUPER means "has identity"."""
        fields = (
            replace(field, flags=member.flags, null_restricted=self._has_annotation("NullRestricted", member))
            for field, member in zip(shape.fields, self.fields, strict=True)
        )
        return replace(
            shape,
            fields=tuple(fields),
            is_value_class=not self.flags & (ACC_SUPER | ACC_INTERFACE | ACC_MODULE),
            loadable_descriptors=tuple(map(self.pool.name, self.parsed("LoadableDescriptors") or ())),
            loosely_consistent=self._has_annotation("LooselyConsistentValue"),
        )

    def _has_annotation(self, name: str, member: Member | None = None) -> bool:
        """One of the VM's own."""
        descriptor = f"Ljdk/internal/vm/annotation/{name};"
        annotations = self.parsed("RuntimeVisibleAnnotations", member) if descriptor.encode() in self.data else None
        return any(self.pool.name(each.type_index) == descriptor for each in annotations or ())

    def _members(self, positions: list[int]) -> list[Member]:
        text = self.pool.name
        heads = ((_member_head(self.data, at), at + _MEMBER_HEAD_SIZE) for at in positions)
        return [Member(text(name), text(descriptor), flags, at) for (flags, name, descriptor), at in heads]

    def _attributes_at(self, position: int) -> list[AttributeInfo]:
        count = int.from_bytes(self.data[position : position + 2])
        return grammar.attributes.index(self.data, position + 2, count)[0]

    def _find(self, name: str, table: list[AttributeInfo]) -> bytes | None:
        for name_index, start, end in table:
            if self.pool.name(name_index) == name:
                return self.data[start:end]
        return None

    def _contended(self, table: list[AttributeInfo]) -> tuple[Contended, ...]:
        found = []
        for each in _parsed("RuntimeVisibleAnnotations", self._find("RuntimeVisibleAnnotations", table)) or ():
            if (descriptor := self.pool.name(each.type_index)) in _CONTENDED:
                found.append(Contended(type_name(descriptor), self._group(each.element_value_pairs)))
        return tuple(found)

    def _group(self, pairs: list[Any]) -> int:
        if len(pairs) != 1 or self.pool.name(pairs[0].element_name_index) != "value":
            return UNNAMED_GROUP
        element = pairs[0].value
        return element.value if element.tag == ord("s") and self.pool.name(element.value) else UNNAMED_GROUP


def _parsed(name: str, info: bytes | None) -> Any:
    if info is None:
        return None
    from layoutinspect.classfile.attributes import parse_attribute  # a layout seldom needs one

    return parse_attribute(name, info)


def _why_not_a_class(data: bytes) -> str:
    if not data:
        return "not a class file: it is empty"
    if grammar.MAGIC.startswith(data):
        return f"truncated class file: it ends early, after {len(data)} bytes"
    if data.startswith(b"version https://git-lfs"):
        return "not a class file but a Git LFS pointer; run `git lfs pull`"
    return f"not a class file: it starts with {data[:4].hex()}, not cafebabe"
