"""Choosing a constructor or a method for arguments from the command line or from Python."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from functools import partial
from typing import Any, Protocol, TypeVar

from layoutinspect.classfile.descriptors import OBJECT, method_type, type_name
from layoutinspect.classfile.shape import ACC_PRIVATE, ACC_STATIC, ACC_SYNTHETIC
from layoutinspect.errors import InputError
from layoutinspect.heap.objects import HeapObject
from layoutinspect.runtime.arithmetic import single
from layoutinspect.runtime.conversions import UNBOXED, boxed
from layoutinspect.runtime.core import Runtime
from layoutinspect.runtime.model import NULL, JavaClass, Method, is_reference, name_in
from layoutinspect.runtime.strings import STRING

Argument = bool | int | float | str | HeapObject | None
Arguments = Argument | Iterable[Argument]
Fit = tuple[int, str, Any]
"""How badly an argument fits, how to make it (a primitive to box, `text`, or nothing), and from what."""

_TEXT_TYPES = (STRING, "java.lang.CharSequence", OBJECT, "java.lang.Comparable", "java.io.Serializable")
_INTEGER_BITS = {"I": 32, "J": 64, "S": 16, "B": 8}
_PRIMITIVES = "ZCBSIJFD"
_WIDENING, _BOXING, _SPELT_OUT = 6, 10, 30  # how much worse than a primitive of the same kind


class Typed(str):
    """Text from the command line, which is read as whatever the parameter needs."""

    @property
    def value(self) -> bool | int | float | str | None:
        if self in ("true", "false", "null"):
            return None if self == "null" else self == "true"
        if re.fullmatch(r"-?([0-9][0-9_]{0,25}(?<!_)|0[xX][0-9a-fA-F]{1,16})[lL]?", self) and "__" not in self:
            return int(self.rstrip("lL"), 16 if "x" in self.lower() else 10)
        if re.fullmatch(r"-?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?[fFdD]?|NaN|-?Infinity", self):
            return float(self.rstrip("fFdD"))
        return self[1:-1] if len(self) > 1 and self[0] == self[-1] == '"' else str(self)

    @property
    def primitives(self) -> str:
        """The types that it may have. A suffix, as in `7L`, rules out the narrower ones."""
        is_decimal = "x" not in self.lower()
        suffix = self[-1:].upper() if isinstance(self.value, int | float) else ""
        return "JFD" if suffix == "L" else suffix if suffix in ("F", "D") and is_decimal else _PRIMITIVES


def as_arguments(given: Arguments) -> list[Argument]:
    """One argument may stand alone, and a text is one."""
    if isinstance(given, bytes | bytearray | Mapping | Set):
        raise InputError(f"the arguments must be a list, not {given!r}")
    return [given] if isinstance(given, str) or not isinstance(given, Iterable) else list(given)


class Overload(Protocol):
    @property
    def descriptor(self) -> str: ...

    @property
    def flags(self) -> int: ...


M = TypeVar("M", bound=Overload)


def offered(methods: Iterable[M], is_static: bool) -> list[M]:
    """Of methods with one name, the first for each list of parameters; private ones only if there are no others."""
    found: dict[tuple[str, ...], M] = {}
    for method in methods:
        if bool(method.flags & ACC_STATIC) == is_static and not method.flags & ACC_SYNTHETIC:
            found.setdefault(method_type(method.descriptor).parameters, method)
    return [each for each in found.values() if not each.flags & ACC_PRIVATE] or list(found.values())


def closest(
    methods: Sequence[M], arguments: Sequence[Argument], what: str, fit: Callable[[str, Argument], Fit | None]
) -> tuple[M, list[Fit]]:
    ranked: dict[int, list[tuple[M, list[Fit]]]] = {}
    for method in methods:
        parameters = method_type(method.descriptor).parameters
        if len(parameters) == len(arguments):
            fits = list(filter(None, map(fit, parameters, arguments)))
            if len(fits) == len(arguments):
                ranked.setdefault(sum(each[0] for each in fits), []).append((method, fits))
    if not ranked:
        given = ", ".join(f'"{each}"' if type(each) is str else str(each) for each in arguments)
        raise InputError(
            f"{what} does not take ({given}); it takes {_listed(methods)}" if methods else f"there is no {what}"
        )
    best = ranked[min(ranked)]
    if len(best) > 1:
        raise InputError(f"{what} is ambiguous for these arguments: {_listed(method for method, _ in best)}")
    return best[0]


def choose(
    runtime: Runtime, methods: Sequence[Method], arguments: Sequence[Argument], what: str
) -> tuple[Method, list[Any]]:
    """The closest fit, and the arguments as it takes them."""
    method, fits = closest(methods, arguments, what, partial(_fit, runtime))
    return method, [_made(runtime, form, value) for _, form, value in fits]


def _listed(methods: Iterable[Overload]) -> str:
    return " or ".join(f"({', '.join(map(type_name, method_type(each.descriptor).parameters))})" for each in methods)


def _fit(runtime: Runtime, descriptor: str, argument: Argument) -> Fit | None:
    if not (isinstance(argument, HeapObject) and is_reference(descriptor)):
        return fit_of(descriptor, argument)
    if argument.heap is not runtime.heap:
        raise InputError(f"{argument!r} is an object of another heap")
    given, name = runtime.objects.hold(argument.reference), name_in(descriptor)
    return (int(name == OBJECT), "", given) if _is_a(given.cls, name) else None


def fit_of(descriptor: str, argument: Argument) -> Fit | None:
    """Of a plain value."""
    value = argument.value if isinstance(argument, Typed) else argument
    allowed = argument.primitives if isinstance(argument, Typed) else _PRIMITIVES
    if not is_reference(descriptor):
        if allowed == "F" and descriptor == "D" and isinstance(value, float):
            return _WIDENING, "", single(value)
        fit = _fit_primitive(descriptor, value) if descriptor in allowed else None
        return fit and (fit[0], "", fit[1])
    name = name_in(descriptor)
    if value is None:
        return 0, "", NULL
    if not isinstance(value, str) or name == "java.lang.Character":
        for primitive in (
            UNBOXED[name] if name in UNBOXED else "ZIJDF" if name in (*_TEXT_TYPES[2:], "java.lang.Number") else ""
        ):
            if primitive in allowed and (fit := _fit_primitive(primitive, value)):
                return _BOXING + fit[0] + (0 if name in UNBOXED else 5), primitive, fit[1]
    if name in _TEXT_TYPES and isinstance(argument, str):
        is_text = isinstance(value, str)
        return _TEXT_TYPES.index(name) + (0 if is_text else _SPELT_OUT), "text", value if is_text else str(argument)
    return None


def _is_a(cls: JavaClass, name: str) -> bool:
    if cls.component and name[0] == "[" and is_reference(name[1:]):
        return _is_a(cls.component, name_in(name[1:]))
    return any(each.name == name for each in cls.supertypes)


def _fit_primitive(descriptor: str, value: object) -> tuple[int, float] | None:
    if isinstance(value, bool):
        return (0, int(value)) if descriptor == "Z" else None
    if isinstance(value, str):
        return (1, ord(value)) if descriptor == "C" and len(value) == 1 and value <= "\uffff" else None
    if isinstance(value, int) and descriptor in _INTEGER_BITS:
        limit = 1 << _INTEGER_BITS[descriptor] - 1
        return (list(_INTEGER_BITS).index(descriptor), value) if -limit <= value < limit else None
    if isinstance(value, int | float) and descriptor in "DF":
        return (5, single(value)) if descriptor == "F" else (4, float(value))
    return None


def _made(runtime: Runtime, form: str, value: Any) -> Any:
    if not form:
        return value
    return runtime.strings.new(value) if form == "text" else boxed(runtime, form, value)
