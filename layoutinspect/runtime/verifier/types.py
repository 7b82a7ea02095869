"""Verification types (JVMS 4.10.1.2). One is a field descriptor, or one of the lower-case words below."""

import re
from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache
from typing import Protocol

from layoutinspect.classfile.descriptors import MethodType, method_type, type_name
from layoutinspect.classfile.shape import ACC_PROTECTED, ClassShape
from layoutinspect.errors import ClassFormatError

TOP = "top"
HALF = "the second half of a long or a double"
NULL = "null"
UNINITIALISED = "uninitialised "
UNINITIALISED_THIS = UNINITIALISED + "this"
RETURN_ADDRESS = "return address "
OBJECT, THROWABLE = "Ljava/lang/Object;", "Ljava/lang/Throwable;"

_ARRAY_INTERFACES = ("Ljava/lang/Cloneable;", "Ljava/io/Serializable;")
_FIELD_DESCRIPTOR = re.compile(r"\[{0,255}(?:[ZBCSIFJD]|L[^;]+;)")
_SLOTS = {"V": (), "J": ("J", HALF), "D": ("D", HALF), **dict.fromkeys("ZBCS", ("I",))}


class VerifyError(Exception):
    """The code is not type safe."""


class Flagged(Protocol):
    @property
    def flags(self) -> int: ...


class Class(Protocol):
    """A loaded class."""

    @property
    def shape(self) -> ClassShape: ...

    @property
    def superclass(self) -> "Class | None": ...

    @property
    def is_interface(self) -> bool: ...

    @property
    def package(self) -> object:
        """Equal for the classes of one run-time package."""

    @property
    def methods(self) -> Mapping[tuple[str, str], Flagged]: ...


def checked(descriptor: str) -> str:
    """Text from a class file must not pass for one of our words."""
    if not _FIELD_DESCRIPTOR.fullmatch(descriptor):
        raise ClassFormatError(f"{descriptor!r} is not a field descriptor")
    return descriptor


@lru_cache(maxsize=1 << 12)
def checked_method(descriptor: str) -> MethodType:
    parameters, returns = method_type(descriptor)
    return MethodType(tuple(map(checked, parameters)), returns if returns == "V" else checked(returns))


def slots_of(descriptor: str) -> tuple[str, ...]:
    return _SLOTS.get(descriptor, (descriptor,))


@lru_cache(maxsize=1 << 12)
def class_type(name: str) -> str:
    """Of a name as a Class constant has it."""
    internal = name.replace(".", "/")
    return checked(internal if name.startswith("[") else f"L{internal};")


def uninitialised(bci: int) -> str:
    return f"{UNINITIALISED}object of bci {bci}"


def return_address(subroutine: int) -> str:
    return f"{RETURN_ADDRESS}of the subroutine at bci {subroutine}"


def is_object(type: str) -> bool:
    """Whether it is an initialised reference."""
    return type[0] in "L[" or type == NULL


def is_reference(type: str) -> bool:
    return is_object(type) or type.startswith(UNINITIALISED)


def in_words(type: str) -> str:
    try:
        return type_name(type)
    except ValueError:
        return "no usable value" if type == TOP else type


class Hierarchy:
    """Subtyping, as one class sees it. A class is loaded only if its name alone cannot give the answer."""

    def __init__(self, current: Class, load: Callable[[str], Class], infers: bool) -> None:
        self.current = current
        self.infers = infers
        """Whether types are inferred. A few rules differ then, on real JVMs."""
        self.this = class_type(current.shape.name)
        self._load = load
        self._superclasses = {class_type(each.shape.name): each for each in _lineage(current.superclass)}
        self.super = next(iter(self._superclasses), None)
        self._classes = {self.this: current}
        self._protected: dict[tuple[str, str, str], bool] = {}
        self._fields: dict[Class, dict[tuple[str, str], Flagged]] = {}

    def is_assignable(self, type: str, wanted: str) -> bool:
        if wanted in (type, TOP):
            return True
        if wanted[0] not in "L[" or not is_object(type):
            return False
        if type == NULL or wanted == OBJECT:
            return True
        if wanted[0] == "[":
            return type[0] == "[" and self.is_assignable(type[1:], wanted[1:])
        if type[0] == "[" and self.infers:
            return wanted in _ARRAY_INTERFACES or (len(type) == 2 and self._class(wanted).is_interface)
        target = self._class(wanted)
        if type[0] == "[":
            return wanted in _ARRAY_INTERFACES
        return target.is_interface or target in _lineage(self._class(type))  # interfaces are checked when they are used

    def merged(self, one: str, other: str) -> str:
        """The nearest type that both are assignable to (JVMS 4.10.2.2)."""
        if one == other:
            return one
        if not is_object(one) or not is_object(other):
            return TOP
        if NULL in (one, other):
            return one if other == NULL else other
        if one[0] == other[0] == "[":
            component = self.merged(one[1:], other[1:])
            return OBJECT if component == TOP else "[" + component
        if OBJECT in (one, other) or "[" in (one[0], other[0]):
            return OBJECT
        first, second = self._class(one), self._class(other)
        above = set(_lineage(first))
        return next((class_type(each.shape.name) for each in _lineage(second) if each in above), OBJECT)

    def fields(self, cls: Class) -> Mapping[tuple[str, str], Flagged]:
        if cls not in self._fields:
            self._fields[cls] = {(field.name, field.descriptor): field for field in cls.shape.fields}
        return self._fields[cls]

    def is_protected(self, owner: str, name: str, descriptor: str) -> bool:
        """Whether it is a protected member of a superclass in another package (JVMS 4.10.1.8)."""
        key = owner, name, descriptor
        if key not in self._protected:
            self._protected[key] = False
            for cls in _lineage(self._superclasses.get(owner)):
                members = cls.methods if descriptor.startswith("(") else self.fields(cls)
                if member := members.get((name, descriptor)):
                    self._protected[key] = bool(member.flags & ACC_PROTECTED) and cls.package != self.current.package
                    break
        return self._protected[key]

    def _class(self, type: str) -> Class:
        if type not in self._classes:
            self._classes[type] = self._load(type[1:-1].replace("/", "."))
        return self._classes[type]


def _lineage(cls: Class | None) -> Iterator[Class]:
    while cls:
        yield cls
        cls = cls.superclass
