"""The constructs of our own that the grammar is written with.

Most of a class file never matters to a layout. So its long tables are not parsed but indexed: a loop notes where each
entry is and skips it, and the entry is parsed when it is asked for.
"""

import struct
from collections.abc import Callable, Mapping
from io import BytesIO
from typing import Any

from construct import Construct, ValidationError

AttributeInfo = tuple[int, int, int]
"""attribute_name_index, and where the attribute's `info` starts and ends."""


class Record(Construct):  # type: ignore[type-arg]
    """A Struct for compiled parsers, without the two dictionaries that construct makes for each instance."""

    def __init__(self, *members: Any) -> None:
        super().__init__()
        self.members = members

    def numbers(self) -> struct.Struct:
        """Reads its leading numbers in place, for the loops that a stream would slow down."""
        return struct.Struct(">" + "".join(each.fmtstr[1:] for each in self.members if hasattr(each, "fmtstr")))

    def _emitparse(self, code: Any) -> str:
        name, fields = f"record_{code.allocateId()}", [each.name for each in self.members]
        code.append(f"import msgspec; {name} = msgspec.defstruct('Record', {fields})")
        return f"{name}({', '.join(each._compileparse(code) for each in self.members)})"


class _Index(Construct):  # type: ignore[type-arg]
    """A u2 count and then entries."""

    def index(self, data: bytes, position: int, count: int) -> tuple[list[Any], int]:
        """What was noted of each entry, and the position after the last."""
        raise NotImplementedError

    def _parse(self, stream: BytesIO, context: object, path: str) -> list[Any]:  # type: ignore[override]
        data = stream.getvalue()
        start = stream.tell()
        entries, end = self.index(data, start + 2, data[start] << 8 | data[start + 1])
        if end > len(data):
            raise IndexError(end)
        stream.seek(end)
        return entries


class ConstantIndex(_Index):
    """The position of each constant's tag; 0 for the slots that hold none."""

    def __init__(self, bodies: Mapping[int, Record], take_two_slots: tuple[int, ...]) -> None:
        super().__init__()
        self.sizes = {tag: 1 + body.numbers().size for tag, body in bodies.items()}
        """With the tag. The bytes of a Utf8 constant come on top."""
        self._one_slot_sizes = [0 if tag in take_two_slots else self.sizes.get(tag, 0) for tag in range(256)]

    def index(self, data: bytes, position: int, count: int) -> tuple[list[int], int]:
        positions = [0] * count
        sizes = self._one_slot_sizes
        high, low = data[1:], data[2:]  # the bytes of a Utf8 constant's length, at the position of its tag
        slots = iter(range(1, count))
        for slot in slots:
            positions[slot] = position
            tag = data[position]
            if tag == 1:  # Utf8, spelt out because this is the product's hottest loop
                position += high[position] * 256 + low[position] + 3
            elif size := sizes[tag]:
                position += size
            elif tag in self.sizes:
                position += self.sizes[tag]
                next(slots, None)
            else:
                raise ValidationError(f"constant #{slot} has the unknown tag {tag}")
        return positions, position


class AttributeIndex(_Index):
    def __init__(self, attribute: Record) -> None:
        super().__init__()
        self.head: Callable[[bytes, int], tuple[int, ...]] = attribute.numbers().unpack_from
        self.head_size = attribute.numbers().size

    def index(self, data: bytes, position: int, count: int) -> tuple[list[AttributeInfo], int]:
        attributes = []
        for _ in range(count):
            name, length = self.head(data, position)
            position += self.head_size + length
            attributes.append((name, position - length, position))
        return attributes, position


class MemberIndex(_Index):
    """The position of each field or method."""

    def __init__(self, member: Record) -> None:
        super().__init__()
        self._count_at = member.numbers().size
        self._attributes: AttributeIndex = member.members[-1].subcon

    def index(self, data: bytes, position: int, count: int) -> tuple[list[int], int]:
        positions = []
        count_at, head, head_size = self._count_at, self._attributes.head, self._attributes.head_size
        for _ in range(count):
            positions.append(position)
            position += count_at + 2
            attribute_count = data[position - 2] * 256 + data[position - 1]
            while attribute_count:
                position += head(data, position)[1] + head_size
                attribute_count -= 1
        return positions, position
