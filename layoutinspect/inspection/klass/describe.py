"""HotSpot's metadata for a class or an array class."""

from collections.abc import Iterator
from functools import cache
from typing import Literal, Unpack

from msgspec import Struct, field
from msgspec.structs import replace

from layoutinspect.classfile.descriptors import OBJECT, PRIMITIVE_DESCRIPTORS
from layoutinspect.errors import InputError, VMError
from layoutinspect.findings import Findings, Unresolved, begin
from layoutinspect.hotspot.klass_facts import klass_facts
from layoutinspect.inspection.klass.slots import InterfaceEntry, Slot, itable_entries, vtable_slots
from layoutinspect.inspection.klass.tables import Tables
from layoutinspect.layout.engine import Layouts
from layoutinspect.layout.hierarchy import Hierarchy, LinkedType, MissingInterfaceError
from layoutinspect.layout.methods import lineage
from layoutinspect.layout.statics import MIRROR_CLASS, mirror_of, mirror_with
from layoutinspect.pauses import few_collections
from layoutinspect.vm.model import VM
from layoutinspect.vm.records import ClassLayout, PlacedField, parts_of
from layoutinspect.workspace import Array, Options, Paths, VMs, Workspace, as_list

Kind = Literal["instance", "mirror", "reference", "class loader", "stack chunk", "object array", "primitive array"]

PRIMARY_SUPERS = 8

_MOST_METHODS_KEPT = 60_000
"""About 30 MB. Classes come by name, so those that follow mostly need other supertypes."""
_METHODS_A_TYPE_WEIGHS = 5
_REFERENCE = "java.lang.ref.Reference"
_ARRAY_INTERFACES = ["java.lang.Cloneable", "java.io.Serializable"]
_KINDS: dict[str, Kind] = {
    MIRROR_CLASS: "mirror",
    "java.lang.ClassLoader": "class loader",
    "jdk.internal.vm.StackChunk": "stack chunk",
}


class ReferenceBlock(Struct, frozen=True, gc=False):
    """Adjacent reference fields."""

    offset: int
    count: int
    fields: list[str]


class Klass(Struct, frozen=True, kw_only=True, omit_defaults=True, gc=False):
    name: str
    kind: Kind
    loader: str
    source: str
    primary_supers: list[str]
    """From Object down, with the class itself if it is among the first eight."""
    secondary_supers: list[str]
    mirror_size: int
    statics: tuple[PlacedField, ...]
    reference_map: list[ReferenceBlock]
    vtable_length: int
    itable_length: int
    """In words."""
    interface: bool = False
    estimated: bool = False
    """Whether it rests on JDK classes of another release."""
    vtable: list[Slot] | None = None
    itable: list[InterfaceEntry] | None = None


class KlassReport(Findings, kw_only=True):
    classes: list[Klass] = field(default_factory=list)


class _MissingInterface(Unresolved, frozen=True):
    def __str__(self) -> str:
        return str(MissingInterfaceError(self.name, self.missing))


@few_collections()
def klass(targets: Paths, vm: VMs = (), *, tables: bool | None = None, **options: Unpack[Options]) -> list[KlassReport]:
    """One result for each VM. By default, the slots of the tables are listed if each target is a single class."""
    targets = as_list(targets)
    workspace = Workspace(targets, vm, **options)
    results = []
    for each in workspace.vms:
        require_hotspot(each, "klass")
        items, common = begin(workspace, each)
        results.append(result := KlassReport(**common))
        layouts, klasses = workspace.layouts(each), cache(Klasses)
        with_slots = len(items) <= len(targets) if tables is None else tables
        for item in items:
            try:
                own = layouts.seen_by(item) if isinstance(item, str) else layouts
                result.classes.append(klasses(own).of(item, with_slots))
            except MissingInterfaceError as error:
                result.unresolved.append(_MissingInterface(error.name, error.missing))
            except InputError as error:
                result.record_failure(item, error)
    return results


def require_hotspot(vm: VM, command: str) -> None:
    if not vm.machine.name.startswith("HotSpot"):
        raise VMError(f'--vm "{vm.spec}": {command} models HotSpot only, and this is {vm.machine.name}')


def _superclasses(type_: LinkedType) -> list[str]:
    """From Object down."""
    return [each.name for each in lineage(type_.superclass)][::-1]


def _kind(name: str, superclasses: list[str]) -> Kind:
    if _REFERENCE in superclasses:  # Reference itself is a plain instance klass
        return "reference"
    return next((_KINDS[each] for each in (name, *superclasses) if each in _KINDS), "instance")


class Klasses:
    def __init__(self, layouts: Layouts) -> None:
        self.layouts = layouts
        self._machine = layouts.vm.machine
        self._facts = klass_facts(self._machine.release, layouts.classes.jdk.version)
        self._hierarchy = Hierarchy(layouts)
        self._tables: dict[LinkedType, Tables] = {}
        self._methods_kept = 0

    def of(self, item: str | Array, with_slots: bool = False) -> Klass:
        if self._methods_kept > _MOST_METHODS_KEPT:
            self._hierarchy.forget()
            self._tables, self._methods_kept = {}, 0
        if isinstance(item, Array):
            return self._of_array(item.element_type, with_slots)
        type_ = self._hierarchy.of(item)
        tables, mirror = self._tables_of(type_), mirror_of(self.layouts, item)
        chain = _superclasses(type_)
        return Klass(
            name=item,
            kind=_kind(item, chain),
            loader=type_.linkage.loader,
            source=type_.linkage.source,
            primary_supers=(chain if type_.is_interface else [*chain, item])[:PRIMARY_SUPERS],
            secondary_supers=chain[PRIMARY_SUPERS:] + [each.type.name for each in tables.interfaces],
            mirror_size=mirror.size,
            statics=mirror.statics,
            reference_map=self._reference_map(self.layouts.of(item)),
            vtable_length=tables.vtable_length,
            itable_length=tables.itable_length,
            interface=type_.is_interface,
            estimated=self._is_estimated,
            vtable=vtable_slots(tables) if with_slots else None,
            itable=itable_entries(tables) if with_slots else None,
        )

    @property
    def _is_estimated(self) -> bool:
        """True of every class or none, since each mirror starts with the fields of java.lang.Class."""
        return self.layouts.classes.jdk.release != self._machine.release

    def _of_array(self, element_type: str, with_slots: bool) -> Klass:
        bottom = element_type.partition("[")[0]
        root = self.of(OBJECT, with_slots)
        element = None if bottom in PRIMITIVE_DESCRIPTORS else self.of(bottom)
        # An array of T is a subtype of the arrays of T's supertypes.
        chain, interfaces = [], []
        if element:
            type_ = self._hierarchy.of(bottom)
            chain = _superclasses(type_)
            interfaces = [each.type.name for each in self._tables_of(type_).interfaces]
        for _ in range(1 + element_type.count("[")):
            chain = [OBJECT, *(name + "[]" for name in chain)]
            interfaces = [*_ARRAY_INTERFACES, *(name + "[]" for name in interfaces)]
        name = element_type + "[]"
        return Klass(
            name=name,
            kind="primitive array" if element_type in PRIMITIVE_DESCRIPTORS else "object array",
            loader=(element or root).loader,
            source="made by the VM",
            primary_supers=(chain if element and element.interface else [*chain, name])[:PRIMARY_SUPERS],
            secondary_supers=chain[PRIMARY_SUPERS:] + interfaces,
            mirror_size=mirror_with(self.layouts, name, ()).size,
            statics=(),
            reference_map=[],
            vtable_length=root.vtable_length,
            itable_length=0,
            estimated=self._is_estimated,
            vtable=root.vtable and [replace(slot, role="inherited") for slot in root.vtable],
            itable=root.itable,
        )

    def _tables_of(self, type_: LinkedType) -> Tables:
        known = self._tables
        if type_ not in known:
            for each in sorted(self._without_tables(type_), key=lambda each: each.height):
                parent = known[each.superclass] if each.superclass else None
                known[each] = Tables(each, parent, [known[interface] for interface in each.interfaces], self._facts)
                self._methods_kept += _METHODS_A_TYPE_WEIGHS + len(each.method_flags)
        return known[type_]

    def _without_tables(self, type_: LinkedType) -> Iterator[LinkedType]:
        pending, seen = [type_], {type_}
        for each in pending:
            yield each
            for supertype in filter(None, (each.superclass, *each.interfaces)):
                if supertype not in self._tables and supertype not in seen:
                    seen.add(supertype)
                    pending.append(supertype)

    def _reference_map(self, layout: ClassLayout) -> list[ReferenceBlock]:
        runs: list[list[PlacedField]] = []
        for each in parts_of(layout.fields):
            is_special = each.declared_by == _REFERENCE and each.name in self._facts.unmapped_reference_fields
            if each.is_reference and not is_special:
                if runs and runs[-1][-1].end == each.offset:
                    runs[-1].append(each)
                else:
                    runs.append([each])
        return [ReferenceBlock(run[0].offset, len(run), [each.name for each in run]) for run in runs]
