"""The classes of a build on several VMs, side by side and in order of what they cost."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Literal, Unpack, get_args

from msgspec import Struct

from layoutinspect.classpath.globs import Filter, matches_any, no_match
from layoutinspect.errors import InputError, some_of
from layoutinspect.files import PathLike
from layoutinspect.findings import Unresolved
from layoutinspect.pauses import few_collections
from layoutinspect.reports.report import report_on
from layoutinspect.vm.records import ClassLayout
from layoutinspect.vm.spec import expand_all
from layoutinspect.workspace import Array, Options, Paths, VMs, Workspace, as_list

if TYPE_CHECKING:
    from layoutinspect.inspection.show import Explained
    from layoutinspect.reports.advice import Advice
    from layoutinspect.reports.candidates import ValueEffects
    from layoutinspect.reports.counts import Counts

Sort = Literal["size", "waste", "saving", "name"]
Grouping = Literal["package", "jar"]

_ARRAYS, _NO_PACKAGE, _JDK, _NOT_FOUND = "(arrays)", "(no package)", "(JDK)", "(not found)"


class Ranked(Struct, gc=False):
    """A class or a group of them. Each tuple has one item for each VM, which is None where it is not known."""

    name: str
    bytes: tuple[int | None, ...]
    """Of one instance; with counts, of all instances."""
    waste: tuple[int | None, ...]
    layouts: tuple[ClassLayout | None, ...]
    estimated: bool = False
    count: int | None = None
    """Instances, where there are counts."""
    classes: int = 1
    ranges: tuple[tuple[int, int], ...] = ()
    """With counts from a histogram: the least and the most that `bytes` can be."""

    @property
    def saving(self) -> int | None:
        """What the best of the other VMs saves over the first."""
        first, others = self.bytes[0], [each for each in self.bytes[1:] if each is not None]
        return first - min(others) if others and first is not None else None

    @property
    def kind(self) -> str:
        return next((layout.kind for layout in self.layouts if layout), "")


_KEYS: dict[str, Callable[[Ranked], int]] = {
    "size": lambda row: -(row.bytes[0] or 0),
    "waste": lambda row: -(row.waste[0] or 0),
    "saving": lambda row: -(row.saving or 0),
}


class Ranking:
    """Rows are made on first use, so that a plain JSON report does not pay for them."""

    def __init__(
        self,
        workspace: Workspace,
        wanted: Filter,
        sort: Sort | None,
        group_by: Grouping | None,
        top: int | None,
        counts: "Counts | None",
    ) -> None:
        self._workspace = workspace
        self.filter, self.group_by, self.top = wanted, group_by, top
        self.sort: Sort = sort or "size"
        self.counted = counts is not None
        self.reorders = bool(sort or top or self.counted)
        """Whether more was asked for than the classes of the build."""
        self.reports = [report_on(workspace, each, wanted.apply if wanted else None) for each in workspace.vms]
        self.notes: list[str] = []
        """About the counts."""
        self.counts_are_partial = False
        self.weightless: list[list[Unresolved]] = [[] for _ in self.reports]
        """For each VM, the classes that lack a superclass but have no instances, and so spoil no total."""
        if counts:
            self._weigh(counts)

    @cached_property
    def all_rows(self) -> list[Ranked]:
        """Interfaces are left out. With counts, whatever else was counted is there too."""
        return self._sorted(self._rows.values())

    @property
    def rows(self) -> list[Ranked]:
        return self.all_rows[: self.top]

    @cached_property
    def groups(self) -> list[Ranked]:
        members: dict[str, list[Ranked]] = {}
        for row in self.all_rows if self.group_by else ():
            members.setdefault(self.source(row) if self.group_by == "jar" else _package(row), []).append(row)
        return self._sorted(self._sum(name, rows) for name, rows in members.items())[: self.top]

    @cached_property
    def total(self) -> Ranked:
        return self._sum("", self.all_rows)

    def value_effects(self, vm: int = 0) -> "ValueEffects | None":
        """What `value` saves and costs on the VM at that position. None if it does not apply there."""
        from layoutinspect.reports.candidates import value_effects

        report = self.reports[vm]
        declared = self._workspace.declared(report.vm)
        return value_effects(self._workspace.layouts(report.vm), declared, report.classes) if declared else None

    def advice(self, row: Ranked, vm: int = 0) -> "list[Advice]":
        """How the class reaches the next size down, on the VM at that position."""
        from layoutinspect.reports.advice import advise

        layout = row.layouts[vm]
        return advise(self._workspace.layouts(self._workspace.vms[vm]), layout) if layout else []

    def explained(self, layout: ClassLayout, vm: int = 0) -> "Explained":
        """What `show` says of one of the layouts on the VM at that position."""
        from layoutinspect.inspection.show import explain

        item = Array(layout.elements.type, layout.elements.length) if layout.elements else layout.name
        return explain(self._workspace, self._workspace.vms[vm], item)

    def source(self, row: Ranked) -> str:
        """The jar or folder that holds the class."""
        if row.name.endswith("[]"):
            return _ARRAYS
        at = next((at for at, layout in enumerate(row.layouts) if layout), 0)
        classes = self._workspace.classes(self._workspace.vms[at])
        try:
            found = classes.find(row.name)
        except InputError:
            found = None
        if found is None:
            return _NOT_FOUND
        return _JDK if found.in_jdk and not classes.target(row.name) else found.source.label

    @cached_property
    def _rows(self) -> dict[str, Ranked]:
        columns = [{each.name: each for each in report.classes if each.kind != "interface"} for report in self.reports]
        names = dict.fromkeys(name for column in columns for name in column)
        layouts = [list(map(column.get, names)) for column in columns]
        sizes = zip(*([each.size if each else None for each in column] for column in layouts), strict=True)
        wastes = zip(*([each.waste if each else None for each in column] for column in layouts), strict=True)
        estimated = {each.name for column in columns for each in column.values() if each.estimated}
        rows = map(Ranked, names, sizes, wastes, zip(*layouts, strict=True), map(estimated.__contains__, names))
        return dict(zip(names, rows, strict=True))

    def _weigh(self, counts: "Counts") -> None:
        counted, rows, vms = counts.instances, self._rows, self._workspace.vms
        unseen = None if counts.problems else 0
        of_build = set(rows)
        for row in rows.values():
            row.count, row.bytes, row.waste = unseen, (unseen,) * len(vms), (unseen,) * len(vms)
        estimated_on: set[int] = set()
        for name in self.filter.apply(counted):
            layouts, totals, estimates, ranges = zip(*(counts.weigh(name, vm) for vm in vms), strict=True)
            count = counted[name]
            waste = tuple(count * layout.waste if layout else None for layout in layouts)
            rows[name] = Ranked(name, totals, waste, layouts, any(estimates), count)
            rows[name].ranges = ranges if counts.is_histogram else ()
            estimated_on.update(at for at, estimated in enumerate(estimates) if estimated)
        for at, report in enumerate(self.reports):
            report.problems += counts.problems
            if report.vm.machine.has_value_classes and report.vm.spec != counts.own_vm.spec:
                text = "The counts include objects that flattening would remove; `heapdump estimates` leaves those out."
                report.rest_on("estimated", text)
            for caveat in counts.caveats(report.vm):
                self.counts_are_partial |= caveat.kind == "partial"
                if caveat.kind != "estimated" or at in estimated_on:
                    report.rest_on(caveat.kind, caveat.text)
            if not counts.problems:
                self.weightless[at] = [each for each in report.unresolved if each.name not in counted]
                report.unresolved = [each for each in report.unresolved if each.name in counted]
        self.counts_are_partial |= bool(counts.problems)
        self._remark_on(counts, of_build)

    def _remark_on(self, counts: "Counts", of_build: set[str]) -> None:
        self.notes.append(f'The counts are taken to be from VM "{counts.own_vm.spec}".')
        if names := self.filter.apply(counts.resized()):
            text = f"Other sizes were counted for {some_of(names)}: on another build, or under other flags."
            self.notes.append(text)
            for report in self.reports:
                report.rest_on("assumed", text)
        if names := [each.name for each in self.weightless[0]]:
            self.notes.append(f"A superclass is missing for {some_of(names)}, but no instance was counted.")
        if counts.problems:
            self.notes.append("The file is cut off or damaged, so a class that it leaves out may still have instances.")
        elif of_build and of_build.isdisjoint(counts.instances):
            self.notes.append("None of the build's classes was counted; is it the same program?")

    def _sorted(self, rows: Iterable[Ranked]) -> list[Ranked]:
        ordered = sorted(rows, key=lambda row: row.name)
        if self.sort != "name":
            ordered.sort(key=_KEYS[self.sort])
        return ordered

    def _sum(self, name: str, rows: Sequence[Ranked]) -> Ranked:
        """Only of what is known on every VM, so that the columns can be compared."""
        known, vms = [row for row in rows if None not in row.bytes], range(len(self.reports))
        wastes = [[waste for row in known if (waste := row.waste[at]) is not None] for at in vms]
        bounded = [row.ranges for row in known if row.ranges]
        ranges = tuple((sum(row[at][0] for row in bounded), sum(row[at][1] for row in bounded)) for at in vms)
        return Ranked(
            name,
            tuple(sum([row.bytes[at] or 0 for row in known]) if known else None for at in vms),
            tuple(sum(column) if column else None for column in wastes),
            (None,) * len(vms),
            any(row.estimated for row in known),
            sum(row.count or 0 for row in known) if self.counted and known else None,
            len(rows),
            ranges if bounded else (),
        )


@few_collections()
def rank(
    paths: Paths,
    vm: VMs = (),
    *,
    sort: Sort | None = None,
    include: str | Iterable[str] = (),
    exclude: str | Iterable[str] = (),
    group_by: Grouping | None = None,
    top: int | None = None,
    counts: PathLike | None = None,
    histogram: int | None = None,
    **options: Unpack[Options],
) -> Ranking:
    """`counts` is a class histogram or a heap dump. The order is that of the first VM, largest first.

    With `counts`, the default VM is the one that was counted. `histogram` chooses among several in that file.
    """
    for word, known in ((sort, get_args(Sort)), (group_by, get_args(Grouping))):
        if word not in (None, *known):
            raise InputError(f"{word!r} is not one of {', '.join(known)}")
    if top is not None and top < 1:
        raise InputError("--top must be 1 or more")
    vm = as_list(vm)
    if sort == "saving" and len(expand_all(vm)) < 2:
        raise InputError('--sort saving compares VMs: give two, as in --vm 25 --vm "25 -XX:+UseCompactObjectHeaders"')
    if counts is None:
        if histogram is not None:
            raise InputError("--histogram chooses among the histograms of --counts, which is not given")
        workspace, counted = Workspace(paths, vm, lambdas="all", **options), None
    else:
        from layoutinspect.dumps.choices import whole_vms
        from layoutinspect.reports.counts import Counts

        # Lambdas are counted under the JVM's names, which do not tell the call site.
        workspace = Workspace(paths, whole_vms(vm), **options)
        counted = Counts(counts, histogram, vm, workspace, options.get("progress"))
        workspace.vms = counted.vms
    wanted = Filter(tuple(as_list(include)), tuple(as_list(exclude)))
    if wanted.include:
        names = [item for item in workspace.select(workspace.vms[0]).items if isinstance(item, str)]
        names += counted.instances if counted else ()
        for glob in wanted.include:
            if names and not matches_any(glob, names):
                raise InputError(f"--include {no_match(glob, names)}")
    return Ranking(workspace, wanted, sort, group_by, top, counted)


def _package(row: Ranked) -> str:
    return _ARRAYS if row.name.endswith("[]") else row.name.partition("/")[0].rpartition(".")[0] or _NO_PACKAGE
