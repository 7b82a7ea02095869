"""What the heap knows of a class, and how a header names it."""

from layoutinspect.errors import HeapError
from layoutinspect.vm.marks import MarkFormat
from layoutinspect.vm.model import VM
from layoutinspect.vm.records import ClassLayout

# Real class pointers depend on what the JVM loaded before, so ours are invented, in a likely place.
_FIRST_CLASS = {4: 0x0010_0000, 8: 0x8_0010_0000}
_CLASS_SPACING = 0x200


class HeapClass:
    """For an array class, `layout` and `size` are those of an empty array."""

    __slots__ = ("element_size", "elements_at", "header", "holds_references", "layout", "references", "size", "word")

    def __init__(self, layout: ClassLayout, word: int, header: bytes, holds_references: bool) -> None:
        self.layout = layout
        self.size = layout.size
        self.word = word
        """What the header holds for it: a wide or compressed pointer, or an id."""
        self.header = header
        self.references = tuple(field.offset for field in layout.fields if field.is_reference)
        self.elements_at = layout.elements.offset if layout.elements else 0
        self.element_size = layout.elements.element_size if layout.elements else 0
        self.holds_references = holds_references
        """Whether it is an array of references."""

    @property
    def name(self) -> str:
        return self.layout.name

    def __repr__(self) -> str:
        return f"HeapClass({self.name})"


class ClassTable:
    """The class word of the object at an offset is the `size` bytes at `offset + at`, shifted and masked."""

    def __init__(self, vm: VM) -> None:
        self._vm = vm
        self._mark = mark = vm.policy(MarkFormat)
        self._part = part = vm.header.class_part()
        self._mark_at = vm.header.mark_part().offset
        self._bits = bits = mark.table["unlocked"].bits("class")
        self.by_word: dict[int, HeapClass] = {}
        if part:
            self.at, self.size, self.shift, self.mask = part.offset, part.size, 0, (1 << 8 * part.size) - 1
        else:
            assert bits is not None  # MarkFormat.check has seen to it
            self.at, self.size, self.shift, self.mask = self._mark_at, mark.size, bits.low, (1 << bits.width) - 1
        if self.size not in (1, 2, 4, 8) or self.at % self.size:
            raise vm.blame(vm.header, "has a class part that is not an aligned word of 1, 2, 4 or 8 bytes")

    def define(self, layout: ClassLayout, holds_references: bool = False) -> HeapClass:
        number = len(self.by_word) + 1
        word = _FIRST_CLASS[self.size] + number * _CLASS_SPACING if self._part and self.size >= 4 else number
        if word > self.mask:
            raise HeapError("java.lang.OutOfMemoryError", f"the header has room for only {number - 1:,} classes")
        state = "biasable" if self._mark.starts_biasable and not layout.elements else "unlocked"
        header = self._mark.encode(state, {"class": word}) << 8 * self._mark_at  # type: ignore[arg-type]
        if self._part:
            header |= word << 8 * self.at
        klass = HeapClass(layout, word, header.to_bytes(self._vm.header.size, "little"), holds_references)
        self.by_word[word] = klass
        return klass
