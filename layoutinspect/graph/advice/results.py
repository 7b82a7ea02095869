"""Advice as data. This needs neither numpy nor numba."""

from msgspec import Struct


class Companion(Struct, frozen=True, gc=False):
    """A further change, without which a suggestion does not save what it says."""

    kind: str
    holder: str | None


class Suggestion(Struct, frozen=True, gc=False):
    kind: str
    holder: str | None
    """None for a flag, and for what no field holds."""
    saving: int
    """Of this alone."""
    text: str
    """What was seen and what to change, in whole sentences."""
    together_with: tuple[Companion, ...] = ()
