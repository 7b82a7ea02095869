"""Holding a build against its rules. Whatever keeps a rule from being checked is a problem, and never a pass."""

import os
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from msgspec import Struct, field
from msgspec.structs import asdict

from layoutinspect.caveats import Caveat
from layoutinspect.classfile.lambdas import INFIX, lambda_name
from layoutinspect.classpath.folder import label_of
from layoutinspect.classpath.globs import Filter, matches_any, no_match
from layoutinspect.classpath.source import Problem
from layoutinspect.errors import InputError, LayoutInspectError, PluginError, VMError, some_of
from layoutinspect.files import PathLike, locked_folder
from layoutinspect.findings import Findings
from layoutinspect.gate.baseline import REMEDY, Baseline, read_baseline, read_for_update, write_baseline
from layoutinspect.gate.builds.settings import DEFAULT_CONFIG, nearest_config
from layoutinspect.gate.config import Config, Rule, read_config
from layoutinspect.gate.history import History
from layoutinspect.gate.limits import Limit
from layoutinspect.gate.modules import Modules
from layoutinspect.gate.scene import Scene, Verdict
from layoutinspect.gate.sources import SourceTree
from layoutinspect.gate.strict import strays
from layoutinspect.gate.update import Measured, accepted, updated
from layoutinspect.pauses import few_collections
from layoutinspect.reports.diff import Change
from layoutinspect.reports.report import report_on
from layoutinspect.reports.stored import quoted, spec_key
from layoutinspect.vm.model import VM
from layoutinspect.vm.records import ClassLayout
from layoutinspect.vm.registry import Registry, crash_in_words
from layoutinspect.vm.spec import resolve_vms
from layoutinspect.workspace import Options, Paths, VMs, Workspace, as_list

if TYPE_CHECKING:
    from layoutinspect.gate.builds.build import Build


class Outcome(Struct, kw_only=True):
    """One limit of one rule, on one VM."""

    rule: int
    """Its place in the config, from 1."""
    classes: tuple[str, ...]
    key: str
    limit: str
    checked: int = 0
    complete: bool = True
    """Whether every class that the rule covers could be checked."""
    verdicts: list[Verdict] = field(default_factory=list)
    """For each class that fails, and for each that `isolate` or `max-footprint` measured."""

    @property
    def violations(self) -> list[Verdict]:
        return [each for each in self.verdicts if not each.passed]


class Checked(Findings, kw_only=True):
    outcomes: list[Outcome] = field(default_factory=list)
    gone: list[str] = field(default_factory=list)
    """Classes of the baseline that no class of the build continues. After an update, those that it dropped."""
    accepted: list[Change] = field(default_factory=list)
    """What an update changed in the baseline."""

    @property
    def rests_on(self) -> list[Caveat]:
        """An estimate or an assumption that touches a covered class is a problem, so only a part can be missing."""
        return [each for each in super().rests_on if each.kind == "partial"]

    @property
    def violations(self) -> list[Verdict]:
        return [each for outcome in self.outcomes for each in outcome.violations]

    @property
    def passed(self) -> bool:
        """Whether every rule could be checked, and holds."""
        return self.complete and not self.violations


@few_collections()
def check(
    paths: Paths | None = None,
    config: PathLike | None = None,
    *,
    update: bool = False,
    vm: VMs = (),
    **options: Unpack[Options],
) -> list[Checked]:
    """One result for each VM of the config, or of `vm`. `update` first writes the baseline, if nothing is missing.

    Without `paths` it checks the build that the config names, and may start Maven or Gradle to ask about it.
    """
    options["plugins"] = list(options.get("plugins", ()))
    settings = read_config(config_for(paths, config), Registry(options["plugins"]))
    given, chosen = [] if paths is None else as_list(paths), as_list(vm)
    if not all(map(os.fspath, given)):  # as a Path it would be the current folder
        raise InputError("a path to check is empty; is a variable not set?")
    if update and settings.baseline is None:
        raise InputError(f'{settings.path}: --update needs baseline = "layout-baseline.json" above the first [[rule]]')
    if update and chosen and settings.vms:
        raise InputError(f"{settings.path}: --update writes the baseline for all of its vms, so leave --vm out")
    build = _build_of(settings) if paths is None else None
    targets = build.classes if build else list(map(Path, given))
    if build:
        options["classpath"] = [*as_list(options.get("classpath", ())), *build.libraries]
    try:
        workspace = Workspace(targets, chosen or settings.vms, lambdas="all", **options)
        _refuse_stray_vms(settings, workspace)
    except VMError as error:
        raise error if chosen else VMError(f"{settings.path}: {str(error).replace('--vm', 'VM', 1)}") from None
    runs = [_Run(settings, workspace, each) for each in workspace.vms]
    results = [run.result for run in runs]
    if not any(run.rules for run in runs):
        raise InputError(f"{settings.path}: no rule is for {quoted(each.spec for each in workspace.vms)}")
    if path := settings.baseline:
        try:
            modules = Modules(path, targets, is_whole_build=build is not None)
            if update:
                _update(path, runs, modules)
            baseline = read_baseline(path)
            own = modules.own(baseline, _built(runs))
            for run in runs:
                run.recall(baseline, own)
        except InputError as error:
            for result in results:
                result.problems.append(Problem(label_of(path), str(error).removeprefix(f"{path}: "), str(path)))
    sources = SourceTree(settings.path.parent, build.source_of if build else None)
    for run in runs:
        run.judge()
        run.result.notes += build.notes if build else ()
        for outcome in run.result.outcomes:
            outcome.verdicts = [each if each.passed else sources.placed(each) for each in outcome.verdicts]
    return results


def config_for(paths: Paths | None, config: PathLike | None) -> Path:
    if config is not None:
        return Path(config)
    return nearest_config() if paths is None else Path(DEFAULT_CONFIG)


def _build_of(config: Config) -> "Build":
    from layoutinspect.gate.builds.build import Build

    if config.build is None:
        raise InputError(f'{config.path}: give a path to check, or name the build with build = "maven" or "gradle"')
    return Build(config.build).current()


class _Run:
    """The rules on one VM."""

    def __init__(self, config: Config, workspace: Workspace, vm: VM) -> None:
        self._config = config
        self.rules = [rule for rule in config.rules if not rule.vms or spec_key(vm.spec) in rule.vms]
        self._names: list[str] = []
        self._covered: dict[int, list[str]] = {}
        self._baseline_knows_lambdas = True
        report = report_on(workspace, vm, self._choose)
        self.scene = Scene(workspace, vm)
        self.result = Checked(**{key: value for key, value in asdict(report).items() if key != "classes"})
        # A module that was not built must not hide behind one that was.
        empty = workspace.empty_targets(vm)
        self.result.problems += (each for each in empty if each not in self.result.problems)
        self.result.warnings = [each for each in self.result.warnings if each not in map(str, empty)]
        self._by_name = {each.name: each for each in report.classes}
        self._classes = {name: each for name, each in self._by_name.items() if each.kind != "interface"}
        self._unsound = {rule.number for rule in self.rules if not self._covers_classes(rule)}
        self._doubted: set[str] = set()
        self._doubt(self._classes.values())

    def recall(self, baseline: Baseline, modules: Collection[str | None]) -> History:
        history = self.scene.history = History(baseline, self.scene.layouts, self._classes, modules)
        self.result.gone += history.gone
        self._baseline_knows_lambdas = baseline.lambdas
        return history

    def measure(self) -> Measured:
        deep: dict[str, dict[str, int]] = {}
        for rule in self.rules:
            for call in (call for limit in rule.limits if limit.needs_baseline for call in limit.calls):
                for name in filter(
                    self._classes.__contains__, _without_stray_lambdas(rule, self._covered[rule.number])
                ):
                    try:
                        deep.setdefault(name, {})[call.key] = self.scene.footprint(name, call).total
                    except InputError as error:
                        self._fault(rule.number, f"{name}: {error}")
        return Measured(self.scene.layouts, self._classes, deep)

    def judge(self) -> None:
        for rule in self.rules:
            matched = self._covered[rule.number]
            named = _without_stray_lambdas(rule, matched)
            if not self._baseline_knows_lambdas and len(named) < len(matched):
                self._note(
                    rule, sorted({*matched} - {*named}), "not checked until --update: the baseline predates lambdas"
                )
                matched = named
            for limit in rule.limits:
                covered = matched if _takes_lambdas(limit) else named
                classes = [each for each in map(self._classes.get, covered) if each]
                outcome = Outcome(rule=rule.number, classes=rule.classes.include, key=limit.name, limit=str(limit))
                outcome.complete = rule.number not in self._unsound and all(map(self._by_name.get, covered))
                self._apply(
                    limit, self._in_baseline(rule, outcome, classes) if limit.needs_baseline else classes, outcome
                )
                self.result.outcomes.append(outcome)
            if self._config.strict:
                self.result.outcomes.append(self._strictly(rule, matched))

    def _strictly(self, rule: Rule, covered: list[str]) -> Outcome:
        outcome = Outcome(rule=rule.number, classes=rule.classes.include, key="strict", limit="strict = true")
        names = [name for name in covered if self._baseline_knows_lambdas or not lambda_name(name)]
        classes = [each for each in map(self._classes.get, names) if each]
        history = self.scene.history
        outcome.complete = bool(history) and rule.number not in self._unsound and all(map(self._by_name.get, names))
        if history:
            outcome.checked, outcome.verdicts = len(classes), list(strays(history, classes, rule.classes))
        return outcome

    def _choose(self, names: list[str]) -> list[str]:
        self._names = names
        for rule in self.rules:
            matched = rule.classes.apply(names)
            takes_all = any(map(_takes_lambdas, rule.limits))
            self._covered[rule.number] = matched if takes_all else _without_stray_lambdas(rule, matched)
        return [name for covered in self._covered.values() for name in covered]

    def _covers_classes(self, rule: Rule) -> bool:
        if not self._names:
            return False  # an empty build is a problem already
        covered = self._covered[rule.number]
        real = [name for name in covered if name not in self._by_name or self._by_name[name].kind != "interface"]
        idle = [glob for glob in rule.classes.include if not matches_any(glob, real)]
        for glob in idle:
            if matches_any(glob, covered):
                self._fault(rule.number, f'"{glob}" matches only interfaces, which have no instances')
            elif matches_any(glob, self._names):
                self._fault(rule.number, f'"{glob}" matches no class that is not excluded')
            else:
                self._fault(rule.number, no_match(glob, self._names))
        return not idle

    def _doubt(self, classes: Iterable[ClassLayout]) -> None:
        by_cause: dict[str, list[str]] = {}
        for layout in classes:
            if cause := self.scene.doubts.about(layout):
                by_cause.setdefault(cause, []).append(layout.name)
                self._doubted.add(layout.name)
        self.result.problems += (Problem(some_of(names), cause) for cause, names in by_cause.items())

    def _in_baseline(self, rule: Rule, outcome: Outcome, classes: list[ClassLayout]) -> list[ClassLayout]:
        """Those that continue a class of the baseline, wherever they have moved."""
        history = self.scene.history
        if history is None:
            outcome.complete = False
            return []
        old_names = history.old_names
        known = [each for each in classes if each.name in old_names]
        new = [each.name for each in classes if each.name not in old_names] if len(known) < len(classes) else []
        for glob in rule.classes.include:
            if matches_any(glob, new) and not matches_any(glob, (each.name for each in known)):
                outcome.complete = False
                self._fault(rule.number, f'the baseline has none of the classes of "{glob}"; {REMEDY}')
        if new and outcome.complete and not self._config.strict:
            self._note(rule, new, "not in the baseline, so growth goes unnoticed until --update")
        if shrunk := [each.name for each in known if each.size < history.stored_size(each.name)]:
            self._note(rule, shrunk, "smaller than in the baseline; --update holds on to the gain")
        return known + self._moved_away(rule, outcome, history)

    def _moved_away(self, rule: Rule, outcome: Outcome, history: History) -> list[ClassLayout]:
        renamed = {old: name for name, old in history.old_names.items() if old != name}
        moved = []
        for name in map(renamed.__getitem__, rule.classes.apply(renamed)):
            try:
                if not rule.classes.apply([name]):
                    moved.append(self.scene.layouts.of(name))
            except InputError as error:
                outcome.complete = False
                self.result.record_failure(name, error)
        if moved:
            self._note(rule, [each.name for each in moved], "outside the rule now, and checked only until --update")
        self._doubt(each for each in moved if each.name not in self._classes)
        return moved

    def _apply(self, limit: Limit, classes: list[ClassLayout], outcome: Outcome) -> None:
        """Every limit comes through here, and none passes a class whose size is in doubt."""
        for layout in classes:
            try:
                if layout.name in self._doubted:
                    outcome.complete = False
                    outcome.verdicts += (each for each in limit.judge(layout, self.scene) if not each.passed)
                else:
                    outcome.verdicts += limit.judge(layout, self.scene)
                    outcome.checked += 1
            except InputError as error:
                outcome.complete = False
                self._fault(outcome.rule, f"{layout.name}: {error}")
            except (LayoutInspectError, MemoryError, OSError):
                raise
            except Exception as error:
                raise PluginError(f"the limit {limit.name} raised {crash_in_words(error)}, on {layout.name}") from error
        if not all(isinstance(each, Verdict) for each in outcome.verdicts):
            raise PluginError(f"the limit {limit.name} gave something that is no Verdict")

    def _note(self, rule: Rule, names: list[str], state: str) -> None:
        self.result.notes.append(f"Rule {rule.number}: {some_of(names)} {'are' if names[1:] else 'is'} {state}.")

    def _fault(self, rule: int, cause: str) -> None:
        path = self._config.path
        self.result.problems.append(Problem(label_of(path), f"rule {rule}: {cause}", str(path)))


def _takes_lambdas(limit: Limit) -> bool:
    return limit.covers_lambdas and not limit.calls


def _without_stray_lambdas(rule: Rule, names: list[str]) -> list[str]:
    """A lambda stays if one of the rule's globs is written for lambdas, and matches it."""
    globs = tuple(glob for glob in rule.classes.include if INFIX in glob)
    named = set(Filter(globs).apply(names)) if globs else ()
    return [name for name in names if not lambda_name(name) or name in named]


def _refuse_stray_vms(config: Config, workspace: Workspace) -> None:
    """A rule for a VM that the config never runs would never fail."""
    for rule in config.rules:
        if rule.vms:
            known = [*config.vms, *(spec_key(vm.spec) for vm in resolve_vms(config.vms, workspace.registry))]
            if stray := [spec for spec in rule.vms if spec not in known or spec.split()[0] == "all"]:
                among = quoted(dict.fromkeys(spec for spec in known if spec.split()[0] != "all"))
                raise InputError(f"{config.path}: rule {rule.number}: {quoted(stray)} is not among the vms: {among}")


def _built(runs: Sequence[_Run]) -> set[str]:
    return {name for run in runs for name in run.scene.layouts.classes.target_names}


def _update(path: Path, runs: Sequence[_Run], modules: Modules) -> None:
    columns = [run.measure() for run in runs]
    if not all(run.result.complete for run in runs):
        raise InputError(f"{path}: the baseline was not written, because some classes would be missing from it")
    with locked_folder(path):  # a parallel build updates its modules at once
        old = read_for_update(path)
        own = modules.own(old, _built(runs))
        changes = [list(accepted(run.recall(old, own), column)) for run, column in zip(runs, columns, strict=True)]
        write_baseline(path, [each.spec for each in columns], updated(old, columns, modules, own))
    for run, found in zip(runs, changes, strict=True):
        run.result.accepted = sorted(found, key=lambda each: (each.old_size is None, -each.growth, each.name))
        run.result.notes.append(f"The baseline was written to {label_of(path)}.")
