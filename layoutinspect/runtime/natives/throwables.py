"""Stack traces."""

from collections.abc import Iterator, Sequence
from itertools import dropwhile, islice

from layoutinspect.classfile.descriptors import OBJECT
from layoutinspect.runtime.conversions import text_of
from layoutinspect.runtime.core import Runtime
from layoutinspect.runtime.frames import JavaFrame, java_frames
from layoutinspect.runtime.model import NULL, Method, Ref
from layoutinspect.runtime.natives.table import native, returning

THROWABLE, ELEMENT = "java.lang.Throwable", "java.lang.StackTraceElement"
_DEEPEST_TRACE = 1024  # as in HotSpot
_MOST_CAUSES = 20
FRAMES_IN_A_PIECE = 32

returning(0, "java.lang.NullPointerException", "getExtendedNPEMessage")


class _Frames(list[JavaFrame]):
    """A throwable keeps its stack trace as positions in this list."""

    def __init__(self) -> None:
        self._numbers: dict[tuple[Method, int], int] = {}

    def number(self, frame: JavaFrame) -> int:
        if (number := self._numbers.setdefault((frame.info.method, frame.bci), len(self))) == len(self):
            self.append(frame)
        return number


@native(THROWABLE, "fillInStackTrace(I)")
def fill_in_stack_trace(runtime: Runtime, this: Ref, unused: int) -> Ref:
    cls = this.cls

    def is_making_it(frame: JavaFrame) -> bool:
        method = frame.info.method
        return method.name in ("fillInStackTrace", "<init>") and cls.is_subtype_of(method.owner)

    numbers = list(map(runtime.state(_Frames).number, islice(dropwhile(is_making_it, java_frames()), _DEEPEST_TRACE)))
    runtime.clock.charge(100 + 10 * len(numbers))
    following = NULL
    # A real stack is never empty, so there is a piece even when we call the constructor ourselves.
    for first in reversed(range(0, len(numbers) or 1, FRAMES_IN_A_PIECE)):
        following = _piece(runtime, numbers[first : first + FRAMES_IN_A_PIECE], following)
    this["backtrace"] = following
    if runtime.library.has_modules:
        this["depth"] = len(numbers)
    return this


def _piece(runtime: Runtime, numbers: list[int], following: Ref) -> Ref:
    """Arrays of the types and lengths that HotSpot's has. Ours hold each frame's class, and its number plus one."""
    library, classes = runtime.library, runtime.classes
    types = {"word": "J" if runtime.vm.machine.word_size == 8 else "I", "object": f"L{OBJECT};"}
    parts = [NULL] * library.backtrace_slots
    parts[library.backtrace_link] = following
    for at, element in enumerate(library.backtrace_arrays):
        parts[at] = runtime.objects.allocate_array(classes.jdk("[" + types.get(element, element)), FRAMES_IN_A_PIECE)
    kept, mirrors = (each.elements for each in _numbers_and_mirrors(runtime, parts))
    for at, number in enumerate(numbers):
        kept[at], mirrors[at] = number + 1, runtime.state(_Frames)[number].info.method.owner.mirror.raw
    _numbers_and_mirrors(runtime, parts)[1].wrote(0, len(numbers))
    return runtime.array_of(OBJECT, parts)


def _numbers_and_mirrors(runtime: Runtime, parts: Sequence[Ref]) -> tuple[Ref, Ref]:
    at = runtime.library.backtrace_arrays.index("object")
    return parts[at - 1], parts[at]


@native(THROWABLE, "getOurStackTrace")
def stack_trace(runtime: Runtime, this: Ref) -> Ref:
    kept: Ref = this["stackTrace"]
    if kept and kept != runtime.classes.jdk(THROWABLE).get_static("UNASSIGNED_STACK"):
        return kept
    trace = runtime.array_of(ELEMENT, [_element(runtime, frame) for frame in _frames(runtime, this)])
    this["stackTrace"] = kept and trace  # null means that it is not writable
    return trace


def describe(runtime: Runtime, this: Ref) -> Iterator[str]:
    """The lines that Java prints for an uncaught exception."""
    for level in range(_MOST_CAUSES):
        yield ("Caused by: " if level else "") + text_of(runtime, "L", this)
        yield from (f"\tat {frame}" for frame in _frames(runtime, this))
        this = runtime.call(this, "getCause", "()Ljava/lang/Throwable;")
        if not this:
            return


def _frames(runtime: Runtime, this: Ref) -> list[JavaFrame]:
    frames: list[JavaFrame] = []
    piece = this["backtrace"]
    while piece:
        runtime.clock.charge(FRAMES_IN_A_PIECE)
        parts = piece.references()
        numbers, _ = _numbers_and_mirrors(runtime, parts)
        frames += (runtime.state(_Frames)[number - 1] for number in numbers.elements if number)
        piece = parts[runtime.library.backtrace_link]
    return frames


def _element(runtime: Runtime, frame: JavaFrame) -> Ref:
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
            this[name] = runtime.strings.intern(text)
    this["lineNumber"] = frame.line or -1
    return this
