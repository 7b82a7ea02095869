"""`escape`: the allocation sites of many classes."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, Unpack

from msgspec import field

from layoutinspect.classpath.parallel import map_in_forks
from layoutinspect.classpath.source import Problem
from layoutinspect.errors import InputError, some_of
from layoutinspect.escapes.program import Body, Program
from layoutinspect.escapes.replay import Recordings
from layoutinspect.escapes.settings import Settings, settings_of
from layoutinspect.escapes.verdicts import Site, sites_of
from layoutinspect.findings import Findings, Unresolved, begin
from layoutinspect.inspection.klass.describe import require_hotspot
from layoutinspect.layout.engine import Layouts
from layoutinspect.pauses import few_collections
from layoutinspect.workspace import Array, Options, Paths, VMs, Workspace

CAVEAT = "This is what the JIT may do, and not a promise: it depends on what is hot and on what gets inlined."

_MAY_ALLOCATE = re.compile(rb"[\xbb-\xbd\xc5]")  # their opcodes; most methods then need no decoding
_MOST_CLASSES_NAMED = 3
_BATCH_SIZE = 100
_MOST_WORKERS = 2
"""Each keeps its own copy of the code that it follows."""


class EscapeReport(Findings, kw_only=True):
    sites: list[Site] = field(default_factory=list)
    """By class, and then in class-file order."""


class _Batch(NamedTuple):
    sites: list[Site]
    unresolved: list[Unresolved]
    problems: list[Problem]
    missing: set[str]
    lacked_jdk_code: bool


@few_collections()
def escape(targets: Paths, vm: VMs = (), **options: Unpack[Options]) -> list[EscapeReport]:
    """One result for each VM. A site is judged within its own method, with the callees inlined."""
    workspace = Workspace(targets, vm, **options)
    results = []
    for each in workspace.vms:
        require_hotspot(each, "escape")
        items, common = begin(workspace, each)
        results.append(result := EscapeReport(**common))
        analysis = _Analysis(workspace.layouts(each))
        batches = [items[at : at + _BATCH_SIZE] for at in range(0, len(items), _BATCH_SIZE)]
        missing: set[str] = set()
        lacked_jdk_code = False
        for done, batch in enumerate(map_in_forks(analysis.of, batches, len(items), _MOST_WORKERS), start=1):
            result.sites += batch.sites
            result.unresolved += batch.unresolved
            result.problems += batch.problems
            missing |= batch.missing
            lacked_jdk_code |= batch.lacked_jdk_code
            if progress := options.get("progress"):
                progress(min(done * _BATCH_SIZE, len(items)), len(items))
        result.notes += _notes(analysis.settings, lacked_jdk_code, missing)
    return results


class _Analysis:
    def __init__(self, layouts: Layouts) -> None:
        self.settings = settings_of(layouts.vm)
        self._program = Program(layouts)
        self._recordings: Recordings = {}

    def of(self, items: Sequence[str | Array]) -> _Batch:
        program, found = self._program, EscapeReport(vm=self._program.layouts.vm, jdk="")
        for item in items:
            if program.is_full:
                program.forget()
                self._recordings.clear()
            try:
                for body in self._bodies(item):
                    try:
                        if _MAY_ALLOCATE.search(body.unit.file.attribute("Code", body.method) or b""):
                            found.sites += list(sites_of(body, program, self.settings, self._recordings))
                    except InputError as error:
                        found.record_failure(f"{item}.{body.method.name}", error)
            except InputError as error:
                found.record_failure(item, error)
        return _Batch(found.sites, found.unresolved, found.problems, program.missing, program.lacked_jdk_code)

    def _bodies(self, item: str | Array) -> Iterable[Body]:
        if isinstance(item, Array):
            raise InputError("an array has no code")
        unit = self._program.unit(item)
        if unit is None:
            raise InputError("the embedded JDK index holds no bytecode; give a JDK of this release as --java-home")
        return unit.bodies.values()


def _notes(settings: Settings, lacked_jdk_code: bool, missing: set[str]) -> Iterator[str]:
    yield CAVEAT
    if settings.no_replacement:
        yield f"With {settings.no_replacement}, nothing is scalar-replaced."
    if settings.no_elision:
        yield f"With {settings.no_elision}, no lock is elided."
    if lacked_jdk_code:
        yield "The JDK's bytecode is not at hand, so calls into it count as escapes. To follow them, give --java-home."
    if missing:
        named = some_of(sorted(missing), _MOST_CLASSES_NAMED)
        yield f"Calls into missing classes count as escapes. Add these with -cp: {named}."
