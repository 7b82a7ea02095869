"""The seeded workload: objects of classes drawn at random, of which some live to the end."""

import random
from array import array
from collections.abc import Sequence

from msgspec import Struct

from layoutinspect.errors import InputError
from layoutinspect.heap.classes import HeapClass
from layoutinspect.heap.raw import RawHeap
from layoutinspect.heap.scheduler import Program, Request, interleave
from layoutinspect.heap.space import MAX_THREADS, Visitor

MAX_COUNT = 100_000_000


class Workload(Struct, frozen=True):
    count: int
    survival: float
    threads: int
    seed: int

    def __post_init__(self) -> None:
        for what, value, most in (("count", self.count, MAX_COUNT), ("number of threads", self.threads, MAX_THREADS)):
            if not 1 <= value <= most:
                raise InputError(f"the {what} must be from 1 to {most:,}, not {value:,}")
        if not 0 <= self.survival <= 1:
            raise InputError(f"the survival rate must be from 0 to 1, such as 0.1, not {self.survival:g}")

    def run(self, heap: RawHeap, requests: Sequence[Request]) -> None:
        interleave(heap, [_Mutator(heap, requests, self, number).run() for number in range(self.threads)], self.seed)


class _Mutator:
    """One thread's share. A survivor with a reference field points at the survivor before it."""

    def __init__(self, heap: RawHeap, requests: Sequence[Request], workload: Workload, number: int) -> None:
        self._heap = heap
        self._requests = requests
        self._survival = workload.survival
        self._count = len(range(number, workload.count, workload.threads))
        self._chance = random.Random(f"{workload.seed}/{number}").random
        self._roots = array("Q")
        heap.roots.append(self._visit)

    def run(self) -> Program:
        requests, chance = self._requests, self._chance
        for _ in range(self._count):
            request = requests[int(chance() * len(requests))]
            reference = yield request
            if chance() < self._survival:
                self._keep(reference, request[0])

    def _keep(self, reference: int, klass: HeapClass) -> None:
        heap = self._heap
        if klass.references and self._roots:
            offset = heap.offset_of(reference)
            slot = offset + klass.references[0]
            heap.memory.store(heap.start + slot, heap.vm.machine.reference_size, self._roots.pop())
            if heap.has_barrier:
                heap.barrier(offset, slot)
        self._roots.append(reference)

    def _visit(self, visit: Visitor) -> None:
        self._roots[:] = array("Q", map(visit, self._roots))
