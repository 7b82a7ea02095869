"""Java strings on the heap, in the form that the class library expects."""

from typing import TYPE_CHECKING

from layoutinspect.heap.raw import Visitor

if TYPE_CHECKING:
    from layoutinspect.runtime.core import Runtime

STRING = "java.lang.String"
_UTF16 = 1


class Strings:
    def __init__(self, runtime: "Runtime") -> None:
        self._runtime = runtime
        self._heap = runtime.heap
        self._class = cls = runtime.classes.jdk(STRING)
        value, coder = cls.field("value"), cls.field("coder")
        assert value is not None
        self._array = runtime.classes.jdk(value.descriptor).klass
        self._value_at = value.offset
        self._coder_at = coder.offset if coder else 0
        machine = runtime.vm.machine
        self.are_compact = bool(coder) and bool(machine.flags.get("CompactStrings", machine.release > 8))
        self._interned: dict[str, int] = {}
        runtime.heap.roots.append(self._visit)

    def new(self, text: str) -> int:
        self._runtime.clock.charge_bytes(len(text))
        is_narrow = self.are_compact and (text.isascii() or max(text) <= "\xff")
        data = text.encode("latin-1") if is_narrow else text.encode("utf-16-le", "surrogatepass")
        heap, array = self._heap, self._array
        value_ref = heap.allocate_array(array, len(data) // array.element_size)
        start = heap.offset_of(value_ref) + array.elements_at
        heap.memory.bytes[start : start + len(data)] = data
        string_ref = heap.allocate(self._class.klass)
        self._runtime.store(string_ref, self._value_at, "L", value_ref)
        if self._coder_at and not is_narrow:
            self._runtime.store(string_ref, self._coder_at, "B", _UTF16)
        return string_ref

    def copy(self, string_ref: int) -> int:
        """A new String that shares the characters."""
        return self._runtime.construct(STRING, "(Ljava/lang/String;)V", string_ref)

    def text(self, string_ref: int) -> str:
        if not string_ref:
            self._runtime.throw("java.lang.NullPointerException")
        data = bytes(self._runtime.elements(self._runtime.load(string_ref, self._value_at, "L")))
        self._runtime.clock.charge_bytes(len(data))
        is_narrow = self._coder_at and not self._runtime.load(string_ref, self._coder_at, "B")
        return data.decode("latin-1") if is_narrow else data.decode("utf-16-le", "surrogatepass")

    def intern(self, text: str, string_ref: int = 0) -> int:
        if text not in self._interned:
            self._interned[text] = string_ref or self.new(text)
        return self._interned[text]

    def _visit(self, visit: Visitor) -> None:
        self._interned.update({text: visit(reference) for text, reference in self._interned.items()})
