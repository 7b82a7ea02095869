"""Between Java's values and Python's: boxes and text."""

import math
from array import array
from collections.abc import Sequence
from typing import Any

from layoutinspect.classfile.descriptors import PRIMITIVE_NAMES
from layoutinspect.runtime.arithmetic import long_to_single, single
from layoutinspect.runtime.core import Runtime
from layoutinspect.runtime.model import NULL, JavaClass, Ref, is_reference
from layoutinspect.runtime.strings import STRING
from layoutinspect.runtime.throwing import refuse_cast

BOXES = {
    descriptor: f"java.lang.{name}"
    for descriptor, name in zip(
        "ZBCSIJFD", ["Boolean", "Byte", "Character", "Short", "Integer", "Long", "Float", "Double"], strict=True
    )
}
UNBOXED = {name: descriptor for descriptor, name in BOXES.items()}
ACCESSORS = " ".join(verb + kind.title() for verb in ("get", "set") for kind in ("", *PRIMITIVE_NAMES.values()))
"""The methods of Field and of Array."""
_WIDER = {"B": "SIJFD", "S": "IJFD", "C": "IJFD", "I": "JFD", "J": "FD", "F": "D"}


def box_descriptor(descriptor: str) -> str:
    return f"L{BOXES[descriptor].replace('.', '/')};"


def boxed(runtime: Runtime, descriptor: str, value: Any) -> Ref:
    if descriptor in BOXES:
        value = runtime.static(BOXES[descriptor], "valueOf", f"({descriptor}){box_descriptor(descriptor)}")(value)
    return value or NULL


def boxed_all(runtime: Runtime, descriptors: Sequence[str], values: Sequence[Any]) -> list[Ref]:
    return [boxed(runtime, *pair) for pair in zip(descriptors, values, strict=True)]


def widens(source: str, target: str) -> bool:
    return source == target or target in _WIDER.get(source, "")


def converted(descriptor: str, value: Any) -> Any:
    """To a type that it widens to."""
    if descriptor == "F" and isinstance(value, int):
        return long_to_single(value)
    return float(value) if descriptor == "D" else value


def accepts(runtime: Runtime, wanted: JavaClass, reference: Ref) -> bool:
    """A primitive type takes the boxes that widen to it."""
    if not reference:
        return not wanted.is_primitive
    cls = reference.cls
    return widens(UNBOXED.get(cls.name, ""), wanted.descriptor) if wanted.is_primitive else cls.is_subtype_of(wanted)


def cast(runtime: Runtime, wanted: JavaClass, reference: Ref) -> Any:
    """Unboxed, for a primitive type. It allocates only to throw."""
    if wanted.name == "void":
        return None
    if not accepts(runtime, wanted, reference):
        actual = reference.cls
        refuse_cast(runtime, actual, runtime.classes.jdk(BOXES[wanted.descriptor]) if wanted.is_primitive else wanted)
    return converted(wanted.descriptor, reference["value"]) if wanted.is_primitive else reference


def unboxed(runtime: Runtime, descriptor: str, reference: Ref) -> Any:
    if is_reference(descriptor):
        return reference
    return cast(runtime, runtime.classes.of_descriptor(descriptor, runtime.classes.boot), reference)


def byte_swapped(data: bytes, width: int) -> bytes:
    elements = array({2: "H", 4: "I", 8: "Q"}[width], data)
    elements.byteswap()
    return elements.tobytes()


def stream_of(runtime: Runtime, data: bytes | None) -> Ref:
    return (
        NULL if data is None else runtime.construct("java.io.ByteArrayInputStream", "([B)V", runtime.byte_array(data))
    )


def text_of(runtime: Runtime, descriptor: str, value: Any) -> str:
    """As `String.valueOf` gives it."""
    if descriptor in "BSIJ":
        return str(int(value))
    if descriptor in "ZC":
        return chr(value) if descriptor == "C" else "true" if value else "false"
    if descriptor in "FD":
        if not runtime.has_jdk:
            return float_text(value, descriptor)
        # Releases differ in the digits that they print.
        value = runtime.static(BOXES[descriptor], "toString", f"({descriptor})Ljava/lang/String;")(value)
    elif value and value.cls.name != STRING:
        value = runtime.call(value, "toString", "()Ljava/lang/String;")
    return runtime.strings.text(value) if value else "null"


def float_text(value: float, descriptor: str) -> str:
    """The shortest digits that read back as the value, in Java's notation."""
    if not math.isfinite(value):
        return "NaN" if math.isnan(value) else "Infinity" if value > 0 else "-Infinity"
    rounded = single if descriptor == "F" else float
    shortest = next(text for digits in range(1, 17) if rounded(float(text := f"{value:.{digits}e}")) == value)
    if not value or 1e-3 <= abs(value) < 1e7:
        return repr(float(shortest))
    digits, _, exponent = shortest.partition("e")
    return f"{digits}E{int(exponent)}"
