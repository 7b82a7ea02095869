"""What every job has to say about a VM besides its results."""

from collections.abc import Iterable
from typing import Any, get_args

from msgspec import Struct, field

from layoutinspect.caveats import Caveat, CaveatKind
from layoutinspect.classpath.loader import Shadowed
from layoutinspect.classpath.source import Problem
from layoutinspect.errors import InputError, UnresolvedError
from layoutinspect.vm.model import VM
from layoutinspect.workspace import Array, Workspace


class Unresolved(Struct, frozen=True):
    name: str
    missing: str
    """The superclass, at any height, that is not on the class path."""

    def __str__(self) -> str:
        return str(UnresolvedError(self.name, self.missing))


class Findings(Struct, kw_only=True):
    """The base of each job's result for one VM."""

    vm: VM
    jdk: str
    """Where the JDK's classes came from."""
    notes: list[str] = field(default_factory=list)
    """All that was implied or assumed, in whole sentences. The texts of the caveats are among them."""
    caveats: list[Caveat] = field(default_factory=list)
    unresolved: list[Unresolved] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    shadowed: list[Shadowed] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    """Faults of this machine's set-up that change no result. They are not stored."""

    def __post_init__(self) -> None:
        self.notes = list(dict.fromkeys([*self.notes, *(each.text for each in self.caveats)]))

    def rest_on(self, kind: CaveatKind, text: str) -> None:
        self.caveats.append(Caveat(kind, text))
        self.notes.append(text)

    def add_caveats(self, caveats: Iterable[Caveat]) -> None:
        for caveat in caveats:
            self.rest_on(caveat.kind, caveat.text)

    @property
    def failures(self) -> list[str]:
        """What could not be analysed, free of this machine's paths."""
        return [*(f"{each.source}: {each.cause}" for each in self.problems), *map(str, self.unresolved)]

    @property
    def rests_on(self) -> list[Caveat]:
        """All that keeps the result from being the whole truth, the gravest first."""
        caveats = [*self.caveats, *(Caveat("assumed", each.text) for each in self.vm.machine.assumptions)]
        if failures := self.failures:
            text = f"{failures[0]} (and {len(failures) - 1:,} more)" if failures[1:] else failures[0]
            caveats.insert(0, Caveat("partial", text if text.endswith(("?", ".")) else f"{text}."))
        return sorted(dict.fromkeys(caveats), key=lambda each: get_args(CaveatKind).index(each.kind))

    @property
    def complete(self) -> bool:
        """Whether everything that was asked for could be analysed."""
        return not (self.unresolved or self.problems)

    def record_failure(self, item: str | Array, error: InputError) -> None:
        if isinstance(error, UnresolvedError):
            self.unresolved.append(Unresolved(error.name, error.missing))
        else:
            self.problems.append(Problem(str(item), str(error).removeprefix(f"{item}: ")))


def begin(workspace: Workspace, vm: VM) -> tuple[list[str | Array], dict[str, Any]]:
    """The targets on a VM, and the keywords with which its Findings start."""
    items, problems, shadowed = workspace.select(vm)
    caveats = workspace.caveats(vm)
    if conflicts := workspace.classes(vm).conflicts_among_targets():
        more = f", as do {len(conflicts) - 1:,} more pairs" if conflicts[1:] else ""
        caveats.append(Caveat("assumed", f"The first copy of a class is taken to ship, but {conflicts[0]}{more}."))
    empty = [str(each) for each in workspace.empty_targets(vm) if each not in problems]
    return items, {
        "vm": vm,
        "jdk": workspace.jdk(vm).description,
        "notes": workspace.notes(vm),
        "caveats": caveats,
        "problems": problems,
        "shadowed": shadowed,
        "warnings": workspace.warnings + empty,
    }
