"""What `new` and `footprint` share: a JVM to make an object on."""

import re
from collections.abc import Callable, Mapping, Sequence
from itertools import takewhile
from typing import Any, NamedTuple, TypeVar, Unpack

from layoutinspect.classfile.shape import ACC_STATIC
from layoutinspect.classpath.jdk import installed_jdk
from layoutinspect.errors import InputError
from layoutinspect.findings import begin
from layoutinspect.heap.objects import HeapObject, Value
from layoutinspect.layout.methods import lineage
from layoutinspect.runtime.arguments import Argument
from layoutinspect.runtime.failures import NeedsJdkError
from layoutinspect.runtime.jvm import MAX_STEPS, Jvm
from layoutinspect.simulation.flattened import Flattened
from layoutinspect.vm.model import VM
from layoutinspect.vm.spec import expand_all
from layoutinspect.workspace import Array, Options, Paths, VMs, Workspace, as_list

T = TypeVar("T")


def on_jvm(
    job: Callable[[Jvm], T],
    targets: Paths,
    vm: str | VM,
    max_steps: int = MAX_STEPS,
    seed: int = 0,
    **options: Unpack[Options],
) -> T:
    """The installed JDK is used only if the job runs its code, so that other results are the same on every machine."""
    try:
        with Jvm(vm, targets=targets, find_jdk=False, max_steps=max_steps, seed=seed, **options) as jvm:
            return job(jvm)
    except NeedsJdkError:
        if installed_jdk() is None:
            raise
    with Jvm(vm, targets=targets, max_steps=max_steps, seed=seed, **options) as jvm:
        return job(jvm)


def each_vm(vm: VMs) -> list[str | VM]:
    """Left unresolved, because a VM with no release takes that of the JDK."""
    return expand_all(as_list(vm)) or [""]


def setting(jvm: Jvm | Flattened) -> dict[str, Any]:
    """The keywords with which the Findings of a run start. What it rests on is known only from what it made."""
    keywords = begin(jvm.workspace, jvm.vm)[1]
    del keywords["caveats"]
    return keywords


def make(jvm: Jvm, item: str | Array, arguments: Sequence[Argument]) -> HeapObject:
    if isinstance(item, str):
        return jvm.new(item, *arguments)
    return jvm.new_array(item.element_type, *array_lengths(jvm.workspace, item, arguments))


def array_lengths(workspace: Workspace, item: Array, arguments: Sequence[Argument]) -> list[int]:
    if arguments:
        raise InputError("an array takes no arguments; write its length in the brackets")
    # A layout needs only the first length, so that is all that the item has.
    _, *inner = re.findall(r"\[(.*?)\]", str(workspace.targets[0]))
    lengths = list(takewhile(bool, inner))
    if any(inner[len(lengths) :]):
        raise InputError("an array's lengths come before its empty brackets")
    return [item.length, *map(int, lengths)]


def from_static(jvm: Jvm, owner: str, name: str, arguments: Sequence[Argument]) -> Value:
    """What a static method returns; or, if none of that name takes no arguments, what a static field holds."""
    cls = jvm.load(owner)
    fields = (each for above in lineage(cls) for each in above.shape.fields if each.flags & ACC_STATIC)
    methods = (each for above in lineage(cls) for each in above.methods.values() if each.flags & ACC_STATIC)
    is_call = arguments or any(each.name == name and each.descriptor.startswith("()") for each in methods)
    if not is_call and any(each.name == name for each in fields):
        return jvm.static(owner, name)
    return jvm.call(owner, name.removesuffix("()"), *arguments)


def left_out_note(left_out: Mapping[str, int]) -> list[str]:
    names = ", ".join(f"{count} {name}" for name, count in sorted(left_out.items()))
    return [f"Reached, and not counted because they belong to the VM: {names}."] if names else []


class Wanted(NamedTuple):
    """What a footprint is to have besides its totals."""

    retained: bool = False
    advise: bool = False


ONLY_TOTALS = Wanted()


def require_extra(option: str) -> None:
    """So that it is missed before any code runs."""
    try:
        import isal  # noqa: F401
        import numba  # noqa: F401
    except ImportError as error:
        raise InputError(
            f"{option} needs the extra [heapdump] ({error}); install it with `pip install numba isal`"
        ) from None
