"""The policies of a heap. Each heap makes its own instances, so these may keep state."""

from abc import abstractmethod
from collections.abc import Collection
from mmap import mmap
from typing import Any, Protocol

from layoutinspect.errors import VMError
from layoutinspect.vm.policies import Policy


class Memory(Protocol):
    """The heap's bytes, as little-endian unsigned numbers of 1, 2, 4 or 8 bytes at aligned addresses."""

    start: int
    bytes: mmap
    """From the address `start` on. Writing here is faster than `store`; reading does not count as a load."""

    def commit(self, start: int, end: int) -> int:
        """Must come before `bytes` is touched at these addresses. Gives the address up to which it may be."""

    def load(self, address: int, size: int) -> int: ...

    def store(self, address: int, size: int, value: int) -> None: ...


class Allocator(Policy):
    """Hands out the free part of one space. Addresses and sizes are multiples of the machine's alignment."""

    kind = "allocator"

    compacts: bool = False
    """Whether it cannot reuse holes: it has no `free`, and needs a collector that moves the survivors together."""
    uses_tlabs: bool = False
    """Whether threads take whole buffers from it, unless UseTLAB is given either way."""
    search_steps: int = 0
    """How many free blocks it has looked at so far."""

    @abstractmethod
    def reset(self, start: int, end: int) -> None:
        """From now on exactly this range is free."""

    @abstractmethod
    def allocate(self, size: int) -> int | None:
        """The address of `size` free bytes, or None to ask for a collection."""

    def free(self, address: int, size: int) -> None:
        """A sweep returns each run of dead objects, by rising address."""
        raise NotImplementedError("an allocator that does not compact must implement free()")


class AccessMode(Policy):
    """How a pointer leads to its object. A reference is such a pointer, compressed if the VM compresses them."""

    kind = "access"

    is_direct: bool = False
    """Whether a pointer is the object's address. The heap then calls none of the methods."""
    bytes_in_use: int = 0
    """Of the reserved region."""
    colour_mask: int = 0
    """The bits of a pointer that are no part of its place. With any, `relocate` follows `retain` for every survivor."""

    def check(self, vm: Any) -> None:
        if self.colour_mask and self.machine.reference_size < 8:
            raise VMError("only references of 8 bytes have bits to spare for colours; add -XX:-UseCompressedOops")

    def reserve(self, capacity: int) -> int:
        """How many bytes of a heap of this size it needs for itself."""
        return 0

    def attach(self, memory: Memory, start: int, end: int) -> None:
        """Called once, with the reserved region."""

    @abstractmethod
    def create(self, address: int, class_word: int) -> int | None:
        """The pointer to a new object, or None to ask for a collection. It must be aligned and inside the heap."""

    @abstractmethod
    def resolve(self, pointer: int) -> int:
        """The object's address."""

    @abstractmethod
    def relocate(self, pointer: int, address: int) -> int:
        """The object has moved there. If the result is another pointer, all references are rewritten."""

    def retain(self, live: Collection[int]) -> None:
        """A collection of the whole heap found every other pointer dead."""
