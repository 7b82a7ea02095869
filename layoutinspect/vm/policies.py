"""The base classes that plugins extend."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

from layoutinspect.vm.machine import Machine, align_up
from layoutinspect.vm.records import ClassLayout, ClassRequest, HeaderPart, PlacedField, Placement

ARRAY_LENGTH_SIZE = 4


class Policy(ABC):
    """One replaceable decision of a VM. A constructor refuses a machine by raising VMError with the reason."""

    kind: ClassVar[str]
    """Set by the base class of each kind. A VM has one policy of each kind."""
    name: ClassVar[str]
    """What follows `+` in `--vm`."""
    summary: ClassVar[str] = ""

    def __init__(self, machine: Machine) -> None:
        self.machine = machine

    def check(self, vm: Any) -> None:  # noqa: B027 (optional)
        """Gets its `VM`. Refuse the company of the other policies by raising VMError with the reason."""

    def metrics(self) -> Mapping[str, float]:
        """Figures of its own, which `simulate` reports."""
        return {}


class HeaderFormat(Policy):
    """What precedes the fields of every object."""

    kind = "header"

    mark_format: ClassVar[str] = "hotspot-mark"
    """The mark policy that goes with it, unless `--vm` names another."""

    @abstractmethod
    def parts(self) -> Sequence[HeaderPart]:
        """From offset 0 on, with no gaps."""

    def mark_part(self) -> HeaderPart:
        """The first that is not the class."""
        return next((part for part in self.parts() if part.name != "class"), self.parts()[0])

    def class_part(self) -> HeaderPart | None:
        """None if the class is inside the mark word."""
        return next((part for part in self.parts() if part.name == "class" and part != self.mark_part()), None)

    @property
    def size(self) -> int:
        return sum(part.size for part in self.parts())

    def array_length_offset(self) -> int:
        return align_up(self.size, ARRAY_LENGTH_SIZE)

    def array_base(self, element_size: int) -> int:
        """The offset of element 0."""
        boundary = max(element_size, self.machine.word_size if self.machine.word_aligned_arrays else 1)
        return align_up(self.array_length_offset() + ARRAY_LENGTH_SIZE, boundary)


class FieldPlacement(Policy):
    """Which offset each instance field gets."""

    kind = "placement"

    places_values: ClassVar[bool] = False
    """Whether it heeds `FieldRequest.alignment`, as a VM with value classes needs."""

    @abstractmethod
    def place(self, request: ClassRequest) -> Placement:
        """Must depend on nothing but the request and the machine."""

    def explain_gap(self, layout: ClassLayout, offset: int, following: PlacedField) -> str:
        """A few words on why the bytes from `offset` up to a field are unused."""
        alignment = following.alignment or following.size
        if align_up(offset, alignment) == following.offset:
            return f"aligns {following.name} to {alignment} bytes"
        return "left by the placement policy"


class VMFamily(ABC):
    """A whole VM: the first word of `--vm`."""

    name: ClassVar[str]
    summary: ClassVar[str] = ""

    def accepts(self, base: str) -> bool:
        return base == self.name

    @abstractmethod
    def machine(self, base: str, flags: Sequence[str]) -> Machine:
        """Raises VMError for a flag that it refuses."""


class Extension(ABC):
    """What a plugin adds to a command, and not to a VM. Its name need be unique within its kind only."""

    kind: ClassVar[str]
    name: ClassVar[str]
    summary: ClassVar[str] = ""
