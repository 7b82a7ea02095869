"""Java strings on the heap, in the form that the class library expects."""

from layoutinspect.heap.held import Held
from layoutinspect.runtime.clock import BYTES_READ_PER_STEP, Clock
from layoutinspect.runtime.loading import Classes
from layoutinspect.runtime.model import NULL, NullError, Objects, Ref

STRING = "java.lang.String"

_UTF16 = 1


class Strings:
    def __init__(self, objects: Objects, classes: Classes, clock: Clock) -> None:
        self._objects, self._clock = objects, clock
        self._heap = heap = objects.heap
        cls = classes.jdk(STRING)
        value, coder = cls.field("value"), cls.field("coder")
        assert value is not None
        self.klass, self.array_klass = cls.klass, classes.jdk(value.descriptor).klass
        self._value_at = value.offset
        self._coder_at = coder.offset if coder else 0
        machine = heap.vm.machine
        self.are_compact = bool(coder) and bool(machine.flags.get("CompactStrings", machine.release > 8))
        self._interned: dict[str, Ref] = {}
        self._bytes, (self._slots, self._width) = heap.memory.bytes, objects.views["L"]
        self._value = Held()
        """Keeps the array of a string while that is made."""
        self._value.raw = 0
        heap.held.add(self._value)

    def new(self, text: str) -> Ref:
        return self._objects.hold(self.raw(text))

    def raw(self, text: str) -> int:
        """As `new`, for translated code."""
        is_narrow = self.are_compact and (text.isascii() or max(text) <= "\xff")
        data = text.encode("latin-1") if is_narrow else text.encode("utf-16-le", "surrogatepass")
        if len(text) >= BYTES_READ_PER_STEP:
            self._clock.charge_bytes(len(text))
        heap, value = self._heap, self._value
        value.raw = heap.allocate_array(self.array_klass, len(data) // self.array_klass.element_size)
        try:
            return self.filled(heap.allocate(self.klass), value.raw, data, is_narrow)
        finally:
            value.raw = 0

    def filled(self, string: int, value: int, data: bytes, is_narrow: bool) -> int:
        """Makes a string of a new String and a new array."""
        heap = self._heap
        start, offset = heap.offset_of(value) + self.array_klass.elements_at, heap.offset_of(string)
        self._bytes[start : start + len(data)] = data
        self._slots[(offset + self._value_at) // self._width] = value
        if heap.has_barrier:
            heap.barrier(offset, offset + self._value_at)
        if not is_narrow and self._coder_at:
            self._bytes[offset + self._coder_at] = _UTF16
        return string

    def text(self, string: Ref) -> str:
        heap, offset = self._heap, string.offset
        if not (array := self._slots[(offset + self._value_at) // self._width]):
            raise NullError
        value = heap.offset_of(array)
        start = value + self.array_klass.elements_at
        data = self._bytes[start : start + heap.length_of(value) * self.array_klass.element_size]
        self._clock.charge_bytes(len(data))
        is_narrow = self._coder_at and not self._bytes[offset + self._coder_at]
        return data.decode("latin-1") if is_narrow else data.decode("utf-16-le", "surrogatepass")

    def intern(self, text: str | None, string: Ref = NULL) -> Ref:
        if text is None:
            return NULL
        if text not in self._interned:
            self._interned[text] = string or self.new(text)
        return self._interned[text]
