"""What `new` and `footprint` share: a JVM to make an object on."""

import re
from collections.abc import Callable, Sequence
from itertools import takewhile
from typing import Any, TypeVar, Unpack

from layoutinspect.classpath.jdk import installed_jdk
from layoutinspect.errors import InputError
from layoutinspect.findings import begin
from layoutinspect.heap.objects import HeapObject
from layoutinspect.runtime.arguments import Argument
from layoutinspect.runtime.failures import NeedsJdkError
from layoutinspect.runtime.jvm import MAX_STEPS, Jvm
from layoutinspect.simulation.flattened import Flattened
from layoutinspect.vm.model import VM
from layoutinspect.vm.spec import expand_all
from layoutinspect.workspace import Array, Options, Paths, VMs, as_list

T = TypeVar("T")


def on_jvm(
    job: Callable[[Jvm], T], targets: Paths, vm: str | VM, max_steps: int = MAX_STEPS, **options: Unpack[Options]
) -> T:
    """The installed JDK is used only if the job runs its code, so that other results are the same on every machine."""
    try:
        with Jvm(vm, targets=targets, find_jdk=False, max_steps=max_steps, **options) as jvm:
            return job(jvm)
    except NeedsJdkError:
        if installed_jdk() is None:
            raise
    with Jvm(vm, targets=targets, max_steps=max_steps, **options) as jvm:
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
    if arguments:
        raise InputError("an array takes no arguments; write its length in the brackets")
    # A layout needs only the first length, so that is all that the item has.
    _, *inner = re.findall(r"\[(.*?)\]", str(jvm.workspace.targets[0]))
    lengths = list(takewhile(bool, inner))
    if any(inner[len(lengths) :]):
        raise InputError("an array's lengths come before its empty brackets")
    return jvm.new_array(*item, *map(int, lengths))
