"""Python expressions for places in the heap, given the VM's header and its way from a reference to an object."""

from struct import calcsize

from layoutinspect.heap.memory import FORMATS, UNSIGNED
from layoutinspect.heap.raw import RawHeap


class Addressing:
    """A place is `VIEW[start + index]`, where the start depends on the reference and the index on the field."""

    def __init__(self, heap: RawHeap) -> None:
        self._heap = heap
        self._is_direct = heap.access.is_direct
        self._reference_code = UNSIGNED[heap.vm.machine.reference_size]

    def globals(self) -> dict[str, object]:
        return {
            "offset_of": self._heap.offset_of,
            "barrier": self._heap.barrier,
            **{f"_{code}": view for code, view in self._heap.memory.views.items()},
        }

    def code(self, descriptor: str) -> str:
        """The view that reads it."""
        return FORMATS.get(descriptor, self._reference_code)

    def size(self, descriptor: str) -> int:
        return calcsize(self.code(descriptor))

    def index(self, offset: int, descriptor: str) -> int:
        return self._index(offset, self.size(descriptor))

    def place(self, reference: str, index: int | str, descriptor: str) -> str:
        return self._place(reference, index, self.code(descriptor))

    def store(self, place: str, descriptor: str, low_bits: str, exact: str) -> str:
        """A narrow field drops the high bits, so it is written through the unsigned view."""
        if descriptor in ("Z", "B", "C", "S"):
            mask = 1 if descriptor == "Z" else (1 << 8 * self.size(descriptor)) - 1
            return f"{place[:2].upper()}{place[2:]}={low_bits}&{mask}"
        return f"{place}={exact}"

    def barrier(self, holder: str, place: str, descriptor: str) -> str | None:
        """What must follow a store, if anything."""
        if descriptor in FORMATS or not self._heap.has_barrier:
            return None
        heap = self._heap
        offset = f"({holder}<<{heap.shift})-{heap.bias}" if self._is_direct else f"offset_of({holder})"
        return f"barrier({offset},({place[3:-1]})*{self.size(descriptor)})"

    def element(self, array: str, index: str, descriptor: str) -> str:
        base = self._heap.vm.header.array_base(self.size(descriptor))
        return self.place(array, f"{self.index(base, descriptor)}+{index}", descriptor)

    def length(self, array: str) -> str:
        return self.place(array, self.index(self._heap.length_at, "I"), "I")

    def class_word(self, reference: str) -> str:
        table = self._heap.classes
        word = self._place(reference, self._index(table.at, table.size), UNSIGNED[table.size])
        if table.shift:
            word += f">>{table.shift}"
        return word if table.shift + table.mask.bit_length() == 8 * table.size else f"{word}&{table.mask}"

    def _index(self, offset: int, size: int) -> int:
        return (offset - (self._heap.bias if self._is_direct else 0)) // size

    def _place(self, reference: str, index: int | str, code: str) -> str:
        scale = (self._heap.shift if self._is_direct else 0) - (calcsize(code).bit_length() - 1)
        start = reference if self._is_direct else f"offset_of({reference})"
        if scale:
            start = f"({start}<<{scale})" if scale > 0 else f"({start}>>{-scale})"
        return f"_{code}[{start}+{index}]"
