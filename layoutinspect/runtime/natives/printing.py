"""`System.out` and `System.err`: PrintStreams with no stream beneath them, which write UTF-8 straight to us.

That spares each run the JDK's encoders and buffers, and works with no JDK at all.
"""

from functools import partial
from typing import Any

from layoutinspect.classfile.descriptors import method_type
from layoutinspect.runtime.conversions import stream_of, text_of
from layoutinspect.runtime.core import Runtime
from layoutinspect.runtime.model import Function, Method, Ref
from layoutinspect.runtime.natives.table import made_for, static_field

PRINT_STREAM, SYSTEM = "java.io.PrintStream", "java.lang.System"
_STREAMS = ("System.out", "System.err")


def _standard_stream(name: str, runtime: Runtime) -> Ref:
    return runtime.singleton(name, lambda: runtime.objects.allocate(runtime.classes.jdk(PRINT_STREAM)))


static_field(SYSTEM, "out", partial(_standard_stream, _STREAMS[0]))
static_field(SYSTEM, "err", partial(_standard_stream, _STREAMS[1]))
static_field(SYSTEM, "in", lambda runtime: runtime.singleton("System.in", lambda: stream_of(runtime, b"")))


@made_for(SYSTEM, "setOut0 setErr0 setIn0")
def redirect(runtime: Runtime, method: Method) -> Function:
    return partial(method.owner.put_static, method.name[3:-1].lower())


@made_for(PRINT_STREAM, "print println write(I) write([BII) flush close checkError charset format printf")
def printing(runtime: Runtime, method: Method) -> Function | None:
    name, parameters = method.name, method_type(method.descriptor).parameters
    is_format = name in ("format", "printf")
    if is_format and not runtime.has_jdk:
        return None

    def write(this: Ref, *arguments: Any) -> object:
        number = next((at for at, key in enumerate(_STREAMS) if runtime.singletons.get(key) == this), None)
        if number is None:  # one that the program made
            return runtime.original(method, this, *arguments)
        if name == "charset":
            return runtime.static("java.nio.charset.Charset", "defaultCharset", method.descriptor)()
        if is_format:
            formatter = runtime.construct("java.util.Formatter", "(Ljava/lang/Appendable;)V", this)
            runtime.call(formatter, "format", f"({''.join(parameters)})Ljava/util/Formatter;", *arguments)
            return this
        if name == "write":
            data = bytes([arguments[0] & 0xFF]) if len(arguments) == 1 else runtime.bytes_of(*arguments)
        else:
            ending = runtime.host.line_separator if name == "println" else ""
            data = _encoded(runtime, number, _printed(runtime, parameters, arguments) + ending)
        runtime.clock.charge(30 + len(data))
        runtime.streams[number](data)
        return 0

    return write


class _HalfPrinted(dict[int, str]):
    """By stream."""


def _encoded(runtime: Runtime, stream: int, text: str) -> bytes:
    """The first half of a surrogate pair waits for the second."""
    waiting = runtime.state(_HalfPrinted)
    text = waiting.pop(stream, "") + text
    if "\ud800" <= text[-1:] <= "\udbff":
        text, waiting[stream] = text[:-1], text[-1]
    return text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "surrogatepass").encode("utf-8", "replace")


def _printed(runtime: Runtime, parameters: tuple[str, ...], arguments: tuple[Any, ...]) -> str:
    if parameters == ("[C",):
        runtime.clock.charge(len(arguments[0].elements))
        return "".join(map(chr, arguments[0].elements))
    return text_of(runtime, parameters[0], arguments[0]) if parameters else ""
