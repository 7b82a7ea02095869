"""Stack traces."""

from collections.abc import Iterator
from itertools import dropwhile, islice
from typing import TYPE_CHECKING

from layoutinspect.classfile.descriptors import OBJECT
from layoutinspect.runtime.frames import JavaFrame, java_frames
from layoutinspect.runtime.natives.table import native, returning
from layoutinspect.runtime.natives.values import text_of

if TYPE_CHECKING:
    from layoutinspect.runtime.core import Runtime

THROWABLE, ELEMENT = "java.lang.Throwable", "java.lang.StackTraceElement"
_DEEPEST_TRACE = 1024  # as in HotSpot
_MOST_CAUSES = 20
FRAMES_IN_A_PIECE = 32
_NUMBERS, _MIRRORS = 1, 2
_OBJECTS = f"[L{OBJECT};"

returning(0, "java.lang.NullPointerException", "getExtendedNPEMessage")


@native(THROWABLE, "fillInStackTrace(I)")
def fill_in_stack_trace(runtime: "Runtime", this: int, unused: int) -> int:
    cls = runtime.class_of(this)

    def is_making_it(frame: JavaFrame) -> bool:
        method = frame.info.method
        return method.name in ("fillInStackTrace", "<init>") and cls.is_subtype_of(method.owner)

    numbers = []
    for frame in islice(dropwhile(is_making_it, java_frames()), _DEEPEST_TRACE):
        numbers.append(runtime.frame_numbers.setdefault((frame.info.method, frame.bci), len(runtime.stack_frames)))
        if numbers[-1] == len(runtime.stack_frames):
            runtime.stack_frames.append(frame)
    runtime.clock.charge(100 + 10 * len(numbers))
    next_ref = 0
    # A real stack is never empty, so there is a piece even when we call the constructor ourselves.
    for first in reversed(range(0, len(numbers) or 1, FRAMES_IN_A_PIECE)):
        next_ref = _piece(runtime, numbers[first : first + FRAMES_IN_A_PIECE], next_ref)
    runtime.put(this, "backtrace", next_ref)
    if runtime.library.has_modules:
        runtime.put(this, "depth", len(numbers))
    return this


def _piece(runtime: "Runtime", numbers: list[int], next_ref: int) -> int:
    """Arrays of the types and lengths that HotSpot's has. Ours hold each frame's class, and its number plus one."""
    library, classes = runtime.library, runtime.classes
    word = "[J" if runtime.vm.machine.word_size == 8 else "[I"
    part_refs = [0] * library.backtrace_slots
    part_refs[library.backtrace_link] = next_ref
    for at, name in enumerate(("[S", "[I", _OBJECTS, word if library.backtrace_names_are_words else "[S")):
        part_refs[at] = runtime.heap.allocate_array(classes.jdk(name).klass, FRAMES_IN_A_PIECE)
    kept, mirrors = runtime.elements(part_refs[_NUMBERS]), runtime.elements(part_refs[_MIRRORS])
    for at, number in enumerate(numbers):
        kept[at], mirrors[at] = number + 1, runtime.stack_frames[number].info.method.owner.mirror
    return runtime.array_of(OBJECT, part_refs)


@native(THROWABLE, "getOurStackTrace")
def stack_trace(runtime: "Runtime", this: int) -> int:
    kept_ref: int = runtime.get(this, "stackTrace")
    if kept_ref and kept_ref != runtime.get_static(runtime.classes.jdk(THROWABLE), "UNASSIGNED_STACK"):
        return kept_ref
    element_refs: list[int] = []
    for frame in _frames(runtime, this):
        element_ref = _element(runtime, frame)
        element_refs.append(element_ref)
    trace_ref = runtime.array_of(ELEMENT, element_refs)
    runtime.put(this, "stackTrace", kept_ref and trace_ref)  # null means that it is not writable
    return trace_ref


def describe(runtime: "Runtime", this: int) -> Iterator[str]:
    """The lines that Java prints for an uncaught exception."""
    for level in range(_MOST_CAUSES):
        yield "Caused by: " * bool(level) + text_of(runtime, "L", this)
        yield from (f"\tat {frame}" for frame in _frames(runtime, this))
        this = runtime.call(this, "getCause", "()Ljava/lang/Throwable;")
        if not this:
            return


def _frames(runtime: "Runtime", this: int) -> list[JavaFrame]:
    frames: list[JavaFrame] = []
    piece = runtime.get(this, "backtrace")
    while piece:
        runtime.clock.charge(FRAMES_IN_A_PIECE)
        parts = runtime.elements(piece)
        frames += (runtime.stack_frames[number - 1] for number in runtime.elements(parts[_NUMBERS]) if number)
        piece = parts[runtime.library.backtrace_link]
    return frames


def _element(runtime: "Runtime", frame: JavaFrame) -> int:
    runtime.clock.charge(100)
    method, this = frame.info.method, runtime.new(ELEMENT)
    module = method.owner.module if method.owner.in_jdk and runtime.library.has_modules else None
    texts = {
        "declaringClass": method.owner.name,
        "methodName": method.name,
        "fileName": frame.file,
        "moduleName": module,
    }
    for name, text in texts.items():
        if text:
            text_ref = runtime.strings.intern(text)
            runtime.put(this, name, text_ref)
    runtime.put(this, "lineNumber", frame.line or -1)
    return this
