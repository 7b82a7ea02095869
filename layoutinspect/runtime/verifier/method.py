"""A method under verification, and the types in its frame at one instruction."""

from collections import defaultdict

from msgspec import Struct

from layoutinspect.classfile.code import Code
from layoutinspect.classfile.instructions import decode
from layoutinspect.classfile.reader import ClassFile, Member
from layoutinspect.classfile.shape import ACC_STATIC
from layoutinspect.errors import ClassFormatError
from layoutinspect.runtime.verifier.types import (
    HALF,
    OBJECT,
    THROWABLE,
    TOP,
    UNINITIALISED_THIS,
    Hierarchy,
    VerifyError,
    checked_method,
    class_type,
    slots_of,
)

Catchers = list[tuple[int, str]]
"""The bci of each handler that covers an instruction, and the type that it catches."""

_WORK_FOR_A_CLASS, _WORK_FOR_A_BYTE = 5_000_000, 200


class LimitExceeded(Exception):
    """The code may be valid, but we will not run it."""


class Budget:
    """Locals times handlers times instructions can be vast in a small file. This keeps the time linear in its size."""

    def __init__(self, size: int) -> None:
        self._left = _WORK_FOR_A_CLASS + _WORK_FOR_A_BYTE * size

    def spend(self, slots: int) -> None:
        self._left -= slots
        if self._left < 0:
            raise LimitExceeded("it has too many local variables, branches and handlers to verify")


class Frame(Struct):
    """A long or a double takes two slots, of which the second is HALF."""

    locals: list[str]
    """Those beyond its end are TOP."""
    stack: list[str]
    is_this_uninitialised: bool
    written: int = 0
    """A bit for each local variable that was written since this was last cleared."""

    def copy(self) -> "Frame":
        return Frame(self.locals.copy(), self.stack.copy(), self.is_this_uninitialised)

    def local(self, number: int) -> str:
        return self.locals[number] if number < len(self.locals) else TOP

    def store(self, number: int, slots: tuple[str, ...]) -> None:
        end = number + len(slots)
        self.locals += [TOP] * (end - len(self.locals))
        if self.locals[number] == HALF and self.locals[number - 1] in ("J", "D"):
            self.locals[number - 1] = TOP
        if self.local(end) == HALF:
            self.locals[end] = TOP
        self.locals[number:end] = slots
        self.written |= (1 << end) - (1 << number)

    def replace(self, old: str, new: str) -> None:
        self.stack[:] = [new if each == old else each for each in self.stack]
        if old in self.locals:
            for number in [number for number, each in enumerate(self.locals) if each == old]:
                self.store(number, (new,))


class Method:
    def __init__(self, file: ClassFile, member: Member, code: Code, hierarchy: Hierarchy, budget: Budget) -> None:
        self.file, self.member, self.code, self.hierarchy, self.spend = file, member, code, hierarchy, budget.spend
        self.type = checked_method(member.descriptor)
        self.bci = 0
        """Where the verifier is, for its messages."""
        self.first_frame = self._first_frame()
        try:
            self.instructions = decode(code, open_ended=True)
        except ClassFormatError as error:
            raise VerifyError(str(error).removeprefix("corrupt class file: ")) from None
        self.position = {instruction.bci: at for at, instruction in enumerate(self.instructions)}

    def named_class(self, index: int) -> str:
        return class_type(self.file.pool.class_name(index))

    def _first_frame(self) -> Frame:
        locals = [slot for parameter in self.type.parameters for slot in slots_of(parameter)]
        is_constructor = self.member.name == "<init>" and self.hierarchy.this != OBJECT
        if not self.member.flags & ACC_STATIC and self.member.name != "<clinit>":
            locals.insert(0, UNINITIALISED_THIS if is_constructor else self.hierarchy.this)
        if len(locals) > self.code.max_locals:
            raise ClassFormatError(f"its arguments do not fit in {self.code.max_locals} local variables")
        return Frame(locals, [], is_constructor)

    def catchers(self) -> list[Catchers]:
        """For each instruction. Neighbours under the same handlers share one list."""
        edges = defaultdict(list)
        for number, handler in enumerate(self.code.handlers):
            catcher = handler.target, THROWABLE if handler.catches is None else class_type(handler.catches)
            for bci in handler.start, handler.end:
                edges[bci].append((number, catcher))
        active: dict[int, tuple[int, str]] = {}
        current: Catchers = []
        found = []
        for instruction in self.instructions:
            if instruction.bci in edges:
                for number, catcher in edges[instruction.bci]:
                    if active.pop(number, None) is None:
                        active[number] = catcher
                self.spend(len(active))
                current = list(dict.fromkeys(active.values()))
            found.append(current)
        return found
