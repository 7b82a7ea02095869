"""Abstract objects, what they hold, and how far they escape."""

from enum import IntEnum
from typing import NamedTuple

from layoutinspect.escapes.program import Body, Lambda


class Level(IntEnum):
    NONE = 0
    ARGUMENT = 1
    ASSUMED = 2
    """Global, because it reaches code that cannot be followed."""
    GLOBAL = 3


Things = dict["Thing", None]
"""A set that keeps its order, so that the same input gives the same reasons."""

Cell = str | int | None
"""A field's name, an index, or None for an index that is not known."""


class Frame:
    """A method as called from one place, as if it were inlined there."""

    __slots__ = (
        "body",
        "called_at",
        "callees",
        "caller",
        "depth",
        "inlined",
        "outermost",
        "ran_at",
        "returned",
        "values",
    )

    def __init__(self, body: Body, caller: "Frame | None" = None, called_at: int = 0, inlined: bool = True) -> None:
        self.body = body
        self.caller = caller
        self.called_at = called_at
        self.inlined = inlined
        self.depth: int = caller.depth + 1 if caller else 0
        self.outermost: Frame = caller.outermost if caller and caller.caller else self
        """The callee of the analysed method that leads here."""
        self.ran_at = -1
        """How many changes the solver had made when it last came through."""
        self.values: dict[int, Things] = {}
        """By source."""
        self.returned: Things = {}
        self.callees: dict[tuple[int, Body], Frame] = {}

    def is_within(self, body: Body) -> bool:
        frame: Frame | None = self
        while frame and frame.body is not body:
            frame = frame.caller
        return frame is not None


class Step(NamedTuple):
    """Something that happens to an object."""

    what: str
    frame: Frame
    bci: int
    holder: "Thing | None" = None
    """The object whose own fate explains the rest."""
    remark: str = ""


class Thing:
    """All the objects that one instruction allocates in one frame; or a value that we need not follow."""

    __slots__ = ("cause", "cells", "constant", "length", "level", "made", "obstacle", "type")

    def __init__(self, type_: str = "", level: Level = Level.NONE, constant: int | None = None) -> None:
        self.type = type_
        self.level = level
        self.constant = constant
        self.length: int | None = None
        self.made: Lambda | None = None
        self.cause: Step | None = None
        """Why it has its level."""
        self.obstacle: Step | None = None
        """What keeps it in one piece although it may not escape."""
        self.cells: dict[Cell, dict[Thing, Step]] = {}
        """What it holds, each with the store that put it there."""

    def escape(self, level: Level, cause: Step) -> bool:
        """With all that it holds. Returns whether anything changed."""
        if self.level >= level:
            return False
        self.level, self.cause = level, cause
        reached = [self]
        for holder in reached:
            for cell in holder.cells.values():
                for held, store in cell.items():
                    if held.level < level:
                        held.level, held.cause = level, store
                        reached.append(held)
        return True

    def obstruct(self, obstacle: Step) -> None:
        if self.obstacle is None and self.level < Level.ASSUMED:
            self.obstacle = obstacle


FOREIGN = Thing(level=Level.GLOBAL)
"""Any object from outside the analysed method, and any number that is no known constant."""
NOTHING = Thing(level=Level.GLOBAL)
"""null."""


def spread_obstacles(things: list[Thing]) -> None:
    """What an object in the heap refers to must be in the heap too."""
    blocked = [thing for thing in things if thing.obstacle]
    for holder in blocked:
        for cell in holder.cells.values():
            for held, store in cell.items():
                if held.obstacle is None and held.level == Level.NONE:
                    held.obstacle = store
                    blocked.append(held)
