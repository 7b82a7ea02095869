"""Following the objects of one method through its callees until nothing more changes.

Variables are followed along the control flow; fields and elements hold whatever is ever stored in them. The result
errs only towards escaping.
"""

from collections.abc import Container, Iterable
from functools import cache, lru_cache

from layoutinspect.classfile.descriptors import method_type
from layoutinspect.classfile.pool import MemberRef
from layoutinspect.classfile.shape import ACC_STATIC
from layoutinspect.escapes import flow
from layoutinspect.escapes.flow import Effect, TooComplexError, Value
from layoutinspect.escapes.graph import (
    ARGUMENT,
    ASSUMED,
    FOREIGN,
    GLOBAL,
    NOTHING,
    OUTSIDE,
    Cell,
    Frame,
    Step,
    Thing,
    Things,
    spread_obstacles,
)
from layoutinspect.escapes.program import Body, Program, Unit, Unknown
from layoutinspect.escapes.replay import Change, Inputs, Recording, Recordings
from layoutinspect.escapes.settings import Settings

MAX_DEPTH = 9
"""Calls within calls; the least that any release of C2 inlines."""
MAX_CALLEES = 100
"""Followed below each call of the analysed method."""
MAX_STEPS = 1_000_000

_MAX_SCALAR_FIELDS = 512
_NOT_NESTED = ", and this release seldom replaces an object that another holds"
_OBJECT_TYPE = "Ljava/lang/Object;"
_HARMLESS_CONSTRUCTORS = frozenset(
    MemberRef(f"java.{name}", "<init>", "()V")
    for name in (
        *("lang.Object", "lang.Record", "lang.Number"),
        *("util.AbstractCollection", "util.AbstractList", "util.AbstractSet", "util.AbstractMap"),
    )
)
_NULL_CHECK = MemberRef("java.util.Objects", "requireNonNull", f"({_OBJECT_TYPE}){_OBJECT_TYPE}")
_NULL_CHECKS = (_NULL_CHECK, _NULL_CHECK._replace(descriptor=f"({_OBJECT_TYPE}Ljava/lang/String;){_OBJECT_TYPE}"))
_VIRTUAL = ("invokevirtual", "invokeinterface")
_GET_CLASS = ("getClass", "()Ljava/lang/Class;")


class _NewArgumentsError(Exception):
    """A later pass has brought another object to a call that was replayed."""


def solve(
    program: Program, settings: Settings, body: Body, effects: list[Effect], site_count: int, recordings: Recordings
) -> "Solver":
    """Raises TooComplexError. It starts again, at most twice, to follow calls for which a recording did not do."""

    def attempt(unrecorded: Container[int]) -> Solver:
        return Solver(program, settings, Frame(body, effects), site_count, recordings, unrecorded)

    solver = attempt(())
    if not solver.run():
        solver = attempt(solver.open_calls())
        if not solver.run():
            solver = attempt({effect.instruction.bci for effect in effects})
            solver.run()
    return solver


class Solver:
    def __init__(
        self,
        program: Program,
        settings: Settings,
        root: Frame,
        site_count: int,
        recordings: Recordings,
        unrecorded: Container[int],
    ) -> None:
        """The calls at the bcis in `unrecorded` are followed even if there is a recording."""
        self._program = program
        self._settings = settings
        self._root = root
        self._site_count = site_count
        self._things_made: list[Thing] = []
        self.sites: dict[int, Thing] = {}
        """What the analysed method itself allocates, by bci."""
        self.locks: dict[tuple[Frame, int], Things] = {}
        self._undecided: list[Thing] = []
        self._recordings = recordings
        self._unrecorded = unrecorded
        self._recording: Recording | None = None
        self._recorded: dict[int, list[Things]] = {}
        """The arguments and the result of each call that was recorded or replayed, by bci."""
        self._replayed: set[int] = set()
        self._is_first_pass = True
        self._steps = 0
        self._changes = 0

    def run(self) -> bool:
        """False if a call that was replayed must be followed after all."""
        try:
            self._run(self._root)
            self._is_first_pass = False
            while not self._all_escape():
                if not self._replayed.isdisjoint(self.open_calls()):
                    return False
                if self._root.ran_at == self._changes:
                    break
                self._run(self._root)
            spread_obstacles(self._things_made)
        except _NewArgumentsError:
            return False
        finally:
            for thing in self._things_made:
                thing.cells.clear()  # a Step is hidden from the collector, so its cycles must be undone
        return True

    def open_calls(self) -> set[int]:
        """A replay leaves no frames to come back to, so it does only for a call whose objects have all escaped."""
        return {bci for bci, operands in self._recorded.items() if not _have_escaped(operands)}

    def _all_escape(self) -> bool:
        while self._undecided and self._undecided[-1].level >= ASSUMED:  # a level never falls
            self._undecided.pop()
        return not self._undecided and len(self.sites) == self._site_count

    def _run(self, frame: Frame) -> None:
        if frame.ran_at == self._changes:
            return
        frame.ran_at = self._changes
        self._spend(len(frame.effects))
        values = frame.values
        for effect in frame.effects:
            bci = effect.instruction.bci
            operands = []
            for value in effect.operands:
                things = values.get(value)
                operands.append(things if things and len(things) == 1 else self._things(frame, value, bci))
            match effect.kind:
                case "call":
                    result = self._call_site(frame, effect, operands)
                    if effect.gives_reference:
                        self._define(frame, bci, result)
                case "store":
                    self._store(frame, effect, operands)
                case "load":
                    self._define(frame, bci, self._load(operands[0], self._cell(frame, effect, operands)))
                case "allocate":
                    self._allocate(frame, effect, operands)
                case "return" if frame is self._root:
                    self._escape(operands, GLOBAL, frame.step(bci, "returned"))
                case "return":
                    frame.returned = frame.returned | operands[0]
                case "publish":
                    assert effect.member is not None
                    self._escape(operands[:1], GLOBAL, frame.step(bci, _stored_in(effect.member)))
                case "throw":
                    self._escape(operands, GLOBAL, frame.step(bci, "thrown"))
                case "lock" if frame.inlined:
                    self.locks[frame, bci] = operands[0]

    def _spend(self, steps: int) -> None:
        self._steps += steps
        if self._steps > MAX_STEPS:
            raise TooComplexError

    def _things(self, frame: Frame, value: Value, bci: int) -> Things:
        if isinstance(value, int) and value >= flow.ZERO:
            return _constant(value)
        things: Things = {}
        for source in flow.sources_of(value):
            things |= _constant(source) if source >= flow.ZERO else frame.values.get(source, {})
        if len(things) > 1:
            self._spend(len(things))
            _obstruct(things, frame, bci, "merged with another value and then used")
        return things

    def _define(self, frame: Frame, source: int, things: Things) -> None:
        known = frame.values.get(source)
        if not known:
            frame.values[source] = things
            self._changes += len(things)
        elif known is not things and not things.keys() <= known.keys():
            frame.values[source] = known | things
            self._changes += 1

    def _escape(self, operands: Iterable[Things], level: int, cause: Step) -> None:
        for things in operands:
            for thing in things:
                if thing.level < level:
                    thing.escape(level, cause)
                    self._changes += 1
                    if self._recording:
                        self._recording.changes.append(Change(thing, cause, level))

    def _create(self, frame: Frame, bci: int, type_: str) -> Thing:
        thing = Thing(type_)
        self._things_made.append(thing)
        if self._recording:
            self._recording.created.append(thing)
        self._define(frame, bci, {thing: None})
        if not frame.inlined:
            self._escape([{thing: None}], ARGUMENT, frame.step(bci, "allocated", remark=", which is not inlined"))
        return thing

    def _allocate(self, frame: Frame, effect: Effect, lengths: list[Things]) -> None:
        bci = effect.instruction.bci
        if bci not in frame.values:
            thing = self._create(frame, bci, frame.body.unit.allocated_type(effect.instruction))
            if frame is self._root:
                self.sites[bci] = thing
                self._undecided.append(thing)
            if not lengths:
                self._check_class(thing, frame, bci)
        if lengths:
            (thing,) = array = frame.values[bci]
            thing.length = _as_constant(lengths[0])
            if effect.instruction.op == "multianewarray":
                _obstruct(array, frame, bci, what := "created with several dimensions at once")
                self._take(thing, None, OUTSIDE, frame.step(bci, what, thing))
            elif thing.length is None:
                _obstruct(array, frame, bci, "given a length that is not a constant")
            elif thing.length > (limit := self._settings.max_array_length):
                _obstruct(array, frame, bci, f"given more than {limit} elements")

    def _check_class(self, thing: Thing, frame: Frame, bci: int) -> None:
        why = self._program.escapes_at_birth(thing.type)
        if isinstance(why, Unknown):
            self._escape([{thing: None}], ASSUMED, frame.step(bci, "created", remark=f", of a class {why.why}"))
        elif why:
            self._escape([{thing: None}], GLOBAL, frame.step(bci, "created", remark=f", and {why}"))
        elif len(self._program.layouts.of(thing.type).fields) > _MAX_SCALAR_FIELDS:
            _obstruct({thing: None}, frame, bci, f"created with more than {_MAX_SCALAR_FIELDS} fields")

    def _cell(self, frame: Frame, effect: Effect, operands: list[Things]) -> Cell:
        if effect.member:
            return effect.member.name  # fields of one name share a cell, which is safe
        if self._recording:
            self._recording.indices.update(operands[1])
        index = _as_constant(operands[1])
        if index is None:
            _obstruct(operands[0], frame, effect.instruction.bci, "indexed with a variable")
        return index

    def _load(self, holders: Things, cell: Cell) -> Things:
        loaded: Things = {}
        for holder in holders:
            if holder.level < ASSUMED:
                cells = holder.cells
                held = [*cells.values()] if cell is None else [cells[key] for key in (cell, None) if key in cells]
                for each in held:
                    self._spend(len(each))
                    loaded |= dict.fromkeys(each)
                if not any(held):
                    loaded[NOTHING] = None
            elif holder is not NOTHING:
                loaded[FOREIGN] = None
        return loaded

    def _store(self, frame: Frame, effect: Effect, operands: list[Things]) -> None:
        cell, field, bci = self._cell(frame, effect, operands), effect.member, effect.instruction.bci
        if len(field.descriptor) > 1 if field else effect.instruction.op == "aastore":
            what = _stored_in(field) if field else "stored in an array"
            for holder in operands[0]:
                self._hold(holder, cell, operands[-1], frame.step(bci, what, holder))
            if not self._settings.replaces_nested:
                _obstruct(operands[-1], frame, bci, what, _NOT_NESTED)

    def _hold(self, holder: Thing, cell: Cell, things: Things, store: Step) -> None:
        self._spend(len(things))
        if holder.level < ASSUMED:
            self._take(holder, cell, things, store)
        if holder.level and holder is not NOTHING:
            self._escape([things], holder.level, store)

    def _take(self, holder: Thing, cell: Cell, things: Things, store: Step) -> None:
        held = holder.cells.setdefault(cell, {})
        for thing in things:
            if thing not in held:
                held[thing] = store
                self._changes += 1
                if self._recording:
                    self._recording.changes.append(Change(thing, store, None, cell))

    def _call_site(self, frame: Frame, effect: Effect, arguments: list[Things]) -> Things:
        instruction, unit = effect.instruction, frame.body.unit
        assert effect.member is not None
        if instruction.op != "invokedynamic":
            return self._call(frame, instruction.bci, instruction.op, effect.member, unit, arguments)
        bci, made = instruction.bci, unit.lambda_at(instruction)
        if made is None:
            self._escape(arguments, ASSUMED, frame.step(bci, f"passed to the invokedynamic `{effect.member.name}`"))
            return OUTSIDE
        thing = next(iter(frame.values[bci])) if bci in frame.values else self._create(frame, bci, "lambda")
        thing.made, thing.length = made, len(arguments)
        for number, captured in enumerate(arguments):
            self._hold(thing, number, captured, frame.step(bci, "captured in a lambda", thing))
        return {}

    def _call(
        self, frame: Frame, bci: int, op: str, callee: MemberRef, unit: Unit, arguments: list[Things], hops: int = 0
    ) -> Things:
        """What it may return. `hops` counts the lambdas that it has gone through."""
        if callee in _HARMLESS_CONSTRUCTORS or (
            callee.name == _GET_CLASS[0] and op in _VIRTUAL and callee[1:] == _GET_CLASS
        ):
            return OUTSIDE
        if callee in _NULL_CHECKS and arguments:
            self._escape(arguments[1:], GLOBAL, frame.step(bci, f"passed to {_label(callee)} as its message"))
            return arguments[0]
        if _have_escaped(arguments):
            return OUTSIDE if all(arguments) else {}  # an empty operand is one that is not known yet
        if frame is self._root and not hops:
            if self._is_first_pass and bci not in self._unrecorded:
                return self._replay_or_record(bci, op, callee, arguments)
            if bci in self._replayed:
                raise _NewArgumentsError
        return self._dispatch(frame, bci, op, callee, unit, arguments, hops)

    def _replay_or_record(self, bci: int, op: str, callee: MemberRef, arguments: list[Things]) -> Things:
        root, inputs = self._root, Inputs(arguments)
        unit, undecided = root.body.unit, self._last_undecided(inputs)
        if inputs.is_too_large:
            return self._dispatch(root, bci, op, callee, unit, arguments, 0)
        super_of = unit if op == "invokespecial" and callee.name != "<init>" else None
        key = op, callee, super_of, undecided, *inputs.shape
        if (known := self._recordings.get(key)) and known.fits(inputs, root.body):
            self._spend(known.steps)  # so that no verdict depends on what was recorded before
            self._replayed.add(bci)
            result = known.replay(inputs, root.body, bci, self._things_made)
        else:
            recording = self._recording = Recording(inputs)
            steps = self._steps
            result = self._dispatch(root, bci, op, callee, unit, arguments, 0)
            self._recording = None
            recording.finish(result, self._steps - steps)
            if root.body not in recording.bodies:
                self._recordings[key] = recording
        self._recorded[bci] = [*arguments, result]
        return result

    def _last_undecided(self, inputs: Inputs) -> tuple[int, ...] | None:
        """The inputs whose escape would decide the whole method, and so cut the call short."""
        if len(self.sites) < self._site_count:
            return None
        self._spend(len(self._undecided))
        self._undecided = [thing for thing in self._undecided if thing.level < ASSUMED]
        numbers = tuple(inputs.numbers.get(thing, -1) for thing in self._undecided)
        return None if -1 in numbers else numbers

    def _dispatch(
        self, frame: Frame, bci: int, op: str, callee: MemberRef, unit: Unit, arguments: list[Things], hops: int
    ) -> Things:
        if op not in _VIRTUAL:
            return self._enter(frame, bci, callee, self._program.target(op, callee, unit, None), arguments)
        results: Things = {}
        for receiver in arguments[0]:
            if receiver is NOTHING:
                continue
            self._spend(1)
            passed = [{receiver: None}, *arguments[1:]]
            made = receiver.made
            if made is None:
                target = self._program.target(op, callee, unit, receiver.type or None)
                results |= self._enter(frame, bci, callee, target, passed)
            elif made.signature == callee[1:] and hops < MAX_DEPTH:
                passed[:1] = [self._load({receiver: None}, number) for number in range(receiver.length or 0)]
                results |= self._call(frame, bci, made.op, made.target, made.host, passed, hops + 1)
                if len(method_type(made.target.descriptor).returns) == 1:
                    results |= OUTSIDE  # the lambda may box it
            else:
                results |= self._enter(frame, bci, callee, Unknown("which is not followed on a lambda"), passed)
        return results

    def _enter(
        self, frame: Frame, bci: int, callee: MemberRef, target: Body | Unknown, arguments: list[Things]
    ) -> Things:
        if self._all_escape():
            return OUTSIDE  # no callee can change a verdict now
        entered = self._frame_of(frame, bci, target, len(arguments)) if isinstance(target, Body) else target
        if isinstance(entered, Unknown):
            self._escape(arguments, ASSUMED, frame.step(bci, _passed_to(callee, entered.why)))
            return OUTSIDE
        if not entered.inlined:
            self._escape(arguments, ARGUMENT, frame.step(bci, _passed_to(callee, self._settings.why_not_inlined)))
        for number, things in enumerate(arguments):
            self._define(entered, flow.FIRST_PARAMETER - number, things)
        self._run(entered)
        return entered.returned

    def _frame_of(self, caller: Frame, bci: int, body: Body, argument_count: int) -> Frame | Unknown:
        if frame := caller.callees.get((bci, body)):
            return frame
        if self._recording:
            self._recording.bodies.add(body)
        method = body.method
        if argument_count != len(method_type(method.descriptor).parameters) + (0 if method.flags & ACC_STATIC else 1):
            return Unknown("which does not fit the call")
        if body in caller.path:
            return Unknown("which is recursive")
        if len(caller.path) > MAX_DEPTH:
            return Unknown(f"which is more than {MAX_DEPTH} calls deep")
        if len(caller.followed) >= MAX_CALLEES:
            return Unknown(f"which is past the {MAX_CALLEES} callees that are followed")
        assert body.code is not None and body.effects is not None
        inlined = caller.inlined and len(body.code.bytecode) <= self._settings.max_inlined_bytes
        frame = caller.callees[bci, body] = Frame(body, body.effects, caller, bci, inlined)
        return frame


def _have_escaped(arguments: list[Things]) -> bool:
    for things in arguments:
        for thing in things:
            if thing.level < ASSUMED:
                return False
    return True


def _obstruct(things: Things, frame: Frame, bci: int, what: str, remark: str = "") -> None:
    for thing in things:
        if thing.level < ASSUMED and thing.obstacle is None:
            thing.obstacle = frame.step(bci, what, remark=remark)


@cache
def _constant(source: int) -> Things:
    return {Thing(level=GLOBAL, constant=source - flow.ZERO): None}


def _as_constant(things: Things) -> int | None:
    return next(iter(things)).constant if len(things) == 1 else None


@lru_cache(maxsize=1 << 12)
def _stored_in(field: MemberRef) -> str:
    return f"stored in {_label(field)}"


@lru_cache(maxsize=1 << 12)
def _passed_to(callee: MemberRef, why: str) -> str:
    return f"passed to {_label(callee)} ({why})"


def _label(member: MemberRef) -> str:
    return f"`{member.owner.rpartition('.')[2].rstrip(';')}.{member.name}`"
