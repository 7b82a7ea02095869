"""Control flow, local variables and the operand stack.

Python has no goto. Code that only one path leads to is nested where that path is. Each place where paths meet is a
*label*, with a section `if pc == label:`. A jump sets `pc`, and then falls down the sections or starts them again.
"""

import math
from collections import Counter

from layoutinspect.classfile.descriptors import method_type, slots
from layoutinspect.classfile.instructions import ENDS, JUMPS, Instruction
from layoutinspect.classfile.shape import ACC_STATIC, ACC_SYNCHRONIZED
from layoutinspect.classfile.stack import COPIES, jump_targets
from layoutinspect.errors import ClassFormatError
from layoutinspect.runtime.failures import UnsupportedError
from layoutinspect.runtime.translate.effects import Effects, Result, Sites
from layoutinspect.runtime.translate.path import Line, NotFloatingError, Path, fetch
from layoutinspect.runtime.translate.values import (
    BINARY,
    UNARY,
    Value,
    condition,
    divided,
    literal,
    type_of,
    type_of_op,
    variable,
)

_DEEPEST_NESTING = 40  # Python allows 100 levels of indentation
_LOADS, _STORES = ({f"{prefix}{stem}" for prefix in "ilfda"} for stem in ("load", "store"))
_RETURNS = {f"{prefix}return" for prefix in "ilfda"}
_CONSTANTS = {f"{prefix}const" for prefix in "ilfd"}
_DIVISIONS = {"idiv", "ldiv", "irem", "lrem"}
_MOST_FETCHES = 10_000_000  # references times instructions; the JDK's largest methods stay far below
_LOCAL_PREFIXES = {"A": "a", "F": "f", "D": "f"}
_ZERO = literal(0, "I")


def translate(sites: Sites) -> tuple[list[Line], list[str]]:
    """The lines of a function called `method`, and its local variables that hold references."""
    try:
        translation = _Translation(sites)
        return translation.lines(), translation.variables
    except IndexError:
        raise ClassFormatError(
            f"corrupt class file: {sites.method} takes more from its stack than it put there"
        ) from None
    except NotFloatingError:
        raise ClassFormatError(
            f"corrupt class file: {sites.method} uses an integer or a reference as a floating-point number"
        ) from None


def _local(number: int, type: str) -> Value:
    """The kinds of value have names of their own, so that what is stored as one cannot be loaded as another."""
    return variable(f"{_LOCAL_PREFIXES.get(type, 'v')}{number}", type)


def _met(types: list[str]) -> list[Value]:
    """The operand stack at a label."""
    return [variable(f"x{at}" if type == "A" else f"y{at}", type) for at, type in enumerate(types)]


class _Translation:
    def __init__(self, sites: Sites) -> None:
        self._sites = sites
        self._method, self._body = sites.method, sites.body
        self._returns = type_of(method_type(self._method.descriptor).returns)
        self._effects = Effects(sites)
        self._instructions = instructions = self._body.instructions
        self._position = {instruction.bci: at for at, instruction in enumerate(instructions)}
        self._labels = self._meeting_points()
        self._stacks: dict[int, list[str]] = {0: [], **{handler.target: ["A"] for handler in self._body.handlers}}
        self._pending = list(self._stacks)
        self._section = 0
        self._loops_from = 0 if self._body.handlers else math.inf
        """The sections before this label are passed only once."""
        stored = {f"a{each.operand}": None for each in instructions if each.op == "astore"}
        self._always_known = set() if self._method.flags & ACC_STATIC or "a0" in stored else {"a0"}
        self.variables = list({name: None for name in self._parameters() if name[0] == "a"} | stored)
        if len(self.variables) * len(instructions) > _MOST_FETCHES:
            raise UnsupportedError(f"{self._method} has too many references in too much code")

    def lines(self) -> list[Line]:
        sections: dict[int, list[Line]] = {}
        while self._pending:
            self._section = label = self._pending.pop()
            sections[label] = []
            self._follow(
                Path(sections[label], _met(self._stacks[label]), self._always_known.copy(), self.variables),
                self._position[label],
            )
        before: list[Line] = []
        lines: list[Line] = []
        for label in sorted(sections):
            is_looped = label >= self._loops_from
            section = _nested(f"if pc=={label}:", sections[label]) if label or is_looped else sections[label]
            (lines if is_looped else before).extend(section)
        if self._body.handlers:
            handling = [_line("pc,x0=catch(e)"), (0, fetch(self.variables), 0, self.variables)]
            lines = [*_nested("try:", lines), *_nested("except CATCHABLE as e:", handling)]
        lines = [*(before or [_line("pc=0")]), *(_nested("while True:", lines) if lines else ())]
        if self._method.flags & ACC_SYNCHRONIZED:
            subject = "own_class.mirror" if self._method.flags & ACC_STATIC else "hold(a0)"
            lines = [
                _line(f"locked={subject};monitorenter(locked.raw)"),
                (0, fetch(self.variables), 0, self.variables),
                *_nested("try:", lines),
                _line("finally: monitorexit(locked.raw)"),
            ]
        if any(each.op.startswith("invoke") for each in self._instructions):
            lines.insert(0, _line("tick()"))
        return _nested(f"def method({','.join(self._parameters())}):", lines)

    def _parameters(self) -> list[str]:
        names, number = [], 0
        receiver = () if self._method.flags & ACC_STATIC else ("L",)
        for descriptor in (*receiver, *method_type(self._method.descriptor).parameters):
            names.append(_local(number, type_of(descriptor)).text)
            number += slots(descriptor)
        return names

    def _meeting_points(self) -> set[int]:
        ways_in = Counter([0])
        forced = {handler.target for handler in self._body.handlers}
        for instruction, following in zip(self._instructions, [*self._instructions[1:], None], strict=True):
            if instruction.op in JUMPS or instruction.cases is not None:
                ways_in.update(set(jump_targets(instruction)))
            if following and instruction.op not in ENDS:
                ways_in[following.bci] += 1
                if instruction.op == "jsr":
                    forced.add(following.bci)
        returns = {each.bci for each in self._instructions if each.op.endswith("return")}  # each path has its own
        return forced | {bci for bci, ways in ways_in.items() if ways > 1 and bci not in returns}

    def _follow(self, path: Path, at: int | None) -> None:
        while at is not None:
            instruction = self._instructions[at]
            path.bci, path.popped = instruction.bci, []
            at = self._step(path, instruction, at + 1)
            if at is not None and self._instructions[at].bci in self._labels:
                self._jump(path, self._instructions[at].bci)
                return

    def _branch(self, path: Path, header: str, target: int, not_null: str = "") -> None:
        path.emit(header)
        inner = path.branch()
        inner.known.add(not_null)
        if target in self._labels or inner.indent > _DEEPEST_NESTING:
            self._jump(inner, target)
        else:
            self._follow(inner, self._position[target])

    def _jump(self, path: Path, label: int) -> None:
        self._move_stack(path, self._reach(label, path.stack))
        if label > self._section:
            path.emit(f"pc={label}")
        else:
            self._go_back(path, str(label), label)

    def _move_stack(self, path: Path, met: list[Value]) -> None:
        if moves := [
            (to.text, value.exact) for to, value in zip(met, path.stack, strict=True) if to.text != value.text
        ]:
            path.emit("=".join(map(",".join, zip(*moves, strict=True))))

    def _reach(self, label: int, stack: list[Value]) -> list[Value]:
        types = [value.type for value in stack]
        if label not in self._stacks:
            self._pending.append(label)
        if self._stacks.setdefault(label, types) != types:
            raise ClassFormatError(f"corrupt class file: paths reach bci {label} of {self._method} with unlike stacks")
        return _met(types)

    def _go_back(self, path: Path, target: str, earliest: int) -> None:
        self._loops_from = min(self._loops_from, earliest)
        path.emit_pause(_met([value.type for value in path.stack]))
        path.emit(f"pc={target};continue")

    def _step(self, path: Path, instruction: Instruction, following: int) -> int | None:
        """Returns the position to go on from, or None at the end of the path."""
        op, operand = instruction.op, instruction.operand
        if op in _LOADS:
            path.stack.append(_local(operand, type_of_op(op)))
        elif op in _CONSTANTS:
            path.stack.append(literal(operand, type_of_op(op)))
        elif op in _STORES:
            value = path.pop()
            self._store(path, _local(operand, value.type), value.exact, value.text in path.known)
        elif op in BINARY:
            type = type_of_op(op)
            right = path.pop_as(type)
            path.push(BINARY[op](path.pop_as(type), right))
        elif op in UNARY:
            path.push(UNARY[op](path.pop_as(type_of_op(op))))
        elif op in ENDS or op in JUMPS:
            return self._transfer(path, instruction, following)
        elif not self._shuffle(path, instruction):
            result = self._effects.translate(path, instruction)
            if isinstance(result, Result):
                return self._deliver(path, result, following)
            if result is not None:
                path.push(result)
        return following

    def _shuffle(self, path: Path, instruction: Instruction) -> bool:
        """The remaining instructions that stay within the frame. False for any other."""
        op = instruction.op
        if op in COPIES:
            copied, passed = map(path.top_slots, COPIES[op])
            path.stack += copied + passed + copied
        elif op in ("pop", "pop2"):
            if path.pop().type not in "JD" and op == "pop2":
                path.pop()
        elif op == "swap":
            path.stack += path.pop(), path.pop()
        elif op == "aconst_null":
            path.stack.append(literal(0, "A"))
        elif op == "iinc":
            counter = _local(instruction.operand, "I")
            self._store(path, counter, BINARY["iadd"](counter, literal(instruction.extra, "I")).exact)
        elif op in _DIVISIONS:
            divisor, dividend = path.pop_simple(), path.pop_simple()
            if not divisor.constant:
                path.emit(f"if not {divisor.text}: throw_division()")
            path.push(divided(op[1:], dividend, divisor))
        else:
            return op == "nop"
        return True

    def _store(self, path: Path, local: Value, text: str, is_not_null: bool = False, allocates: bool = False) -> None:
        path.release(local.text)
        if allocates:
            path.emit_allocating(text, local.text)
        else:
            path.assign(local.text, text)
        if is_not_null:
            path.known.add(local.text)

    def _deliver(self, path: Path, result: Result, following: int) -> int | None:
        """Straight to where the next instruction would put it, if that is possible."""
        consumer = self._instructions[following]
        if consumer.bci not in self._labels:
            if consumer.op in _RETURNS and result.type == self._returns:
                path.emit(f"return {result.text}")
                return None
            if consumer.op in _STORES:
                self._store(path, _local(consumer.operand, result.type), result.text, result.is_new, result.allocates)
                return following + 1
        temporary = path.temporary(result.type)
        self._store(path, temporary, result.text, result.is_new, result.allocates)
        path.stack.append(temporary)
        return following

    def _transfer(self, path: Path, instruction: Instruction, following: int) -> int | None:
        op, operand = instruction.op, instruction.operand
        if op == "goto":
            return self._position[operand]
        if op == "jsr":
            resume = self._instructions[following].bci
            self._reach(resume, path.stack)
            path.stack.append(literal(resume, "R"))
            return self._position[operand]
        if op.startswith("if"):
            return self._decide(path, instruction, following)
        if op == "ret":
            self._move_stack(path, _met([value.type for value in path.stack]))
            self._go_back(path, f"v{operand}", 0)
        elif op == "athrow":
            path.require_not_null(thrown := path.pop())
            path.emit(f"throw({thrown.text})")
        elif instruction.cases is not None:
            self._switch(path, instruction.cases, operand)
        else:
            path.emit(f"return {path.pop_as(self._returns).exact}" if op in _RETURNS else "return")
        return None

    def _decide(self, path: Path, instruction: Instruction, following: int) -> int | None:
        op = instruction.op
        right = path.pop() if op.startswith("if_") else _ZERO
        left = path.pop()
        test = condition({"ifnull": "eq", "ifnonnull": "ne"}.get(op, op[-2:]), left, right)
        if isinstance(test, bool):
            return self._position[instruction.operand] if test else following
        self._branch(path, f"if {test}:", instruction.operand, left.text if op == "ifnonnull" else "")
        self._branch(path, "else:", self._instructions[following].bci, left.text if op == "ifnull" else "")
        return None

    def _switch(self, path: Path, cases: dict[int, int], default: int) -> None:
        key = path.pop_simple().text
        keys_by_target: dict[int, list[int]] = {}
        for case, target in cases.items():
            if target != default:
                keys_by_target.setdefault(target, []).append(case)
        self._choose(path, key, list(keys_by_target.items()), default)

    def _choose(self, path: Path, key: str, arms: list[tuple[int, list[int]]], default: int | None) -> None:
        """A long list is halved, which is quicker, and spares Python's compiler a deep chain of `elif`."""
        if len(arms) > 8:
            half = len(arms) // 2
            first = ",".join(str(case) for _, cases in arms[:half] for case in cases)
            for header, part, rest in (
                (f"if {key} in {{{first}}}:", arms[:half], None),
                ("else:", arms[half:], default),
            ):
                path.emit(header)
                self._choose(path.branch(), key, part, rest)
            return
        if default is None:
            *arms, (default, _) = arms
        for at, (target, cases) in enumerate(arms):
            test = f"=={cases[0]}" if len(cases) == 1 else f" in {{{','.join(map(str, cases))}}}"
            self._branch(path, f"{'elif' if at else 'if'} {key}{test}:", target)
        self._branch(path, "else:" if arms else "if True:", default)


def _line(text: str) -> Line:
    return 0, text, 0, ()


def _nested(header: str, lines: list[Line]) -> list[Line]:
    return [_line(header), *((indent + 1, text, bci, operands) for indent, text, bci, operands in lines)]
