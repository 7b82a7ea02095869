"""What a limit may consult on one VM, and what it answers."""

from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from msgspec import Struct

from layoutinspect.errors import InputError
from layoutinspect.gate.doubts import Doubts
from layoutinspect.gate.history import History
from layoutinspect.gate.isolation import Distance
from layoutinspect.gate.writes import Writes
from layoutinspect.reports.advice import Advice, advise
from layoutinspect.reports.changes import FieldChange
from layoutinspect.vm.model import VM
from layoutinspect.vm.records import ClassLayout
from layoutinspect.workspace import Workspace

if TYPE_CHECKING:
    from layoutinspect.simulation.footprint import DeepSizes, Footprint


class Verdict(Struct, frozen=True, omit_defaults=True):
    """What one limit has to say about one class."""

    name: str
    passed: bool
    size: int
    message: str
    old_size: int | None = None
    """In the baseline."""
    fields: list[FieldChange] = []
    """What changed since the baseline."""
    advice: list[Advice] = []
    distances: list[Distance] = []
    estimated: bool = False
    old_name: str | None = None
    """In the baseline, if it was another."""
    call: str | None = None
    """If the sizes are deep ones: the call that made the objects."""
    source: str | None = None
    """Of a violation: the file that declares the field or the class, from the config's folder."""
    line: int | None = None


class Call(NamedTuple):
    """Of a static method, or with no `factory` of a constructor."""

    factory: str
    arguments: tuple[int | float | str, ...]
    is_live: bool = False
    """Whether it is made on a real JVM."""

    def __str__(self) -> str:
        return f"{self.factory or 'its constructor '}({', '.join(map(str, self.arguments))})"

    @property
    def key(self) -> str:
        return f"{self.factory or 'new'}({', '.join(map(repr, self.arguments))})"


class Scene:
    def __init__(self, workspace: Workspace, vm: VM) -> None:
        self._workspace, self.vm = workspace, vm
        self.layouts = workspace.layouts(vm)
        self.doubts = Doubts(workspace, vm)
        self.writes = Writes(self.layouts.classes)
        self.history: History | None = None
        self._footprints: dict[tuple[str, str, bool], Footprint] = {}

    def footprint(self, name: str, call: Call) -> "Footprint":
        """Raises InputError unless the size is sure."""
        from layoutinspect.runtime.failures import ExecutionError

        if (key := (name, call.key, call.is_live)) not in self._footprints:
            try:
                self._footprints[key] = self._deep_sizes.of(name, call.factory, call.arguments, call.is_live)
            except ExecutionError as error:
                raise InputError(
                    " ".join([f"{call} did not finish: {error}", *map(str.strip, error.stack[:1])])
                ) from None
        found = self._footprints[key]
        if doubt := next(self.doubts.about_deep_size(name, found), None):
            raise InputError(f"{call}: {doubt}")
        return found

    def failure(
        self, layout: ClassLayout, message: str, *, at_most: int = 0, measured: list[Distance] | None = None
    ) -> Verdict:
        """Advice is given if it gets the class down to `at_most` bytes."""
        old_name = self.history.old_names.get(layout.name) if self.history else None
        return Verdict(
            layout.name,
            False,
            layout.size,
            message,
            self.history.worked_out_size(old_name) if self.history and old_name else None,
            self.history.changes(layout) if self.history else [],
            [each for each in advise(self.layouts, layout) if each.size <= at_most] if at_most else [],
            measured or [],
            layout.estimated,
            None if old_name == layout.name else old_name,
        )

    @cached_property
    def _deep_sizes(self) -> "DeepSizes":
        from layoutinspect.simulation.footprint import DeepSizes

        return DeepSizes(self._workspace, self.vm)
