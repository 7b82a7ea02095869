"""What a call did to its arguments, kept so that a like call need not be followed again.

Generated code makes the same call thousands of times. A recording knows where objects go, but not their obstacles or
locks, so it serves only for objects that escape in the end.
"""

from collections.abc import Hashable
from itertools import islice

from msgspec import Struct

from layoutinspect.escapes.graph import ASSUMED, GLOBAL, Cell, Step, Thing, Things
from layoutinspect.escapes.program import Body

_LARGEST_SHAPE = 256


class Inputs:
    """All that a call can reach from its arguments. Calls of one method on inputs of one shape do the same."""

    def __init__(self, arguments: list[Things]) -> None:
        self.numbers: dict[Thing, int] = {}
        """The objects, in the order in which they are reached."""
        self.constants: list[Thing] = []
        """These are no part of the shape, since few of them matter."""
        self.shape: list[Hashable] = []
        self._reached: list[Thing] = []
        for things in arguments:
            self._add(things)
        for thing in self._reached:
            if self.is_too_large:
                break
            self.shape += thing.type, thing.level, thing.made, thing.made and thing.length
            if thing.level < GLOBAL:
                for cell, held in thing.cells.items():
                    self.shape.append((cell,))
                    self._add(held)

    @property
    def is_too_large(self) -> bool:
        return len(self.shape) > _LARGEST_SHAPE

    def _add(self, things: Things | dict[Thing, Step]) -> None:
        shape = self.shape
        shape.append(len(things))
        for thing in islice(things, _LARGEST_SHAPE):
            if thing.type:
                if thing not in self.numbers:
                    self.numbers[thing] = len(self.numbers)
                    self._reached.append(thing)
                shape.append(self.numbers[thing])
            elif thing.constant is None:
                shape.append(thing)
            else:
                shape.append(None)
                self.constants.append(thing)


class Change(Struct, gc=False):
    """`thing` escapes to a level; or, without one, the step's holder takes it into a cell."""

    thing: Thing
    step: Step
    level: int | None = None
    cell: Cell = None


class Recording:
    """The solver fills it in while it follows a call."""

    def __init__(self, inputs: Inputs) -> None:
        self._objects, self._constants = list(inputs.numbers), inputs.constants
        self.created: list[Thing] = []
        self.changes: list[Change] = []
        self.steps = 0
        self._result: Things = {}
        self.bodies: set[Body] = set()
        """All that it met. In one of these, the same call would be a recursive one."""
        self.indices: set[Thing] = set()
        self._needed: list[tuple[int, Thing]] = []
        """The constants among the inputs whose value mattered."""

    def finish(self, result: Things, steps: int) -> None:
        """Drops the objects that the callees made for themselves, and that can bear on nothing of the caller's."""
        self._result, self.steps = result, steps
        needs: dict[Thing, list[Thing]] = {}
        for change in self.changes:
            if holder := change.step.holder:
                needs.setdefault(change.thing, []).append(holder)  # to share its fate
                if holder.level < ASSUMED:
                    needs.setdefault(holder, []).append(change.thing)  # which can still be loaded
        pending = [*self._objects, *result]
        kept = set()
        for thing in pending:
            if thing.type and thing not in kept:
                kept.add(thing)
                pending += needs.get(thing, ())
        self.created = [thing for thing in self.created if thing in kept]
        loadable = {thing for thing in kept if thing.level < ASSUMED}
        self.changes = [each for each in self.changes if each.thing in kept or each.step.holder in loadable]
        used = {*self.indices, *result, *(each.thing for each in self.changes)}
        self._needed = [(at, constant) for at, constant in enumerate(self._constants) if constant in used]

    def fits(self, inputs: Inputs, caller: Body) -> bool:
        return caller not in self.bodies and all(inputs.constants[at] is constant for at, constant in self._needed)

    def replay(self, inputs: Inputs, caller: Body, bci: int, things_made: list[Thing]) -> Things:
        twins = dict(zip(self._objects, inputs.numbers, strict=True))
        for old in self.created:
            new = twins[old] = Thing(old.type)
            things_made.append(new)
            new.length, new.made = old.length, old.made
        for change in self.changes:
            thing, step = twins.get(change.thing, change.thing), change.step
            holder = step.holder and twins.get(step.holder, step.holder)
            if thing.level < GLOBAL:  # or no story will tell this step
                body, at, called_at = (caller, bci, None) if step.called_at is None else (step.body, step.bci, bci)
                step = Step(step.what, body, at, called_at, holder, step.remark)
            if change.level is not None:
                thing.escape(change.level, step)
            elif holder:
                holder.cells.setdefault(change.cell, {})[thing] = step
        return {twins.get(thing, thing): None for thing in self._result}


Recordings = dict[Hashable, Recording]
"""By the call and the shape of its inputs."""
