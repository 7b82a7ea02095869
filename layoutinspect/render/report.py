"""`report` as a document and as data."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

import msgspec

from layoutinspect.render import json
from layoutinspect.render.candidates import value_tables
from layoutinspect.render.document import Block, Caveats, Document, Heading, Lines, Paragraph, Table
from layoutinspect.render.explain import advice_in_words, legend
from layoutinspect.render.words import (
    caveat_kinds,
    caveat_lines,
    count,
    csv_text,
    letters,
    marked,
    printable,
    row_kinds,
    span,
)
from layoutinspect.reports.ranking import Ranked, Ranking

_ADVISED_BY_DEFAULT = 10
_SEARCHED_FOR_ADVICE = 500


class Column(NamedTuple):
    title: str
    meaning: str
    values: Sequence[int | None]
    ranges: Sequence[tuple[int, int] | None] = ()
    """Shown in place of the values."""

    def cells(self) -> list[str]:
        words = {value: "-" if value is None else f"{value:,}" for value in set(self.values)}
        cells = list(map(words.__getitem__, self.values))
        for at, bounds in enumerate(self.ranges):
            if bounds:
                cells[at] = span(*bounds)
        return cells


def as_json(ranking: Ranking, advice: bool = False) -> Iterator[bytes]:
    extra: dict[str, object] = {"filter": ranking.filter} if ranking.filter else {}
    if ranking.top is not None and len(ranking.all_rows) > ranking.top:
        extra["top"] = ranking.top
    if ranking.counted:
        extra["notes"] = ranking.notes
    else:
        extra["lambdas"] = True
    entries = (
        json.entry(each, **_results(ranking, at, advice)) | {"unresolved": each.unresolved + ranking.weightless[at]}
        for at, each in enumerate(ranking.reports)
    )
    return json.streamed(entries, **extra)


def document(ranking: Ranking, advice: bool | None = None) -> Document:
    caveats, vms = Caveats(caveat_lines(ranking.reports)), Lines([*legend(ranking.reports), *notes(ranking)])
    advised = Lines(list(_advice(ranking, advice)), _advice_title(ranking, advice))
    rows, total = _table(ranking), Paragraph(summary(ranking))
    values = list(value_tables(ranking))
    page: list[Block] = [caveats, Heading("Object sizes"), total, vms, *values, advised, rows]
    return Document("Object sizes", [caveats, vms, rows, advised, *values, total], page)


def csv_rows(ranking: Ranking, advice: bool = False) -> Iterator[list[Any]]:
    counts = ["count", "total_bytes", "total_waste"] if ranking.counted else []
    closing = ["saving", "estimated", "confidence"]
    if advice and not ranking.group_by:
        closing.append("advice")
    closing += ["low", "high", "rests_on"] if ranking.counted else ["rests_on"]
    if ranking.group_by:
        yield ["vm", ranking.group_by, "classes", *(counts or ("size", "waste")), *closing]
    else:
        yield ["vm", "name", "source", "kind", "size", "waste", *counts, *closing]
    rows = ranking.groups if ranking.group_by else ranking.rows
    labels = [(csv_text(row.name), row.classes if ranking.group_by else csv_text(ranking.source(row))) for row in rows]
    for at, report in enumerate(ranking.reports):
        spec = csv_text(report.vm.spec)
        kinds = {estimated: row_kinds(report, estimated) for estimated in (False, True)}
        for row, label in zip(rows, labels, strict=True):
            cells: list[object] = [spec, *label]
            if not ranking.group_by:
                layout = row.layouts[at]
                cells += (layout.kind, layout.size, layout.waste) if layout else ("", "", "")
            if ranking.counted:
                cells.append(row.count)
            if ranking.counted or ranking.group_by:
                cells += row.bytes[at], row.waste[at]
            cells += _saving(row, at), "true" if row.estimated else "false", report.vm.confidence
            if advice and not ranking.group_by:
                cells.append(printable(advice_in_words(row.name, ranking.advice(row, at))))
            if ranking.counted:
                cells += row.ranges[at] if row.ranges else (None, None)
            cells.append(kinds[row.estimated])
            yield cells


def _table(ranking: Ranking) -> Table:
    """Of the groups if there are any, else of the classes."""
    rows = ranking.groups if ranking.group_by else ranking.rows
    figures = list(columns(ranking, rows, bool(ranking.group_by)))
    headers = [*(column.title for column in figures), (ranking.group_by or "class").upper()]
    cells = zip(*(column.cells() for column in figures), map(label, rows), strict=True)
    return Table(headers, list(cells), "r" * len(figures) + "l")


def notes(ranking: Ranking) -> list[str]:
    """Those on the counts that are no caveats."""
    caveats = {each.text for each in ranking.reports[0].caveats}
    return [printable(note) for note in ranking.notes if note not in caveats]


def column_mark(ranking: Ranking, at: int) -> str:
    """What all sizes on one VM rest on. A class that could not be laid out spoils only sums."""
    kinds = row_kinds(ranking.reports[at], estimated=False).split()
    return "; ".join(kind for kind in kinds if kind != "partial" or ranking.counts_are_partial or ranking.group_by)


def summary(ranking: Ranking) -> str:
    rows, first = ranking.all_rows, ranking.reports[0]
    interfaces = sum(each.kind == "interface" for each in first.classes)
    words = f"{count(len(rows), 'class', 'classes')}, and {count(interfaces, 'interface')}."
    if ranking.counted and (total := ranking.total).bytes[0] is not None:
        sizes = []
        for at, report in enumerate(ranking.reports):
            size = span(*total.ranges[at]) if total.ranges else f"{total.bytes[at] or 0:,}"
            sizes.append(marked(f"{size} bytes on VM {report.vm.spec}", *caveat_kinds(report).split()))
        words = f"{count(total.count or 0, 'object')}, in {'; '.join(sizes)}."
    if ranking.top is not None and len(ranking.groups if ranking.group_by else ranking.rows) == ranking.top:
        words += f" The list stops after {ranking.top:,}."
    if ranking.sort == "saving" and rows and (rows[0].saving or 0) <= 0:
        words += " No class is smaller on a later VM; to rank by cost, swap the VMs."
    if first.unresolved:
        words += f" {len(first.unresolved):,} more could not be laid out."
    return printable(words)


def columns(ranking: Ranking, rows: Sequence[Ranked], are_groups: bool, only: int | None = None) -> Iterator[Column]:
    """The VMs side by side, or only the one at that position."""
    vm, has_several = only or 0, len(ranking.reports) > 1
    suffixes = {vm: ""}
    if only is None and has_several:
        suffixes = {at: f" {letter}" for at, letter in enumerate(letters(ranking.reports))}
    whose = "all instances" if ranking.counted else "one instance of each class" if are_groups else "one instance"
    if are_groups:
        yield Column("CLASSES", "how many it has", [row.classes for row in rows])
    if ranking.counted:
        yield Column("COUNT", "instances counted", [row.count for row in rows])
        if not are_groups:
            sizes = [each.size if (each := row.layouts[vm]) else None for row in rows]
            yield Column("EACH" + suffixes[vm], "bytes of one instance, or - if they differ or are unknown", sizes)
    for at, suffix in suffixes.items():
        title = marked(("BYTES" if ranking.counted else "SIZE") + suffix, column_mark(ranking, at))
        ranges = [row.ranges[at] if row.ranges else None for row in rows] if ranking.counted else []
        meaning = f"bytes of {whose}, without the objects referred to"
        yield Column(title, meaning, [row.bytes[at] for row in rows], ranges)
    yield Column("LOST" + suffixes[vm], "bytes that hold neither header nor data", [row.waste[vm] for row in rows])
    if has_several:
        first = ranking.reports[0].vm.spec
        meaning = f"bytes less than on VM {first}" if vm else "bytes less on the best of the other VMs"
        yield saving_column(rows, vm)._replace(meaning=meaning)
    elif not (ranking.counted or are_groups):
        counts = [len(each.fields) if (each := row.layouts[0]) else None for row in rows]
        yield Column("FIELDS", "of an instance, with inherited ones", counts)


def saving_column(rows: Sequence[Ranked], at: int) -> Column:
    """What a later VM saves over the first; for the first, what the best of the others does."""
    values = [_saving(row, at) if at else row.saving for row in rows]
    return Column("SAVING", "", values, [_saving_range(row, at) for row in rows])


def _saving_range(row: Ranked, at: int) -> tuple[int, int] | None:
    if not row.ranges:
        return None
    (least, most), others = row.ranges[0], [row.ranges[at]] if at else row.ranges[1:]
    return least - min(high for _, high in others), most - min(low for low, _ in others)


def label(row: Ranked) -> str:
    if row.kind == "abstract":
        return f"{row.name} (abstract, estimated)" if row.estimated else f"{row.name} (abstract)"
    return f"{row.name} (estimated)" if row.estimated else row.name


def _advice(ranking: Ranking, wanted: bool | None) -> Iterator[str]:
    if wanted is False or (ranking.group_by and not wanted):
        return
    rows = ranking.rows if wanted else [row for row in ranking.rows[:_SEARCHED_FOR_ADVICE] if row.count != 0]
    advised = ((row, advice) for row in rows if (advice := ranking.advice(row)))
    for row, advice in islice(advised, None if wanted else _ADVISED_BY_DEFAULT):
        layout = row.layouts[0]
        assert layout is not None
        saved = (row.count or 0) * (layout.size - max(each.size for each in advice))
        gain = f" That saves {saved:,} bytes in all." if saved else ""
        yield f"{row.name}: from {layout.size:,} to {advice_in_words(row.name, advice)}.{gain}"


def _advice_title(ranking: Ranking, wanted: bool | None) -> str:
    where = " on A" if ranking.reports[1:] else ""
    return f"The next size down{where}{'' if wanted else ', for the first classes (--advice gives it for all)'}:"


def _results(ranking: Ranking, at: int, advice: bool) -> dict[str, object]:
    report = ranking.reports[at]
    results: dict[str, object] = {"classes": report.classes}
    if ranking.reorders or advice:
        build = {each.name: each for each in report.classes}
        rows = ranking.rows if ranking.reorders else sorted(ranking.rows, key=lambda row: row.name)
        classes: list[object] = []
        for row in rows:
            if layout := build.get(row.name):
                more = _totals(row, at) if ranking.counted else {}
                more |= {"advice": ranking.advice(row, at)} if advice else {}
                classes.append(msgspec.to_builtins(layout) | more if more else layout)
        if len(rows) == len(ranking.all_rows):
            classes += (each for each in report.classes if each.kind == "interface")
        results["classes"] = classes
        if ranking.counted:
            total = ranking.total
            results |= {"total": total.bytes[at], "range": total.ranges[at] if total.ranges else None}
            results["others"] = [_summed(row, at) for row in rows if row.name not in build]
    if ranking.group_by:
        results["groups"] = [_summed(group, at) | {"classes": group.classes} for group in ranking.groups]
    if effects := ranking.value_effects(at):
        results["values"] = effects
    return results


def _totals(row: Ranked, at: int) -> dict[str, object]:
    totals: dict[str, object] = {"count": row.count, "total_bytes": row.bytes[at], "total_waste": row.waste[at]}
    if row.ranges and row.ranges[at][0] < row.ranges[at][1]:
        totals["range"] = row.ranges[at]
    return totals


def _summed(row: Ranked, at: int) -> dict[str, object]:
    return {"name": row.name, **_totals(row, at), "estimated": row.estimated}


def _saving(row: Ranked, at: int) -> int | None:
    first, here = row.bytes[0], row.bytes[at]
    return None if first is None or here is None else first - here
