"""Mark words as data: for each state that an object can be in, a tag and some bit fields."""

from abc import abstractmethod
from collections.abc import Mapping
from functools import cached_property
from typing import Any, Literal, NamedTuple

from msgspec import Struct

from layoutinspect.errors import VMError
from layoutinspect.vm.policies import Policy

State = Literal["unlocked", "biasable", "biased", "stack-locked", "fast-locked", "inflated", "inflating", "forwarded"]


class Bits(NamedTuple):
    """A bit field. The heap fills those called hash, hashed, age, class, thread, lock record, monitor and address."""

    name: str
    low: int
    width: int

    @property
    def mask(self) -> int:
        return (1 << self.width) - 1 << self.low


POINTER_FIELDS = ("thread", "lock record", "monitor", "address")
"""These hold an aligned address as it is: its low bits are zero, and make room for the tag."""


class WordLayout(NamedTuple):
    """A word is in this state if `word & mask == tag`."""

    mask: int
    tag: int
    fields: tuple[Bits, ...] = ()

    def bits(self, name: str) -> Bits | None:
        return next((field for field in self.fields if field.name == name), None)


class Mark(Struct, frozen=True):
    """A decoded mark word."""

    word: int
    size: int
    state: State | None
    """None if the word is in no state that the VM knows."""
    values: dict[str, int]
    fields: tuple[Bits, ...]
    """All bits from the highest down, with the tag and the unused ones."""


class MarkFormat(Policy):
    """The word of the header that holds the hash, the age and the lock."""

    kind = "mark"

    size: int = 8
    """Bytes: 4 or 8."""
    starts_biasable: bool = False
    reentry_inflates: bool = False
    """Whether taking a fast lock again inflates it."""
    grows_when_moved: bool = False
    """Whether an object that was hashed gains a field for its hash when it moves. `hashed` then goes from 1 to 3."""

    @abstractmethod
    def states(self) -> Mapping[State, WordLayout]:
        """Only `unlocked` is required. The first that matches a word wins.

        What a state has no field for is kept beside the object, and a missing lock state leaves the word alone.
        """

    @cached_property
    def table(self) -> Mapping[State, WordLayout]:
        return self.states()

    def encode(self, state: State, values: Mapping[str, int]) -> int:
        layout = self.table[state]
        word = layout.tag
        for name, low, width in layout.fields:
            value = values.get(name, 0)
            word |= (value >> low if name in POINTER_FIELDS else value) % (1 << width) << low
        return word

    def values_of(self, word: int) -> tuple[State | None, dict[str, int]]:
        for state, layout in self.table.items():
            if word & layout.mask == layout.tag:
                return state, {
                    name: (word >> low) % (1 << width) << (low if name in POINTER_FIELDS else 0)
                    for name, low, width in layout.fields
                }
        return None, {}

    def decode(self, word: int) -> Mark:
        state, values = self.values_of(word)
        fields = self._all_bits(self.table[state]) if state else (Bits("unknown", 0, 8 * self.size),)
        return Mark(word, self.size, state, values, fields)

    def check(self, vm: Any) -> None:
        room = vm.header.mark_part().size
        if self.size not in (4, 8) or self.size > room:
            raise VMError(f"its {self.size}-byte word does not fit the {room}-byte mark of +{vm.header.name}")
        if fault := self._fault():
            raise vm.blame(self, fault)
        if vm.header.class_part() is None:
            if self.table["unlocked"].bits("class") is None:
                raise VMError(f"+{vm.header.name} has no part called class, and this mark word has no bits for one")
            for state, layout in self.table.items():
                if state not in ("forwarded", "inflating") and layout.bits("class") != self.table["unlocked"].bits(
                    "class"
                ):
                    raise VMError(
                        f"the {state} state would overwrite the class, which has no other place in the header"
                    )

    def _fault(self) -> str | None:
        if "unlocked" not in self.table:
            return "has no unlocked state"
        for state, layout in self.table.items():
            taken = 0
            for field in layout.fields:
                if field.mask & (taken | layout.tag) or field.mask >> 8 * self.size:
                    return f"has a field {field.name} in the {state} state that overlaps another or leaves the word"
                taken |= field.mask
        if self.grows_when_moved and (fault := self._growth_fault()):
            return fault
        if self.starts_biasable and not {"biasable", "biased"} <= self.table.keys():
            return "starts objects as biasable, but lacks the biasable or the biased state"
        if self.starts_biasable and self.table["biasable"].bits("age") != self.table["unlocked"].bits("age"):
            return "keeps the age in other bits when biasable than when unlocked"
        return None

    def _growth_fault(self) -> str | None:
        hashed = self.table["unlocked"].bits("hashed")
        lasting = [layout for state, layout in self.table.items() if state not in ("forwarded", "inflating")]
        if not hashed or hashed.width < 2 or any(layout.bits("hashed") != hashed for layout in lasting):
            return "grows objects, so every state needs the same two bits called hashed"
        return None

    def _all_bits(self, layout: WordLayout) -> tuple[Bits, ...]:
        fields: list[Bits] = []
        for bit in range(8 * self.size):
            owner = next((field.name for field in layout.fields if field.mask >> bit & 1), None)
            name = owner or ("tag" if layout.mask >> bit & 1 and bit < 3 else "unused")
            if fields and fields[-1].name == name:
                fields[-1] = fields[-1]._replace(width=fields[-1].width + 1)
            else:
                fields.append(Bits(name, bit, 1))
        return tuple(reversed(fields))
