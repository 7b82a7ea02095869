"""A dump's roots, in words: with the thread and the frame that hold them."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from layoutinspect.graph.compiled import Indexes, Numbers
from layoutinspect.graph.objects import Graph
from layoutinspect.hprof import scanner
from layoutinspect.hprof.dump import Dump
from layoutinspect.hprof.scanner import DATA, ID, KIND, LENGTH, TYPE

_GLOBAL, _FRAME, _THREAD = scanner.ROOT + 1, scanner.ROOT + 3, scanner.ROOT + 8
_VIRTUAL = "java.lang.BaseVirtualThread"
_SHARING = "jdk.internal.misc.CDS"
_KINDS = {
    0xFF: "the VM",
    1: "a JNI global reference",
    2: "a JNI local reference",
    3: "a local variable",
    4: "a native stack",
    5: "the VM",
    6: "a thread block",
    7: "a monitor",
}
_OF_A_THREAD = (2, 3, 4, 6)
_LONGEST_NAME = 100


class Roots:
    """The first slots of object 0 are the classes that are never unloaded, and the rest are the dump's root records."""

    def __init__(self, dump: Dump, graph: Graph, records: Numbers, others: Numbers) -> None:
        """Both are rows of the scanner, with DATA counted from the start of the file."""
        self._dump, self._graph, self._records, self._others = dump, graph, records, others
        self._first = int(graph.starts[1]) - len(records)

    def describe(self, slot: int) -> str:
        if slot < self._first:
            return "a class"
        kind, _, thread, frame, _ = self._records[slot - self._first].tolist()
        if kind == _THREAD:
            return self._thread(thread)
        text = _KINDS[kind - scanner.ROOT]
        if kind == _FRAME and (method := self._method(thread, frame)):
            text += f" of {method}"
        return f"{text} in {self._thread(thread)}" if kind - scanner.ROOT in _OF_A_THREAD else text

    @property
    def has_virtual_threads(self) -> bool:
        types = np.unique(self._graph.type_of[self._of_kind(_THREAD)]).tolist()
        return any(_VIRTUAL in self._graph.types[each].lineage for each in types)

    def is_in_archive_index(self, objects: Indexes) -> NDArray[np.bool_]:
        """Class data sharing lists its mirrors in a global array, also those that a dump leaves out as never loaded."""
        arrays = (
            np.intersect1d(objects, self._of_kind(_GLOBAL)).tolist() if _SHARING in self._dump.names.values() else []
        )
        lists = [each for each in arrays if self._graph.type(each).name == "java.lang.Object[]"]
        return np.isin(objects, lists)

    def _of_kind(self, kind: int) -> Indexes:
        return self._graph.targets[self._first + np.flatnonzero(self._records[:, KIND] == kind)]

    def _thread_row(self, serial: int) -> int | None:
        rows = np.flatnonzero((self._records[:, KIND] == _THREAD) & (self._records[:, TYPE] == serial))
        return int(rows[0]) if len(rows) else None

    def _thread(self, serial: int) -> str:
        graph, row = self._graph, self._thread_row(serial)
        if row is None or not graph.targets[self._first + row]:
            return "a thread"
        thread = graph.targets[self._first + row :][:1]
        type_ = graph.type(thread[0])
        kind = "virtual thread" if _VIRTUAL in type_.lineage else "thread"
        own = {each.name: each for each in type_.members if each.declared_by == "java.lang.Thread"}
        if "name" in own and own["name"].is_reference and (name := self._text(graph.values(thread, own["name"]))):
            return f'{kind} "{name}"'
        return f"{kind} #{graph.values(thread, own['tid'])[0]}" if "tid" in own else f"a {kind}"

    def _text(self, string: Indexes) -> str:
        graph, array, is_wide = self._graph, string, False
        if (value := graph.type(string[0]).member("value")) and value.is_reference:  # early in JDK 8 it is a char[]
            array = graph.values(string, value)
            is_wide = bool(graph.type(string[0]).member("coder") and graph.values(string, "coder")[0])
        element = graph.type(array[0]).element
        if element not in ("B", "C"):
            return ""
        coding = "utf-16-be" if element == "C" else "utf-16-le" if is_wide else "latin-1"
        return graph.contents(array[0])[: 2 * _LONGEST_NAME].tobytes().decode(coding, "replace")[:_LONGEST_NAME]

    def _method(self, thread: int, depth: int) -> str:
        size, row = self._dump.id_size, self._thread_row(thread)
        trace = b"" if row is None else self._record(scanner.STACK_TRACE, int(self._records[row, LENGTH]))
        frame_id = trace[12 + depth * size :][:size]
        frame = self._record(scanner.STACK_FRAME, int.from_bytes(frame_id, signed=size == 8)) if frame_id else b""
        if len(frame) < 4 * size + 8:
            return ""
        method = self._dump.symbol(int.from_bytes(frame[size : 2 * size], signed=size == 8))
        owner = self._class_names.get(int.from_bytes(frame[4 * size :][:4]), "?")
        line = int.from_bytes(frame[4 * size + 4 :][:4], signed=True)
        return f"{owner}.{method}:{line}" if line > 0 else f"{owner}.{method}"

    def _record(self, kind: int, id_: int) -> bytes:
        found = self._others[(self._others[:, KIND] == kind) & (self._others[:, ID] == id_)]
        return self._graph.data[found[0, DATA] :][: found[0, LENGTH]].tobytes() if len(found) else b""

    @cached_property
    def _class_names(self) -> dict[int, str]:
        """By serial number."""
        rows = self._others[self._others[:, KIND] == scanner.LOAD_CLASS].tolist()
        return {row[LENGTH]: self._dump.names.get(row[ID], "?") for row in rows}
