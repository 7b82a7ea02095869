"""The verdict on each allocation site of a method, in words."""

from collections.abc import Iterator
from functools import partial
from typing import Literal

from msgspec import Struct, field

from layoutinspect.classfile.instructions import decode
from layoutinspect.errors import InputError
from layoutinspect.escapes.flow import ALLOCATIONS, TooComplexError, effects_of
from layoutinspect.escapes.graph import ARGUMENT, ASSUMED, FOREIGN, NONE, NOTHING, Step, Thing
from layoutinspect.escapes.program import Body, Program
from layoutinspect.escapes.replay import Recordings
from layoutinspect.escapes.settings import Settings
from layoutinspect.escapes.solver import Solver, solve
from layoutinspect.layout.engine import Layouts

State = Literal["none", "argument", "global"]

_STATES: dict[int, State] = {NONE: "none", ARGUMENT: "argument"}
_HUGE_METHOD_BYTES = 8000
_MOST_STEPS_TOLD = 3


class Scalar(Struct, frozen=True, gc=False):
    name: str
    """A field, or an index such as `[0]`."""
    type: str


class Site(Struct, frozen=True, gc=False):
    class_name: str = field(name="class")
    method: str
    descriptor: str
    bci: int
    line: int | None
    type: str
    state: State
    reason: str
    assumed: bool = False
    """Whether it counts as escaping only because it reaches code that could not be followed."""
    size: int | None = None
    """The bytes of one object, where that is known."""
    scalar_replaceable: bool = False
    scalars: tuple[Scalar, ...] = ()
    obstacle: str | None = None
    """Why an object that does not escape is allocated all the same."""
    elidable_locks: tuple[str, ...] = ()
    """Where it is locked to no purpose."""


def sites_of(body: Body, program: Program, settings: Settings, recordings: Recordings) -> Iterator[Site]:
    code, unit = body.code, body.unit
    assert code is not None
    instructions = decode(code)
    allocations = [each for each in instructions if each.op in ALLOCATIONS]
    if not allocations:
        return
    try:
        effects = effects_of(body.method, code, instructions, unit.file.pool, is_callee=False)
        solver = solve(program, settings, body, effects, len(allocations), recordings)
    except TooComplexError:
        solver = None
    is_compiled = len(code.bytecode) <= _HUGE_METHOD_BYTES
    locks = _elidable_locks(body, solver) if solver and is_compiled and not settings.no_elision else {}
    for each in allocations:
        site = partial(Site, unit.file.name, body.method.name, body.method.descriptor, each.bci, code.line(each.bci))
        if solver is None:
            yield site(unit.allocated_type(each), "global", "its method is too complex to follow", assumed=True)
            continue
        thing = solver.sites.get(each.bci)
        if thing is None:
            yield site(unit.allocated_type(each), "none", "it is in unreachable code", obstacle="it never runs")
            continue
        obstacle = _obstacle(body, thing, settings, is_compiled) if thing.level == NONE else None
        replaceable = thing.level == NONE and obstacle is None
        yield site(
            thing.type,
            _STATES.get(thing.level, "global"),
            _story(body, thing, "cause") if thing.cause else f"it stays within `{body.method.name}` and its callees",
            assumed=thing.level == ASSUMED,
            size=_size(program.layouts, thing),
            scalar_replaceable=replaceable,
            scalars=_scalars(program.layouts, thing) if replaceable else (),
            obstacle=obstacle,
            elidable_locks=tuple(locks.get(thing, ())),
        )


def _obstacle(root: Body, thing: Thing, settings: Settings, is_compiled: bool) -> str | None:
    if thing.obstacle:
        return _story(root, thing, "obstacle")
    if not is_compiled:
        return f"HotSpot compiles no method of more than {_HUGE_METHOD_BYTES:,} bytes"
    return settings.no_replacement and f"the VM has {settings.no_replacement}"


def _elidable_locks(root: Body, solver: Solver) -> dict[Thing, dict[str, None]]:
    """A lock can go if no other thread can see any object that it may be taken on."""
    places: dict[Thing, dict[str, None]] = {}
    for (frame, bci), things in solver.locks.items():
        if all(thing.level < ASSUMED or thing is NOTHING for thing in things):
            for thing in things:
                places.setdefault(thing, {})[_place(root, frame.step(bci, "locked"))] = None
    return places


def _size(layouts: Layouts, thing: Thing) -> int | None:
    try:
        if not thing.type.endswith("[]"):
            return layouts.of(thing.type).size
        return None if thing.length is None else layouts.array(thing.type[:-2], thing.length).size
    except InputError:
        return None


def _scalars(layouts: Layouts, thing: Thing) -> tuple[Scalar, ...]:
    if thing.type.endswith("[]"):
        return tuple(Scalar(f"[{index}]", thing.type[:-2]) for index in range(thing.length or 0))
    return tuple(Scalar(each.name, each.type) for each in layouts.of(thing.type).fields)


def _story(root: Body, thing: Thing, why: Literal["cause", "obstacle"]) -> str:
    """What happens to it, then to the object that holds it, and so on. A long chain is told by its ends."""
    told = []
    subject = ""
    step: Step | None = getattr(thing, why)
    while step:
        told.append(f"{subject}{step.what} by {_place(root, step)}{step.remark}")
        holder = step.holder
        if holder is FOREIGN:
            told[-1] += "; the holder comes from outside the method"
        subject = f"that {_noun(holder)} is " if holder else ""
        step = getattr(holder, why) if holder else None
    if len(told) > _MOST_STEPS_TOLD:
        told[_MOST_STEPS_TOLD - 1 : -1] = ["..."]
    return "; ".join(told)


def _noun(thing: Thing) -> str:
    return "lambda" if thing.made else f"`{thing.type.rpartition('.')[2]}`"


def _place(root: Body, step: Step) -> str:
    """`put`, line 12 (called from line 30)."""
    place = f"`{step.body.method.name}`, {_position(step.body, step.bci)}"
    return place if step.called_at is None else f"{place} (called from {_position(root, step.called_at)})"


def _position(body: Body, bci: int) -> str:
    line = body.line(bci)
    return f"bci {bci}" if line is None else f"line {line}"
