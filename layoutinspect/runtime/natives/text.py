"""Short cuts for building text, as HotSpot's compiler has. Programs spend much of their time on it.

Each leaves the heap as the bytecode would, and hands all but the usual case to that. So do its first calls, in which
the bytecode loads and initialises its classes.
"""

from collections.abc import Callable
from itertools import chain, repeat

from layoutinspect.runtime.core import Runtime
from layoutinspect.runtime.model import Function, JavaClass, Method
from layoutinspect.runtime.natives.table import made_for
from layoutinspect.runtime.strings import STRING

BUILDER = "java.lang.StringBuilder"
COLD_CALLS = 200
_STEPS = 8  # about what the bytecode takes
_LEAST_INT = -(1 << 31)  # on JDK 8 its text is a constant, as is that of the least long
_LONGEST = 256  # longer texts cost further steps
_ROOM = 1024  # for a string of that length, at any alignment


def _warming_up(is_wanted: bool = True) -> Callable[[], bool]:
    return chain(repeat(False, COLD_CALLS), repeat(is_wanted)).__next__


def _allocates_unseen(runtime: Runtime) -> bool:
    """Whether nothing can tell which frames make an object in a TLAB. A collection could, so they check for room."""
    return runtime.heap.access.is_direct and not (runtime.heap.has_barrier or runtime.tracer.listener)


def _offsets(cls: JavaClass, *names: str) -> list[int]:
    """0 for a field that this release lacks."""
    return [slot.offset if (slot := cls.field(name)) else 0 for name in names]


@made_for("java.lang.Integer java.lang.Long", "toString(I) toString(J)", uses_objects=False)
def number_to_string(runtime: Runtime, method: Method) -> Function:
    bytecode: Callable[..., int] = runtime.translated(method)
    is_warm, heap, clock, strings = (
        _warming_up(_allocates_unseen(runtime)),
        runtime.heap,
        runtime.clock,
        runtime.strings,
    )

    def to_string(number: int) -> int:
        if number > _LEAST_INT and is_warm() and heap.thread.end - heap.thread.top > _ROOM:
            clock.steps += _STEPS
            return strings.raw(str(number))
        return bytecode(number)

    return to_string


@made_for(BUILDER, "append(Ljava/lang/String;) append(I) append(J) append(C) toString", uses_objects=False)
def build_text(runtime: Runtime, method: Method) -> Function:
    """The usual builder has room left, and holds Latin-1; or on JDK 8, chars."""
    bytecode: Callable[..., int] = runtime.translated(method)
    is_warm = _warming_up(method.name == "append" or _allocates_unseen(runtime))
    clock, strings = runtime.clock, runtime.strings
    heap, (slots, width), (ints, _) = runtime.heap, runtime.objects.views["L"], runtime.objects.views["I"]
    data, offset_of, length_at = heap.memory.bytes, heap.offset_of, heap.length_at
    value_at, coder_at, count_at = _offsets(method.owner, "value", "coder", "count")
    text_at, text_coder_at = _offsets(runtime.classes.jdk(STRING), "value", "coder")
    unit, encoding = (1, "latin-1") if coder_at else (2, "utf-16-le")
    first = runtime.vm.header.array_base(unit)

    def put(this: int, text: bytes) -> bool:
        builder = offset_of(this)
        if not (value := slots[(builder + value_at) // width]) or (coder_at and data[builder + coder_at]):
            return False
        array, count = offset_of(value), ints[place := builder + count_at >> 2]
        if not 0 <= count <= (total := count + len(text) // unit) <= ints[array + length_at >> 2]:
            return False
        data[array + first + count * unit : array + first + total * unit] = text
        ints[place] = total
        clock.steps += _STEPS
        return True

    def append_string(this: int, text: int) -> int:
        if text and is_warm():
            string = offset_of(text)
            if (value := slots[(string + text_at) // width]) and not (coder_at and data[string + text_coder_at]):
                array = offset_of(value)
                size = ints[array + length_at >> 2] * unit
                if size < _LONGEST and put(this, data[array + first : array + first + size]):
                    return this
        return bytecode(this, text)

    def append_number(this: int, number: int) -> int:
        if number > _LEAST_INT and is_warm() and put(this, str(number).encode(encoding)):
            return this
        return bytecode(this, number)

    def append_char(this: int, char: int) -> int:
        if 0 <= char < 256 and is_warm() and put(this, char.to_bytes(unit, "little")):
            return this
        return bytecode(this, char)

    def to_string(this: int) -> int:
        builder = offset_of(this)
        if (
            is_warm()
            and (value := slots[(builder + value_at) // width])
            and not (coder_at and data[builder + coder_at])
        ):
            array, count = offset_of(value), ints[builder + count_at >> 2]
            has_room = heap.thread.end - heap.thread.top > _ROOM
            if has_room and 0 < count < _LONGEST and count <= ints[array + length_at >> 2]:
                clock.steps += _STEPS
                string, value = heap.allocate(strings.klass), heap.allocate_array(strings.array_klass, count)
                return strings.filled(string, value, data[array + first : array + first + count * unit], unit == 1)
        return bytecode(this)

    by_parameter: dict[str, Function] = {")": to_string, "L": append_string, "C": append_char}
    return by_parameter.get(method.descriptor[1], append_number)
