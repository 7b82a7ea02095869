"""Telling a listener what happens to classes and objects."""

from collections.abc import Callable
from typing import Literal, NamedTuple

from layoutinspect.runtime.model import JavaClass

Kind = Literal["load", "link", "initialise", "fail", "wait", "allocate", "finalizer", "collect"]


class Event(NamedTuple):
    """One line of a trace."""

    kind: Kind
    name: str
    detail: str
    in_jdk: bool
    """Whether it is about a JDK class; for an allocation, whether JDK code made it."""
    depth: int
    """How many initialisers are running."""


class Tracer:
    def __init__(self, listener: Callable[[Event], None] | None) -> None:
        self.listener = listener
        self.depth = 0

    def trace(self, kind: Kind, cls: JavaClass, detail: str) -> None:
        self.tell(kind, cls.name, detail, cls.in_jdk)

    def tell(self, kind: Kind, name: str, detail: str, in_jdk: bool) -> None:
        if self.listener:
            self.listener(Event(kind, name, detail, in_jdk, self.depth))
