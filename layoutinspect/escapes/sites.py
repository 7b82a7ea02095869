"""A verdict on each allocation site."""

import re
from collections.abc import Iterator
from typing import Any, Literal, Unpack

from msgspec import Struct, field

from layoutinspect.classfile.instructions import Instruction
from layoutinspect.errors import InputError, some_of
from layoutinspect.escapes.flow import ALLOCATIONS, TooComplexError
from layoutinspect.escapes.graph import FOREIGN, NOTHING, Frame, Level, Step, Thing, spread_obstacles
from layoutinspect.escapes.program import Body, Program
from layoutinspect.escapes.settings import Settings, settings_of
from layoutinspect.escapes.solver import Solver
from layoutinspect.findings import Findings, begin
from layoutinspect.inspection.klass.describe import require_hotspot
from layoutinspect.layout.engine import Layouts
from layoutinspect.workspace import Array, Options, Paths, VMs, Workspace

State = Literal["none", "argument", "global"]

CAVEAT = "This is what the JIT may do, and not a promise: it depends on what is hot and on what gets inlined."

_STATES: dict[Level, State] = {Level.NONE: "none", Level.ARGUMENT: "argument"}
_MAY_ALLOCATE = re.compile(rb"[\xbb-\xbd\xc5]")  # their opcodes; most methods then need no decoding
_HUGE_METHOD_BYTES = 8000
_MOST_STEPS_TOLD = 3
_MOST_CLASSES_NAMED = 3


class Scalar(Struct, frozen=True, gc=False):
    name: str
    """A field, or an index such as `[0]`."""
    type: str


class Site(Struct, frozen=True, kw_only=True, gc=False):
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


class EscapeReport(Findings, kw_only=True):
    sites: list[Site] = field(default_factory=list)
    """By class, and then in class-file order."""


def escape(targets: Paths, vm: VMs = (), **options: Unpack[Options]) -> list[EscapeReport]:
    """One result for each VM. A site is judged within its own method, with the callees inlined."""
    workspace = Workspace(targets, vm, **options)
    results = []
    for each in workspace.vms:
        require_hotspot(each, "escape")
        settings = settings_of(each)
        items, common = begin(workspace, each)
        results.append(result := EscapeReport(**common))
        program = Program(workspace.layouts(each))
        for done, item in enumerate(items, start=1):
            try:
                for body in _bodies(program, item):
                    _add_sites(result, program, settings, body)
            except InputError as error:
                result.record_failure(item, error)
            if progress := options.get("progress"):
                progress(done, len(items))
        result.notes += _notes(program, settings)
    return results


def _bodies(program: Program, item: str | Array) -> list[Body]:
    if isinstance(item, Array):
        raise InputError("an array has no code")
    unit = program.unit(item)
    if unit is None:
        raise InputError("the embedded JDK index holds no bytecode; give a JDK of this release as --java-home")
    return list(unit.bodies.values())


def _add_sites(result: EscapeReport, program: Program, settings: Settings, body: Body) -> None:
    try:
        if _MAY_ALLOCATE.search(body.unit.file.attribute("Code", body.method) or b""):
            result.sites += list(_sites(program, settings, body))
    except InputError as error:
        result.record_failure(f"{body.unit.file.name}.{body.method.name}", error)


def _notes(program: Program, settings: Settings) -> Iterator[str]:
    yield CAVEAT
    if settings.no_replacement:
        yield f"With {settings.no_replacement}, nothing is scalar-replaced."
    if settings.no_elision:
        yield f"With {settings.no_elision}, no lock is elided."
    if program.lacked_jdk_code:
        yield "The JDK's bytecode is not at hand, so calls into it count as escapes. To follow them, give --java-home."
    if program.missing:
        named = some_of(sorted(program.missing), _MOST_CLASSES_NAMED)
        yield f"Calls into missing classes count as escapes. Add these with -cp: {named}."


def _sites(program: Program, settings: Settings, body: Body) -> Iterator[Site]:
    allocations = [each for each in body.instructions() if each.op in ALLOCATIONS]
    if not allocations:
        return
    solver = Solver(program, settings, body, len(allocations))
    try:
        solver.solve()
    except TooComplexError:
        for each in allocations:
            yield _site(body, each, state="global", reason="its method is too complex to follow", assumed=True)
        return
    spread_obstacles(solver.things)
    assert body.code is not None
    is_compiled = len(body.code.bytecode) <= _HUGE_METHOD_BYTES
    locks = _elidable_locks(solver) if is_compiled and not settings.no_elision else {}
    for each in allocations:
        thing = solver.sites.get(each.bci)
        if thing is None:
            yield _site(body, each, state="none", reason="it is in unreachable code", obstacle="it never runs")
            continue
        obstacle = None
        if thing.level == Level.NONE:
            if thing.obstacle:
                obstacle = _story(thing, "obstacle")
            elif not is_compiled:
                obstacle = f"HotSpot compiles no method of more than {_HUGE_METHOD_BYTES:,} bytes"
            elif settings.no_replacement:
                obstacle = f"the VM has {settings.no_replacement}"
        replaceable = thing.level == Level.NONE and obstacle is None
        yield _site(
            body,
            each,
            state=_STATES.get(thing.level, "global"),
            reason=_story(thing, "cause") if thing.cause else f"it stays within `{body.method.name}` and its callees",
            assumed=thing.level == Level.ASSUMED,
            size=_size(program.layouts, thing),
            scalar_replaceable=replaceable,
            scalars=_scalars(program.layouts, thing) if replaceable else (),
            obstacle=obstacle,
            elidable_locks=tuple(locks.get(thing, ())),
        )


def _site(body: Body, instruction: Instruction, **verdict: Any) -> Site:
    return Site(
        class_name=body.unit.file.name,
        method=body.method.name,
        descriptor=body.method.descriptor,
        bci=instruction.bci,
        line=body.line(instruction.bci),
        type=body.unit.allocated_type(instruction),
        **verdict,
    )


def _elidable_locks(solver: Solver) -> dict[Thing, dict[str, None]]:
    """A lock can go if no other thread can see any object that it may be taken on."""
    places: dict[Thing, dict[str, None]] = {}
    for (frame, bci), things in solver.locks.items():
        if all(thing.level < Level.ASSUMED or thing is NOTHING for thing in things):
            for thing in things:
                places.setdefault(thing, {})[_place(frame, bci)] = None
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


def _story(thing: Thing, why: Literal["cause", "obstacle"]) -> str:
    """What happens to it, then to the object that holds it, and so on. A long chain is told by its ends."""
    told = []
    subject = ""
    step: Step | None = getattr(thing, why)
    while step:
        told.append(f"{subject}{step.what} by {_place(step.frame, step.bci)}{step.remark}")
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


def _place(frame: Frame, bci: int) -> str:
    """`put`, line 12 (called from line 30)."""
    place = f"`{frame.body.method.name}`, {_position(frame.body, bci)}"
    outermost = frame.outermost
    return (
        f"{place} (called from {_position(outermost.caller.body, outermost.called_at)})" if outermost.caller else place
    )


def _position(body: Body, bci: int) -> str:
    line = body.line(bci)
    return f"bci {bci}" if line is None else f"line {line}"
