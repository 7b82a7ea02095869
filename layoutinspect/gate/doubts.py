"""Why a size is not known for sure. No limit passes on such a size."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from layoutinspect.classpath.loader import Conflict
from layoutinspect.vm.model import VM
from layoutinspect.vm.records import ClassLayout
from layoutinspect.vm.spec import resolve_vm, with_flags
from layoutinspect.workspace import Workspace

if TYPE_CHECKING:
    from layoutinspect.simulation.footprint import Footprint

_WHICH_SHIPS = "name only the one that ships"


class Doubts:
    def __init__(self, workspace: Workspace, vm: VM) -> None:
        self._classes, self._layouts = workspace.classes(vm), workspace.layouts(vm)
        self._estimate = (
            f"it inherits fields from the JDK, which are known only for JDK {workspace.jdk(vm).release}; "
            f"give a JDK {vm.machine.release} as --java-home"
        )
        self._assumptions = [
            (
                each,
                each.otherwise
                and workspace.layouts(resolve_vm(with_flags(vm.spec, each.otherwise), workspace.registry)),
            )
            for each in vm.machine.assumptions
        ]

    def about(self, layout: ClassLayout) -> str | None:
        if conflict := self._classes.conflict(layout.name):
            return f"{conflict}; {_WHICH_SHIPS}"
        if layout.estimated:
            return self._estimate
        if self._layouts.values and self._depends_on_load_order(layout.name):
            return "its layout depends on the order in which the JVM loads it and the value classes of its fields"
        for assumption, otherwise in self._assumptions:
            if otherwise.of(layout.name) != layout if otherwise else self._has_jdk_fields(layout):
                return f"its layout rests on an assumption. {assumption.text.removesuffix('.')}"
        return None

    def about_deep_size(self, name: str, footprint: "Footprint") -> Iterator[str]:
        yield from (f"the deep size is {each.kind}. {each.text.removesuffix('.')}" for each in footprint.rests_on)
        for used in self._classes.lineage(name):  # here the code counts too
            for other in () if used.in_jdk else self._classes.hidden_copies(used.shape.name):
                if used.source.read(used.entry) != other.source.read(other.entry):
                    yield f"{Conflict(used, other)}; {_WHICH_SHIPS}"
        for each in footprint.classes:
            if conflict := self._classes.conflict(each.name):
                yield f"{conflict}; {_WHICH_SHIPS}"

    def _depends_on_load_order(self, name: str) -> bool:
        layouts = self._layouts.seen_by(name)
        return layouts.values is not None and layouts.values.depends_on_load_order(layouts.of(name).fields)

    def _has_jdk_fields(self, layout: ClassLayout) -> bool:
        owners = {field.declared_by for field in layout.fields}
        return any(each.in_jdk and each.shape.name in owners for each in self._classes.lineage(layout.name))
