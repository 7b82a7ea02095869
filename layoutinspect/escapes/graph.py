"""Abstract objects, what they hold, and how far they escape."""

from msgspec import Struct

from layoutinspect.escapes.flow import NULL, OTHER, Effect, Value
from layoutinspect.escapes.program import Body, Lambda

NONE, ARGUMENT, ASSUMED, GLOBAL = range(4)
"""The levels of escape. ASSUMED is global because the object reaches code that cannot be followed."""

Things = dict["Thing", None]
"""A set that keeps its order, so that the same input gives the same reasons. It is shared, and so never changed."""

Cell = str | int | None
"""A field's name, an index, or None for an index that is not known."""


class Step(Struct, gc=False):
    """Something that happens to an object. The solver undoes the cycles that steps are in."""

    what: str
    body: Body
    bci: int
    called_at: int | None
    """In a callee, the bci of the analysed method's call that leads there."""
    holder: "Thing | None" = None
    """The object whose own fate explains the rest."""
    remark: str = ""


class Thing:
    """All the objects that one instruction allocates in one frame; or a value that we need not follow."""

    __slots__ = ("cause", "cells", "constant", "length", "level", "made", "obstacle", "type")

    def __init__(self, type_: str = "", level: int = NONE, constant: int | None = None) -> None:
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

    def escape(self, level: int, cause: Step) -> None:
        """To a higher level than it has, with all that it holds."""
        self.level, self.cause = level, cause
        reached = [self]
        for holder in reached:
            for cell in holder.cells.values():
                for held, store in cell.items():
                    if held.level < level:
                        held.level, held.cause = level, store
                        reached.append(held)


FOREIGN = Thing(level=GLOBAL)
"""Any object from outside the analysed method, and any number that is no known constant."""
NOTHING = Thing(level=GLOBAL)
"""null."""
OUTSIDE: Things = {FOREIGN: None}


class Frame:
    """A method as called from one place, as if it were inlined there."""

    __slots__ = (
        "body",
        "called_at",
        "callees",
        "effects",
        "followed",
        "inlined",
        "path",
        "ran_at",
        "returned",
        "values",
    )

    def __init__(
        self, body: Body, effects: list[Effect], caller: "Frame | None" = None, bci: int = 0, inlined: bool = True
    ) -> None:
        self.body = body
        self.effects = effects
        self.inlined = inlined
        self.path: tuple[Body, ...] = (*caller.path, body) if caller else (body,)
        """From the analysed method down."""
        self.called_at: int | None = None
        """The bci of the analysed method's call that leads here."""
        self.followed: list[Body]
        """All the callees that this call has led to."""
        if caller and caller.called_at is not None:
            self.called_at, self.followed = caller.called_at, caller.followed
        else:
            self.called_at, self.followed = bci if caller else None, []
        self.followed.append(body)
        self.ran_at = -1
        """How many changes the solver had made when it last came through."""
        self.values: dict[Value, Things] = {OTHER: OUTSIDE, NULL: {NOTHING: None}}
        """By source."""
        self.returned: Things = {}
        self.callees: dict[tuple[int, Body], Frame] = {}

    def step(self, bci: int, what: str, holder: Thing | None = None, remark: str = "") -> Step:
        return Step(what, self.body, bci, self.called_at, holder, remark)


def spread_obstacles(things: list[Thing]) -> None:
    """What an object in the heap refers to must be in the heap too."""
    blocked = [thing for thing in things if thing.obstacle]
    for holder in blocked:
        for cell in holder.cells.values():
            for held, store in cell.items():
                if held.obstacle is None and held.level == NONE:
                    held.obstacle = store
                    blocked.append(held)
