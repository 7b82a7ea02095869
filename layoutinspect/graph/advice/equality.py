"""Which objects are equal all the way down, by a 64-bit digest of each."""

import numpy as np

from layoutinspect.caveats import Caveat
from layoutinspect.classfile.descriptors import PRIMITIVE_SIZES
from layoutinspect.graph.advice.library import STRING, is_of_the_jdk, may_be_value
from layoutinspect.graph.advice.values import FieldTable, signed
from layoutinspect.graph.columns import STRETCH, column, rest, stretches
from layoutinspect.graph.compiled import DUMPED, Bytes, Indexes, Numbers, kernel, mixed
from layoutinspect.graph.model import INTEGERS, OBJECTS, Strength
from layoutinspect.graph.reach import Reach

_NEW, _OPEN, _OPEN_IN_CYCLE, _VALUE, _IDENTITY = range(5)
_GARBAGE = int(Strength.GARBAGE)
_HASH_NODES = ("java.util.HashMap$Node", "java.util.concurrent.ConcurrentHashMap$Node")
_TELLING_LENGTHS = 10
_BY_TYPE = "u1[::1], i8[::1], i8[::1], i8[:, ::1]"


class Equality:
    """An object whose identity may matter equals only itself, and so does the first that is met of each cycle."""

    def __init__(self, reach: Reach, table: FieldTable) -> None:
        self._reach, self._graph, self._table = reach, reach.graph, table
        self.caveats: list[Caveat] = []
        self._is_value = np.array(list(map(may_be_value, self._graph.types)), np.uint8)
        self.known_by_identity = self._known_by_identity()
        """Objects that a weak reference or an IdentityHashMap tells from their equals."""
        self._digest()
        if doubted := [*self._hashed_by_identity(), *self._overwritten()]:
            self._is_value[doubted] = 0
            self._digest()

    def sharing(self, objects: Indexes, references: Indexes) -> Indexes:
        """For each, the equal one among them to keep: that with the most `references`, as it may have to stay."""
        size = 1 << (len(objects) * 3 // 2).bit_length()
        kept = np.empty(len(objects), np.uint32)
        _share(objects, self._digests, self._states, references, column(2 * size, np.uint32), kept)
        rest(self._digests)
        return kept

    def _digest(self) -> None:
        graph, table = self._graph, self._table
        self._digests, self._states = column(len(graph), np.int64), column(len(graph), np.uint8)
        self._states[self.known_by_identity] = self._states[0] = _IDENTITY
        widths = [PRIMITIVE_SIZES.get(each.element, 0) if each.kind == "array" else -1 for each in graph.types]
        by_type = self._is_value, np.array(widths, np.int64), table.starts, table.rows
        for rows in stretches(len(graph)):  # in the order of the data, which is then not needed again
            columns = graph.type_of[rows], graph.length[rows], graph.position[rows], self._digests[rows]
            _digest_primitives(graph.data, *by_type, *columns)
            rest(graph.data, graph.position)
        stacks = column(len(graph), np.uint32), column(len(graph), np.uint32)
        links = graph.type_of, graph.starts, graph.targets, graph.length, *stacks
        _digest_references(links, self._reach.strength, *by_type, self._states, self._digests)
        rest(self._digests, graph.length)

    def _known_by_identity(self) -> Indexes:
        graph, found = self._graph, [np.zeros(1, np.uint32)]
        for type_ in graph.types:
            weak = [each for each in type_.members if each.strength > Strength.SOFT]
            found += (graph.values(self._reach.live(graph.instances(type_)), each) for each in weak)
            if "java.util.IdentityHashMap" in type_.lineage and type_.kind == "instance":
                tables = graph.values(self._reach.live(graph.instances(type_)), "table", OBJECTS)
                found.append(graph.elements(tables[tables != 0])[::2])
        return np.concatenate(found)

    def _hashed_by_identity(self) -> list[int]:
        """The types of which equal instances are keys under different hash codes."""
        graph, found = self._graph, []
        is_asked = np.array([not is_of_the_jdk(each.name) for each in graph.types]) & (self._is_value != 0)
        for type_ in graph.types:
            if type_.kind == "instance" and any(name in type_.lineage for name in _HASH_NODES):
                nodes = graph.instances(type_)
                nodes = self._reach.live(nodes[:: len(nodes) // STRETCH + 1])
                keys = graph.values(nodes, "key", OBJECTS)
                asked = np.flatnonzero(is_asked[graph.type_of[keys]] & (self._states[keys] == _VALUE))
                asked = asked[np.argsort(self._digests[keys[asked]])]
                keys, hashes = keys[asked], graph.values(nodes[asked], "hash", INTEGERS)
                differs = (np.diff(self._digests[keys]) == 0) & (np.diff(hashes) != 0)
                found += np.unique(graph.type_of[keys[1:][differs]]).tolist()
        return found

    def _overwritten(self) -> list[int]:
        """The types of primitive arrays, if strings of one length hardly ever differ, as after a sanitiser."""
        graph = self._graph
        strings = self._reach.live(graph.instances(STRING))
        texts = graph.values(strings[:STRETCH], "value", OBJECTS)
        lengths = len(np.unique(graph.length[texts]))
        if lengths < _TELLING_LENGTHS or len(np.unique(self._digests[texts])) >= 2 * lengths:
            return []
        text = "The dump was sanitised: its contents are overwritten, so strings and primitive arrays are not compared."
        self.caveats.append(Caveat("partial", text))
        return [each.number for each in graph.types if each.element in PRIMITIVE_SIZES]


@kernel(f"{DUMPED}, {_BY_TYPE}, u4[::1], u4[::1], i8[::1], i8[::1]")
def _digest_primitives(
    data: Bytes,
    is_value: Bytes,
    widths: Numbers,
    row_starts: Numbers,
    rows: Numbers,
    type_of: Indexes,
    length: Indexes,
    position: Numbers,
    digests: Numbers,
) -> None:
    """`widths` are those of an array's elements, 0 for references, and negative for an instance."""
    for object_ in range(len(type_of)):
        type_, start = type_of[object_], position[object_]
        if not is_value[type_]:
            continue
        digest = mixed(np.uint64(type_) << np.uint64(32), length[object_])
        for row in range(row_starts[type_], row_starts[type_ + 1]):
            if rows[row, 1]:
                digest = mixed(digest, signed(data, start + rows[row, 0], rows[row, 1]))
        if widths[type_] > 0:
            size, last = widths[type_] * length[object_], np.int64(0)
            for at in range(start, start + size - 7, 8):
                digest = mixed(digest, signed(data, at, 8))
            for at in range(start + size // 8 * 8, start + size):
                last = last << 8 | np.int64(data[at])
            digest = mixed(digest, last)
        digests[object_] = np.int64(digest)


@kernel(f"UniTuple(u4[::1], 6), u1[::1], {_BY_TYPE}, u1[::1], i8[::1]")
def _digest_references(
    columns: tuple[Indexes, ...],
    strength: Bytes,
    is_value: Bytes,
    widths: Numbers,
    row_starts: Numbers,
    rows: Numbers,
    states: Bytes,
    digests: Numbers,
) -> None:
    """Depth first. The stacks have the objects that wait for another, and the field or element that each came to."""
    type_of, starts, targets, length, stack, next_parts = columns
    for first in range(1, len(type_of)):
        if strength[first] == _GARBAGE or states[first] != _NEW or not is_value[type_of[first]]:
            continue
        stack[0], next_parts[0], depth, states[first] = first, 0, 1, _OPEN
        while depth:
            object_ = stack[depth - 1]
            type_, end = type_of[object_], np.int64(starts[object_ + 1])
            width, row = widths[type_], row_starts[type_]
            parts = row_starts[type_ + 1] - row if width < 0 else 0 if width else np.int64(length[object_])
            for part in range(next_parts[depth - 1], parts):
                if width and rows[row + part, 1]:
                    continue
                target = targets[end + rows[row + part, 0] if width else starts[object_] + part]
                if states[target] == _NEW and is_value[type_of[target]]:
                    next_parts[depth - 1], stack[depth], next_parts[depth], states[target] = part, target, 0, _OPEN
                    depth += 1
                    break
                if states[target] == _OPEN:
                    states[target] = _OPEN_IN_CYCLE
                word = digests[target] if states[target] == _VALUE else np.int64(target)
                digests[object_] = np.int64(mixed(np.uint64(digests[object_]), word))
            else:
                states[object_] = _VALUE if states[object_] == _OPEN else _IDENTITY
                depth -= 1


@kernel("u4[::1], i8[::1], u1[::1], u4[::1], u4[::1], u4[::1]")
def _share(
    objects: Indexes, digests: Numbers, states: Bytes, references: Indexes, table: Indexes, kept: Indexes
) -> None:
    """The table has pairs: the top of a digest, and the object to keep. `kept` first holds places in it."""
    mask = len(table) // 2 - 1
    for row in range(len(objects)):
        object_ = objects[row]
        if states[object_] == _VALUE:
            digest = digests[object_]
            place, top = digest & mask, digest >> 32 & 0xFFFFFFFF
            while table[2 * place + 1] and (table[2 * place] != top or digests[table[2 * place + 1]] != digest):
                place = place + 1 & mask
            rival = table[2 * place + 1]
            if not rival or references[object_] > references[rival]:
                table[2 * place], table[2 * place + 1] = top, object_
            kept[row] = place
    for row in range(len(objects)):
        kept[row] = table[2 * np.int64(kept[row]) + 1] if states[objects[row]] == _VALUE else objects[row]
