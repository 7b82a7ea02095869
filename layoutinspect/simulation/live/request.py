"""Which constructor, method or field the real JVM is to use. It is chosen here, as the interpreter would choose."""

import json
from collections.abc import Sequence
from typing import Any, NamedTuple

from layoutinspect.classfile.descriptors import descriptor_of, method_type, type_name
from layoutinspect.classfile.shape import ACC_PRIVATE, ACC_STATIC, ACC_SYNTHETIC
from layoutinspect.classpath.loader import ClassPath, Found
from layoutinspect.errors import InputError
from layoutinspect.heap.objects import HeapObject
from layoutinspect.runtime.arguments import Argument, fit_of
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
        return _best(_methods(lineage[:1], "<init>", 0), arguments, f"the constructor of {item}")
    methods = _methods(lineage, method, ACC_STATIC)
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


def _methods(owners: Sequence[Found], name: str, static: int) -> list[Request]:
    """One for each list of parameters. Private ones are offered only if there are no others."""
    found: dict[tuple[str, ...], tuple[Request, int]] = {}
    for owner in owners:
        for each, descriptor, flags in owner.class_file().signatures:
            if each == name and flags & (ACC_STATIC | ACC_SYNTHETIC) == static:
                found.setdefault(method_type(descriptor).parameters, (Request("call", owner, name, descriptor), flags))
    return [each for each, flags in found.values() if not flags & ACC_PRIVATE] or [each for each, _ in found.values()]


def _best(methods: Sequence[Request], arguments: Sequence[Argument], what: str) -> Request:
    ranked: dict[int, list[Request]] = {}
    for method in methods:
        parameters = method_type(method.descriptor).parameters
        fits = [fit for pair in zip(parameters, arguments, strict=False) if (fit := fit_of(*pair))]
        if len(fits) == len(parameters) == len(arguments):
            spelt = [_spelt(each, form, value) for each, (_, form, value) in zip(parameters, fits, strict=True)]
            ranked.setdefault(sum(fit[0] for fit in fits), []).append(method._replace(arguments=spelt))
    if not methods:
        raise InputError(f"there is no {what}")
    if not ranked:
        raise InputError(f"{what} does not take ({', '.join(map(str, arguments))}); it takes {_listed(methods)}")
    best = ranked[min(ranked)]
    if best[1:]:
        raise InputError(f"{what} is ambiguous for these arguments: {_listed(best)}")
    return best[0]


def _listed(methods: Sequence[Request]) -> str:
    return " or ".join(f"({', '.join(map(type_name, method_type(each.descriptor).parameters))})" for each in methods)


def _spelt(descriptor: str, form: str, value: Any) -> tuple[str, str]:
    if form == "text":
        return form, value
    if not form and is_reference(descriptor):
        return "null", ""
    return form or descriptor, json.dumps(value)  # which writes NaN and Infinity as Java does


def _text(text: str) -> bytes:
    data = text.encode("utf-16-be", "surrogatepass")
    return (len(data) // 2).to_bytes(4) + data
