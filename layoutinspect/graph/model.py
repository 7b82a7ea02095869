"""The classes of a graph's objects. This needs neither numpy nor numba."""

from collections.abc import Mapping
from enum import IntEnum
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from layoutinspect.classfile.shape import ACC_STATIC, ClassShape

ROOT = 0
"""Objects are numbered from 1. Number 0 refers to every root, and a reference to it is null."""

OBJECTS, INTEGERS = "L", "BCSIJ"
"""What a field may be expected to hold. A dump can give any type to a field of any name."""

_FOLDED = (
    "java.util.",
    "java.lang.ref.",
    "java.lang.String",
    "java.lang.AbstractStringBuilder",
    "java.lang.ThreadLocal$",
    "java.math.",
    "java.nio.",
    "java.time.",
    "com.google.common.collect.",
    "it.unimi.dsi.fastutil.",
    "kotlin.collections.",
    "org.eclipse.collections.",
    "scala.collection.",
)
"""Whose fields are the internals of a collection, a wrapper or a value: nobody who uses one would edit them."""


class Strength(IntEnum):
    """Of a reference; and of an object, that of the weakest reference on its strongest path from a root."""

    STRONG = 0
    SOFT = 1
    WEAK = 2
    FINALIZER = 3
    PHANTOM = 4
    GARBAGE = 5


class Member(Struct, frozen=True, gc=False):
    """A field. The VM's own references have names such as `<class>`."""

    declared_by: str
    name: str
    descriptor: str
    """A source that does not know the type of a reference gives that of `Object`."""
    is_static: bool = False
    strength: Strength = Strength.STRONG

    def __str__(self) -> str:
        return f"{self.declared_by}.{self.name}"

    @property
    def is_reference(self) -> bool:
        return len(self.descriptor) > 1

    @property
    def is_of_the_vm(self) -> bool:
        return self.name.startswith("<")

    @property
    def is_internal(self) -> bool:
        """Whether it is inside a collection, a wrapper or a value, and so left out of paths."""
        return not (self.is_holder or self.is_of_the_vm or self.strength)

    @property
    def is_holder(self) -> bool:
        """Whether it is a field that someone would edit."""
        return not self.is_of_the_vm and (self.is_static or not self.declared_by.startswith(_FOLDED))


def with_edits(shape: ClassShape, edits: Mapping[Member, str | None]) -> ClassShape:
    """Its fields that matter to an instance, each with its new descriptor, or dropped for None."""
    changes = {member.name: descriptor for member, descriptor in edits.items() if member.declared_by == shape.name}
    own = (each for each in shape.fields if each.contended or not each.flags & ACC_STATIC)
    fields = ((each, changes.get(each.name, each.descriptor)) for each in own)
    return replace(shape, fields=tuple(replace(each, descriptor=new) for each, new in fields if new))


class Type(Struct, frozen=True, eq=False, gc=False):
    """Names repeat across class loaders, so types are told apart by their `number`."""

    number: int
    name: str
    kind: Literal["instance", "array", "class", "root"]
    """The `java.lang.Class` of each class is the only object of a type of its own, whose members are the statics."""
    members: tuple[Member, ...] = ()
    """Inherited ones too, the subclass's first."""
    offsets: tuple[int, ...] = ()
    """Of each member's value in the graph's `data`, from the object's `position`."""
    element: str = ""
    """The descriptor of an array's elements."""
    lineage: tuple[str, ...] = ()
    """The class and its superclasses, upwards. For the kind `class`, the class that it stands for."""
    key: int = 0
    """What the source knows the class by."""

    @property
    def references(self) -> list[Member]:
        """In the order of an object's slots, where they follow any elements."""
        return [each for each in self.members if each.is_reference]

    @property
    def has_reference_elements(self) -> bool:
        return len(self.element) > 1

    def member(self, name: str | Member) -> Member | None:
        """Of two with one name, the subclass's."""
        return next((each for each in self.members if name in (each, each.name)), None)


class RetainedHolder(Struct, frozen=True, gc=False):
    holder: str
    retained: int


class RetainedClass(Struct, frozen=True, gc=False):
    name: str
    count: int
    bytes: int
    retained: int


class RetainedObject(Struct, frozen=True, gc=False, rename={"name": "class"}):
    name: str
    address: int
    bytes: int
    retained: int
    path: str


class Branch(Struct, frozen=True):
    """The objects that one field leads to, among those that the branch above retains."""

    name: str
    is_holder: bool
    """If not, `name` is a class, and these are its instances that several holders share or that a thread holds."""
    objects: int
    retained: int
    branches: list["Branch"]
