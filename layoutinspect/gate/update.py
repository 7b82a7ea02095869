"""Bringing the baseline up to a build, and saying what that accepts."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from layoutinspect.gate.baseline import Baseline, Entry, Sizes, declaration_of
from layoutinspect.gate.history import History, entry_for
from layoutinspect.gate.modules import Modules
from layoutinspect.layout.engine import Layouts
from layoutinspect.reports.diff import Change
from layoutinspect.reports.stored import spec_key
from layoutinspect.vm.records import ClassLayout


class Measured(NamedTuple):
    """The covered classes on one VM."""

    layouts: Layouts
    classes: Mapping[str, ClassLayout]
    deep: Mapping[str, Mapping[str, int]]
    """By class and call."""

    @property
    def spec(self) -> str:
        return spec_key(self.layouts.vm.spec)


def updated(
    old: Baseline, columns: Sequence[Measured], modules: Modules, own: Collection[str | None]
) -> dict[str, Entry]:
    """This build's entries, and those of other modules as they were."""
    entries = _entries(columns)
    specs = [each.spec for each in columns]
    built = {name for column in columns for name in column.layouts.classes.target_names}
    kept = [name for name, entry in old.classes.items() if entry.size and entry.module not in own and name not in built]
    places = {name: modules.of(each.layouts.found(name)) for each in columns for name in each.classes}
    if len(set(places.values())) > 1 or (kept and None not in own):
        for name, module in places.items():
            entries[name].module = module
    while kept:
        name = kept.pop()
        entry = old.classes[name]
        # A superclass from another module is that module's to update.
        if name not in entries or (entry.size and not entries[name].size and name not in built):
            deep = entry.deep and {call: _on(specs, old, sizes) for call, sizes in entry.deep.items()}
            entries[name] = replace(entry, size=entry.size and _on(specs, old, entry.size), deep=deep)
            kept += (each.extends for each in (entry, *(entry.on or {}).values()) if each.extends in old.classes)
    return entries


def accepted(history: History, column: Measured) -> Iterator[Change]:
    """Every size that differs from the baseline's, under the name that the class has now."""
    for name, layout in column.classes.items():
        was = history.old_names.get(name)
        old = history.worked_out_size(was) if was else None
        if old != layout.size:
            yield Change(
                name, old, layout.size, history.changes(layout), f"it was {was}" if was and was != name else ""
            )
        for call, size in column.deep.get(name, {}).items():
            if (old := history.deep_size(name, call)) != size:
                yield Change(name, old, size, [], f"the deep size of {call}")


def _entries(columns: Sequence[Measured]) -> dict[str, Entry]:
    entries: dict[str, Entry] = {}
    for column in columns:
        for name, entry in _declarations(column).items():
            first = entries.setdefault(name, entry)
            if (first.extends, first.fields) != (entry.extends, entry.fields):
                first.on = {**(first.on or {}), column.spec: Entry((), entry.extends, entry.fields)}
    for name, entry in entries.items():
        if any(row := [column.classes.get(name) for column in columns]):
            entry.size = tuple(layout.size if layout else None for layout in row)
        deep = [column.deep.get(name, {}) for column in columns]
        if any(deep):
            entry.deep = {call: tuple(each.get(call) for each in deep) for calls in deep for call in calls}
    return entries


def _declarations(column: Measured) -> dict[str, Entry]:
    """Of the covered classes and their superclasses outside the JDK."""
    entries = {name: entry_for(column.layouts.found(name)) for name in column.classes}
    for name in column.classes:
        for found in column.layouts.classes.seen_by(name).lineage(name):
            if found.shape.name != name:
                if found.in_jdk or found.shape.name in entries:
                    break
                entries[found.shape.name] = declaration_of(found.shape)
    return entries


def _on(specs: Sequence[str], old: Baseline, sizes: Sizes) -> Sizes:
    by_spec = dict(zip(old.specs, sizes, strict=True))
    return tuple(map(by_spec.get, specs))
