"""The state of translation along one path through a method: the operand stack, and what is already known."""

from collections.abc import Sequence
from itertools import count

from layoutinspect.runtime.translate.values import Value, variable

Line = tuple[int, str, int, Sequence[str]]
"""Its indentation, its text, its instruction's bci, and the references that it must keep or fetch."""

_LONGEST_EXPRESSION = 300


def fetch(names: Sequence[str]) -> str:
    return f"if moved: [{','.join(names)}]=fetch()"


class NotFloatingError(Exception):
    pass


class Path:
    __slots__ = ("bci", "indent", "known", "lines", "popped", "stack", "variables")

    def __init__(
        self, lines: list[Line], stack: list[Value], known: set[str], variables: Sequence[str], indent: int = 0
    ) -> None:
        self.variables = variables
        """The method's local variables that hold references."""
        self.lines = lines
        self.stack = stack
        self.known = known
        """Variables that are not null, and sites that are resolved."""
        self.indent = indent
        self.bci = 0
        self.popped: list[Value] = []
        """The current instruction's operands."""

    def branch(self) -> "Path":
        branch = Path(self.lines, self.stack.copy(), self.known.copy(), self.variables, self.indent + 1)
        branch.bci = self.bci
        return branch

    def emit(self, text: str, references: Sequence[str] = ()) -> None:
        self.lines.append((self.indent, text, self.bci, references))

    def emit_allocating(self, expression: str, result: str = "") -> None:
        """A statement during which objects can move."""
        kept = self._references(self.stack)
        self.emit(f"{result}={expression}" if result else expression, kept)
        self.known.discard(result)
        if kept:
            fetched = [name for name in kept if name != result]
            self.emit(fetch(fetched), fetched)

    def emit_link(self, condition: str, number: str) -> None:
        """Linking comes before the instruction, whose operands are still needed."""
        kept = self._references([*self.stack, *self.popped])
        self.emit(f"if {condition} and link({number}): [{','.join(kept)}]=fetch()", kept)

    def emit_pause(self, operands: list[Value]) -> None:
        """A step at which another thread may have a turn."""
        kept = self._references(operands)
        self.emit(f"if tick(): [{','.join(kept)}]=pause()", kept)

    def _references(self, operands: list[Value]) -> Sequence[str]:
        temporaries = {each.text: None for each in operands if each.type == "A" and each.text[0] in "rx"}
        return [*self.variables, *temporaries] if temporaries else self.variables

    def push(self, value: Value) -> None:
        self.stack.append(self.held(value) if len(value.text) > _LONGEST_EXPRESSION else value)

    def pop(self) -> Value:
        self.popped.append(self.stack.pop())
        return self.popped[-1]

    def pop_as(self, type: str) -> Value:
        """Floating-point arithmetic is never wrapped, so an integer that got into it could grow without end."""
        self.popped.append(value := self.stack.pop())
        if type in "FD" and value.type not in "FD":
            raise NotFloatingError
        return value

    def pop_simple(self) -> Value:
        """One that will be used more than once."""
        value = self.pop()
        if not value.is_simple:
            self.popped[-1] = value = self.held(value)
        return value

    def held(self, value: Value) -> Value:
        """Evaluated now, into a variable."""
        result = self.temporary(value.type)
        self.assign(result.text, value.exact)
        if value.text in self.known:
            self.known.add(result.text)
        return result

    def temporary(self, type: str) -> Value:
        prefix = "r" if type == "A" else "t"
        taken = {name for value in (*self.stack, *self.popped) for name in value.uses}
        return variable(next(name for number in count() if (name := f"{prefix}{number}") not in taken), type)

    def assign(self, name: str, text: str) -> None:
        self.emit(f"{name}={text}")
        self.known.discard(name)

    def release(self, name: str) -> None:
        """Before a local variable changes: evaluate the operands that still read it."""
        for at, value in enumerate(self.stack):
            if name in value.uses:
                self.stack[at] = self.held(value)

    def require_not_null(self, reference: Value, site: str = "") -> None:
        if reference.text not in self.known:
            self.emit(f"if not {reference.text}: throw_null({site[1:]})")
            self.known.add(reference.text)

    def top_slots(self, slots: int) -> list[Value]:
        """Pops so many stack slots, for the shuffling instructions."""
        values: list[Value] = []
        while slots > 0:
            values.insert(0, self.pop_simple())
            slots -= 2 if values[0].type in "JD" else 1
        return values
