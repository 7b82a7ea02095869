"""The tables that `--value` adds to `report`."""

from collections.abc import Iterator

from layoutinspect.errors import some_of
from layoutinspect.render.document import Listing, Table
from layoutinspect.render.words import simple_name
from layoutinspect.reports.ranking import Ranking


def value_tables(ranking: Ranking, only: int | None = None) -> Iterator[Table]:
    """Of every VM, or of the one at that position."""
    for at, report in enumerate(ranking.reports):
        effects = ranking.value_effects(at) if only in (None, at) else None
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
        yield Listing(
            ("IN HOLDERS", "PER ELEMENT", "ON THE HEAP", "CLASS", "FLAT IN"),
            candidates,
            "rrrll",
            f"Bytes saved{where} by each class alone as a value, if no field or element is null or shared:",
            (
                "bytes saved in one instance of each class that holds it",
                "bytes saved for each element of an array",
                "the size of an instance, before and after",
                "the one made a value class",
                "the classes that would hold it flat",
            ),
            key="values",
            first_rows=10,
        )
        costs = [
            (f"{each.size_before:,} -> {each.size:,}", f"{each.saving:,}", each.name, some_of(each.flat, 3) or "-")
            for each in effects.costs[: ranking.top]
        ]
        if costs:
            title = f"Where it costs{where}: these grow, and make up for it only by values that are not null or shared:"
            meanings = "before and after", "bytes, if no value is null or shared", "the holder", "its flat fields"
            headers = "SIZE", "SAVED AT BEST", "CLASS", "NEWLY FLAT"
            yield Listing(headers, costs, "rrll", title, meanings, key="costs", first_rows=10)
