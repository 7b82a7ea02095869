"""The pluggy hooks. They only register things, once; all the work happens on what they return."""

from collections.abc import Iterable

import pluggy

from layoutinspect.vm.policies import Extension, Policy, VMFamily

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
def layoutinspect_rules() -> Iterable[type[Extension]]:
    """The `Limit` classes whose names a rule of the gate may use as keys."""
    raise NotImplementedError


@hookspec
def layoutinspect_formats() -> Iterable[type[Extension]]:
    """The `OutputFormat` classes that `--format` may choose."""
    raise NotImplementedError


@hookspec
def layoutinspect_advisers() -> Iterable[type[Extension]]:
    """The `Adviser` and `CollectionModel` classes of `heapdump advise`."""
    raise NotImplementedError
