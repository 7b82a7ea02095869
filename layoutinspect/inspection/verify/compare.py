"""Comparing each prediction with what the JVM reported."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Unpack

from msgspec import Struct, field

from layoutinspect.classfile.descriptors import OBJECT, PRIMITIVE_DESCRIPTORS, descriptor_of, type_name
from layoutinspect.classpath.jdk import JavaHome
from layoutinspect.classpath.loader import ClassPath
from layoutinspect.errors import InputError, VMError
from layoutinspect.findings import Findings, begin
from layoutinspect.inspection.klass.describe import Klasses
from layoutinspect.inspection.verify.probe import Observed, observe
from layoutinspect.layout.arrays import array_layout
from layoutinspect.layout.engine import Layouts
from layoutinspect.layout.values import Premises
from layoutinspect.pauses import few_collections
from layoutinspect.vm.model import VM
from layoutinspect.vm.records import NULL_MARKER
from layoutinspect.vm.spec import split_spec
from layoutinspect.workspace import Options, Paths, VMs, Workspace

ARRAY_CLASSES = {descriptor_of(f"{name}[]").replace("/", "."): name for name in (*PRIMITIVE_DESCRIPTORS, OBJECT)}
"""Checked in every run: the element type by the name of its array class."""


class Mismatch(Struct, frozen=True):
    name: str
    what: str
    predicted: int | None
    """None for a field that only the JVM has."""
    actual: int | None


class Verification(Findings, kw_only=True):
    checked: int = 0
    """Classes that the JVM loaded and that were compared."""
    mismatches: list[Mismatch] = field(default_factory=list)


@few_collections()
def verify(paths: Paths = (), vm: VMs = (), **options: Unpack[Options]) -> list[Verification]:
    """Start the JVM of `java_home` once for each VM. With no paths, the JDK's own classes are checked."""
    java_home = options.get("java_home")
    if java_home is None:
        raise InputError("verify starts a real JVM: give its folder as --java-home")
    if options.get("value"):
        raise InputError("verify checks class files as they are, so it takes no `value`")
    workspace = Workspace(paths or java_home, vm, **options)
    assert workspace.home is not None
    for each in workspace.vms:
        _check_startable(each, workspace.home)
    return [_verify(workspace, each, workspace.home) for each in workspace.vms]


def mismatches(layouts: Layouts, observed: Mapping[str, Observed]) -> Iterator[Mismatch]:
    klasses = Klasses(layouts)
    for name, actual in observed.items():
        if not actual.error:
            yield from _compare(klasses, name, actual)


def _compare(klasses: Klasses, name: str, actual: Observed) -> Iterator[Mismatch]:
    predicted, found = _predicted(klasses, name), _actual(actual, klasses.layouts.vm.machine.reference_size)
    for what in predicted | found:
        if predicted.get(what) != found.get(what):
            yield Mismatch(name, what, predicted.get(what), found.get(what))


def _check_startable(vm: VM, home: JavaHome) -> None:
    if vm.confidence == "unverified":
        raise VMError(f'--vm "{vm.spec}": only HotSpot with its own policies can be started and verified')
    if (vm.machine.release, vm.machine.word_size == 4) != (home.release, home.vm.endswith("-d32")):
        raise VMError(f'--vm "{vm.spec}" does not describe the Java home, which is "{home.vm}"')


def _verify(workspace: Workspace, vm: VM, home: JavaHome) -> Verification:
    items, common = begin(workspace, vm)
    result = Verification(**common)
    # The probe loads the classes in this order, which can decide whether a field is flat.
    layouts = Layouts(vm, workspace.classes(vm), Premises(loads_as_asked=True))
    names = []
    for item in items:
        try:
            if isinstance(item, str):
                names.append(layouts.of(item).name)
            else:
                layouts.array(*item)
        except InputError as error:
            result.record_failure(item, error)
    class_files = _class_files(layouts.classes, names)
    observed = observe(home, split_spec(vm.spec)[1], class_files, [*names, *ARRAY_CLASSES])
    klasses = Klasses(layouts)
    for name, actual in observed.items():
        try:
            if actual.error:
                raise InputError(f"the JVM did not load it: {actual.error}")
            result.mismatches += _compare(klasses, name, actual)
            result.checked += name not in ARRAY_CLASSES
        except InputError as error:
            result.record_failure(name, error)
    return result


def _class_files(classes: ClassPath, names: list[str]) -> dict[str, bytes]:
    """The classes outside the JDK, with all that the JVM loads for them: supertypes, and value classes of fields."""
    files: dict[str, bytes] = {}
    pending, seen = list(names), set(names)
    while pending:
        try:
            found = classes.find(pending.pop())
            if found is None or found.trusted:
                continue
            file = found.class_file()
            held = map(
                type_name, {each.descriptor for each in found.shape.fields} & {*found.shape.loadable_descriptors}
            )
            needed = {*file.interfaces, file.superclass or OBJECT, *held} - seen
        except InputError:
            continue  # the JVM will name what it lacks
        files[file.name] = file.data
        seen |= needed
        pending += needed
    return files


def _predicted(klasses: Klasses, name: str) -> dict[str, int]:
    layouts = klasses.layouts
    if name in ARRAY_CLASSES:
        elements = array_layout(layouts.vm, ARRAY_CLASSES[name], 0).elements
        assert elements is not None
        return {"offset of element 0": elements.offset, "element size": elements.element_size}
    layout, klass = layouts.of(name), klasses.of(name)
    declared = (each for each in layout.fields if each.declared_by == name and each.name != NULL_MARKER)
    own = [(each.name, each.offset, False) for each in declared]
    statics = [(each.name, each.offset, True) for each in klass.statics]
    return {
        "size": layout.size,
        "mirror size": klass.mirror_size,
        "vtable length": klass.vtable_length,
        "itable length": klass.itable_length,
        "secondary supers": len(klass.secondary_supers),
        **_offsets(own + statics),
        **_references([(each.offset, each.count) for each in klass.reference_map], layouts.vm.machine.reference_size),
    }


def _actual(observed: Observed, reference_size: int) -> dict[str, int]:
    if observed.array_base:
        return {"offset of element 0": observed.array_base, "element size": observed.element_size}
    fields = [(each.name, each.offset, each.is_static) for each in observed.fields]
    return {
        "size": observed.size,
        "mirror size": observed.mirror_size,
        "vtable length": observed.vtable_length,
        "itable length": observed.itable_length,
        "secondary supers": observed.secondary_supers,
        **_offsets(fields),
        **_references(observed.references, reference_size),
    }


def _references(blocks: Iterable[tuple[int, int]], size: int) -> dict[str, int]:
    """One by one, since the VM does not always join blocks that touch."""
    offsets = sorted(at for offset, count in blocks for at in range(offset, offset + count * size, size))
    return {f"offset of mapped reference {number}": offset for number, offset in enumerate(offsets, start=1)}


def _offsets(fields: list[tuple[str, int, bool]]) -> dict[str, int]:
    offsets: dict[str, int] = {}
    for name, offset, is_static in sorted(fields):
        what = f"offset of static {name}" if is_static else f"offset of {name}"
        while what in offsets:  # obfuscators give one name to fields of different types
            what += "'"
        offsets[what] = offset
    return offsets
