"""Following the objects of one method through its callees until nothing more changes.

Variables are followed along the control flow; fields and elements hold whatever is ever stored in them. The result
errs only towards escaping.
"""

from collections import Counter
from collections.abc import Sequence
from functools import cache

from layoutinspect.classfile.descriptors import method_type
from layoutinspect.classfile.pool import MemberRef
from layoutinspect.classfile.shape import ACC_STATIC
from layoutinspect.escapes import flow
from layoutinspect.escapes.flow import Effect, TooComplexError, Value
from layoutinspect.escapes.graph import FOREIGN, NOTHING, Cell, Frame, Level, Step, Thing, Things
from layoutinspect.escapes.program import Body, Program, Unit, Unknown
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
_GET_CLASS = ("getClass", "()Ljava/lang/Class;")
_OUTSIDE: Things = {FOREIGN: None}
_FIXED = {flow.OTHER: _OUTSIDE, flow.NULL: {NOTHING: None}}


class Solver:
    def __init__(self, program: Program, settings: Settings, body: Body, site_count: int) -> None:
        self._program = program
        self._site_count = site_count
        self._settings = settings
        self.root = Frame(body)
        self.things: list[Thing] = []
        self.sites: dict[int, Thing] = {}
        """What the analysed method itself allocates, by bci."""
        self._undecided: list[Thing] = []
        self.locks: dict[tuple[Frame, int], Things] = {}
        self._spent: Counter[Frame] = Counter()
        self._steps = 0
        self._changes = 0

    def solve(self) -> None:
        """Raises TooComplexError."""
        effects, method = self.root.body.effects, self.root.body.method
        if effects is None:
            raise TooComplexError
        for number in range(len(method_type(method.descriptor).parameters) + 1):
            self.root.values[flow.FIRST_PARAMETER - number] = _OUTSIDE
        while self.root.ran_at != self._changes:
            self._run(self.root)
            if self._all_escape():
                break

    def _all_escape(self) -> bool:
        while self._undecided and self._undecided[-1].level >= Level.ASSUMED:  # a level never falls
            self._undecided.pop()
        return len(self.sites) == self._site_count and not self._undecided

    def _run(self, frame: Frame) -> None:
        if frame.ran_at == self._changes:
            return
        frame.ran_at = self._changes
        for effect in frame.body.effects or ():
            bci = effect.instruction.bci
            operands = [self._things(frame, value, bci) for value in effect.operands]
            self._spend(1 + sum(map(len, operands)))
            match effect.kind:
                case "call":
                    self._define(frame, bci, self._call_site(frame, effect, operands))
                case "allocate":
                    self._allocate(frame, effect, operands)
                case "load":
                    self._define(frame, bci, self._load(operands[0], self._cell(frame, effect, operands)))
                case "store":
                    self._store(frame, effect, operands)
                case "publish":
                    assert effect.member is not None
                    self._escape(operands[:1], Level.GLOBAL, Step(f"stored in {_label(effect.member)}", frame, bci))
                case "throw":
                    self._escape(operands, Level.GLOBAL, Step("thrown", frame, bci))
                case "return" if frame is self.root:
                    self._escape(operands, Level.GLOBAL, Step("returned", frame, bci))
                case "return":
                    frame.returned |= operands[0]
                case "lock" if frame.inlined:
                    self.locks[frame, bci] = operands[0]

    def _spend(self, steps: int) -> None:
        self._steps += steps
        if self._steps > MAX_STEPS:
            raise TooComplexError

    def _things(self, frame: Frame, value: Value, bci: int) -> Things:
        if len(value) == 1:  # by far the most common
            (only,) = value
            if (known := frame.values.get(only)) and len(known) == 1:
                return known.copy()
        things: Things = {}
        for source in value:
            if source >= flow.ZERO:
                things[_constant(source - flow.ZERO)] = None
            else:
                things |= _FIXED.get(source) or frame.values.get(source) or {}
        if len(things) > 1:
            for thing in things:
                if thing.obstacle is None and thing.level < Level.ASSUMED:
                    thing.obstacle = Step("merged with another value and then used", frame, bci)
        return things

    def _define(self, frame: Frame, source: int, things: Things) -> None:
        known = frame.values.setdefault(source, {})
        before = len(known)
        known |= things
        self._changes += len(known) - before

    def _escape(self, operands: Sequence[Things], level: Level, cause: Step) -> None:
        for things in operands:
            for thing in things:
                self._changes += thing.escape(level, cause)

    def _create(self, frame: Frame, bci: int, type_: str) -> Thing:
        thing = Thing(type_)
        self.things.append(thing)
        self._define(frame, bci, {thing: None})
        if not frame.inlined:
            thing.escape(Level.ARGUMENT, Step("allocated", frame, bci, remark=", which is not inlined"))
        return thing

    def _allocate(self, frame: Frame, effect: Effect, lengths: list[Things]) -> None:
        bci = effect.instruction.bci
        if bci not in frame.values:
            thing = self._create(frame, bci, frame.body.unit.allocated_type(effect.instruction))
            if frame is self.root:
                self.sites[bci] = thing
                self._undecided.append(thing)
            if not lengths:
                self._check_class(thing, frame, bci)
        if lengths:
            (thing,) = frame.values[bci]
            thing.length = _as_constant(lengths[0])
            if effect.instruction.op == "multianewarray":
                thing.obstruct(created := Step("created with several dimensions at once", frame, bci))
                thing.cells.setdefault(None, {})[FOREIGN] = created
            elif thing.length is None:
                thing.obstruct(Step("given a length that is not a constant", frame, bci))
            elif thing.length > (limit := self._settings.max_array_length):
                thing.obstruct(Step(f"given more than {limit} elements", frame, bci))

    def _check_class(self, thing: Thing, frame: Frame, bci: int) -> None:
        why = self._program.escapes_at_birth(thing.type)
        if isinstance(why, Unknown):
            thing.escape(Level.ASSUMED, Step("created", frame, bci, remark=f", of a class {why.why}"))
        elif why:
            thing.escape(Level.GLOBAL, Step("created", frame, bci, remark=f", and {why}"))
        elif len(self._program.layouts.of(thing.type).fields) > _MAX_SCALAR_FIELDS:
            thing.obstruct(Step(f"created with more than {_MAX_SCALAR_FIELDS} fields", frame, bci))

    def _cell(self, frame: Frame, effect: Effect, operands: list[Things]) -> Cell:
        if effect.member:
            return effect.member.name  # fields of one name share a cell, which is safe
        index = _as_constant(operands[1])
        if index is None:
            for array in operands[0]:
                array.obstruct(Step("indexed with a variable", frame, effect.instruction.bci))
        return index

    def _load(self, holders: Things, cell: Cell) -> Things:
        loaded: Things = {}
        for holder in holders:
            if holder.level >= Level.ASSUMED:
                loaded |= _OUTSIDE if holder is not NOTHING else {}
                continue
            cells = holder.cells.values() if cell is None else (holder.cells.get(key, {}) for key in (cell, None))
            held = dict.fromkeys(thing for each in cells for thing in each)
            self._spend(len(held))
            loaded |= held or _FIXED[flow.NULL]
        return loaded

    def _store(self, frame: Frame, effect: Effect, operands: list[Things]) -> None:
        cell, field = self._cell(frame, effect, operands), effect.member
        if len(field.descriptor) > 1 if field else effect.instruction.op == "aastore":
            what = f"stored in {_label(field) if field else 'an array'}"
            for holder in operands[0]:
                self._hold(holder, cell, operands[-1], Step(what, frame, effect.instruction.bci, holder))
            if not self._settings.replaces_nested:
                for thing in operands[-1]:
                    thing.obstruct(Step(what, frame, effect.instruction.bci, remark=_NOT_NESTED))

    def _hold(self, holder: Thing, cell: Cell, things: Things, store: Step) -> None:
        self._spend(len(things))
        if holder is NOTHING:
            return
        if holder.level < Level.ASSUMED:
            held = holder.cells.setdefault(cell, {})
            self._changes += not things.keys() <= held.keys()
            for thing in things:
                held.setdefault(thing, store)
        self._escape([things], holder.level, store)

    def _call_site(self, frame: Frame, effect: Effect, arguments: list[Things]) -> Things:
        instruction, unit = effect.instruction, frame.body.unit
        assert effect.member is not None
        if instruction.op != "invokedynamic":
            return self._call(frame, instruction.bci, instruction.op, effect.member, unit, arguments)
        bci, made = instruction.bci, unit.lambda_at(instruction)
        if made is None:
            what = f"passed to the invokedynamic `{effect.member.name}`"
            self._escape(arguments, Level.ASSUMED, Step(what, frame, bci))
            return _OUTSIDE
        thing = next(iter(frame.values[bci])) if bci in frame.values else self._create(frame, bci, "lambda")
        thing.made, thing.length = made, len(arguments)
        for number, captured in enumerate(arguments):
            self._hold(thing, number, captured, Step("captured in a lambda", frame, bci, thing))
        return {}

    def _call(
        self, frame: Frame, bci: int, op: str, callee: MemberRef, unit: Unit, arguments: list[Things], hops: int = 0
    ) -> Things:
        """What it may return. `hops` counts the lambdas that it has gone through."""
        self._spend(1)
        is_virtual = op in ("invokevirtual", "invokeinterface")
        if callee in _HARMLESS_CONSTRUCTORS or (is_virtual and callee[1:] == _GET_CLASS):
            return _OUTSIDE
        if callee in _NULL_CHECKS and arguments:
            self._escape(arguments[1:], Level.GLOBAL, Step(f"passed to {_label(callee)} as its message", frame, bci))
            return arguments[0]
        if all(thing.level >= Level.ASSUMED for things in arguments for thing in things):
            return _OUTSIDE if all(arguments) else {}  # an empty operand is one that is not known yet
        if not is_virtual:
            return self._enter(frame, bci, callee, self._program.target(op, callee, unit, None), arguments)
        results: Things = {}
        for receiver in [each for each in arguments[0] if each is not NOTHING]:
            passed = [{receiver: None}, *arguments[1:]]
            made = receiver.made
            if made is None:
                target = self._program.target(op, callee, unit, receiver.type or None)
                results |= self._enter(frame, bci, callee, target, passed)
            elif made.signature == callee[1:] and hops < MAX_DEPTH:
                passed[:1] = [self._load({receiver: None}, number) for number in range(receiver.length or 0)]
                results |= self._call(frame, bci, made.op, made.target, made.host, passed, hops + 1)
                if len(method_type(made.target.descriptor).returns) == 1:
                    results |= _OUTSIDE  # the lambda may box it
            else:
                results |= self._enter(frame, bci, callee, Unknown("which is not followed on a lambda"), passed)
        return results

    def _enter(
        self, frame: Frame, bci: int, callee: MemberRef, target: Body | Unknown, arguments: list[Things]
    ) -> Things:
        if self._all_escape():
            return _OUTSIDE  # no callee can change a verdict now
        entered = self._frame_of(frame, bci, target, len(arguments)) if isinstance(target, Body) else target
        if isinstance(entered, Unknown):
            self._escape(arguments, Level.ASSUMED, _passing(callee, frame, bci, entered.why))
            return _OUTSIDE
        if not entered.inlined:
            self._escape(arguments, Level.ARGUMENT, _passing(callee, frame, bci, self._settings.why_not_inlined))
        for number, things in enumerate(arguments):
            self._define(entered, flow.FIRST_PARAMETER - number, things)
        self._run(entered)
        return entered.returned

    def _frame_of(self, caller: Frame, bci: int, body: Body, argument_count: int) -> Frame | Unknown:
        if (bci, body) not in caller.callees:
            method = body.method
            if argument_count != len(method_type(method.descriptor).parameters) + (
                0 if method.flags & ACC_STATIC else 1
            ):
                return Unknown("which does not fit the call")
            if caller.is_within(body):
                return Unknown("which is recursive")
            if caller.depth >= MAX_DEPTH:
                return Unknown(f"which is more than {MAX_DEPTH} calls deep")
            if self._spent[caller.outermost] >= MAX_CALLEES:
                return Unknown(f"which is past the {MAX_CALLEES} callees that are followed")
            assert body.code is not None
            inlined = caller.inlined and len(body.code.bytecode) <= self._settings.max_inlined_bytes
            frame = caller.callees[bci, body] = Frame(body, caller, bci, inlined)
            self._spent[frame.outermost] += 1
        return caller.callees[bci, body]


@cache
def _constant(value: int) -> Thing:
    return Thing(level=Level.GLOBAL, constant=value)


def _as_constant(things: Things) -> int | None:
    return next(iter(things)).constant if len(things) == 1 else None


def _passing(callee: MemberRef, frame: Frame, bci: int, why: str) -> Step:
    return Step(f"passed to {_label(callee)} ({why})", frame, bci)


def _label(member: MemberRef) -> str:
    return f"`{member.owner.rpartition('.')[2].rstrip(';')}.{member.name}`"
