"""The contract suite for plugins. It needs no test framework: each check raises PluginError with what went wrong."""

import random
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain, pairwise
from types import ModuleType

from layoutinspect.classfile.descriptors import OBJECT, descriptor_of
from layoutinspect.classfile.shape import ACC_FINAL, ACC_STRICT_INIT, ACC_VOLATILE, ClassShape, Field
from layoutinspect.errors import HeapError, PluginError, VMError
from layoutinspect.extension_contracts import format_faults, limit_faults
from layoutinspect.heap.objects import Heap, HeapObject
from layoutinspect.simulation.measures import metrics_of
from layoutinspect.vm.collectors import Collector
from layoutinspect.vm.flattening import VALUE_VM
from layoutinspect.vm.hooks import hookimpl
from layoutinspect.vm.model import VM
from layoutinspect.vm.policies import Policy, VMFamily
from layoutinspect.vm.registry import Registry, crash_in_words
from layoutinspect.vm.spec import resolve_vm, with_flags
from layoutinspect.workspace import Workspace

__all__ = ["HOSTS", "check_plugin", "check_policy", "check_vm"]

HOSTS = (
    "8",
    "11 -XX:-UseCompressedOops",
    "17 -d32",
    "21 -XX:ObjectAlignmentInBytes=32",
    "25",
    "25 -XX:+UseCompactObjectHeaders",
    VALUE_VM,
    f"{VALUE_VM} -XX:-UseCompactObjectHeaders -XX:-UseCompressedOops",
)
"""The VMs that a policy is tried on. It may refuse any, but not all."""

_HEAP_KINDS = ("mark", "allocator", "access", "collector")
_COMPANY_FOR_COLLECTORS = ("25 +handles", "25 +lilliput2", "25 +free-list")
_TABLE_LENGTH = 300
_SMALL_HEAP = "-Xmx256k"
_JDK_CLASSES = ("Object", "String", "Thread", "HashMap", "ConcurrentHashMap.CounterCell", "ForkJoinPool", "Throwable")
_JDK_VALUES = ("Boolean", "Short", "Integer", "Long", "Optional", "OptionalLong", "LocalDate", "ZonedDateTime")
_FIELD_FLAGS = (0, 0, ACC_FINAL, ACC_VOLATILE, ACC_STRICT_INIT | ACC_FINAL)
_TARGETS = ("Object", "Long", "HashMap.Node", "Object[7]", "long[3]", "byte[1]", "int[300]")


def check_plugin(plugin: ModuleType) -> None:
    """Check everything that a plugin module registers."""
    _registry([plugin])
    for hook in ("layoutinspect_policies", "layoutinspect_vms"):
        for provided in getattr(plugin, hook, list)():
            check_policy(provided, plugins=[plugin])
    for hook, faults in (("layoutinspect_rules", limit_faults), ("layoutinspect_formats", format_faults)):
        for provided in getattr(plugin, hook, list)():
            try:
                fault = next(faults(provided), None)
            except Exception as error:
                fault = f"it raised {crash_in_words(error)}"
            if fault:
                raise PluginError(f"the {provided.kind} {provided.name}: {fault}")


def check_policy(
    policy: type[Policy] | type[VMFamily], hosts: Iterable[str] = HOSTS, plugins: Iterable[object] = ()
) -> list[str]:
    """Returns the VMs that it accepted. `plugins` are others that it needs and that are not installed."""
    plugin = ModuleType(policy.__module__)
    is_family = issubclass(policy, VMFamily)
    setattr(plugin, "layoutinspect_vms" if is_family else "layoutinspect_policies", hookimpl(lambda: [policy]))
    registry = _registry([*plugins, plugin])
    accepted, refusal = [], None
    if hosts is HOSTS and issubclass(policy, Collector):
        hosts = (*HOSTS, *_COMPANY_FOR_COLLECTORS)
    for spec in [policy.name] if is_family else [with_flags(host, f"+{policy.name}") for host in hosts]:
        with _blaming(spec):
            try:
                if issubclass(policy, VMFamily):
                    policy().accepts(spec)  # the registry passes over a crash in this
                vm = resolve_vm(with_flags(spec, _SMALL_HEAP), registry)
                if not vm.machine.has_value_classes:
                    Heap(vm).collect(full=True)
                elif getattr(policy, "kind", "") in _HEAP_KINDS:
                    continue
            except VMError as error:
                refusal = error
                continue
        check_vm(vm)
        accepted.append(spec)
    if not accepted:
        raise PluginError(f"{policy.name} works on none of the VMs that were tried: {refusal}")
    return accepted


def check_vm(vm: VM) -> None:
    """Lay classes out, then allocate, lock, hash and collect. The VM should have a heap of under a megabyte."""
    with _blaming(vm.spec):
        try:
            # The simulated heap holds no value objects.
            on_heap = chain(_mark_faults(vm), _heap_faults(vm), _graph_faults(vm))
            more = _value_faults(vm) if vm.machine.has_value_classes else on_heap
            fault = next(chain(_layout_faults(vm), more), None)
        except HeapError as error:
            fault = f"freed space does not come back, or was never there: {error}"
    if fault:
        raise PluginError(f'--vm "{vm.spec}": {fault}')


@contextmanager
def _blaming(spec: str) -> Iterator[None]:
    """Hot paths call policies unguarded, so a crash can surface anywhere."""
    try:
        yield
    except PluginError:
        raise
    except Exception as error:
        raise PluginError(f'--vm "{spec}": a policy raised {crash_in_words(error)}') from error


def _registry(plugins: list[object]) -> Registry:
    registry = Registry(plugins)
    if registry.broken:
        raise PluginError(str(registry.broken[0]))
    return registry


def _layout_faults(vm: VM) -> Iterator[str]:
    """The engine itself checks overlap, alignment and bounds."""
    workspace, chance = Workspace((), vm), random.Random(1)
    layouts = workspace.layouts(vm)
    done = [workspace.layout(workspace.resolve(name, vm), vm) for name in _JDK_CLASSES]
    for number in range(200):
        parent = chance.choice(done[-10:] + done[:1] * 4)
        descriptors = chance.choices(["B", "S", "I", "J", "[I"], k=chance.randrange(7))
        shape = ClassShape(
            f"C{number}", parent.name, 0, tuple(Field(f"f{at}", each) for at, each in enumerate(descriptors))
        )
        done.append(layouts.lay_out(shape, parent=parent))
        if layouts.lay_out(shape, parent=parent) != done[-1]:
            yield "the same class got two different layouts"
        for before, following in pairwise(done[-1].fields):
            if before.end < following.offset:
                vm.placement.explain_gap(done[-1], before.end, following)


def _value_faults(vm: VM) -> Iterator[str]:
    """The engine itself checks that each flat field holds its value and its null marker."""
    workspace, chance = Workspace((), vm), random.Random(3)
    layouts = workspace.layouts(vm)
    types = [str(workspace.resolve(name, vm)) for name in _JDK_VALUES]
    for name in types:
        if layouts.array(name, 3) != layouts.array(name, 3):
            yield f"the same array of {name} got two different layouts"
    descriptors = [*"BSIJ", *map(descriptor_of, types)]
    for number in range(200):
        is_value = number % 2 == 0
        fields = tuple(
            Field(f"f{at}", each, chance.choice(_FIELD_FLAGS), null_restricted=chance.random() < 0.1)
            for at, each in enumerate(chance.choices(descriptors, k=chance.randrange(7)))
        )
        shape = ClassShape(f"V{number}", OBJECT, 0, fields, is_value_class=is_value)
        if layouts.lay_out(shape) != layouts.lay_out(shape):
            yield "the same class got two different layouts"


def _watched_heap(vm: VM) -> Heap:
    heap = Heap(vm)
    heap.collections.verifies = True
    return heap


def _mark_faults(vm: VM) -> Iterator[str]:
    heap = _watched_heap(vm)
    other = heap.new_thread()
    for steps in ("", "lock hash lock unlock unlock", "hash lock wait unlock", "lock contend unlock"):
        heap.new("Long")  # garbage, so that the subject has somewhere to move to
        subject, hashes = heap.new("Long"), set()
        subject["value"] = -1
        for step in [*steps.split(), "collect", "hash", "collect", "hash"]:
            if step == "hash":
                hashes.add(subject.identity_hash())
            elif step == "contend":
                subject.lock(other)
            else:
                getattr(heap if step == "collect" else subject, step)()
            if len(hashes) > 1:
                yield f"the identity hash changed during `{f'{steps} collect hash collect hash'.strip()}`"
            if subject.mark.state is None:
                yield f"after `{steps}`, the mark word {subject.mark.word:#x} decodes to no state"
            if (subject.klass.name, subject["value"]) != ("java.lang.Long", -1):
                yield f"`{steps}` changed the object's class or its field"


def _heap_faults(vm: VM) -> Iterator[str]:
    heap, chance = _watched_heap(vm), random.Random(2)
    first_fill = _fill(heap)
    kept: list[tuple[HeapObject, bytes]] = []
    for _ in range(4000):
        made = heap.new(chance.choice(_TARGETS))
        if made.klass.name == "int[]":
            made[299] = chance.getrandbits(31)
        if chance.random() < 0.1:
            holder = heap.new("Object[1]")
            holder[0] = made
            kept.append((holder, made.read()[vm.header.size :]))
        if len(kept) > 60:
            del kept[chance.randrange(len(kept))]
    heap.collect()
    for holder, contents in kept:
        held = holder[0]
        if not isinstance(held, HeapObject) or held.read()[vm.header.size :] != contents:
            yield "a reachable object did not survive a collection intact"
    kept.clear()
    del made, holder, held
    heap.collect(full=True)
    if (second_fill := _fill(heap)) < 0.9 * first_fill:
        yield f"freed space does not come back: {first_fill} large arrays fitted at first, and {second_fill} in the end"


def _graph_faults(vm: VM) -> Iterator[str]:
    """Old objects get the only references to new ones, in fields and far into an array, amid garbage."""
    heap, chance = _watched_heap(vm), random.Random(3)
    table = heap.new(f"Object[{_TABLE_LENGTH}]")
    expected: dict[int, tuple[int, int | None]] = {}
    for step in range(1, 1200):
        at = chance.randrange(0, _TABLE_LENGTH, 5)
        node = table[at]
        if not isinstance(node, HeapObject) or chance.random() < 0.1:
            node = table[at] = heap.new("HashMap.Node")
        value = node["value"] = heap.new("Long")
        value["value"] = step
        expected[at] = step, value.identity_hash() if chance.random() < 0.3 else None
        del node, value
        heap.new(f"byte[{chance.randrange(8) * 64}]")
        if step % 50:
            continue
        heap.collect(full=step == 1100)
        for at, (stamp, hash_code) in expected.items():
            found = node["value"] if isinstance(node := table[at], HeapObject) else None
            if not isinstance(found, HeapObject) or found["value"] != stamp:
                yield "an object that only another object refers to did not survive intact"
            elif hash_code is not None and found.identity_hash() != hash_code:
                yield "the identity hash changed when its object moved"
    metrics_of(heap)


def _fill(heap: Heap) -> int:
    held = []
    try:
        while True:
            held.append(heap.new(f"byte[{heap.settings.size // 40}]"))
    except HeapError:
        return len(held)
