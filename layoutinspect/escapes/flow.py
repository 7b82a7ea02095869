"""One method, reduced to what it does with the references that the analysis follows.

Local variables and the operand stack are traced away: each operand becomes the *sources* that it can come from.
A source is the bci of the instruction that made the value, a parameter, an int constant, NULL or OTHER. What is done
with the last three alone has no effect, and gives OTHER.
"""

from bisect import bisect_left
from collections.abc import Iterable
from functools import lru_cache
from heapq import heappop, heappush
from itertools import accumulate, pairwise
from operator import attrgetter
from typing import Literal

from msgspec import Struct

from layoutinspect.classfile.code import Code, Handler
from layoutinspect.classfile.descriptors import method_type, slots
from layoutinspect.classfile.instructions import ENDS, INVOKES, JUMPS, Instruction
from layoutinspect.classfile.pool import ConstantPool, MemberRef
from layoutinspect.classfile.reader import Member
from layoutinspect.classfile.shape import ACC_STATIC, ACC_SYNCHRONIZED
from layoutinspect.classfile.stack import FIXED_EFFECTS, SHUFFLES, jump_targets, stack_effect
from layoutinspect.errors import ClassFormatError

Value = int | frozenset[int]
"""One source, or several."""
Kind = Literal["allocate", "load", "store", "publish", "call", "return", "throw", "lock", "use"]

NULL, OTHER, FIRST_PARAMETER = -1, -2, -3
"""Parameters count downwards, the receiver first."""
ZERO = 1 << 16
"""The constant n is ZERO + n, which is above any bci."""

ALLOCATIONS = frozenset(("new", "newarray", "anewarray", "multianewarray"))

MAX_STEPS = 10_000_000
"""Instructions run and variables compared, in one method."""

_UNFOLLOWED = frozenset((NULL, OTHER, *range(ZERO, ZERO + (1 << 15))))
_BRANCHES = JUMPS | {"switch"}
_ONE_SLOT, _SLOTS = (OTHER,), {descriptor: (OTHER,) * slots(descriptor) for descriptor in "JDV"}
_BCI = attrgetter("bci")


class TooComplexError(Exception):
    """A budget ran out."""


class Effect(Struct, gc=False):
    kind: Kind
    instruction: Instruction
    operands: tuple[Value, ...]
    """In stack order: holder, index and stored value; or the arguments, one for each parameter."""
    member: MemberRef | None = None
    """The field or method. None for an array element."""
    gives_reference: bool = False
    """Of a call."""


_KINDS: dict[str, Kind] = {
    **dict.fromkeys(ALLOCATIONS, "allocate"),
    **dict.fromkeys(("getfield", *(prefix + "aload" for prefix in "ilfdabcs")), "load"),
    **dict.fromkeys(("putfield", *(prefix + "astore" for prefix in "ilfdabcs")), "store"),
    **dict.fromkeys(
        ("ifnull", "ifnonnull", "if_acmpeq", "if_acmpne", "monitorexit", "arraylength", "instanceof"), "use"
    ),
    "putstatic": "publish",
    "areturn": "return",
    "athrow": "throw",
    "monitorenter": "lock",
}
"""The ops besides calls that can do something with a reference."""

_HANDLING = {
    **dict.fromkeys(FIXED_EFFECTS, "other"),
    **{op: "push" for op, effect in FIXED_EFFECTS.items() if effect == (0, 1)},
    **dict.fromkeys(_KINDS, "other"),
    **dict.fromkeys(_BRANCHES | ENDS, "leave"),
    **dict.fromkeys(SHUFFLES, "shuffle"),
    **dict.fromkeys(INVOKES, "call"),
    **dict.fromkeys(("getfield", "putfield", "getstatic", "putstatic"), "field"),
    **dict.fromkeys(("iload", "fload", "aload"), "read"),
    **dict.fromkeys(("iinc", *(prefix + "store" for prefix in "ilfda")), "write"),
    **{op: op for op in ("dup", "iconst", "aconst_null")},
}


def effects_of(
    method: Member, code: Code, instructions: list[Instruction], pool: ConstantPool, is_callee: bool
) -> list[Effect]:
    """In bci order, without those of unreachable code. Only a callee's parameters are followed."""
    try:
        return _Tracer(code, instructions, pool).trace(method, is_callee)
    except IndexError:
        raise ClassFormatError("corrupt class file: code misuses its stack or its local variables") from None


def sources_of(value: Value) -> frozenset[int]:
    return frozenset((value,)) if isinstance(value, int) else value


class _Tracer:
    def __init__(self, code: Code, instructions: list[Instruction], pool: ConstantPool) -> None:
        self._code = code
        self._instructions = instructions
        self._pool = pool
        self._effects: dict[int, Effect] = {}
        self._entries: dict[int, list[Value]] = {}
        """For each block reached, the local variables and then the stack."""
        self._pending: list[int] = []
        self._queued: set[int] = set()
        self._steps = 0
        branches = [each for each in instructions if each.op in _BRANCHES]
        self._after_jsr = [instructions[self._position(each.bci) + 1].bci for each in branches if each.op == "jsr"]
        leaders = {0, *self._after_jsr, *(bci for handler in code.handlers for bci in (handler.start, handler.target))}
        for branch in branches:
            leaders.update(jump_targets(branch))
        starts = sorted(leaders)
        positions = [*map(self._position, starts), len(instructions)]
        self._blocks = dict(zip(starts, pairwise(positions), strict=True))
        """Each has one way in, and may have several ways out."""

    def _position(self, bci: int) -> int:
        return bisect_left(self._instructions, bci, key=_BCI)

    def trace(self, method: Member, is_callee: bool) -> list[Effect]:
        has_receiver = not method.flags & ACC_STATIC
        size, arguments, _ = _call_slots(method.descriptor, has_receiver)
        if size > self._code.max_locals:
            raise IndexError
        state: list[Value] = [OTHER] * self._code.max_locals
        if is_callee:
            for number, slot in enumerate(arguments):
                state[slot] = FIRST_PARAMETER - number
            if has_receiver and method.flags & ACC_SYNCHRONIZED:
                self._effects[-1] = Effect("lock", self._instructions[0], (state[0],))
        self._reach(0, state)
        while self._pending:
            self._queued.remove(bci := heappop(self._pending))
            self._run_block(bci)
        return [self._effects[bci] for bci in sorted(self._effects)]

    def _reach(self, bci: int, state: list[Value]) -> None:
        self._steps += 1 + len(state)
        if self._steps > MAX_STEPS:
            raise TooComplexError
        known = self._entries.get(bci)
        if known is not None and state != known:
            if len(known) != len(state):
                raise IndexError
            state = [old if new == old else _merged(old, new) for old, new in zip(known, state, strict=True)]
        if state != known:
            self._entries[bci] = state
            if bci not in self._queued:
                self._queued.add(bci)
                heappush(self._pending, bci)

    def _reach_handlers(self, handlers: list[Handler], bci: int, variables: list[Value]) -> None:
        self._steps += len(handlers)
        for handler in handlers:
            if handler.start <= bci < handler.end:
                self._reach(handler.target, [*variables, OTHER])

    def _run_block(self, bci: int) -> None:
        entry, count, handlers = self._entries[bci], self._code.max_locals, self._code.handlers
        variables, stack = entry[:count], entry[count:]
        if handlers:
            self._reach_handlers(handlers, bci, variables)
        start, end = self._blocks[bci]
        self._steps += end - start
        for instruction in self._instructions[start:end]:  # the commonest first
            handling = _HANDLING[instruction.op]
            if handling == "read":
                stack.append(variables[instruction.operand])
            elif handling == "call":
                self._call(instruction, stack)
            elif handling == "iconst":
                stack.append(ZERO + instruction.operand if instruction.operand >= 0 else OTHER)
            elif handling == "dup":
                stack.append(stack[-1])
            elif handling == "push":
                stack.append(OTHER)
            elif handling == "field":
                self._access(instruction, stack)
            elif handling == "aconst_null":
                stack.append(NULL)
            elif handling == "write":
                taken = FIXED_EFFECTS[instruction.op][0]
                value = stack.pop() if taken == 1 else OTHER
                if taken == 2:
                    _pop(stack, taken)
                if variables[instruction.operand] != value:
                    variables[instruction.operand] = value
                    if handlers:
                        self._reach_handlers(handlers, instruction.bci, variables)
            else:
                taken, given = FIXED_EFFECTS.get(instruction.op) or stack_effect(instruction, self._pool)
                operands = _pop(stack, taken)
                if handling == "shuffle":
                    stack += [operands[at] for at in SHUFFLES[instruction.op]]
                elif instruction.op in _KINDS and self._note(instruction, operands):
                    stack.append(instruction.bci)
                elif given:
                    stack += [OTHER] * given
                if handling == "leave":
                    for target in self._targets(instruction):
                        self._reach(target, variables + stack)
                    if instruction.op in ENDS or instruction.op == "jsr":
                        return
        self._reach(self._instructions[end].bci, variables + stack)

    def _targets(self, instruction: Instruction) -> Iterable[int]:
        if instruction.op == "ret":
            return self._after_jsr  # to any caller, which is safe
        if instruction.op in JUMPS:
            return (instruction.operand,)
        return set(jump_targets(instruction)) if instruction.cases is not None else ()

    def _note(self, instruction: Instruction, operands: list[Value]) -> bool:
        """Whether it makes or loads a reference that is followed."""
        kind = _KINDS[instruction.op]
        if kind == "load":
            if operands[0] == OTHER:
                return False
        elif kind not in ("allocate", "return") and _UNFOLLOWED.issuperset(operands):
            return False
        self._effects[instruction.bci] = Effect(kind, instruction, tuple(operands))
        return kind == "allocate" or instruction.op == "aaload"

    def _access(self, instruction: Instruction, stack: list[Value]) -> None:
        op, field = instruction.op, self._pool.member(instruction.operand)
        result = _SLOTS.get(field.descriptor, _ONE_SLOT)
        if op == "getstatic":
            stack += result
        elif op == "getfield":
            holder = stack.pop()
            stack += result
            if holder != OTHER:
                self._effects[instruction.bci] = Effect("load", instruction, (holder,), field)
                if len(field.descriptor) > 1:
                    stack[-1] = instruction.bci
        else:
            operands = _pop(stack, len(result) + (op == "putfield"))
            if not _UNFOLLOWED.issuperset(operands):
                self._effects[instruction.bci] = Effect(_KINDS[op], instruction, tuple(operands[:2]), field)

    def _call(self, instruction: Instruction, stack: list[Value]) -> None:
        op = instruction.op
        if is_dynamic := op == "invokedynamic":
            callee = MemberRef("", *self._pool.dynamic(instruction.operand)[1:])
        else:
            callee = self._pool.member(instruction.operand)
        size, arguments, returns = _call_slots(callee.descriptor, not is_dynamic and op != "invokestatic")
        keep = len(stack) - size
        if keep < 0:
            raise IndexError
        operands = stack[keep:]
        stack[keep:] = _SLOTS.get(returns, _ONE_SLOT)
        if is_dynamic or not _UNFOLLOWED.issuperset(operands):
            if len(arguments) != size:
                operands = [operands[slot] for slot in arguments]
            self._effects[instruction.bci] = Effect("call", instruction, tuple(operands), callee, len(returns) > 1)
            if len(returns) > 1:
                stack[-1] = instruction.bci


@lru_cache(maxsize=1 << 16)
def _call_slots(descriptor: str, has_receiver: bool) -> tuple[int, list[int], str]:
    """How many slots the arguments take, the first slot of each, and the descriptor of the result."""
    parameters, returns = method_type(descriptor)
    *firsts, size = accumulate(map(slots, ("L", *parameters) if has_receiver else parameters), initial=0)
    return size, firsts, returns


def _merged(old: Value, new: Value) -> Value:
    sources = sources_of(old) | sources_of(new)
    return OTHER if sources <= _UNFOLLOWED else sources


def _pop(stack: list[Value], count: int) -> list[Value]:
    keep = len(stack) - count
    if keep < 0:
        raise IndexError
    popped = stack[keep:]
    del stack[keep:]
    return popped
