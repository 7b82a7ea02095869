"""The constant pool, decoded one constant at a time."""

from typing import Any, NamedTuple

from layoutinspect.classfile import grammar
from layoutinspect.classfile.grammar import CLASS, UTF8
from layoutinspect.classfile.text import decode_name, decode_string
from layoutinspect.errors import ClassFormatError

_READERS = {tag: body.numbers().unpack_from for tag, body in grammar.cp_info.items()}


class MemberRef(NamedTuple):
    owner: str
    """A binary name, or for an array its descriptor with dots."""
    name: str
    descriptor: str


class MethodHandle(NamedTuple):
    kind: int
    member: MemberRef


class Dynamic(NamedTuple):
    bootstrap_index: int
    name: str
    descriptor: str


class ConstantPool:
    """Each accessor checks that the constant is of the kind it reads, and raises ClassFormatError otherwise."""

    __slots__ = ("_data", "_members", "_positions")

    def __init__(self, data: bytes, positions: list[int]) -> None:
        self._data = data
        self._positions = positions
        self._members: dict[int, MemberRef] = {}

    def __len__(self) -> int:
        return len(self._positions)

    def tag(self, index: int) -> int:
        """0 where there is no constant."""
        position = self._positions[index] if index < len(self._positions) else 0
        return self._data[position] if position else 0

    def indices_of(self, tag: int) -> list[int]:
        data = self._data
        return [index for index, position in enumerate(self._positions) if data[position] == tag]

    def name(self, index: int) -> str:
        """A Utf8 constant that is a name or a descriptor."""
        raw = self._utf8(index)
        try:
            return raw.decode() if raw.isascii() else decode_name(raw)
        except UnicodeDecodeError:
            raise _not_a("valid modified UTF-8", index) from None

    def class_name(self, index: int) -> str:
        """A Class constant as a binary name; an array keeps the form of its descriptor."""
        if self.tag(index) != CLASS:
            raise _not_a("a class", index)
        position = self._positions[index]
        return self.name(self._data[position + 1] << 8 | self._data[position + 2]).replace("/", ".")

    def value(self, index: int) -> int | float | str:
        """A number, or the exact text of a String."""
        if self.tag(index) != grammar.STRING:
            number: int | float = self._body(index, "a value", *range(grammar.INTEGER, grammar.DOUBLE + 1))[0]
            return number
        try:
            return decode_string(self._utf8(*self._body(index, "a string", grammar.STRING)))
        except UnicodeDecodeError:
            raise _not_a("valid modified UTF-8", index) from None

    def name_and_type(self, index: int) -> tuple[str, str]:
        name, descriptor = self._body(index, "a name and type", grammar.NAME_AND_TYPE)
        return self.name(name), self.name(descriptor)

    def member(self, index: int) -> MemberRef:
        if index not in self._members:
            kinds = grammar.FIELDREF, grammar.METHODREF, grammar.INTERFACE_METHODREF
            owner, name_and_type = self._body(index, "a field or a method", *kinds)
            self._members[index] = MemberRef(self.class_name(owner), *self.name_and_type(name_and_type))
        return self._members[index]

    def method_type(self, index: int) -> str:
        return self.name(*self._body(index, "a method type", grammar.METHOD_TYPE))

    def method_handle(self, index: int) -> MethodHandle:
        kind, member = self._body(index, "a method handle", grammar.METHOD_HANDLE)
        return MethodHandle(kind, self.member(member))

    def dynamic(self, index: int) -> Dynamic:
        bootstrap, name_and_type = self._body(index, "dynamic", grammar.DYNAMIC, grammar.INVOKE_DYNAMIC)
        return Dynamic(bootstrap, *self.name_and_type(name_and_type))

    def _utf8(self, index: int) -> bytes:
        data = self._data
        position = self._positions[index] if index < len(self._positions) else 0
        if data[position] != UTF8:  # position 0 holds the magic number, which is no tag
            raise _not_a("text", index)
        return data[position + 3 : position + 3 + data[position + 1] * 256 + data[position + 2]]

    def _body(self, index: int, expected: str, *tags: int) -> tuple[Any, ...]:
        tag = self.tag(index)
        if tag not in tags:
            raise _not_a(expected, index)
        return _READERS[tag](self._data, self._positions[index] + 1)


def _not_a(expected: str, index: int) -> ClassFormatError:
    return ClassFormatError(f"corrupt class file: constant #{index} is not {expected}")
