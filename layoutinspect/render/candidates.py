"""The tables that `--value` adds to `report`."""

from collections.abc import Iterator

from layoutinspect.errors import some_of
from layoutinspect.render.document import Table
from layoutinspect.render.words import simple_name
from layoutinspect.reports.ranking import Ranking


def value_tables(ranking: Ranking) -> Iterator[Table]:
    for at, report in enumerate(ranking.reports):
        effects = ranking.value_effects(at)
        if effects is None:
            continue
        where = f" on {report.vm.spec}" if ranking.reports[1:] else ""
        candidates = [
            (
                f"{each.saving:,}",
                f"{each.element_saving:,}",
                f"{each.size_before:,} -> {each.size:,}",
                each.name,
                some_of([simple_name(holder.name) for holder in each.holders if holder.flat], 3) or "-",
            )
            for each in effects.candidates[: ranking.top]
        ]
        yield Table(
            ("IN HOLDERS", "PER ELEMENT", "ON THE HEAP", "CLASS", "FLAT IN"),
            candidates,
            "rrrll",
            f"Bytes saved{where} by each class alone as a value, if no field or element is null or shared:",
        )
        costs = [
            (f"{each.size_before:,} -> {each.size:,}", f"{each.saving:,}", each.name, some_of(each.flat, 3) or "-")
            for each in effects.costs[: ranking.top]
        ]
        if costs:
            title = f"Where it costs{where}: these grow, and make up for it only by values that are not null or shared:"
            yield Table(("SIZE", "SAVED AT BEST", "CLASS", "NEWLY FLAT"), costs, "rrll", title)
