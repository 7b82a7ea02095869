"""What a placement policy is asked, what it answers, and the layout that results."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Literal

from msgspec import Struct

NULL_MARKER = "<null marker>"
EMPTY = ".empty"
"""The byte that the VM gives to a value class without fields. It is its null marker too."""


class HeaderPart(Struct, frozen=True, gc=False):
    name: str
    offset: int
    size: int


class PlacedField(Struct, frozen=True, omit_defaults=True, gc=False):
    name: str
    declared_by: str
    type: str
    offset: int
    size: int
    injected: bool
    """Added by the VM: not in the class file."""
    descriptor: str
    synthetic: bool = False
    """Added by the compiler, as `this$0` is: not in the source."""
    flat: bool = False
    """Whether it holds a value's fields, in place of a reference to the value."""
    fields: "tuple[PlacedField, ...]" = ()
    """The parts of a flat field, with its null marker. Their offsets, too, count from the start of the object."""
    alignment: int = 0
    """Of a flat field. Any other is aligned to its size."""
    null_marker: bool = False
    """Whether it is the byte that tells a flat value from null."""
    not_flat: str = ""
    """Why it is a reference, although its type is a value class."""

    @property
    def end(self) -> int:
        return self.offset + self.size

    @property
    def is_reference(self) -> bool:
        return len(self.descriptor) > 1 and not self.flat


def parts_of(fields: Iterable[PlacedField]) -> Iterator[PlacedField]:
    """The fields, with each flat one replaced by its primitives, references and null markers."""
    for field in fields:
        if field.flat:
            yield from parts_of(field.fields)
        else:
            yield field


class Elements(Struct, frozen=True, omit_defaults=True, gc=False):
    """The part of an array that follows the header."""

    type: str
    length: int
    length_offset: int
    offset: int
    element_size: int
    flat: bool = False
    fields: tuple[PlacedField, ...] = ()
    """The parts of element 0, if the elements are flat."""
    not_flat: str = ""
    """Why they are references, although their type is a value class."""


class ClassLayout(Struct, frozen=True, omit_defaults=True, gc=False):
    """Where everything is in one instance of a class, or in one array."""

    name: str
    size: int
    header_size: int
    waste: int
    """Bytes that hold neither header nor data."""
    fields: tuple[PlacedField, ...]
    """Inherited ones too, by rising offset."""
    end: int
    """Where the last field or padding ends, before the object is rounded up to the alignment."""
    kind: str = "class"
    """`class`, `abstract`, `interface` or `array`. Only the first and the last can have instances."""
    padding: tuple[tuple[int, int], ...] = ()
    """Offset and size of each stretch that `@Contended` keeps empty."""
    contended: bool = False
    """Whether it or a superclass has a `@Contended` that the VM honours."""
    estimated: bool = False
    """Whether it holds JDK fields that were taken from another release."""
    elements: Elements | None = None
    value: bool = False
    """Whether it is a value class. The layout is that of an instance on the heap."""

    def field(self, name: str) -> PlacedField:
        """`value`, or `a.b.Base.value` where a name is declared at two levels. Raises KeyError."""
        matches = [found for found in self.fields if name in (found.name, f"{found.declared_by}.{found.name}")]
        own = [found for found in matches if found.declared_by == self.name] or matches
        if len(own) != 1:
            raise KeyError(f"{self.name} has {len(own) or 'no'} fields called {name}")
        return own[0]


class FieldRequest(Struct, frozen=True, gc=False):
    name: str
    size: int
    is_reference: bool
    group: int | None = None
    """None unless `@Contended` applies; then 0 for a group of its own, or a number shared by a named group."""
    alignment: int = 0
    """Of a flat field. Any other is aligned to its size."""


class ClassRequest(Struct, frozen=True, gc=False):
    name: str
    fields: Sequence[FieldRequest]
    """Its own instance fields: those declared, in class-file order, then those that the VM adds."""
    parent: ClassLayout
    """For `java.lang.Object`, a layout with a header and nothing else."""
    contended: bool = False
    """Whether `@Contended` applies to the class as a whole."""
    trusted: bool = False
    """Whether the boot or platform loader defines it."""
    value: Literal["abstract", "concrete"] | None = None
    """None unless it is a value class."""


class Placement(Struct, frozen=True, gc=False):
    offsets: Sequence[int]
    """One for each requested field, in the request's order."""
    end: int
    """Where the last field or padding ends, inherited ones included."""
    padding: tuple[tuple[int, int], ...] = ()
    """Offset and size of each stretch kept empty on purpose, inherited ones included."""
    null_marker: int | None = None
    """The offset of the byte that a concrete value class keeps for one."""
