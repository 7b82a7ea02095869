"""What `--value` would save and cost, for one instance of each class."""

from collections.abc import Iterable

from msgspec import Struct

from layoutinspect.errors import InputError
from layoutinspect.layout.declared import Declared, Refusal
from layoutinspect.layout.engine import Layouts
from layoutinspect.layout.values import Premises
from layoutinspect.vm.records import ClassLayout, PlacedField, parts_of


class HolderChange(Struct, frozen=True):
    """One instance of a class, before and after."""

    name: str
    size_before: int
    size: int
    saving: int
    """With the values that it holds, if none of them is null or shared. Negative for a cost."""
    flat: list[str]
    """The fields that become flat."""


class Candidate(Struct, frozen=True):
    """The effect of declaring this class alone, with any abstract superclasses that it needs."""

    name: str
    saving: int
    """Over one instance of each holder."""
    size_before: int
    size: int
    """Of an instance that stays on the heap."""
    element_saving: int
    """For each element of an array."""
    holders: list[HolderChange]


class ValueEffects(Struct, frozen=True):
    candidates: list[Candidate]
    """The largest saving first."""
    costs: list[HolderChange]
    """The classes whose instances grow once all the candidates are values."""
    refused: list[Refusal]


def value_effects(layouts: Layouts, declared: Declared, classes: Iterable[ClassLayout]) -> ValueEffects:
    """`classes` are from `layouts`, on which all the candidates are values."""
    plain = _with_values(layouts, ())
    holders: dict[str, list[str]] = {}
    costs, together = [], _Comparison(plain, layouts)
    for layout in (each for each in classes if each.kind == "class"):
        for held in _types(layout.fields) & declared.names - {layout.name}:
            holders.setdefault(held, []).append(layout.name)
        if layout.size > plain.of(layout.name).size:
            costs.append(together.change(layout.name))
    candidates = []
    for name in declared.names:
        try:
            if layouts.of(name).kind == "class" and not plain.of(name).value:
                lineage = {found.shape.name for found in layouts.classes.lineage(name)}
                alone = _Comparison(plain, _with_values(layouts, lineage & declared.names))
                candidates.append(alone.candidate(name, holders.get(name, ())))
        except InputError:
            continue  # the report names it if it is a target, and else its holders
    # A class without fields is mostly a home for static methods, and never instantiated.
    candidates.sort(key=lambda each: (-each.saving, not plain.of(each.name).fields, -each.element_saving, each.name))
    costs.sort(key=lambda each: (each.saving, each.size_before - each.size, each.name))
    return ValueEffects(candidates, costs, declared.refused)


def _with_values(layouts: Layouts, names: Iterable[str]) -> Layouts:
    return Layouts(layouts.vm, layouts.classes, Premises(frozenset(names)))


def _types(fields: Iterable[PlacedField]) -> set[str]:
    return {name for field in fields for name in (field.type, *_types(field.fields))}


class _Comparison:
    def __init__(self, before: Layouts, after: Layouts) -> None:
        self._before, self._after = before, after
        self._weights: dict[tuple[Layouts, str], int] = {}

    def candidate(self, name: str, holders: Iterable[str]) -> Candidate:
        changes = [change for change in map(self.change, holders) if change.saving or change.flat]
        changes.sort(key=lambda each: (-each.saving, each.name))
        per_element = self._element_weight(self._before, name) - self._element_weight(self._after, name)
        sizes = self._before.of(name).size, self._after.of(name).size
        return Candidate(name, sum(each.saving for each in changes), *sizes, per_element, changes)

    def change(self, name: str) -> HolderChange:
        before, after = self._before.of(name), self._after.of(name)
        was_flat = {(field.declared_by, field.name) for field in before.fields if field.flat}
        flat = [field.name for field in after.fields if field.flat and (field.declared_by, field.name) not in was_flat]
        saving = self._weight(self._before, name) - self._weight(self._after, name)
        return HolderChange(name, before.size, after.size, saving, flat)

    def _weight(self, layouts: Layouts, name: str) -> int:
        """With all the values that it refers to."""
        if (layouts, name) not in self._weights:
            self._weights[layouts, name] = 0  # a chain that leads back here has to end in null
            layout = layouts.of(name)
            self._weights[layouts, name] = layout.size + self._referenced(layouts, layout.fields)
        return self._weights[layouts, name]

    def _referenced(self, layouts: Layouts, fields: Iterable[PlacedField]) -> int:
        # An outer instance or a captured variable is shared, so it stays whether or not it is copied.
        types = (part.type for part in parts_of(fields) if part.is_reference and not part.synthetic)
        return sum(self._weight(layouts, name) for name in types if self._is_concrete_value(name))

    def _is_concrete_value(self, name: str) -> bool:
        values, found = self._after.values, self._after.classes.find(name)
        return bool(values and found and values.is_value(found.shape)) and self._after.of(name).kind == "class"

    def _element_weight(self, layouts: Layouts, name: str) -> int:
        elements = layouts.array(name, 0).elements
        assert elements is not None
        held = self._referenced(layouts, elements.fields) if elements.flat else self._weight(layouts, name)
        return elements.element_size + held
