"""Layouts explained: what each byte is for, how much room is left, and what an edit would cost."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Unpack

from msgspec import Struct, field
from msgspec.structs import replace

from layoutinspect.classfile.descriptors import descriptor_of, type_name
from layoutinspect.classfile.lambdas import INFIX, lambda_name
from layoutinspect.classfile.shape import Field
from layoutinspect.classpath.loader import BadClassError, Found
from layoutinspect.classpath.names import resolve_name
from layoutinspect.errors import InputError
from layoutinspect.files import PathLike
from layoutinspect.findings import Findings, begin
from layoutinspect.hotspot import humongous
from layoutinspect.hotspot.regions import occupied, region_size
from layoutinspect.layout.declarations import parse_fields
from layoutinspect.layout.edits import edited, hierarchy, spare_bytes
from layoutinspect.layout.engine import Layouts
from layoutinspect.layout.regions import Region, regions
from layoutinspect.vm.model import VM
from layoutinspect.vm.records import ClassLayout
from layoutinspect.workspace import Array, Options, Paths, VMs, Workspace, as_list


class Explained(Struct, frozen=True):
    layout: ClassLayout
    regions: list[Region]
    spare: int
    """Bytes that it can gain before its size steps up."""
    notes: list[str]
    size_before: int | None = None
    """Without the added and dropped fields, if there are any."""
    occupies: int | None = None
    """The bytes of heap that it takes, if they are more than its size."""


class Shown(Findings, kw_only=True):
    classes: list[Explained] = field(default_factory=list)


def show(
    targets: Paths,
    vm: VMs = (),
    *,
    add: str | Iterable[str] = (),
    drop: str | Iterable[str] = (),
    **options: Unpack[Options],
) -> list[Shown]:
    """One result for each VM. A class that cannot be laid out is listed there, and raises nothing."""
    added, dropped = _declared(add), as_list(drop)
    workspace = Workspace(targets, vm, lambdas="named" if added or dropped else "all", **options)
    workspace.check_values_apply()
    added, results = _with_full_types(workspace, added), []
    for each in workspace.vms:
        items, common = begin(workspace, each)
        results.append(result := Shown(**common))
        for item in items:
            try:
                result.classes.append(explain(workspace, each, item, added, dropped))
            except InputError as error:
                result.record_failure(item, error)
        result.add_caveats(workspace.layouts(each).caveats())
        if any(shown.occupies for shown in result.classes):
            result.add_caveats(humongous.caveats(each.machine))
    return results


def layout_of(
    target: PathLike,
    vm: str | VM = "",
    *,
    add: str | Iterable[str] = (),
    drop: str | Iterable[str] = (),
    **options: Unpack[Options],
) -> ClassLayout:
    """The layout of one class or array on one VM. Raises a LayoutInspectError if there is none."""
    workspace = Workspace(target, vm, lambdas="named", **options)
    workspace.check_values_apply()
    resolved = workspace.only_vm
    added = _with_full_types(workspace, _declared(add))
    return _layout(workspace, resolved, workspace.only_target(resolved), added, as_list(drop))


def _declared(add: str | Iterable[str]) -> list[Field]:
    return [field for each in as_list(add) for field in parse_fields(each)]


def _with_full_types(workspace: Workspace, fields: list[Field]) -> list[Field]:
    """With value classes, the room that a field takes depends on which class its type is."""
    vm = next((each for each in workspace.vms if each.machine.has_value_classes), None)
    if vm is None:
        return fields
    classes = workspace.classes(vm)
    return [
        replace(each, descriptor=descriptor_of(resolve_name(type_name(each.descriptor), classes)))
        if each.descriptor.startswith("L")
        else each
        for each in fields
    ]


def _layout(workspace: Workspace, vm: VM, item: str | Array, add: Sequence[Field], drop: Sequence[str]) -> ClassLayout:
    if not (add or drop):
        return workspace.layout(item, vm)
    if isinstance(item, Array):
        raise InputError("an array has no fields to add or drop")
    return edited(workspace.layouts(vm), item, add, drop)


def explain(
    workspace: Workspace, vm: VM, item: str | Array, add: Sequence[Field] = (), drop: Sequence[str] = ()
) -> Explained:
    layout, layouts = _layout(workspace, vm, item, add, drop), workspace.layouts(vm)
    covered = regions(vm, layout)
    notes: list[str] = []
    if layouts.values:
        from layoutinspect.inspection.value_notes import value_notes

        notes += value_notes(layouts, layout, covered, is_edited=bool(add or drop))
    if isinstance(item, Array):
        inner = ["This is the outer array alone; each element refers to another."] if "]" in item.element_type else []
        explained = Explained(layout, covered, layout.size - layout.end, inner + notes)
        return _in_regions(explained, vm)
    spare = 0 if layout.kind == "interface" else spare_bytes(layouts, item, add, drop)
    before = layouts.of(item).size if add or drop else None
    return Explained(layout, covered, spare, list(dict.fromkeys([*_notes(layouts, layout), *notes])), before)


def _in_regions(array: Explained, vm: VM) -> Explained:
    region, size, elements = region_size(vm.machine), array.layout.size, array.layout.elements
    if not (region and elements) or occupied(size, region) == size:
        return array
    note = f"It {humongous.in_regions(size, elements.offset, elements.element_size, region)}"
    return replace(array, notes=[*array.notes, note], occupies=occupied(size, region))


def _notes(layouts: Layouts, layout: ClassLayout) -> Iterator[str]:
    chain, machine = hierarchy(layouts, layout.name), layouts.vm.machine
    if layout.estimated:
        yield f"Estimated: its JDK fields are those of JDK {layouts.classes.jdk.release}."
    if layout.kind != "class":
        kind = "an interface" if layout.kind == "interface" else "abstract"
        yield f"It is {kind}, so it has no instances of its own."
    if layout.name == "java.lang.Class":
        yield "Each Class object is larger by the static fields of the class that it stands for."
    if parts := lambda_name(layout.name):
        yield f"It is a lambda or a method reference in {parts.host}; the JVM makes its class, under another name."
    elif not (own := layouts.found(layout.name)).in_jdk and not layouts.classes.target(layout.name):
        yield from _lambda_notes(layouts, own)
    needed = max(found.shape.release for found in chain if not found.in_jdk or found is chain[0])
    if needed > machine.release:
        yield f"It was compiled for Java {needed}, and JDK {machine.release} would load it only once recompiled."
    for found in chain:
        if reason := _why_contended_is_ignored(layouts, found):
            yield f"@Contended in {found.shape.name} has no effect: {reason}."


def _lambda_notes(layouts: Layouts, host: Found) -> Iterator[str]:
    """For a class that was asked for by name. The lambdas of a file are shown with it."""
    try:
        if lambdas := layouts.classes.lambdas_of(host):
            count = f"{len(lambdas):,} capturing lambdas" if lambdas[1:] else "a capturing lambda"
            yield f"It has {count}: show '{host.shape.name}{INFIX}'."
    except BadClassError as error:
        yield f"{error}."


def _why_contended_is_ignored(layouts: Layouts, found: Found) -> str | None:
    shape, contention = found.shape, layouts.vm.machine.contention
    used = [annotations for annotations in (shape.contended, *(each.contended for each in shape.fields)) if annotations]
    if used and layouts.values and layouts.values.is_value(shape):
        return "it is a value class"
    ignored = next((annotations for annotations in used if not layouts.honours(annotations, found.trusted)), None)
    if ignored is None:
        return None
    if not contention.annotation:
        return "it is switched off on this VM"
    if all(each.annotation != contention.annotation for each in ignored):
        return f"this release knows it as {contention.annotation}, not {ignored[0].annotation}"
    return "outside the JDK it needs -XX:-RestrictContended"
