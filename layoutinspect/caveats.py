"""What a result rests on, besides its input. It is part of the data, so that no format can drop it."""

from typing import Literal

from msgspec import Struct

CaveatKind = Literal["partial", "estimated", "assumed"]
"""Something was left out; a figure was worked out from a stand-in; or a fact that nobody stated was taken as given."""


class Caveat(Struct, frozen=True):
    kind: CaveatKind
    text: str
    """In whole sentences."""


SHARED_VALUES = Caveat("assumed", "A value that several references share is taken to stay shared; a JVM may copy it.")
