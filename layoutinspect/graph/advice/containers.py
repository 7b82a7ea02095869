"""How collections keep their contents. This needs no knowledge of the release: the fields tell."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from layoutinspect.graph.model import INTEGERS, OBJECTS, Type
from layoutinspect.vm.policies import Extension

if TYPE_CHECKING:
    from layoutinspect.graph.compiled import Indexes, Numbers
    from layoutinspect.graph.objects import Graph


class Instances:
    """The live objects of one type. `instances["size"]` is a column of that field."""

    def __init__(self, graph: Graph, type_: Type, objects: Indexes) -> None:
        self.graph, self.type, self.objects = graph, type_, objects

    def __getitem__(self, name: str) -> NDArray[Any]:
        """Of two fields with one name, the superclass's. Raises KeyError."""
        return self._column(name, "")

    def references(self, name: str) -> Indexes:
        return self._column(name, OBJECTS)

    def integers(self, name: str) -> Numbers:
        return self._column(name, INTEGERS).astype(np.int64)

    def _column(self, name: str, expected: str) -> NDArray[Any]:
        member = next((each for each in reversed(self.type.members) if each.name == name), name)
        return self.graph.values(self.objects, member, expected)


class CollectionModel(Extension):
    """Extend it to tell `empty-collection` and `oversized-collection` about a class."""

    kind = "collection"
    classes: ClassVar[Sequence[str]]
    """Binary names. Their subclasses can be oversized too, but are never taken for empty."""
    size: ClassVar[str] = "size"
    """The field that counts the contents."""
    array: ClassVar[str | None] = None
    """The field of the array that has room to spare, if there is one."""
    wraps: ClassVar[str | None] = None
    """In place of those two: the field of the collection that does the work."""
    is_lazy: ClassVar[bool] = False
    """Whether one that is made with no room has no array of its own."""
    is_shareable: ClassVar[bool] = True
    """Whether one empty instance can stand for all."""
    remedy: ClassVar[str] = "give the constructor the size"

    def __init_subclass__(cls) -> None:
        cls.name = vars(cls).get("name", cls.__name__)
        cls.summary = vars(cls).get("summary", f"{cls.classes[0]}{' and others' if cls.classes[1:] else ''}")

    def sizes(self, instances: Instances) -> Numbers:
        return instances.integers(self.size)

    def lengths(self, instances: Instances, sizes: Numbers) -> Numbers:
        """Of the shortest arrays that hold so many without growing."""
        return sizes


def _power_of_two(least: NDArray[Any]) -> Numbers:
    return np.asarray(1 << np.ceil(np.log2(np.maximum(least, 1))).astype(np.int64))


def _under_load(instances: Instances, sizes: Numbers) -> Numbers:
    load, sizes = instances["loadFactor"], sizes.clip(0, 1 << 31)
    return np.asarray(np.ceil(sizes.astype(np.float32) / np.where(load > 1e-3, load, 1e-3)).astype(np.int64))


def _in_util(*names: str) -> list[str]:
    return [f"java.util.{each}" for each in names]


class ArrayList(CollectionModel):
    classes, array, is_lazy = _in_util("ArrayList"), "elementData", True
    remedy = "give the constructor the size, or call trimToSize()"


class Vector(CollectionModel):
    classes, size, array = _in_util("Vector", "Stack"), "elementCount", "elementData"
    remedy = ArrayList.remedy


class PriorityQueue(CollectionModel):
    classes, array = _in_util("PriorityQueue"), "queue"

    def lengths(self, instances: Instances, sizes: Numbers) -> Numbers:
        return np.maximum(sizes, 1)


class ArrayDeque(CollectionModel):
    classes, array = _in_util("ArrayDeque"), "elements"

    def sizes(self, instances: Instances) -> Numbers:
        room = np.maximum(instances.graph.length[instances.references("elements")], 1)
        return np.asarray((instances.integers("tail") - instances.integers("head")) % room)

    def lengths(self, instances: Instances, sizes: Numbers) -> Numbers:
        graph = instances.graph
        masks_indexes = any(graph.type(each).member("MIN_INITIAL_CAPACITY") for each in graph.mirrors(self.classes[0]))
        return _power_of_two(np.maximum(sizes + 1, 8)) if masks_indexes else sizes + 1


class HashMap(CollectionModel):
    classes, array, is_lazy = _in_util("HashMap", "LinkedHashMap"), "table", True
    remedy = "give the constructor the size divided by the load factor, rounded up"

    def lengths(self, instances: Instances, sizes: Numbers) -> Numbers:
        return _power_of_two(_under_load(instances, sizes))


class WeakHashMap(CollectionModel):
    classes, array, remedy = _in_util("WeakHashMap"), "table", HashMap.remedy

    def lengths(self, instances: Instances, sizes: Numbers) -> Numbers:
        return _power_of_two(_under_load(instances, sizes + 1))  # older releases grow on reaching the threshold


class Hashtable(CollectionModel):
    classes, size, array, remedy = _in_util("Hashtable"), "count", "table", HashMap.remedy

    def lengths(self, instances: Instances, sizes: Numbers) -> Numbers:
        return np.maximum(_under_load(instances, sizes), 1)


class IdentityHashMap(CollectionModel):
    classes, array = _in_util("IdentityHashMap"), "table"

    def lengths(self, instances: Instances, sizes: Numbers) -> Numbers:
        return _power_of_two(np.maximum(3 * sizes, 8))


class ConcurrentHashMap(CollectionModel):
    classes, array, is_lazy = _in_util("concurrent.ConcurrentHashMap"), "table", True

    def sizes(self, instances: Instances) -> Numbers:
        graph, sizes, cells = instances.graph, instances.integers("baseCount"), instances.references("counterCells")
        for row in np.flatnonzero(cells):
            contended = graph.elements(cells[row : row + 1])
            sizes[row : row + 1] += graph.values(contended[contended != 0], "value", INTEGERS).sum(dtype=np.int64)
        return sizes

    def lengths(self, instances: Instances, sizes: Numbers) -> Numbers:
        return _power_of_two(sizes * 4 // 3 + 1)


class BitSet(CollectionModel):
    classes, size, array = _in_util("BitSet"), "wordsInUse", "words"


class StringBuilder(CollectionModel):
    classes, size, array = ("java.lang.StringBuilder", "java.lang.StringBuffer"), "count", "value"
    is_shareable, remedy = False, ArrayList.remedy

    def lengths(self, instances: Instances, sizes: Numbers) -> Numbers:
        return sizes << (instances.integers("coder") & 1) if instances.type.member("coder") else sizes


class ByteArrayOutputStream(CollectionModel):
    classes, size, array, is_shareable = ("java.io.ByteArrayOutputStream",), "count", "buf", False


class Unbuffered(CollectionModel):
    classes = _in_util("LinkedList", "TreeMap", "EnumMap")


class CopyOnWriteArrayList(CollectionModel):
    classes = _in_util("concurrent.CopyOnWriteArrayList")

    def sizes(self, instances: Instances) -> Numbers:
        return np.asarray(instances.graph.length[instances.references("array")], np.int64)


class SetOverMap(CollectionModel):
    classes, wraps = _in_util("HashSet", "LinkedHashSet", "concurrent.ConcurrentHashMap$KeySetView"), "map"


class MapWrapper(CollectionModel):
    classes, wraps = _in_util("TreeSet", "Collections$SetFromMap", "Collections$UnmodifiableMap"), "m"


class CollectionWrapper(CollectionModel):
    classes = _in_util(
        *(f"Collections$Unmodifiable{each}" for each in ("Collection", "Set", "List", "RandomAccessList"))
    )
    wraps = "c"


def of_the_jdk() -> Iterator[type[CollectionModel]]:
    return (each for each in CollectionModel.__subclasses__() if each.__module__ == __name__)
