"""`diff` as text, Markdown and JSON."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from layoutinspect.analysis.diff import Change, Difference
from layoutinspect.render import json
from layoutinspect.render.explain import changes_in_words, failures_in_words, legend
from layoutinspect.render.markdown import COMMENT_BYTES, Page
from layoutinspect.render.words import caveat_lines, count, letters, printable


class _Section(NamedTuple):
    title: str
    headers: list[str]
    rows: list[list[str]]
    align: str


def as_json(results: Sequence[Difference]) -> bytes:
    return json.document(
        json.entry(each, changed=each.changed, added=each.added, removed=each.removed, unchanged=each.unchanged)
        for each in results
    )


def as_text(results: Sequence[Difference]) -> str:
    from layoutinspect.render.tables import text_table

    tables = [f"{each.title}\n{text_table(each.headers, each.rows, each.align)}" for each in _sections(results)]
    return (
        "\n\n".join(
            [
                "\n".join([*caveat_lines(results), *legend(results)]),
                *tables,
                "\n".join(map(printable, _summaries(results))),
            ]
        )
        + "\n"
    )


def as_markdown(results: Sequence[Difference]) -> str:
    page = Page(COMMENT_BYTES)
    page.heading("Object size changes")
    page.items([*caveat_lines(results), *_summaries(results)])
    if failures := failures_in_words(results):
        page.heading(f"Not compared ({len(failures):,})", 4)
        page.items(failures)
    for section in _sections(results):
        page.heading(section.title, 4)
        page.table(section.headers, section.rows, section.align)
    page.heading("VMs", 4)
    page.items(list(legend(results)))
    return page.finish()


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
        prefix = f"{letter} = " * (len(results) > 1)
        yield f"{prefix}VM {result.vm.spec}: {words}{f', {failed:,} not compared' * bool(failed)}."


def _sections(results: Sequence[Difference]) -> Iterator[_Section]:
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
            rows = [
                [
                    *map(_size, row),
                    name + " (estimated)" * any(each and each.estimated for each in row),
                    *[why] * explained,
                ]
                for (name, why), row in merged.items()
            ]
            headers = [*sizes, "CLASS", *["WHY"] * explained]
            yield _Section(f"{title} ({len(rows):,})", headers, rows, "r" * len(sizes) + "l" * (1 + explained))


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
    return f"{change.old_size:,} -> {change.new_size:,}" + f" ({change.growth:+,})" * bool(change.growth)
