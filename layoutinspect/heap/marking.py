"""What hashing, locking, waiting and ageing do to mark words."""

from collections.abc import Callable, Iterable

from layoutinspect.errors import HeapError, VMError
from layoutinspect.heap.memory import HeapMemory
from layoutinspect.heap.threads import Thread
from layoutinspect.vm.marks import Mark, MarkFormat, State
from layoutinspect.vm.model import VM

_FIRST_MONITOR = {4: 0x0400_0000, 8: 0x7FE0_0000_0000}
_MONITOR_SIZE = 0x100
_LOCK_RECORD_SIZE = 0x40
HASH_SIZE = 4
_HASHED, _HASHED_AND_MOVED = 1, 3
_HASH_IF_ZERO = 0xBAD
_CONSTANT_HASH, _COUNTED_HASH, _ADDRESS_HASH, _RANDOM_HASH = 2, 3, 4, 5


class _Header:
    """All that is known of an object's header, whether or not the word has room for it."""

    __slots__ = ("depth", "owner", "queue", "state", "values")

    def __init__(self, state: State, values: dict[str, int]) -> None:
        self.state = state
        self.values = values
        self.owner: Thread | None = None
        self.depth = 0
        self.queue: list[Thread] = []


class MarkWords:
    """Objects are known by their offset. One whose word tells the whole story costs no memory here."""

    def __init__(self, vm: VM, memory: HeapMemory, hash_field: Callable[[int], int]) -> None:
        """`hash_field` gives the offset in the heap of an object's hash, if it has grown to hold one."""
        self.format = vm.policy(MarkFormat)
        self._machine = vm.machine
        self._start = memory.start
        self._size = self.format.size
        self._words = memory.unsigned_at(vm.header.mark_part().offset, self._size)
        self._hashes, self._hash_field = memory.unsigned(HASH_SIZE), hash_field
        self._table = table = self.format.table
        self._hash_bits, self._age_bits = table["unlocked"].bits("hash"), table["unlocked"].bits("age")
        self._growth_bits = table["unlocked"].bits("hashed") if self.format.grows_when_moved else None
        self._thin: State = "stack-locked" if "stack-locked" in table else "fast-locked"
        if self._thin not in table and "inflated" in table:
            self._thin = "inflated"
        self._beside: dict[int, _Header] = {}
        self._hashes_made = 0
        self._monitors_made = 0

    def read(self, offset: int) -> Mark:
        return self.format.decode(self._words[offset // self._size])

    def owner(self, offset: int) -> Thread | None:
        header = self._beside.get(offset)
        return header.owner if header else None

    def identity_hash(self, offset: int, thread: Thread) -> int:
        header = self._header(offset)
        if not header.values.get("hash"):
            self._give_hash(header, offset, thread)
            if header.state in ("biasable", "biased"):  # the hash needs the bits that hold the bias
                header.state = "stack-locked" if header.owner else "unlocked"
            if header.state == "stack-locked":  # the old word is in a stack frame, and may not be changed there
                self._inflate(header, offset, thread)
            self._write(offset, header)
        return header.values["hash"]

    def lock(self, offset: int, thread: Thread) -> bool:
        """False if another thread holds it. This one then gets it when its turn comes."""
        header = self._header(offset)
        if header.owner not in (None, thread):
            self._inflate(header, offset, thread)
            header.queue.append(thread)
        else:
            if header.state == "biasable":
                header.state, header.values["thread"] = "biased", thread.address
            elif header.state == "unlocked" or (header.state == "biased" and header.values["thread"] != thread.address):
                header.state = self._thin
                header.values["lock record"] = thread.address - (thread.locks_held + 1) * _LOCK_RECORD_SIZE
                if self._thin == "inflated":
                    self._inflate(header, offset, thread)
            elif header.state == "fast-locked" and self.format.reentry_inflates:
                self._inflate(header, offset, thread)
            self._enter(header, thread)
        self._write(offset, header)
        return header.owner is thread

    def unlock(self, offset: int, thread: Thread) -> None:
        header = self._owned(offset, thread)
        header.depth -= 1
        thread.locks_held -= 1
        if not header.depth:
            header.owner = None
            if header.queue:
                self._enter(header, header.queue.pop(0))
            elif header.state in ("stack-locked", "fast-locked"):
                header.state = "unlocked"
            self._write(offset, header)

    def wait(self, offset: int, thread: Thread) -> None:
        """A wait that times out, so the thread holds the lock again afterwards."""
        header = self._owned(offset, thread)
        self._inflate(header, offset, thread)
        self._write(offset, header)

    def forwarded(self, address: int) -> Mark | None:
        """The word that an object has while a collection moves it there."""
        if "forwarded" not in self._table:
            return None
        return self.format.decode(self.format.encode("forwarded", {"address": address}))

    def hash_state(self, offset: int) -> int:
        """Of a format that grows objects: 0 if it needs no field, and more than 1 if it has one."""
        bits = self._growth_bits
        return (self._words[offset // self._size] & bits.mask) >> bits.low if bits else 0

    def ages(self, offsets: list[int]) -> list[int]:
        words, size, beside = self._words, self._size, self._beside
        mask, low = (self._age_bits.mask, self._age_bits.low) if self._age_bits else (0, 0)
        return [
            beside[offset].values.get("age", 0) if offset in beside else (words[offset // size] & mask) >> low
            for offset in offsets
        ]

    def grow_older(self, offsets: Iterable[int]) -> None:
        if age := self._age_bits:
            words, size, beside, oldest, step = self._words, self._size, self._beside, age.mask, 1 << age.low
            for offset in offsets:
                if offset in beside:
                    values = beside[offset].values
                    values["age"] = min(values.get("age", 0) + 1, oldest >> age.low)
                elif (word := words[offset // size]) & oldest != oldest:
                    words[offset // size] = word + step

    def reset_ages(self, offsets: Iterable[int]) -> None:
        if age := self._age_bits:
            words, size, beside, others = self._words, self._size, self._beside, ~age.mask
            hashed = self._hash_bits.mask if self._hash_bits else 0
            for offset in offsets:
                if offset not in beside and not (word := words[offset // size]) & hashed:
                    words[offset // size] = word & others

    def follow(self, moved_to: Callable[[int], int | None]) -> None:
        """After a collection. `moved_to` gives None for the dead."""
        before, self._beside = self._beside, {}
        for old, header in before.items():
            if (offset := moved_to(old)) is None:
                continue
            if self._growth_bits and offset != old and header.values.get("hashed") == _HASHED:
                header.values["hashed"] = _HASHED_AND_MOVED
                self._hashes[self._hash_field(offset) // HASH_SIZE] = header.values["hash"]
            if header.state == "inflated" and not header.owner and self._machine.heap.deflates_at_collection:
                header.state = "unlocked"
                del header.values["monitor"]
            self._write(offset, header)

    def _header(self, offset: int) -> _Header:
        header = self._beside.get(offset)
        if header is None:
            state, values = self.format.values_of(self._words[offset // self._size])
            if self._growth_bits and values.get("hashed") == _HASHED_AND_MOVED:
                values["hash"] = self._hashes[self._hash_field(offset) // HASH_SIZE]
            header = _Header(state or "unlocked", values)
        return header

    def require_owner(self, offset: int, thread: Thread) -> None:
        self._owned(offset, thread)

    def _owned(self, offset: int, thread: Thread) -> _Header:
        header = self._beside.get(offset)
        if header is None or header.owner is not thread:
            raise HeapError("java.lang.IllegalMonitorStateException", "current thread is not owner")
        return header

    def _enter(self, header: _Header, thread: Thread) -> None:
        header.owner = thread
        header.depth += 1
        thread.locks_held += 1

    def _inflate(self, header: _Header, offset: int, thread: Thread) -> None:
        header.state = "inflated"
        if "monitor" not in header.values:
            self._monitors_made += 1
            header.values["monitor"] = _FIRST_MONITOR[self._machine.word_size] + self._monitors_made * _MONITOR_SIZE
        inflated = self._table.get("inflated")
        if inflated and not inflated.bits("monitor") and not header.values.get("hash"):
            self._give_hash(header, offset, thread)  # the monitor is found through a table, by this hash

    def _give_hash(self, header: _Header, offset: int, thread: Thread) -> None:
        mode = self._machine.heap.hash_mode
        if not _CONSTANT_HASH <= mode <= _RANDOM_HASH:
            raise VMError(f"-XX:hashCode={mode} is not modelled; 2, 3, 4 and 5 are")
        self._hashes_made += 1
        fixed = {_CONSTANT_HASH: 1, _COUNTED_HASH: self._hashes_made, _ADDRESS_HASH: self._start + offset}
        value = fixed[mode] if mode in fixed else thread.next_random()
        width = min(self._hash_bits.width, 31) if self._hash_bits else 31
        header.values.update(hash=value % (1 << width) or _HASH_IF_ZERO % (1 << width) or 1, hashed=_HASHED)

    def _write(self, offset: int, header: _Header) -> None:
        state = header.state if header.state in self._table else "unlocked"
        self._words[offset // self._size] = self.format.encode(state, header.values)
        holds_hash = header.values.get("hashed") == _HASHED_AND_MOVED or (self._hash_bits and not self._growth_bits)
        if header.state == "unlocked" and (holds_hash or not header.values.get("hash")):
            self._beside.pop(offset, None)
        else:
            self._beside[offset] = header
