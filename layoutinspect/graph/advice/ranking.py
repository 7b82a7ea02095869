"""From proposals to a list: each priced alone, some only together, and all at once."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from layoutinspect.graph.advice.pricing import Pricer
from layoutinspect.graph.advice.proposals import Proposal
from layoutinspect.graph.advice.results import Companion, Suggestion
from layoutinspect.graph.advice.survey import FEWEST, LEAST_SAVING, Survey
from layoutinspect.graph.columns import column
from layoutinspect.graph.model import Member
from layoutinspect.vm.model import VM

_MOST_TOLD = 6
Group = tuple[Proposal, ...]


class Ranking:
    def __init__(self, survey: Survey, vm: VM, proposals: Sequence[Proposal]) -> None:
        self._survey, self._pricer = survey, Pricer(survey, vm)
        self.total = self._pricer.total
        self._alone = {each: self._pricer.saving([each]) for each in proposals if not each.vm}
        self._offers: dict[Group, int] = {(each,): won for each, won in self._alone.items() if won >= _least(each)}
        self._offered = {each for (each,) in self._offers}
        candidates = self._one_for_each_field()
        self._offer_fields_together(candidates)
        self._offer_holders_together(candidates)
        chosen = [each for each in candidates if each in self._offered]
        self.saving = self.saving_in_code = self._pricer.saving(chosen)
        self.best_vm: VM | None = None
        self._offer_vms([each for each in proposals if each.vm], chosen)

    def suggestions(self, values: bool) -> list[Suggestion]:
        found = []
        for (first, *others), saving in self._offers.items():
            text = _text(first, values)
            if first.lesser and not others and (less := self._pricer.saving([first.lesser])) >= LEAST_SAVING:
                text += f" {first.lesser.change} saves {less:,} bytes."
            if others:
                text = " ".join([text, "The saving needs these changes too.", *_told(others, values)])
            companions = tuple(Companion(each.kind, _name(each.holder)) for each in others)
            found.append(Suggestion(first.kind, _name(first.holder), saving, text, companions))
        return sorted(found, key=lambda each: (-each.saving, each.kind, each.holder or ""))

    def _one_for_each_field(self) -> list[Proposal]:
        """A field can be changed in one way only. Of equal savings, the earlier adviser's is taken."""
        edits = [each for each, saving in self._alone.items() if each.becomes is not None and saving >= 0]
        edits.sort(key=self._alone.__getitem__, reverse=True)
        best = {each.holder: each for each in reversed(edits)}
        return [each for each in self._alone if each.becomes is None or best.get(each.holder) is each]

    def _offer_fields_together(self, candidates: Sequence[Proposal]) -> None:
        """Alignment can swallow one edit and not two. Those that save nothing alone are first tried by themselves."""
        by_type = defaultdict(list)
        for each in candidates:
            for type_ in self._pricer.edited_by(each):
                by_type[type_].append(each)
        for type_ in sorted(by_type, key=lambda each: -self._survey.counts[each.number]):
            if self._survey.counts[type_.number] < FEWEST:
                break
            for with_offered in (False, True):
                offered = [each for each in by_type[type_] if each in self._offered]
                idle = [each for each in by_type[type_] if each not in self._offered]
                group = [*idle, *offered] if with_offered else idle
                if not idle or (most := self._gain(group)) < LEAST_SAVING:
                    continue
                for each in [*reversed(idle), *offered]:
                    if self._gain(fewer := [other for other in group if other is not each]) >= most:
                        group = fewer
                self._offer(tuple(group))

    def _gain(self, edits: Sequence[Proposal]) -> int:
        """What they save in layouts beyond those among them that are offered already."""
        return self._pricer.of_layouts(edits) - self._pricer.of_layouts(
            [each for each in edits if each in self._offered]
        )

    def _offer_holders_together(self, candidates: Sequence[Proposal]) -> None:
        """An object that two fields hold goes only if both let go. A group must do clearly better than its parts."""
        for group in self._overlapping([each for each in candidates if each.redirects]):
            self._offer(group, beyond=sum(max(self._alone[each], 0) for each in group))

    def _overlapping(self, proposals: Sequence[Proposal]) -> Iterator[Group]:
        graph, counts = self._survey.graph, self._survey.references.counts
        groups = [{at} for at in range(len(proposals))]
        last = column(len(graph), np.uint32)
        """By object: the last proposal to let go of it, from 1. Those of a kind follow each other."""
        for at, proposal in enumerate(proposals):
            dropped = np.concatenate([graph.targets[each.slots] for each in proposal.redirects])
            dropped = dropped[(counts[dropped] > 1) & (dropped != 0)]
            for other in np.flatnonzero(np.bincount(last[dropped])[1:] >= FEWEST).tolist():
                if proposals[other].kind == proposal.kind:
                    joined = groups[at] | groups[other]
                    for each in joined:
                        groups[each] = joined
            last[dropped] = at + 1
        for at, group in enumerate(groups):
            if len(group) > 1 and at == min(group):
                members = (proposals[each] for each in group)
                yield tuple(sorted(members, key=lambda each: (self._alone[each], str(each.holder))))

    def _offer(self, group: Group, beyond: int = 0) -> None:
        if (saving := self._pricer.saving(group)) >= beyond + max(LEAST_SAVING, beyond // 4):
            self._offers[group] = saving
            self._offered.update(group)

    def _offer_vms(self, proposals: Sequence[Proposal], chosen: Sequence[Proposal]) -> None:
        for each in proposals:
            assert each.vm
            self._survey.graph.rest()
            pricer = Pricer(self._survey, each.vm)
            if (saving := self.total - pricer.total) >= LEAST_SAVING:
                self._offers[each,] = saving
                if (with_all := saving + pricer.saving(chosen)) > self.saving:
                    self.saving, self.best_vm = with_all, each.vm


def _least(proposal: Proposal) -> int:
    """Among what no field holds is the VM's own data, which has some waste that nobody can change."""
    return LEAST_SAVING if proposal.holder else 32 * LEAST_SAVING


def _name(holder: Member | None) -> str | None:
    return str(holder) if holder else None


def _text(proposal: Proposal, values: bool) -> str:
    return " ".join(filter(None, (proposal.seen, proposal.values if values else "", proposal.change)))


def _told(proposals: Sequence[Proposal], values: bool) -> Iterator[str]:
    """Fields of one class, of which the same is said, share their sentences."""
    alike = defaultdict(list)
    for each in proposals:
        owner, _, field = str(each.holder or "Elsewhere").rpartition(".")
        alike[owner, _text(each, values)].append(field)
    for (owner, text), fields in list(alike.items())[:_MOST_TOLD]:
        yield f"{owner}{'.' if owner else ''}{', '.join(fields)}: {text}"
    if untold := sum(map(len, list(alike.values())[_MOST_TOLD:])):
        yield f"And {untold} more."
