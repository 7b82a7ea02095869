"""References that Python code holds. Each is a root for as long as anything refers to it, and follows its object."""

from weakref import ref

from layoutinspect.heap.space import Visitor


class Held:
    __slots__ = ("__weakref__", "raw")

    raw: int
    """As a field would hold it. It is valid only until the next allocation, so it is read where it is used."""

    __hash__ = object.__hash__

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Held) and self.raw == other.raw


class HeldSet:
    """As a WeakSet, which would be too slow for each argument of each native method."""

    def __init__(self) -> None:
        self._members: set[ref[Held]] = set()
        self._forget = self._members.discard

    def add(self, held: Held) -> None:
        self._members.add(ref(held, self._forget))

    def visit(self, visit: Visitor) -> None:
        for member in self._members.copy():
            if held := member():
                held.raw = visit(held.raw)
