"""The committed file of sizes that `max-growth` compares with, and of the fields that explain a change."""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from layoutinspect.classfile.descriptors import OBJECT, type_name
from layoutinspect.classfile.shape import ACC_STATIC, ClassShape
from layoutinspect.errors import InputError
from layoutinspect.files import read_text, write_atomically
from layoutinspect.reports.stored import MAX_MEBIBYTES, SCHEMA, read_document, spec_key

REMEDY = "write it with `layoutinspect check --update`, and commit it"

_OWN_START = re.compile(r'\s*\{\s*"schema":\s*1,\s*(?:<<<<<<< .*\s*)?"vms":\s*\[\s*(?:<<<<<<< |\{"vm": "[^\n]*"\},?\s)')

Sizes = tuple[int | None, ...]
"""On each VM of the file. None where it was not measured."""


class Entry(Struct, omit_defaults=True, gc=False):
    size: Sizes = ()
    """A class that is here only as a superclass has none."""
    extends: str | None = None
    fields: tuple[str, ...] = ()
    """Its own, as `name: type`."""
    on: "dict[str, Entry] | None" = None
    """By VM, where a multi-release jar gives that one another version of the class."""
    within: str | None = None
    """Of a class that the compiler numbered: the enclosing method."""
    implements: tuple[str, ...] = ()
    """Of such a class too."""
    deep: dict[str, Sizes] | None = None
    """The deep size of what each call makes."""
    module: str | None = None
    """Where its class files are, if the baseline is for more than one such place."""

    def seen_on(self, spec: str) -> "Entry":
        other = self.on and self.on.get(spec)
        return replace(self, extends=other.extends, fields=other.fields) if other else self


class _VM(Struct):
    vm: str


class Baseline(Struct):
    vms: list[_VM]
    classes: dict[str, Entry]
    lambdas: bool = False
    """Whether the release that wrote it knew lambdas."""

    @property
    def specs(self) -> list[str]:
        return [spec_key(each.vm) for each in self.vms]


def declaration_of(shape: ClassShape) -> Entry:
    own = (f"{each.name}: {type_name(each.descriptor)}" for each in shape.fields if not each.flags & ACC_STATIC)
    return Entry((), None if shape.superclass == OBJECT else shape.superclass, tuple(sorted(own)))


def read_baseline(path: Path) -> Baseline:
    if not os.path.exists(path):  # noqa: PTH110 (never raises)
        raise InputError(f"{path}: the baseline is missing; {REMEDY}")
    baseline = read_document(path, Baseline, "a baseline", REMEDY)
    for name, entry in baseline.classes.items():
        if any(row and len(row) != len(baseline.vms) for row in (entry.size, *(entry.deep or {}).values())):
            raise InputError(f"{path}: not a baseline: {name} does not have one size for each VM; {REMEDY}")
    return baseline


def read_for_update(path: Path) -> Baseline:
    """A damaged baseline is written anew, unless other modules have entries in it. Any other file is refused."""
    if not os.path.exists(path):  # noqa: PTH110 (never raises)
        return Baseline([], {})
    try:
        return read_baseline(path)
    except InputError:
        text = read_text(path, "a baseline", MAX_MEBIBYTES)
        if '"module": ' in text:
            raise InputError(f"{path}: cannot write it: it is damaged, and other modules share it; mend it") from None
        if text.strip() and not _OWN_START.match(text):
            raise InputError(f"{path}: cannot write it: it is not a baseline that this release reads") from None
        return Baseline([], {})


def write_baseline(path: Path, specs: Sequence[str], entries: Mapping[str, Entry]) -> None:
    """One class to a line, so that a changed line names its class."""
    vms = ",\n".join(f"    {_line({'vm': spec})}" for spec in specs)
    classes = ",\n".join(f"    {_line(name)}: {_line(entries[name])}" for name in sorted(entries))
    text = f'{{\n  "schema": {SCHEMA},\n  "vms": [\n{vms}\n  ],\n  "classes": {{\n{classes}\n  }},\n'
    write_atomically(path, (text + '  "lambdas": true\n}\n').encode())


def _line(value: object) -> str:
    return msgspec.json.format(msgspec.json.encode(value), indent=0).decode()
