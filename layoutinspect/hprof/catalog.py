"""The classes of a dump, put together from its symbols, its class names and its class dumps."""

import re
from typing import NamedTuple

import numpy as np

from layoutinspect.classfile.descriptors import PRIMITIVE_SIZES, type_name
from layoutinspect.classfile.shape import ACC_STATIC, Field
from layoutinspect.classfile.text import decode_name
from layoutinspect.errors import InputError
from layoutinspect.graph.compiled import Numbers
from layoutinspect.hprof import scanner
from layoutinspect.hprof.census import DumpedClass, unnamed
from layoutinspect.hprof.reader import Batch
from layoutinspect.layout.engine import MAX_FIELDS

_HIDDEN_SUFFIX = re.compile(r"\+(?=0x[0-9a-f]+(\[\])*$)")
_OF_CLASSES = (scanner.STATIC_FIELD, scanner.INSTANCE_FIELD, scanner.CLASS_DUMP, scanner.LOAD_CLASS)

_Member = tuple[int, int, int | None, int]
"""A field's name and type; and if it is static, its value and where that is in the file."""


class ClassRecord(NamedTuple):
    position: int
    loader: int
    statics: list[tuple[str, str, int]]
    """The name, descriptor and offset from `position` of each, the VM's own included."""


class Catalog:
    def __init__(self) -> None:
        self._symbols: list[tuple[Numbers, bytes]] = []
        self._class_names: dict[int, int] = {}
        self._dumps: dict[int, tuple[int, int, list[_Member], int]] = {}

    def __len__(self) -> int:
        return len(self._dumps) + len(self._class_names)

    def take(self, batch: Batch) -> None:
        rows, view = batch.others, batch.data.data
        kinds = rows[:, scanner.KIND]
        if (kinds == scanner.HEAP_DUMP_SEGMENT).all():
            return
        symbols = rows[kinds == scanner.UTF8]
        if len(symbols):  # most name no class or field, so they are kept undecoded
            start, end = symbols[0, scanner.DATA], symbols[-1, scanner.DATA] + symbols[-1, scanner.LENGTH]
            symbols[:, scanner.DATA] -= start
            self._symbols.append((symbols[:, (scanner.ID, scanner.DATA, scanner.LENGTH)], bytes(view[start:end])))
        members: list[_Member] = []
        for kind, id_, type_, length, at in rows[np.isin(kinds, _OF_CLASSES)].tolist():
            if kind == scanner.STATIC_FIELD:
                value = int.from_bytes(view[at : at + length], signed=length == 8)
                members.append((id_, type_, value, batch.base + at))
            elif kind == scanner.INSTANCE_FIELD:
                members.append((id_, type_, None, 0))
            elif kind == scanner.CLASS_DUMP:
                self._dumps[id_], members = (type_, length, members, batch.base + at), []
            elif kind == scanner.LOAD_CLASS:
                self._class_names[id_] = type_

    def add(self, other: "Catalog") -> None:
        self._symbols += other._symbols
        self._class_names |= other._class_names
        self._dumps |= other._dumps

    def resolve(self) -> tuple[dict[int, str], dict[int, DumpedClass], dict[int, ClassRecord]]:
        """The names of the classes that have one, and the classes that were dumped."""
        field_names = {name for _, _, members, _ in self._dumps.values() for name, *_ in members}
        texts = self.texts(field_names.union(self._class_names.values()))
        names = {id_: _binary_name(texts[name]) for id_, name in self._class_names.items() if name in texts}
        names = {id_: name for id_, name in names.items() if name.partition("[")[0]}  # the others name no type
        classes, records = {}, {}
        for id_, (superclass, loader, members, position) in sorted(self._dumps.items()):
            records[id_] = ClassRecord(position, loader, [])
            fields, statics, values = [], [], []
            for symbol, type_, value, at in members:
                name, descriptor = texts.get(symbol, "?"), scanner.DESCRIPTORS[type_]
                if value is None:
                    fields.append(Field(name, descriptor))
                    continue
                if _is_invented(name, type_):
                    name = f"<{name.strip('<>')}>"
                else:
                    statics.append(Field(name, descriptor, ACC_STATIC))
                    values.append(value)
                records[id_].statics.append((name, descriptor, at - position))
            name = names.get(id_) or unnamed(id_)
            classes[id_] = DumpedClass(name, superclass, not loader, tuple(fields), tuple(statics), tuple(values))
        if _fields_with_inherited(classes) > MAX_FIELDS:
            raise InputError(f"its classes have more than {MAX_FIELDS:,} fields, with inherited ones")
        return names, classes, records

    def texts(self, wanted: set[int]) -> dict[int, str]:
        texts: dict[int, str] = {}
        if self._symbols:
            is_wanted = np.isin(np.concatenate([rows[:, 0] for rows, _ in self._symbols]), list(wanted))
            for rows, text in self._symbols:
                for id_, at, length in rows[is_wanted[: len(rows)]].tolist():
                    texts[id_] = _decoded(text[at : at + length])
                is_wanted = is_wanted[len(rows) :]
        return texts


def value_offsets(dumped: DumpedClass, id_size: int) -> dict[str, slice]:
    """Where each field that the class declares is among an instance's values."""
    offsets, at = {}, 0
    for field in dumped.fields:
        size = PRIMITIVE_SIZES.get(field.descriptor, id_size)
        offsets[field.name] = slice(at, at + size)
        at += size
    return offsets


def _fields_with_inherited(classes: dict[int, DumpedClass]) -> int:
    counts: dict[int, int] = {}
    for id_ in classes:
        chain = []
        while id_ in classes and id_ not in counts:
            counts[id_] = 0  # which ends a cycle
            chain.append(id_)
            id_ = classes[id_].superclass
        for each in reversed(chain):
            counts[each] = len(classes[each].fields) + counts.get(classes[each].superclass, 0)
    return sum(counts.values())


def _is_invented(static: str, type_: int) -> bool:
    """The dumper shows some of the VM's own references, such as `<resolved_references>`, as static fields."""
    return static.startswith("<") or (static, type_) == ("init_lock", scanner.REFERENCE)


def _decoded(raw: bytes) -> str:
    try:
        return decode_name(raw)
    except UnicodeDecodeError:
        return raw.decode("utf-8", "backslashreplace")


def _binary_name(symbol: str) -> str:
    """As a histogram and `Class.getName` spell a hidden class, so that the names can be matched."""
    try:
        name = type_name(symbol) if symbol.startswith("[") else symbol.replace("/", ".")
    except ValueError:
        return symbol
    return _HIDDEN_SUFFIX.sub("/", name)
