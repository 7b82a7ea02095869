"""Java strings on the heap, in the form that the class library expects."""

from layoutinspect.runtime.clock import Clock
from layoutinspect.runtime.loading import Classes
from layoutinspect.runtime.model import NULL, Objects, Ref

STRING = "java.lang.String"

_UTF16 = 1


class Strings:
    def __init__(self, objects: Objects, classes: Classes, clock: Clock) -> None:
        self._objects, self._clock = objects, clock
        self._class = cls = classes.jdk(STRING)
        value, coder = cls.field("value"), cls.field("coder")
        assert value is not None
        self._array = classes.jdk(value.descriptor)
        self._value_at = value.offset
        self._coder_at = coder.offset if coder else 0
        machine = objects.heap.vm.machine
        self.are_compact = bool(coder) and bool(machine.flags.get("CompactStrings", machine.release > 8))
        self._interned: dict[str, Ref] = {}

    def new(self, text: str) -> Ref:
        self._clock.charge_bytes(len(text))
        is_narrow = self.are_compact and (text.isascii() or max(text) <= "\xff")
        data = text.encode("latin-1") if is_narrow else text.encode("utf-16-le", "surrogatepass")
        value = self._objects.allocate_array(self._array, len(data) // self._array.klass.element_size)
        start = value.offset + self._array.klass.elements_at
        self._objects.heap.memory.bytes[start : start + len(data)] = data
        string = self._objects.allocate(self._class)
        string.store(self._value_at, "L", value)
        if self._coder_at and not is_narrow:
            string.store(self._coder_at, "B", _UTF16)
        return string

    def text(self, string: Ref) -> str:
        data = bytes(string.load(self._value_at, "L").elements)
        self._clock.charge_bytes(len(data))
        is_narrow = self._coder_at and not string.load(self._coder_at, "B")
        return data.decode("latin-1") if is_narrow else data.decode("utf-16-le", "surrogatepass")

    def intern(self, text: str | None, string: Ref = NULL) -> Ref:
        if text is None:
            return NULL
        if text not in self._interned:
            self._interned[text] = string or self.new(text)
        return self._interned[text]
