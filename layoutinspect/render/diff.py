"""`diff` as a document and as data."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from layoutinspect.render import json
from layoutinspect.render.document import COMMENT_BYTES, Block, Caveats, Document, Heading, Lines, Table
from layoutinspect.render.explain import changes_in_words, failures_in_words, legend
from layoutinspect.render.words import caveat_lines, count, letters, marked, marked_if_estimated
from layoutinspect.reports.diff import Change, Difference


def as_json(results: Sequence[Difference]) -> bytes:
    return json.document(
        json.entry(each, changed=each.changed, added=each.added, removed=each.removed, unchanged=each.unchanged)
        for each in results
    )


def document(results: Sequence[Difference]) -> Document:
    tables, caveats = list(_tables(results)), caveat_lines(results)
    vms, summaries = Lines(list(legend(results))), list(_summaries(results))
    page: list[Block] = [Heading("Object size changes"), Lines([*caveats, *summaries])]
    if failures := failures_in_words(results):
        page += Heading(f"Not compared ({len(failures):,})", is_minor=True), Lines(failures)
    page += *tables, Heading("VMs", is_minor=True), vms
    return Document("Object size changes", [Caveats(caveats), vms, *tables, Lines(summaries)], page, COMMENT_BYTES)


def _summaries(results: Sequence[Difference]) -> Iterator[str]:
    for letter, result in zip(letters(results), results, strict=True):
        growths = [each.growth for each in result.changed]
        tallies = {
            "larger": sum(each > 0 for each in growths),
            "smaller": sum(each < 0 for each in growths),
            "changed at the same size": growths.count(0),
            "added": len(result.added),
            "removed": len(result.removed),
        }
        found = [f"{number:,} {what}" for what, number in tallies.items() if number]
        failed = len(result.unresolved) + len(result.problems)
        words = f"{', '.join(found)}, {result.unchanged:,} unchanged" if found else ""
        words = words or f"no change in {count(result.unchanged, 'class', 'classes')}"
        prefix = f"{letter} = " if results[1:] else ""
        yield f"{prefix}VM {result.vm.spec}: {words}{f', {failed:,} not compared' if failed else ''}."


def _tables(results: Sequence[Difference]) -> Iterator[Table]:
    sizes = [f"SIZE {letter}" for letter in letters(results)] if results[1:] else ["SIZE"]
    changed = _merged([result.changed for result in results])
    resized = {key: row for key, row in changed.items() if any(each and each.growth for each in row)}
    for title, merged, explained in (
        ("Changed in size", dict(sorted(resized.items(), key=lambda item: _by_growth(item[1]))), True),
        ("Changed at the same size", {key: row for key, row in changed.items() if key not in resized}, True),
        ("Added", _merged([result.added for result in results]), False),
        ("Removed", _merged([result.removed for result in results]), False),
    ):
        if merged:
            width = len(sizes) + (2 if explained else 1)
            rows = [
                [*map(_size, row), marked_if_estimated(name, any(each and each.estimated for each in row)), why][:width]
                for (name, why), row in merged.items()
            ]
            yield Table(
                [*sizes, "CLASS", "WHY"][:width], rows, ("r" * len(sizes)).ljust(width, "l"), f"{title} ({len(rows):,})"
            )


def _merged(columns: list[list[Change]]) -> dict[tuple[str, str], list[Change | None]]:
    """One row for the VMs on which a class changed for the same reason."""
    rows: dict[tuple[str, str], list[Change | None]] = {}
    reasons: dict[object, str] = {}
    for at, changes in enumerate(columns):
        for change in changes:
            # The order of the fields follows their sizes, which differ between VMs.
            key = change.name, change.note, frozenset(replace(each, bytes=0) for each in change.fields)
            if key not in reasons:
                reasons[key] = "; ".join(filter(None, (changes_in_words(change.name, change.fields), change.note)))
            rows.setdefault((change.name, reasons[key]), [None] * len(columns))[at] = change
    return rows


def _by_growth(row: list[Change | None]) -> tuple[int, int]:
    growths = [each.growth for each in row if each]
    return -max(*growths, 0), min(growths)


def _size(change: Change | None) -> str:
    if change is None:
        return "-"
    if change.old_size is None or change.new_size is None:
        return f"{abs(change.growth):,}"
    return marked(f"{change.old_size:,} -> {change.new_size:,}", f"{change.growth:+,}" if change.growth else "")
