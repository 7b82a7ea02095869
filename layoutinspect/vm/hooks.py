"""The pluggy hooks. They only register things, once; all the work happens on what they return."""

from collections.abc import Iterable

import pluggy

from layoutinspect.vm.policies import Policy, VMFamily

PROJECT = "layoutinspect"

hookspec = pluggy.HookspecMarker(PROJECT)
hookimpl = pluggy.HookimplMarker(PROJECT)


@hookspec
def layoutinspect_policies() -> Iterable[type[Policy]]:
    """The policy classes that `+name` may choose."""
    raise NotImplementedError


@hookspec
def layoutinspect_vms() -> Iterable[type[VMFamily]]:
    """The whole VMs that the first word of `--vm` may choose."""
    raise NotImplementedError


@hookspec
def layoutinspect_advisers() -> Iterable[type]:
    """Subclasses of `Adviser` and `CollectionModel`. It is called only when advice is asked for."""
    raise NotImplementedError
