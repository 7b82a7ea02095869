"""The message of a NullPointerException (JEP 358): what could not be done, and where the null came from.

The origin of an operand is found by going back from the instruction that uses it, along every way that leads there.
"""

import re
from collections import defaultdict
from itertools import pairwise

from layoutinspect.classfile.code import Code, code_of
from layoutinspect.classfile.descriptors import method_type, slots, type_name
from layoutinspect.classfile.instructions import ENDS, Instruction, decode
from layoutinspect.classfile.pool import ConstantPool
from layoutinspect.classfile.shape import ACC_STATIC
from layoutinspect.classfile.stack import SHUFFLES, jump_targets, stack_effect
from layoutinspect.runtime.model import Method

_MOST_STEPS = 5  # of a path such as a.b.c
_ELEMENTS = dict(
    zip("ilfdabcs", ("int", "long", "float", "double", "object", "byte/boolean", "char", "short"), strict=True)
)
_ACTIONS = {
    "arraylength": "read the array length",
    "athrow": "throw exception",
    "monitorenter": "enter synchronized block",
    "monitorexit": "exit synchronized block",
}


def explain_null(method: Method, bci: int) -> str | None:
    """None for a method of our own making."""
    file = method.owner.file
    code = code_of(file, method.member) if file and method.member else None
    return _Origins(method, code, file.pool).at(bci) if file and code else None


def _short(name: str) -> str:
    return re.sub(r"^java\.lang\.(?=Object|String)", "", name)


def _short_class(name: str) -> str:
    return _short(name) if name in ("java.lang.Object", "java.lang.String") else name


class _Origins:
    def __init__(self, method: Method, code: Code, pool: ConstantPool) -> None:
        self._method, self._code, self._pool = method, code, pool
        instructions = decode(code, open_ended=True)
        self._instructions = {each.bci: each for each in instructions}
        self._catches = {handler.target for handler in code.handlers}
        self._before: defaultdict[int, list[Instruction]] = defaultdict(list)
        for each, following in pairwise(instructions):
            if each.op not in ENDS:
                self._before[following.bci].append(each)
        for each in instructions:
            for target in jump_targets(each):
                self._before[target].append(each)

    def at(self, bci: int) -> str:
        instruction = self._instructions[bci]
        origin = self._origin(instruction)
        path = self._path(origin)
        if origin is None or path is None:
            return f"Cannot {self._action(instruction)}"
        returned = "the return value of " if origin.op.startswith("invoke") else ""
        return f'Cannot {self._action(instruction)} because {returned}"{path}" is null'

    def _origin(self, user: Instruction, position: int = 0) -> Instruction | None:
        """What pushed an operand, unless the ways disagree. A depth is the number of slots above that operand."""
        start = user.bci, stack_effect(user, self._pool)[0] - 1 - position
        pending, seen, origins = [start], {start}, set()
        for bci, depth in pending:
            if bci in self._catches or depth >= self._code.max_stack:
                return None
            for each in self._before[bci]:
                taken, given = stack_effect(each, self._pool)
                if depth >= given:
                    earlier = each.bci, depth - given + taken
                elif each.op in SHUFFLES:
                    earlier = each.bci, taken - 1 - SHUFFLES[each.op][-1 - depth]
                else:
                    origins.add(each.bci)
                    continue
                if earlier not in seen:
                    seen.add(earlier)
                    pending.append(earlier)
        return self._instructions[origins.pop()] if len(origins) == 1 else None

    def _may_be_reassigned(self, load: Instruction) -> bool:
        pending, seen = [load.bci], set()
        for bci in pending:
            for each in self._before[bci]:
                if each.op[1:] == "store" and each.operand == load.operand:
                    return True
                if each.bci not in seen:
                    seen.add(each.bci)
                    pending.append(each.bci)
        return False

    def _action(self, instruction: Instruction) -> str:
        op = instruction.op
        if op[1:] in ("aload", "astore"):
            return f"{'load from' if op[1:] == 'aload' else 'store to'} {_ELEMENTS[op[0]]} array"
        if op[3:] == "field":
            return f'{"read" if op == "getfield" else "assign"} field "{self._pool.member(instruction.operand).name}"'
        return _ACTIONS.get(op) or f'invoke "{self._called(instruction)}"'

    def _called(self, instruction: Instruction) -> str:
        owner, name, descriptor = self._pool.member(instruction.operand)
        parameters = (_short(type_name(each)) for each in method_type(descriptor).parameters)
        return f"{_short_class(owner)}.{name}({', '.join(parameters)})"

    def _path(self, origin: Instruction | None, steps: int = _MOST_STEPS) -> str | None:
        if origin is None or not steps:
            return None
        op = origin.op
        if op in ("aload", "iload"):
            return self._code.variable_name(origin.operand, origin.bci) or self._unnamed_variable(origin)
        if op in ("aconst_null", "iconst"):
            return str(origin.operand) if op == "iconst" else "null"
        if op in ("aaload", "iaload"):
            array = self._path(self._origin(origin), steps - 1)
            return f"{array or '...'}[{self._path(self._origin(origin, 1), steps) or '...'}]"
        if op in ("getfield", "getstatic"):
            owner, name, _ = self._pool.member(origin.operand)
            holder = _short_class(owner) if op == "getstatic" else self._path(self._origin(origin), steps - 1)
            return f"{holder}.{name}" if holder else name
        return self._called(origin) if op.startswith("invoke") and op != "invokedynamic" else None

    def _unnamed_variable(self, load: Instruction) -> str:
        names = [] if self._method.flags & ACC_STATIC else ["this"]
        for at, descriptor in enumerate(method_type(self._method.descriptor).parameters, start=1):
            names += [f"<parameter{at}>"] * slots(descriptor)
        is_parameter = load.operand < len(names) and not self._may_be_reassigned(load)
        return names[load.operand] if is_parameter else f"<local{load.operand}>"
