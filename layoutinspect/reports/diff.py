"""What changed between two builds, and which field did it."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple, Unpack

from msgspec import Struct, field
from msgspec.structs import replace

from layoutinspect.caveats import Caveat
from layoutinspect.classfile.lambdas import host_of, lambda_name
from layoutinspect.classpath.globs import Filter, matches_any, no_match
from layoutinspect.classpath.loader import Conflict
from layoutinspect.classpath.source import Problem, entry_of
from layoutinspect.errors import InputError
from layoutinspect.files import PathLike
from layoutinspect.findings import Findings, Unresolved
from layoutinspect.pauses import few_collections
from layoutinspect.reports.changes import FieldChange, declared, field_changes
from layoutinspect.reports.lambdas import Captures, pair_lambdas
from layoutinspect.reports.report import Report, report_on
from layoutinspect.reports.stored import quoted, read_document, spec_key
from layoutinspect.vm.model import VM
from layoutinspect.vm.records import ClassLayout
from layoutinspect.workspace import Options, Paths, VMs, Workspace, as_list


class Change(Struct, frozen=True, omit_defaults=True):
    name: str
    old_size: int | None
    """None for a class that was added."""
    new_size: int | None
    fields: list[FieldChange]
    note: str = ""
    """What changed besides the list of fields."""
    estimated: bool = False

    @property
    def growth(self) -> int:
        return (self.new_size or 0) - (self.old_size or 0)


class Difference(Findings, kw_only=True):
    changed: list[Change] = field(default_factory=list)
    """Those that grew most come first, then those that shrank, then those that kept their size."""
    added: list[Change] = field(default_factory=list)
    removed: list[Change] = field(default_factory=list)
    unchanged: int = 0


class _SavedEntry(Struct):
    vm: str
    classes: list[ClassLayout]
    jdk: str = ""
    unresolved: list[Unresolved] = []
    errors: list[Problem] = []
    rests_on: list[Caveat] = []


class _SavedReport(Struct):
    vms: list[_SavedEntry]
    filter: Filter = Filter()
    top: int | None = None
    lambdas: bool = False

    @property
    def lists_lambdas(self) -> bool:
        """Earlier releases listed none."""
        return self.lambdas or any(lambda_name(each.name) for entry in self.vms for each in entry.classes)


class _Side(NamedTuple):
    label: str
    workspace: Workspace
    saved: _SavedReport | None

    def report(self, vm: VM, filters: Sequence[Filter]) -> Report:
        def choose(names: list[str]) -> list[str]:
            for each in filters:
                names = each.apply(names)
            return names

        if self.saved is None:
            result = report_on(self.workspace, vm, choose if any(filters) else None)
            if result.problems and not (result.classes or self.workspace.classes(vm).target_names):
                raise InputError(str(result.problems[0]))  # or every class would seem added or removed
            return result
        entry = next((each for each in self.saved.vms if spec_key(each.vm) == spec_key(vm.spec)), None)
        if entry is None:
            made_for = quoted(each.vm for each in self.saved.vms)
            raise InputError(f'{self.label}: it was saved for {made_for}, not for "{vm.spec}"')
        chosen = set(choose([each.name for each in entry.classes] + [each.name for each in entry.unresolved]))
        return Report(
            vm=vm,
            jdk=entry.jdk,
            caveats=[each for each in entry.rests_on if each.kind != "partial"],
            classes=[each for each in entry.classes if each.name in chosen],
            unresolved=[each for each in entry.unresolved if each.name in chosen],
            problems=[Problem(each.source, each.cause, f"{self.label}: {each.source}") for each in entry.errors],
        )

    def conflicts(self, vm: VM, filters: Sequence[Filter]) -> dict[object, Conflict]:
        """By what the copies declare."""
        return {
            tuple((copy.shape.name, copy.shape.instance_part) for copy in each): each
            for each in self.workspace.classes(vm).conflicts_among_targets()
            if all(wanted.apply([each.used.shape.name]) for wanted in filters)
        }

    def names(self, vm: VM) -> list[str]:
        if self.saved is None:
            return self.workspace.classes(vm).target_names
        return [each.name for entry in self.saved.vms for each in entry.classes]


@few_collections()
def diff(
    old: Paths,
    new: Paths,
    vm: VMs = (),
    *,
    include: str | Iterable[str] = (),
    exclude: str | Iterable[str] = (),
    old_classpath: Paths = (),
    new_classpath: Paths = (),
    **options: Unpack[Options],
) -> list[Difference]:
    """One result for each VM. A side is a build or a saved JSON report, whose VMs are then the default."""
    if not all(os.fspath(path) for side in (old, new) for path in as_list(side)):
        raise InputError("a path to compare is empty; is a variable not set?")
    builds = [list(map(Path, as_list(side))) for side in (old, new)]
    saved = [_read_saved(paths[0]) if len(paths) == 1 and _is_saved(paths[0]) else None for paths in builds]
    vms: list[str | VM] = as_list(vm) or [*_saved_vms([each for each in saved if each])]
    shared = as_list(options.pop("classpath", ()))
    sides = []
    for paths, document, libraries in zip(builds, saved, (old_classpath, new_classpath), strict=True):
        options["classpath"] = [*as_list(libraries), *shared]
        workspace = Workspace(() if document else paths, vms, lambdas="all", **options)
        vms, options["plugins"] = [*workspace.vms], ()
        sides.append(_Side(", ".join(map(os.fspath, paths)), workspace, document))
    wanted, machines = Filter(tuple(as_list(include)), tuple(as_list(exclude))), sides[0].workspace.vms
    for glob in wanted.include:
        if not matches_any(glob, names := sides[0].names(machines[0]) + sides[1].names(machines[0])):
            raise InputError(f"--include {no_match(glob, names)}")
    filters = [wanted, *(each.filter for each in saved if each)]
    old_side, new_side = sides
    with_lambdas = all(each.lists_lambdas for each in saved if each)
    results = [
        _compare(old_side.report(each, filters), new_side.report(each, filters), with_lambdas) for each in machines
    ]
    for result in results:
        result.problems += _new_conflicts(*(side.conflicts(result.vm, filters) for side in sides))
    return results


def _new_conflicts(old: dict[object, Conflict], new: dict[object, Conflict]) -> list[Problem]:
    """A change can hide in a second copy of a class. It cannot where both builds have the same copies."""
    changed = [conflict for key, conflict in (old | new).items() if (key in old) != (key in new)]
    return list(
        dict.fromkeys(Problem(each.used.shape.name, f"{each}; name only the one that ships") for each in changed)
    )


def _is_saved(file: Path) -> bool:
    try:
        if file.suffix.lower() == ".json" or file.is_fifo():
            return True
        with file.open("rb") as stream:
            return stream.read(64).lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n").startswith(b"{")
    except OSError:
        return False


def _read_saved(path: PathLike) -> _SavedReport:
    saved = read_document(path, _SavedReport, "a saved report", "save one with `layoutinspect report -o FILE.json`")
    if saved.top is not None:
        raise InputError(f"{path}: it was cut short by --top, so the other classes would seem added or removed")
    if not saved.vms or not all(entry.classes for entry in saved.vms):
        raise InputError(f"{path}: this report holds no classes")
    return saved


def _saved_vms(documents: Sequence[_SavedReport]) -> list[str]:
    """Those that both have. If there is none, the look-up says which one lacks what."""
    specs = [[spec_key(entry.vm) for entry in document.vms] for document in documents]
    return ([spec for spec in specs[0] if spec in specs[-1]] or specs[0]) if specs else []


def _compare(old: Report, new: Report, with_lambdas: bool) -> Difference:
    result = Difference(
        vm=new.vm,
        jdk=new.jdk,
        notes=list(dict.fromkeys(old.notes + new.notes)),
        caveats=list(dict.fromkeys(old.caveats + new.caveats)),
        unresolved=list(dict.fromkeys(old.unresolved + new.unresolved)),
        problems=old.problems + new.problems,
        shadowed=list(dict.fromkeys(old.shadowed + new.shadowed)),
        warnings=old.warnings + new.warnings,
    )
    if old.jdk != new.jdk:
        result.notes.append(f"The old side had {old.jdk}.")
    before, after = ({each.name: each for each in side.classes if each.kind != "interface"} for side in (old, new))
    unknown_before, unknown_after = _Unknown(old), _Unknown(new)
    gone, come = _lambdas_only_in(before, after), _lambdas_only_in(after, before)
    if not with_lambdas and (gone or come):
        result.notes.append("Lambdas are not compared, because the saved report does not list them; save it again.")
        before, after = ({name: side[name] for name in side if not lambda_name(name)} for side in (before, after))
    old_names = pair_lambdas(gone, come)
    for name, old_name in old_names.items():
        fields_then = tuple(replace(each, declared_by=name) for each in before[old_name].fields)
        before[name] = replace(before.pop(old_name), name=name, fields=fields_then)
    for name, layout in after.items():
        if (was := before.get(name)) is None:
            if name not in unknown_before:
                result.added.append(Change(name, None, layout.size, [], estimated=layout.estimated))
        elif was.size == layout.size and was.fields == layout.fields:
            result.unchanged += 1
        else:
            fields = field_changes(declared(was), declared(layout), new.vm.machine.reference_size)
            note = f"it was {old_names[name]}" if name in old_names else _note(was, layout, fields)
            result.changed.append(Change(name, was.size, layout.size, fields, note, was.estimated or layout.estimated))
    result.removed += (
        Change(name, was.size, None, [], estimated=was.estimated)
        for name, was in before.items()
        if name not in after and name not in unknown_after
    )
    result.changed.sort(key=lambda each: (each.growth == 0, each.growth < 0, -abs(each.growth), each.name))
    for changes in (result.added, result.removed):
        changes.sort(key=lambda each: (-abs(each.growth), each.name))
    return result


def _lambdas_only_in(side: dict[str, ClassLayout], other: dict[str, ClassLayout]) -> Captures:
    return {name: [each.type for each in side[name].fields] for name in side.keys() - other.keys() if lambda_name(name)}


class _Unknown:
    """The classes that a side has but could not lay out. They were neither added nor removed."""

    def __init__(self, report: Report) -> None:
        self._names = {each.name for each in report.unresolved} | {each.source for each in report.problems}
        paths = (each.source.split("/") for each in report.problems if each.source.endswith(".class"))
        self._entries = {"/".join(parts[at:]) for parts in paths for at in range(max(len(parts) - 64, 0), len(parts))}

    def __contains__(self, name: str) -> bool:
        return name in self._names or entry_of(host_of(name)) in self._entries


def _note(old: ClassLayout, new: ClassLayout, fields: list[FieldChange]) -> str:
    before, after = (sum(size for _, size in layout.padding) for layout in (old, new))
    if before != after:
        return f"@Contended padding went from {before:,} to {after:,} bytes"
    return "" if fields else "the same fields in another order"
