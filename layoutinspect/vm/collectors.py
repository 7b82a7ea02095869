"""The collector policy, and what the heap offers it.

A collector only decides. The heap moves the bytes and rewrites the references once `collect` has returned, so until
then every object is known by the address that it had before.
"""

from abc import abstractmethod
from collections.abc import Container, Iterable
from typing import ClassVar, Protocol

from layoutinspect.vm.heap_policies import Memory
from layoutinspect.vm.policies import Policy

EVERYWHERE = range(1 << 64)


class Space(Protocol):
    """A range of the heap, with an allocator of its own."""

    start: int
    end: int

    def allocate(self, size: int) -> int | None:
        """For `Collector.overflow`."""

    def among(self, addresses: Iterable[int]) -> list[int]:
        """Those that are in it."""

    def receive(self, addresses: Iterable[int]) -> list[int]:
        """Moves the objects into its free memory, and returns those that did not fit."""

    def compact(self, addresses: Iterable[int]) -> None:
        """Slides these objects of its own to its start, and frees the rest."""

    def sweep(self, addresses: Iterable[int]) -> None:
        """Leaves these objects of its own where they are, and gives the rest back to the allocator."""

    def clear(self) -> None:
        """Frees all of it, and takes back the moves into it."""


class ManagedHeap(Protocol):
    """Objects are addresses here, whatever the references and the access mode."""

    start: int
    end: int
    memory: Memory

    def space(self, start: int, end: int) -> Space:
        """The same range gives the same space."""

    def roots(self) -> list[int]:
        """The objects that frames, classes and Python code hold."""

    def trace(self, addresses: Iterable[int], within: range = EVERYWHERE) -> dict[int, int]:
        """The size of each object that these reach without leaving `within`, themselves included."""

    def references(self, address: int, slots: range = EVERYWHERE) -> dict[int, int]:
        """For each field or element of the object, by its address, the object that it refers to."""

    def referrers(self, addresses: Container[int]) -> list[tuple[int, int]]:
        """The holder and slot of each reference to these objects that `trace` or `references` has come upon."""

    def size(self, address: int) -> int: ...

    def destination(self, address: int) -> int:
        """Where the object will be after this collection."""

    def ages(self, addresses: Iterable[int]) -> dict[int, int]:
        """All 0 if the mark word has no age."""

    def grow_older(self, addresses: Iterable[int]) -> None: ...

    def reset_ages(self, addresses: Iterable[int]) -> None:
        """Except where the mark word holds a hash or a lock, and so must be preserved."""


class Collector(Policy):
    """Divides the heap into spaces, and decides what stays, what moves and what is freed."""

    kind = "collector"

    allocator: ClassVar[str] = "bump"
    """The allocator that goes with it, unless `--vm` names another."""

    heap: ManagedHeap
    """Set before `attach`."""
    space: Space
    """Where new objects and TLABs go. The heap reads it again after `overflow` and `collect`."""
    largest: int = 1 << 62
    """A larger array goes straight to `overflow`, and no TLAB is larger."""

    def attach(self) -> None:
        """Makes the spaces. By default there is one."""
        self.space = self.heap.space(self.heap.start, self.heap.end)

    @abstractmethod
    def collect(self, full: bool) -> None:
        """`full` asks for all that can be freed: at `System.gc()`, and as the last try before an OutOfMemoryError."""

    def overflow(self, size: int) -> int | None:
        """The address for an object that `space` did not take, or None to ask for a collection."""
        return None

    def write_barrier(self, holder: int, slot: int) -> None:
        """Called after each store into a reference field or element, and only if it is overridden."""
