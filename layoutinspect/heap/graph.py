"""The objects that some roots reach: their deep size, and the way to each."""

from array import array
from collections import Counter
from collections.abc import Iterator, Sequence, Set
from functools import cached_property
from itertools import compress

from msgspec import Struct

from layoutinspect.errors import InputError
from layoutinspect.heap.classes import HeapClass
from layoutinspect.heap.collector import Reached, reachable
from layoutinspect.heap.objects import ObjectHeap
from layoutinspect.heap.space import Visitor

_LONGEST_PATH = 12  # steps; a linked list would otherwise need quadratic text


class ClassTotal(Struct, frozen=True):
    name: str
    count: int
    bytes: int


class Located(Struct, frozen=True):
    address: int
    size: int
    name: str
    path: str
    """A shortest way from a root, such as `.table[3].key`. The middle of a long one is left out."""
    references: tuple[tuple[str, int], ...]
    """Each field or index that leads to an object of the graph, with that object's address."""


class Graph:
    """A snapshot, in which a shared object counts once. It keeps its objects alive, so it stays true when they move."""

    def __init__(self, heap: ObjectHeap, reached: Reached, roots: Sequence[int]) -> None:
        self._heap = heap
        self.references = array("Q", reached.references)
        self.klasses = reached.klasses
        """That of each of `references`."""
        self.roots = array("Q", roots)
        self.ends = array("Q", reached.ends)
        """The objects that were reached, and neither counted nor looked into."""
        heap.holders.add(self)

    @classmethod
    def of(cls, heap: ObjectHeap, roots: Sequence[int], ends: Set[int] = frozenset()) -> "Graph":
        return cls(heap, reachable(heap, roots, ends=ends), roots)

    def __len__(self) -> int:
        return len(self.references)

    def __sub__(self, other: "Graph") -> "Graph":
        """The objects that are not in the other graph: a marginal cost."""
        if other._heap is not self._heap:
            raise InputError("graphs of different heaps have no objects in common")
        known = set(other.references)
        is_new = [each not in known for each in self.references]
        rest = Reached(list(compress(self.references, is_new)), list(compress(self.klasses, is_new)), set(self.ends))
        return Graph(self._heap, rest, self.roots)

    def visit(self, visit: Visitor) -> None:
        for references in (self.references, self.roots, self.ends):
            references[:] = array("Q", map(visit, references))

    @property
    def offsets(self) -> list[int]:
        return list(map(self._heap.offset_of, self.references))

    @cached_property
    def counts(self) -> Counter[HeapClass]:
        return Counter(self.klasses)

    @cached_property
    def array_lengths(self) -> dict[HeapClass, list[int]]:
        lengths: dict[HeapClass, list[int]] = {klass: [] for klass in self.counts if klass.element_size}
        length_of, offset_of = self._heap.length_of, self._heap.offset_of
        for reference, klass in zip(self.references, self.klasses, strict=True):
            if klass.element_size:
                lengths[klass].append(length_of(offset_of(reference)))
        return lengths

    @property
    def left_out(self) -> Counter[str]:
        """The `ends`, by class."""
        return Counter(self._heap.klass_at(self._heap.offset_of(each)).name for each in self.ends)

    @property
    def total(self) -> int:
        return sum(each.bytes for each in self.classes)

    @property
    def classes(self) -> list[ClassTotal]:
        """Largest first."""
        counts: Counter[str] = Counter()
        sizes: Counter[str] = Counter()
        for klass, count in self.counts.items():
            counts[klass.name] += count
            sizes[klass.name] += 0 if klass.element_size else count * klass.size
        for klass, lengths in self.array_lengths.items():
            for length, count in Counter(lengths).items():
                sizes[klass.name] += count * self._heap.array_size(klass, length)
        return sorted(
            (ClassTotal(name, counts[name], sizes[name]) for name in counts), key=lambda each: (-each.bytes, each.name)
        )

    def objects(self) -> list[Located]:
        """Breadth first from the roots, along the references as they are now."""
        heap, members, ends = self._heap, set(self.references), set(self.ends)
        steps: dict[int, tuple[int, tuple[str, ...]]] = dict.fromkeys(filter(None, self.roots), (0, ()))
        queue, located = list(steps), []
        for reference in queue:
            depth, path = steps[reference]
            edges = list(self._edges(reference))
            for label, target in edges:
                if target not in steps and target not in ends:
                    kept = path if depth < _LONGEST_PATH else path[:2] + path[3:]
                    steps[target] = depth + 1, (*kept, label)
                    queue.append(target)
            if reference in members:
                offset, skipped = heap.offset_of(reference), depth - len(path)
                text = "".join([*path[:2], f" ({skipped:,} more) " if skipped else "", *path[2:]])
                leads = tuple(
                    (label, heap.start + heap.offset_of(target)) for label, target in edges if target in members
                )
                klass = heap.klass_at(offset)
                located.append(Located(heap.start + offset, heap.size_at(offset, klass), klass.name, text, leads))
        return located

    def _edges(self, reference: int) -> Iterator[tuple[str, int]]:
        heap, width = self._heap, self._heap.vm.machine.reference_size
        offset = heap.offset_of(reference)
        klass, slots = heap.klass_at(offset), heap.memory.unsigned(width)
        if klass.holds_references:
            first = (offset + klass.elements_at) // width
            yield from (
                (f"[{at}]", each) for at, each in enumerate(slots[first : first + heap.length_of(offset)]) if each
            )
        for field in klass.layout.fields if klass.references else ():
            if field.is_reference and (target := slots[(offset + field.offset) // width]):
                yield f".{field.name}", target
