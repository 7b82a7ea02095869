"""What a heap weighs, and what in it is duplicated."""

from collections.abc import Iterable
from typing import Literal

from msgspec import Struct, field

from layoutinspect.caveats import Caveat
from layoutinspect.findings import Findings
from layoutinspect.graph.advice.results import Suggestion
from layoutinspect.graph.model import Branch, RetainedClass, RetainedHolder, RetainedObject
from layoutinspect.vm.records import ClassLayout

DuplicateKind = Literal["string", "box", "array", "instance"]
Basis = Literal["exact", "estimated", "unchanged"]
Range = tuple[int, int]
"""The least and the most bytes."""
_BY_RISING_DOUBT: tuple[Basis, ...] = ("exact", "estimated", "unchanged")


class ClassWeight(Struct, frozen=True, gc=False):
    name: str
    count: int
    bytes: int
    padding: int | None
    """The bytes that hold neither header nor data. None where a histogram does not tell."""
    basis: Basis = "exact"
    """`unchanged` is for a histogram's class whose fields are unknown: it has its bytes on the histogram's own VM."""


class DumpStats(Findings, kw_only=True):
    """One heap on one VM."""

    classes: list[ClassWeight]
    """Largest first. Classes of one name from several loaders are added up."""
    ranges: dict[str, Range] | None = None
    """From a histogram: of each class whose bytes are not known exactly."""
    layouts: dict[str, ClassLayout] = field(default_factory=dict)
    """From a dump: of each class whose instances all have one known layout."""

    @property
    def total(self) -> int:
        return sum(each.bytes for each in self.classes)

    @property
    def range(self) -> Range | None:
        """From a histogram: between what the true total lies."""
        if self.ranges is None:
            return None
        ranges = list(map(self.range_of, self.classes))
        return sum(low for low, _ in ranges), sum(high for _, high in ranges)

    def range_of(self, weight: ClassWeight) -> Range:
        return (self.ranges or {}).get(weight.name, (weight.bytes, weight.bytes))

    @property
    def count(self) -> int:
        return sum(each.count for each in self.classes)

    @property
    def padding(self) -> int:
        """Of the classes whose padding is known."""
        return sum(each.padding or 0 for each in self.classes)


class ClassChange(Struct, frozen=True, gc=False):
    weight: ClassWeight
    change: int
    range: Range
    """Of the change."""


class DumpEstimates(Struct):
    source: DumpStats
    """On the VM that made the dump."""
    vms: list[DumpStats]

    def changes(self, stats: DumpStats) -> list[ClassChange]:
        """The classes that may gain or lose bytes on one of the VMs, the greatest change first."""
        before = {each.name: each.bytes for each in self.source.classes}
        left = {each.name for each in stats.classes}
        changes = []
        for each in (*stats.classes, *(ClassWeight(name, 0, 0, 0) for name in before if name not in left)):
            old, (low, high) = before.get(each.name, 0), stats.range_of(each)
            changes.append(ClassChange(each, each.bytes - old, (low - old, high - old)))
        return sorted((each for each in changes if any(each.range)), key=lambda each: -max(map(abs, each.range)))


class DuplicateClass(Struct, frozen=True, gc=False):
    name: str
    kind: DuplicateKind
    groups: int
    """How many values occur more than once."""
    duplicates: int
    """The objects beyond the first of each value."""
    saving: int
    """For strings, with their arrays."""


class DuplicateGroup(Struct, frozen=True, omit_defaults=True, gc=False):
    """Objects that are all equal."""

    name: str
    kind: DuplicateKind
    length: int | None
    """Of an array."""
    copies: int
    saving: int
    address: int
    """The lowest, by which another tool can find one of them in the dump."""
    value: str | None = None
    """The start of the contents, if they were asked for."""


class DumpDuplicates(Findings, kw_only=True):
    total: int
    """The bytes of the whole heap."""
    classes: list[DuplicateClass]
    groups: list[DuplicateGroup]
    """Those that would save most."""

    @property
    def saving(self) -> int:
        return sum(each.saving for each in self.classes)


class Selected(Struct, frozen=True):
    target: str
    objects: int
    """How many it stands for."""
    retained: int


class DumpRetained(Findings, kw_only=True):
    total: int
    """The bytes that a root reaches, through whatever kind of reference."""
    garbage: int
    kept_only_by: dict[str, int]
    """The parts of `total` that no strong path reaches: `soft`, `weak`, `finalizer` and `phantom`."""
    holders: list[RetainedHolder]
    classes: list[RetainedClass]
    objects: list[RetainedObject]
    """All three by falling retained bytes."""
    at: Selected | None = None
    """What the lists are narrowed to."""


class DumpAdvice(Findings, kw_only=True):
    total: int
    """The live bytes."""
    saving: int
    """Of all the advice together, with nothing counted twice."""
    saving_in_code: int
    """The same on this VM as it is, so without the `vm-flag` items."""
    best_vm: str | None
    """The VM that `saving` is reached on, if that is another."""
    advice: list[Suggestion]
    """Largest first."""


class DumpReport(Struct):
    estimates: DumpEstimates
    retained: DumpRetained
    tree: list[Branch]
    """Those that retain at least 0.2% of the live bytes, largest first."""
    advice: DumpAdvice | None
    """None if the dump was sanitised."""


class ClassGrowth(Struct, frozen=True, gc=False):
    name: str
    count: int
    bytes: int


class DumpDiff(Struct):
    old: DumpStats
    new: DumpStats
    classes: list[ClassGrowth]
    holders: list[RetainedHolder] | None
    """None unless both files are dumps. Both lists have differences, the greatest growth first."""

    @property
    def change(self) -> int:
        return self.new.total - self.old.total

    @property
    def rests_on(self) -> list[Caveat]:
        return list(dict.fromkeys([*self.new.rests_on, *self.old.rests_on]))


def ranked(weights: Iterable[ClassWeight]) -> list[ClassWeight]:
    by_name: dict[str, ClassWeight] = {}
    for weight in weights:
        known = by_name.get(weight.name)
        by_name[weight.name] = _added(known, weight) if known else weight
    return sorted(by_name.values(), key=lambda each: (-each.bytes, each.name))


def _added(one: ClassWeight, other: ClassWeight) -> ClassWeight:
    padding = None if one.padding is None or other.padding is None else one.padding + other.padding
    basis = max(one.basis, other.basis, key=_BY_RISING_DOUBT.index)
    return ClassWeight(one.name, one.count + other.count, one.bytes + other.bytes, padding, basis)
