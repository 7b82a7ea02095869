"""What a heap would weigh after some changes."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache, cached_property

import numpy as np

from layoutinspect.graph.advice.proposals import Proposal, Resize, array_sizes
from layoutinspect.graph.advice.survey import Survey
from layoutinspect.graph.columns import column, rest, stretches
from layoutinspect.graph.compiled import Indexes
from layoutinspect.graph.model import Member, Strength, Type
from layoutinspect.vm.model import VM

_NOTHING = np.empty(0, np.uint32)


class Pricer:
    """On one VM."""

    def __init__(self, survey: Survey, vm: VM) -> None:
        self._survey, self._graph, self._vm = survey, survey.graph, vm
        self._weights = survey.origin.weights(vm)
        self._is_gone = column(len(survey.graph), np.uint8)
        self._size = cache(self._size_with)
        self._types_with = {each.member: each.types for each in survey.fields}

    @cached_property
    def total(self) -> int:
        """The live bytes as they are."""
        strength, rows = self._survey.reach.strength, stretches(len(self._graph))
        total = sum(int(self._weights[each].sum(where=strength[each] != Strength.GARBAGE)) for each in rows)
        rest(self._weights)
        return total

    def saving(self, proposals: Sequence[Proposal]) -> int:
        """Of all together. No two may edit one field."""
        redirects = [each for proposal in proposals for each in proposal.redirects]
        slots, targets = (_joined(each[part] for each in redirects) for part in (0, 1))
        freed = self._survey.references.freed(slots, targets, self._is_gone)
        del slots, targets
        saving = sum(int(self._weights[freed[rows]].sum()) for rows in stretches(len(freed)))
        saving += self.of_layouts(proposals, freed) + sum(each.between_objects for each in proposals)
        resizes = [each for proposal in proposals for each in proposal.resizes]
        saving += sum(map(self._of_resize, resizes))
        for objects in (freed, *(each.objects for each in resizes)):
            self._is_gone[objects] = 0
        rest(self._weights)
        return saving

    def of_layouts(self, proposals: Sequence[Proposal], freed: Indexes = _NOTHING) -> int:
        """The part that comes from smaller instances."""
        by_type, saving = defaultdict(list), 0
        for proposal in proposals:
            for type_ in self.edited_by(proposal):
                by_type[type_].append(proposal)
        if not by_type:
            return 0
        counts = self._survey.counts - np.bincount(self._graph.type_of[freed], minlength=len(self._graph.types))
        for type_, own in by_type.items():
            edits = frozenset((each.holder, each.becomes or None) for each in own if each.holder)
            size = self._size(type_, edits, ())
            saving += int(counts[type_.number]) * (self._size(type_, frozenset(), ()) - size)
            if moved := {each.holder: each.kept_by for each in own if each.holder and each.kept_by is not None}:
                keepers = _joined(moved.values())
                keepers = keepers[(self._graph.type_of[keepers] == type_.number) & (self._is_gone[keepers] == 0)]
                saving -= len(np.unique(keepers)) * (self._size(type_, edits, tuple(moved)) - size)
        return saving

    def edited_by(self, proposal: Proposal) -> Sequence[Type]:
        if proposal.holder is None or proposal.becomes is None:
            return ()
        if proposal.holder not in self._types_with:
            types = (each for each in self._graph.types if each.kind == "instance")
            self._types_with[proposal.holder] = [each for each in types if proposal.holder in each.members]
        return self._types_with[proposal.holder]

    def _size_with(self, type_: Type, edits: frozenset[tuple[Member, str | None]], added: tuple[Member, ...]) -> int:
        return self._survey.origin.size(type_, self._vm, dict(edits), added)

    def _of_resize(self, resize: Resize) -> int:
        stays = self._is_gone[resize.objects] == 0
        objects = resize.objects[stays]
        self._is_gone[objects] = 1  # so that no other change counts them
        graph, vm, weights, lengths = self._graph, self._vm, self._weights[objects], resize.lengths[stays]
        sizes = array_sizes(vm, resize.element, lengths)
        if len(objects) and graph.type(objects[0]).element == resize.element:
            # This VM may store the elements in another width, as it does with compact strings and flat values.
            old = graph.length[objects]
            rows = np.flatnonzero((weights != array_sizes(vm, resize.element, old)) & (old > 0))
            widths = (weights[rows] - vm.header.array_base(1)) // old[rows]
            sizes[rows] = array_sizes(vm, "B", widths * lengths[rows])
        return int(weights.sum() - sizes.sum())


def _joined(columns: Iterable[Indexes]) -> Indexes:
    parts = [_NOTHING, *columns]
    return np.concatenate(parts, out=column(sum(map(len, parts)), np.uint32), casting="unsafe")
