"""The policy that stores a value inside its holder, in place of a reference to it."""

from abc import abstractmethod

from msgspec import Struct

from layoutinspect.errors import VMError
from layoutinspect.vm.machine import Machine
from layoutinspect.vm.policies import Policy
from layoutinspect.vm.records import PlacedField

PREVIEW_FLAG = "--enable-preview"
VALUE_VM = f"28 {PREVIEW_FLAG}"
"""The VM that has value classes."""
NEEDS_VALUE_VM = f'--value needs a VM with value classes: add --vm "{VALUE_VM}", or give no --vm'


class Payload(Struct, frozen=True):
    """The fields of a value class as one block. Offsets count from the first of them."""

    name: str
    fields: tuple[PlacedField, ...]
    size: int
    alignment: int
    """The largest that one of its fields needs."""
    null_marker: int | None
    """The byte that the class keeps for one, among its fields or after them."""
    inherited: "tuple[Payload, ...]" = ()
    """Those of the flat fields that its superclasses declare."""
    may_tear: bool = False
    """Whether the class lets racing writes mix their fields."""

    @property
    def marked_size(self) -> int:
        """With its null marker, if it has one."""
        return max(self.size, (self.null_marker or 0) + 1)


class FlatRequest(Struct, frozen=True, kw_only=True):
    """A field or an array whose declared type is a concrete value class."""

    payload: Payload
    in_array: bool = False
    nullable: bool = True
    volatile: bool = False
    strict_final: bool = False
    """Whether it is written only before anything can read it, as in a record or a value class."""
    holder_may_tear: bool = False
    flat_so_far: int = 0
    """The bytes of the flat fields that the same class declares before it."""


class Flat(Struct, frozen=True):
    """The room that one value takes. Its fields keep their offsets."""

    size: int
    alignment: int
    null_marker: int | None = None


class Flattening(Policy):
    """Which values are stored flat."""

    kind = "flattening"

    def __init__(self, machine: Machine) -> None:
        super().__init__(machine)
        if not machine.has_value_classes:
            raise VMError(f'{machine.name} has no value classes; start from "{VALUE_VM}"')

    @abstractmethod
    def flatten(self, request: FlatRequest) -> Flat | str:
        """The room for the value, or in a few words why it stays a reference."""
