"""Verification by type inference (JVMS 4.10.2), for class files with no stack maps: frames merge until none changes."""

from collections import defaultdict
from heapq import heappop, heappush

from layoutinspect.classfile.instructions import ENDS, Instruction
from layoutinspect.classfile.stack import jump_targets
from layoutinspect.runtime.verifier.constraints import check_constraints
from layoutinspect.runtime.verifier.method import Catchers, Frame, LimitExceeded, Method
from layoutinspect.runtime.verifier.rules import Rules
from layoutinspect.runtime.verifier.types import HALF, TOP, VerifyError, in_words, is_reference, return_address

Subroutines = dict[int, int]
"""Those that every path to an instruction is inside, each with a bit for every local variable written since its jsr."""
State = tuple[Frame, Subroutines]


def infer_types(method: Method) -> None:
    check_constraints(method)
    _Inference(method).run()


class _Inference:
    def __init__(self, method: Method) -> None:
        self._method, self._rules, self._catchers = method, Rules(method), method.catchers()
        self._labels = {target for instruction in method.instructions for target in jump_targets(instruction)}
        self._labels.update(handler.target for handler in method.code.handlers)
        self._states: dict[int, State] = {}
        self._pending: list[int] = []
        self._is_pending: set[int] = set()
        self._calls: dict[int, dict[int, State]] = defaultdict(dict)
        """By subroutine, and then by the bci that it returns to."""
        self._returns: dict[int, tuple[int, State]] = {}
        """By subroutine: the bci of its ret, and the state there."""

    def run(self) -> None:
        self._reach(0, self._method.first_frame, {})
        while self._pending:
            bci = heappop(self._pending)
            self._is_pending.remove(bci)
            frame, subroutines = self._states[bci]
            self._follow(self._method.position[bci], frame.copy(), subroutines)
        for entry, (bci, (returned, _)) in self._returns.items():
            self._method.bci = bci
            # The interpreter lays out the stack after a jsr as it was before. No compiler is known to need more.
            if any(_kinds(called.stack) != _kinds(returned.stack) for called, _ in self._calls[entry].values()):
                raise LimitExceeded("a subroutine returns with other kinds of value on the stack than it was given")

    def _follow(self, at: int, frame: Frame, subroutines: Subroutines) -> None:
        instructions, satisfied = self._method.instructions, None
        while True:
            instruction, catchers = instructions[at], self._catchers[at]
            self._method.bci, op = instruction.bci, instruction.op
            self._method.spend(20 + len(subroutines))
            if catchers is not satisfied or frame.written:
                self._reach_handlers(catchers, frame, subroutines)
            satisfied, frame.written = catchers, 0
            self._rules.apply(instruction, frame)
            if frame.written:
                subroutines = _with_writes(subroutines, frame.written)
                if op == "invokespecial":  # a constructor may fail when it is half done
                    self._reach_handlers(catchers, frame, subroutines)
            if op not in ENDS and at + 1 == len(instructions):
                raise VerifyError("control runs off the end of the code")
            if op == "jsr":
                self._call(instruction.operand, instructions[at + 1].bci, frame, subroutines)
                return
            if op == "ret":
                self._return(instruction, frame, subroutines)
            for target in jump_targets(instruction):
                self._reach(target, frame, subroutines)
            if op in ENDS:
                return
            at += 1
            if instructions[at].bci in self._labels:
                self._reach(instructions[at].bci, frame, subroutines)
                return

    def _reach_handlers(self, catchers: Catchers, frame: Frame, subroutines: Subroutines) -> None:
        for target, caught in catchers:
            if not self._method.code.max_stack:
                raise VerifyError("an exception overflows a stack of 0")
            self._reach(target, Frame(frame.locals, [caught], frame.is_this_uninitialised), subroutines)

    def _reach(self, bci: int, frame: Frame, subroutines: Subroutines) -> None:
        self._method.spend(20 + len(frame.locals) + len(frame.stack) + len(subroutines))
        known = self._states.get(bci)
        if known is None:
            state = frame.copy(), subroutines
        else:
            shared = {
                entry: written | subroutines[entry] for entry, written in known[1].items() if entry in subroutines
            }
            state = self._merged(known[0], frame, bci), shared
        if state != known:
            self._states[bci] = state
            if bci not in self._is_pending:
                self._is_pending.add(bci)
                heappush(self._pending, bci)

    def _merged(self, known: Frame, frame: Frame, bci: int) -> Frame:
        merged = self._method.hierarchy.merged
        if len(known.stack) != len(frame.stack):
            raise VerifyError(f"paths reach bci {bci} with stack depths of {len(known.stack)} and {len(frame.stack)}")
        stack = list(map(merged, known.stack, frame.stack))
        if TOP in stack:
            one, other = (in_words(each.stack[stack.index(TOP)]) for each in (known, frame))
            raise VerifyError(f"paths reach bci {bci} with {one} and with {other} on the stack")
        locals = known.locals if known.locals == frame.locals else list(map(merged, known.locals, frame.locals))
        return Frame(locals, stack, known.is_this_uninitialised or frame.is_this_uninitialised)

    def _call(self, entry: int, resume: int, frame: Frame, subroutines: Subroutines) -> None:
        if entry in subroutines:
            raise VerifyError(f"the subroutine at bci {entry} calls itself")
        self._reach(entry, frame, {**subroutines, entry: 0})
        frame.stack.pop()
        self._calls[entry][resume] = frame, subroutines
        if entry in self._returns:
            self._resume(entry, resume)

    def _return(self, ret: Instruction, frame: Frame, subroutines: Subroutines) -> None:
        address = frame.local(ret.operand)
        entry = next((each for each in subroutines if address == return_address(each)), None)
        if entry is None:
            needs = f"needs the return address of a running subroutine in local variable {ret.operand}"
            raise VerifyError(f"ret {needs}, and finds {in_words(address)}")
        if entry in self._returns and self._returns[entry][0] != ret.bci:
            raise VerifyError(f"the subroutine at bci {entry} has more than one ret")
        self._returns[entry] = ret.bci, (frame, subroutines)
        for resume in self._calls[entry]:
            self._resume(entry, resume)

    def _resume(self, entry: int, resume: int) -> None:
        """What the subroutine did not write is as its caller left it (JVMS 4.10.2.5)."""
        (called, outer), (returned, inner) = self._calls[entry][resume], self._returns[entry][1]
        written, count = inner[entry], max(len(called.locals), len(returned.locals))
        self._method.spend(4 * count)
        locals = [(returned if written >> number & 1 else called).local(number) for number in range(count)]
        for number, (type, following) in enumerate(zip(locals, [*locals[1:], TOP], strict=True)):
            if type in ("J", "D") and following != HALF:
                locals[number] = TOP
        self._reach(resume, Frame(locals, returned.stack, returned.is_this_uninitialised), _with_writes(outer, written))


def _with_writes(subroutines: Subroutines, written: int) -> Subroutines:
    return {entry: earlier | written for entry, earlier in subroutines.items()}


def _kinds(stack: list[str]) -> list[str]:
    return ["reference" if is_reference(type) else type for type in stack]
