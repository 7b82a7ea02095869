"""Which constructor, method or field the real JVM is to use. It is chosen here, as for the interpreter."""

import json
from collections.abc import Sequence
from typing import Any, NamedTuple

from layoutinspect.classfile.descriptors import descriptor_of, method_type, type_name
from layoutinspect.classfile.shape import ACC_STATIC
from layoutinspect.classpath.loader import ClassPath, Found
from layoutinspect.errors import InputError
from layoutinspect.heap.objects import HeapObject
from layoutinspect.runtime.arguments import Argument, closest, fit_of, offered
from layoutinspect.runtime.model import is_reference
from layoutinspect.simulation.making import array_lengths
from layoutinspect.workspace import Array, Workspace


class Request(NamedTuple):
    kind: str
    """`call`, `field` or `array`."""
    owner: Found | None
    name: str
    descriptor: str
    arguments: Sequence[tuple[str, str]] = ()
    """Each is a primitive's descriptor, `text` or `null`, with its value as Java parses it."""
    flags: int = 0

    def encode(self) -> bytes:
        head = self.kind, self.owner.shape.name if self.owner else "", self.name, self.descriptor
        values = (_text(each) for pair in self.arguments for each in pair)
        return b"".join([*map(_text, head), len(self.arguments).to_bytes(4), *values])


def request_for(
    workspace: Workspace, classes: ClassPath, item: str | Array, name: str, arguments: Sequence[Argument]
) -> Request:
    """With no `name`, for a constructor."""
    if any(isinstance(each, HeapObject) for each in arguments):
        raise InputError("an object of the simulated heap cannot be passed to a real JVM")
    if isinstance(item, Array):
        if name:
            raise InputError(f"{item}#{name}: an array has no static methods")
        lengths = array_lengths(workspace, item, arguments)
        element = item.element_type.removesuffix("[]" * (len(lengths) - 1))
        return Request("array", None, "", f"(){descriptor_of(element)}", [("I", str(each)) for each in lengths])
    lineage, method = list(classes.lineage(item)), name.removesuffix("()")
    if not name:
        return _best(_methods(lineage[:1], "<init>", is_static=False), arguments, f"the constructor of {item}")
    methods = _methods(lineage, method, is_static=True)
    is_call = arguments or any(each.descriptor.startswith("()") for each in methods)
    request = (None if is_call else _field(lineage, name)) or _best(
        methods, arguments, f"static method {item}.{method}"
    )
    if not is_reference(type_ := request.descriptor.rpartition(")")[2]):
        raise InputError(f"{item}#{name} gives {'no object' if type_ == 'V' else f'a primitive {type_name(type_)}'}")
    return request


def _field(lineage: Sequence[Found], name: str) -> Request | None:
    for owner in lineage:
        for field in owner.shape.fields:
            if field.name == name and field.flags & ACC_STATIC:
                return Request("field", owner, name, field.descriptor)
    return None


def _methods(owners: Sequence[Found], name: str, is_static: bool) -> list[Request]:
    declared = ((owner, *each) for owner in owners for each in owner.class_file().signatures)
    named = (
        Request("call", owner, name, descriptor, flags=flags)
        for owner, each, descriptor, flags in declared
        if each == name
    )
    return offered(named, is_static)


def _best(methods: Sequence[Request], arguments: Sequence[Argument], what: str) -> Request:
    method, fits = closest(methods, arguments, what, fit_of)
    parameters = method_type(method.descriptor).parameters
    return method._replace(arguments=[_spelt(each, *fit[1:]) for each, fit in zip(parameters, fits, strict=True)])


def _spelt(descriptor: str, form: str, value: Any) -> tuple[str, str]:
    if form == "text":
        return form, value
    if not form and is_reference(descriptor):
        return "null", ""
    return form or descriptor, json.dumps(value)  # which writes NaN and Infinity as Java does


def _text(text: str) -> bytes:
    data = text.encode("utf-16-be", "surrogatepass")
    return (len(data) // 2).to_bytes(4) + data
