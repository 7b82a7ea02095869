"""What a rule can demand of a class. Plugins add further subclasses of Limit."""

import re
from abc import abstractmethod
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, ClassVar

from layoutinspect.errors import InputError
from layoutinspect.gate.baseline import REMEDY
from layoutinspect.gate.isolation import IN_WORDS, distances
from layoutinspect.gate.scene import Call, Scene, Verdict
from layoutinspect.vm.hooks import hookimpl
from layoutinspect.vm.policies import Extension
from layoutinspect.vm.records import ClassLayout, PlacedField

if TYPE_CHECKING:
    from layoutinspect.simulation.footprint import Footprint

DEFAULT_LINE = 64
_LINES = [1 << power for power in range(3, 13)]
_GROWTH = re.compile(r"\+?([0-9]{1,9})(?:\.([0-9]{1,9}))?\s*%")


class Limit(Extension):
    """The constructor reads the rule's table. It and `judge` raise InputError with the bare cause."""

    kind = "rule"
    example: ClassVar[object] = None
    """A value that a config may give it, for the contract suite."""
    companions: ClassVar[tuple[str, ...]] = ()
    """Keys that mean something only beside its `name`, which is its own key."""
    needs_baseline: ClassVar[bool] = False
    covers_lambdas: ClassVar[bool] = False
    """Whether it holds for the lambdas that a wildcard matches, and not only for those named with `$$Lambda`."""

    def __init__(self, table: Mapping[str, object]) -> None:
        self.value = table[self.name]
        self.calls = _calls(table)
        """Those whose deep size the rule is about."""

    def __str__(self) -> str:
        return f"{self.name} = {self.value}"

    @abstractmethod
    def judge(self, layout: ClassLayout, scene: Scene) -> Iterator[Verdict]:
        """Nothing if the class passes and there is nothing to show."""


class _ByteLimit(Limit):
    def __init__(self, table: Mapping[str, object]) -> None:
        super().__init__(table)
        self.bytes = byte_count(self.name, self.value)


class Size(_ByteLimit):
    name = "size"
    summary = "the exact bytes of an instance"

    def judge(self, layout: ClassLayout, scene: Scene) -> Iterator[Verdict]:
        if layout.size != self.bytes:
            message = f"it is {layout.size:,} bytes, not {self.bytes:,}"
            yield scene.failure(layout, message, at_most=self.bytes if layout.size > self.bytes else 0)


class MinSize(_ByteLimit):
    name = "min-size"
    summary = "the least bytes of an instance"

    def judge(self, layout: ClassLayout, scene: Scene) -> Iterator[Verdict]:
        if layout.size < self.bytes:
            yield scene.failure(layout, f"it is {layout.size:,} bytes, under the least allowed, {self.bytes:,}")


class MaxSize(_ByteLimit):
    name = "max-size"
    summary = "the most bytes of an instance"
    covers_lambdas = True

    def judge(self, layout: ClassLayout, scene: Scene) -> Iterator[Verdict]:
        if layout.size > self.bytes:
            message = f"it is {layout.size:,} bytes, over the limit of {self.bytes:,}"
            yield scene.failure(layout, message, at_most=self.bytes)


class MaxWaste(_ByteLimit):
    name = "max-waste"
    summary = "the most bytes that hold neither header nor data"

    def judge(self, layout: ClassLayout, scene: Scene) -> Iterator[Verdict]:
        if layout.waste > self.bytes:
            message = f"it loses {layout.waste:,} of its {layout.size:,} bytes, over the limit of {self.bytes:,}"
            yield scene.failure(layout, message, at_most=layout.size)


class MaxGrowth(Limit):
    name = "max-growth"
    summary = "how far a size may be over that in the baseline"
    companions = ("factory", "arguments", "live")
    needs_baseline = True
    covers_lambdas = True

    def __init__(self, table: Mapping[str, object]) -> None:
        super().__init__(table)
        self._bytes, self._share = 0, (0, 1)  # a fraction, so that 12.5% of 64 is exactly 8
        if isinstance(self.value, str) and (percent := _GROWTH.fullmatch(self.value.strip())):
            decimals = percent[2] or ""
            self._share = int(percent[1] + decimals), 100 * 10 ** len(decimals)
        else:
            self._bytes = byte_count(self.name, self.value, ' or a percentage such as "5%"')

    def judge(self, layout: ClassLayout, scene: Scene) -> Iterator[Verdict]:
        assert scene.history
        old = scene.history.size(layout)
        if old and layout.size > old and layout.size > self._allowed(old):
            yield scene.failure(layout, f"it {self._grew(old, layout.size)}", at_most=self._allowed(old))
        for call in self.calls:
            old = scene.history.deep_size(layout.name, call.key)
            if old is None:
                raise InputError(f"the baseline has no deep size of {call} on this VM; {REMEDY}")
            found = scene.footprint(layout.name, call)
            if found.total > self._allowed(old):
                message = f"what {call} makes {self._grew(old, found.total)}: {_largest(found)}"
                yield Verdict(layout.name, False, found.total, message, old, call=call.key)

    def _allowed(self, old: int) -> int:
        return old + self._bytes + old * self._share[0] // self._share[1]

    def _grew(self, old: int, new: int) -> str:
        return f"grew from {old:,} to {new:,} bytes (+{new - old:,}), over the limit of {self.value}"


class Isolate(Limit):
    name = "isolate"
    summary = "fields that must have a cache line to themselves"
    companions = ("line",)

    def __init__(self, table: Mapping[str, object]) -> None:
        super().__init__(table)
        listed = self.value if isinstance(self.value, list) and self.value else [self.value]
        self.groups = [texts(self.name, each, '["head", ["tail", "cachedHead"]]') for each in listed]
        line = table.get("line", DEFAULT_LINE)
        if type(line) is not int or line not in _LINES:
            raise InputError(f"line must be a power of two from {_LINES[0]} to {_LINES[-1]}, such as 64, not {line!r}")
        self.line = line

    def __str__(self) -> str:
        groups = (f"[{', '.join(names)}]" if names[1:] else names[0] for names in self.groups)
        return f"isolate = [{', '.join(groups)}], line = {self.line}"

    def judge(self, layout: ClassLayout, scene: Scene) -> Iterator[Verdict]:
        listed = {_field(layout, name): number for number, names in enumerate(self.groups) for name in names}
        if len(listed) < sum(map(len, self.groups)):
            raise InputError("isolate names one field twice")
        lineage = scene.layouts.classes.seen_by(layout.name).lineage(layout.name)
        written = {(owner.shape.name, name) for owner in lineage for name in scene.writes.in_class(owner)}
        others = dict.fromkeys(each for each in layout.fields if (each.declared_by, each.name) in written)
        measured = distances(layout, others | listed, self.line, scene.vm.machine.alignment)
        if shared := [f"{_words(each.first)} and {_words(each.second)}" for each in measured if each.shared_at]:
            message = f"{', and '.join(shared)} can share a {self.line}-byte cache line"
            yield scene.failure(layout, message, measured=measured)
        else:
            message = f"its hot fields can never share a {self.line}-byte cache line"
            yield Verdict(layout.name, True, layout.size, message, distances=measured)


class MaxFootprint(_ByteLimit):
    name = "max-footprint"
    summary = "the most bytes of all that an object reaches"
    companions = ("factory", "arguments", "live")

    def judge(self, layout: ClassLayout, scene: Scene) -> Iterator[Verdict]:
        for call in self.calls:
            found = scene.footprint(layout.name, call)
            passed = found.total <= self.bytes
            excess = "" if passed else f", over the limit of {self.bytes:,}: {_largest(found)}"
            yield Verdict(
                layout.name, passed, found.total, f"{call} makes {found.total:,} bytes{excess}", call=call.key
            )


@hookimpl
def layoutinspect_rules() -> list[type[Limit]]:
    return [Size, MinSize, MaxSize, MaxWaste, MaxGrowth, Isolate, MaxFootprint]


def byte_count(key: str, value: object, alternative: str = "") -> int:
    if isinstance(value, str) and re.fullmatch(r"[0-9]{1,18}", value):
        return int(value)
    if type(value) is not int or value < 0:
        raise InputError(f"{key} must be a whole number of bytes{alternative}, not {value!r}")
    return value


def texts(key: str, value: object, example: str) -> tuple[str, ...]:
    """One text, or a list of them."""
    items = value if isinstance(value, list) else [value]
    found = tuple(item.strip() if isinstance(item, str) else "" for item in items)
    if not (found and all(found)):
        raise InputError(f"{key} must be like {example}, not {value!r}")
    return found


def _calls(table: Mapping[str, object]) -> list[Call]:
    if table.keys().isdisjoint((MaxFootprint.name, *MaxFootprint.companions)):
        return []
    arguments = table.get("arguments", [])
    if not isinstance(arguments, list) or not all(isinstance(each, int | float | str) for each in arguments):
        raise InputError(
            f'arguments must be a list of numbers, booleans and texts such as [1000, "a"], not {arguments!r}'
        )
    factories = texts("factory", table["factory"], '"filled"') if "factory" in table else [""]
    if not isinstance(live := table.get("live", False), bool):
        raise InputError(f"live must be true or false, not {live!r}")
    return [Call(factory, tuple(arguments), live) for factory in factories]


def _largest(footprint: "Footprint") -> str:
    return ", ".join(f"{each.bytes:,} in {each.name}" for each in footprint.classes[:3])


def _field(layout: ClassLayout, name: str) -> PlacedField:
    try:
        return layout.field(name)
    except KeyError:
        from difflib import get_close_matches

        if twins := [f"{each.declared_by}.{name}" for each in layout.fields if each.name == name]:
            raise InputError(f"it has several fields called {name}; write {' or '.join(twins)}") from None
        meant = get_close_matches(name, [each.name for each in layout.fields], n=1)
        hint = f"did you mean {meant[0]}?" if meant else "leave the class out with exclude, or correct the name"
        raise InputError(f"it has no instance field called {name}; {hint}") from None


def _words(name: str) -> str:
    return IN_WORDS.get(name, name)
