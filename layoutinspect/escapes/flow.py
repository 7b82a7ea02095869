"""One method, reduced to what it does with references.

Local variables and the operand stack are traced away: each operand becomes the set of *sources* that it can come from.
A source is the bci of the instruction that made the value, a parameter, an int constant, NULL or OTHER.
"""

from heapq import heappop, heappush
from typing import Literal

from msgspec import Struct

from layoutinspect.classfile.code import Code
from layoutinspect.classfile.descriptors import method_type, slots
from layoutinspect.classfile.instructions import ENDS, INVOKES, JUMPS, Instruction
from layoutinspect.classfile.pool import ConstantPool, MemberRef
from layoutinspect.classfile.reader import Member
from layoutinspect.classfile.shape import ACC_STATIC, ACC_SYNCHRONIZED
from layoutinspect.classfile.stack import FIXED_EFFECTS, SHUFFLES, jump_targets, stack_effect
from layoutinspect.errors import ClassFormatError

Value = frozenset[int]
Kind = Literal["allocate", "load", "store", "publish", "call", "return", "throw", "lock", "use"]

NULL, OTHER, FIRST_PARAMETER = -1, -2, -3
"""Parameters count downwards, the receiver first."""
ZERO = 1 << 16
"""The constant n is ZERO + n, which is above any bci."""

ALLOCATIONS = ("new", "newarray", "anewarray", "multianewarray")

MAX_STEPS = 10_000_000
"""Instructions run and variables compared, in one method."""

_OTHER, _NULL = frozenset({OTHER}), frozenset({NULL})


class TooComplexError(Exception):
    """A budget ran out."""


class Effect(Struct, gc=False):
    kind: Kind
    instruction: Instruction
    operands: tuple[Value, ...]
    """In stack order: holder, index and stored value; or the arguments, one for each parameter."""
    member: MemberRef | None = None
    """The field or method. None for an array element."""


_LOCAL_LOADS = {prefix + "load" for prefix in "ilfda"}
_LOCAL_STORES = {prefix + "store" for prefix in "ilfda"}
_KINDS: dict[str, Kind] = {
    **dict.fromkeys(ALLOCATIONS, "allocate"),
    **dict.fromkeys(("getfield", *(prefix + "aload" for prefix in "ilfdabcs")), "load"),
    **dict.fromkeys(("putfield", *(prefix + "astore" for prefix in "ilfdabcs")), "store"),
    **dict.fromkeys(
        ("ifnull", "ifnonnull", "if_acmpeq", "if_acmpne", "monitorexit", "arraylength", "instanceof"), "use"
    ),
    **dict.fromkeys(INVOKES, "call"),
    "putstatic": "publish",
    "areturn": "return",
    "athrow": "throw",
    "monitorenter": "lock",
}
"""The ops that can do something with a reference."""


def effects_of(method: Member, code: Code, instructions: list[Instruction], pool: ConstantPool) -> list[Effect]:
    """In bci order, without those of unreachable code."""
    try:
        return _Tracer(code, instructions, pool).trace(method)
    except IndexError:
        raise ClassFormatError("corrupt class file: code misuses its stack or its local variables") from None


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
        self._after_jsr: list[int] = []
        self._leaders = {bci for handler in code.handlers for bci in (handler.start, handler.target)}
        self._positions: dict[int, int] = {}
        for position, instruction in enumerate(instructions):
            self._positions[instruction.bci] = position
            if instruction.op in JUMPS or instruction.op == "switch":
                self._leaders.update(jump_targets(instruction))
                if instruction.op == "jsr":
                    self._after_jsr.append(instructions[position + 1].bci)
        self._leaders.update(self._after_jsr)

    def trace(self, method: Member) -> list[Effect]:
        receiver = () if method.flags & ACC_STATIC else ("L",)
        state: list[Value] = []
        for number, descriptor in enumerate((*receiver, *method_type(method.descriptor).parameters)):
            state += [frozenset({FIRST_PARAMETER - number})] if slots(descriptor) == 1 else [_OTHER, _OTHER]
        if len(state) > self._code.max_locals:
            raise IndexError
        if receiver and method.flags & ACC_SYNCHRONIZED:
            self._effects[-1] = Effect("lock", self._instructions[0], (state[0],))
        self._reach(0, state + [_OTHER] * (self._code.max_locals - len(state)))
        while self._pending:
            self._queued.remove(bci := heappop(self._pending))
            self._run_block(bci)
        return [self._effects[bci] for bci in sorted(self._effects)]

    def _reach(self, bci: int, state: list[Value]) -> None:
        self._steps += 1 + len(state)
        if self._steps > MAX_STEPS:
            raise TooComplexError
        known = self._entries.get(bci)
        if known is not None:
            if len(known) != len(state):
                raise IndexError
            state = [old if new <= old else old | new for old, new in zip(known, state, strict=True)]
        if state != known:
            self._entries[bci] = state
            if bci not in self._queued:
                self._queued.add(bci)
                heappush(self._pending, bci)

    def _reach_handlers(self, bci: int, variables: list[Value]) -> None:
        self._steps += len(self._code.handlers)
        for handler in self._code.handlers:
            if handler.start <= bci < handler.end:
                self._reach(handler.target, [*variables, _OTHER])

    def _run_block(self, start: int) -> None:
        entry, count = self._entries[start], self._code.max_locals
        variables, stack = entry[:count], entry[count:]
        self._reach_handlers(start, variables)
        for position in range(self._positions[start], len(self._instructions)):
            instruction = self._instructions[position]
            bci, op, operand = instruction.bci, instruction.op, instruction.operand
            if bci != start and bci in self._leaders:
                self._reach(bci, variables + stack)
                return
            self._steps += 1
            if op in _LOCAL_LOADS:
                stack += [variables[operand]] * FIXED_EFFECTS[op][1]
            elif op in _LOCAL_STORES or op == "iinc":
                variables[operand] = _OTHER if op == "iinc" else _pop(stack, FIXED_EFFECTS[op][0])[0]
                self._reach_handlers(bci, variables)
            else:
                self._run(instruction, stack)
                if op in JUMPS or op == "switch":
                    for target in set(jump_targets(instruction)):
                        self._reach(target, variables + stack)
                elif op == "ret":  # to any caller, which is safe
                    for target in self._after_jsr:
                        self._reach(target, variables + stack)
                if op in ENDS or op == "jsr":
                    return

    def _run(self, instruction: Instruction, stack: list[Value]) -> None:
        op = instruction.op
        if op == "iconst" and instruction.operand >= 0:
            stack.append(frozenset({ZERO + instruction.operand}))
        elif op == "aconst_null":
            stack.append(_NULL)
        elif _KINDS.get(op) == "call":
            self._effects[instruction.bci] = self._call(instruction, stack)
        else:
            taken, given = FIXED_EFFECTS.get(op) or stack_effect(instruction, self._pool)
            operands = _pop(stack, taken)
            if op in SHUFFLES:
                stack += [operands[at] for at in SHUFFLES[op]]
            elif op in _KINDS:
                stack += self._note(instruction, operands) or [_OTHER] * given
            else:
                stack += [_OTHER] * given

    def _note(self, instruction: Instruction, operands: list[Value]) -> list[Value]:
        """Gives the reference that the instruction makes or loads, if it does."""
        op, field = instruction.op, None
        if op in ("getfield", "putfield", "putstatic"):
            field = self._pool.member(instruction.operand)
        if op in ("lastore", "dastore") or (field and op != "getfield" and slots(field.descriptor) == 2):
            operands.pop()
        self._effects[instruction.bci] = Effect(_KINDS[op], instruction, tuple(operands), field)
        if op == "getfield" and field:
            return _result(instruction, field.descriptor)
        return [frozenset({instruction.bci})] if op == "aaload" or op in ALLOCATIONS else []

    def _call(self, instruction: Instruction, stack: list[Value]) -> Effect:
        if instruction.op == "invokedynamic":
            callee = MemberRef("", *self._pool.dynamic(instruction.operand)[1:])
        else:
            callee = self._pool.member(instruction.operand)
        parameters, returns = method_type(callee.descriptor)
        arguments = [_pop(stack, slots(descriptor))[0] for descriptor in reversed(parameters)]
        if instruction.op not in ("invokestatic", "invokedynamic"):
            arguments.append(stack.pop())
        stack += _result(instruction, returns)
        return Effect("call", instruction, tuple(reversed(arguments)), callee)


def _result(instruction: Instruction, descriptor: str) -> list[Value]:
    return [frozenset({instruction.bci})] if len(descriptor) > 1 else [_OTHER] * slots(descriptor)


def _pop(stack: list[Value], count: int) -> list[Value]:
    keep = len(stack) - count
    if keep < 0:
        raise IndexError
    popped = stack[keep:]
    del stack[keep:]
    return popped
