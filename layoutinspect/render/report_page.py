"""`report` as an HTML page: one VM at a time, with classes that open."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from layoutinspect.errors import some_of
from layoutinspect.render import html
from layoutinspect.render.candidates import value_tables
from layoutinspect.render.class_page import layout_details
from layoutinspect.render.document import Block, Caveats, Document, Lines, Listing, OnVM, Repeated, Table, Totals
from layoutinspect.render.explain import advice_in_words
from layoutinspect.render.report import column_mark, columns, label, notes, saving_column, summary
from layoutinspect.render.show import size_in_words, summary_lines
from layoutinspect.render.words import caveat_lines, count, marked, marked_if_estimated, span, vm_lines
from layoutinspect.reports.ranking import Ranked, Ranking

_MOST_MISSING = 5
_FIRST_GROUPS = 10


def as_html(ranking: Ranking, paths: Sequence[str], advice: bool = True) -> bytes:
    title = f"Object sizes of {some_of(list(map(_input_name, paths)), 3)}"
    return html.as_html(Document(title, _blocks(ranking, advice)))


def _input_name(path: str) -> str:
    """As typed, unless that would tell nothing, or would tell this machine's folders to all who get the page."""
    if not path.strip("./\\"):
        return Path(path).resolve().name
    return Path(path).name if Path(path).is_absolute() else Path(path).as_posix()


def _blocks(ranking: Ranking, advice: bool) -> Iterator[Block]:
    yield Caveats(_warnings(ranking))
    yield Totals([summary(ranking), *_totals(ranking), *(f" {note}" for note in notes(ranking))])
    if ranking.reports[2:] and ranking.total.saving is not None:
        yield _vm_table(ranking)
    sources = [ranking.source(row) for row in ranking.rows]
    for at, report in enumerate(ranking.reports):
        yield OnVM(report.vm.spec)
        yield Lines(list(vm_lines(report)))
        if ranking.group_by:
            yield _listing(ranking, ranking.groups, at, ranking.group_by)
        yield from value_tables(ranking, at)
        yield _classes(ranking, at, sources, advice)
        if failures := [(each,) for each in report.failures]:
            meaning = "what could not be read or laid out, and why; it is in no total"
            yield Listing(["LEFT OUT"], failures, "l", "Left out", [meaning], key="left-out", first_rows=10)


def _warnings(ranking: Ranking) -> list[str]:
    """Classes that lack a superclass get one warning, with the remedy, in place of the caveat that names the first."""
    lines, unresolved = (
        caveat_lines(ranking.reports),
        [each for report in ranking.reports for each in report.unresolved],
    )
    if not unresolved:
        return lines
    missing = [name for name, _ in Counter(each.missing for each in unresolved).most_common()]
    classes = count(len({each.name for each in unresolved}), "class is", "classes are")
    warning = (
        f"PARTIAL: {classes} left out, and listed at the foot of the page. Add the jars or folders that hold"
        f" {some_of(missing, _MOST_MISSING)} with -cp."
    )
    replaced = tuple(f"PARTIAL: {report.unresolved[0]}" for report in ranking.reports if report.unresolved)
    return [warning, *(line for line in lines if not line.startswith(replaced))]


def _totals(ranking: Ranking) -> Iterator[str]:
    total, first = ranking.total, ranking.reports[0].vm.spec
    if (before := total.bytes[0]) is None:
        return
    if not ranking.counted:
        size = _marked_total(ranking, f"{before:,} bytes", 0)
        yield f"On VM {first} the sizes add up to {size}, of which {total.waste[0] or 0:,} are lost."
    if ranking.reports[1:]:
        best = _by_size(ranking, range(1, len(ranking.reports)))[0]
        saving, part = _total_saving(ranking, best)
        if (total.saving or 0) > 0:
            saved = _marked_total(ranking, f"{saving} bytes", best, part)
            yield f"VM {ranking.reports[best].vm.spec} saves {saved} over VM {first}."
        else:
            yield f"No other VM has a smaller total than VM {first}."
    if not ranking.counted:
        yield " Each class counts once here; --counts weighs it by its instances."


def _marked_total(ranking: Ranking, text: str, at: int, *remarks: str) -> str:
    """A class that any VM cannot lay out is missing from every total."""
    kinds = [] if all(report.complete for report in ranking.reports) else ["partial"]
    kinds += (each.kind for report in (ranking.reports[0], ranking.reports[at]) for each in report.rests_on)
    return marked(text, *remarks, *dict.fromkeys(kinds))


def _by_size(ranking: Ranking, vms: range) -> list[int]:
    return sorted(vms, key=lambda at: ranking.total.bytes[at] or 0)


def _total_saving(ranking: Ranking, at: int) -> tuple[str, str]:
    """In bytes and in percent."""
    column, before = saving_column([ranking.total], at), ranking.total.bytes[0] or 1
    ends = column.ranges[0] or (column.values[0] or 0,) * 2
    return span(ends[0], ends[1]), " to ".join(dict.fromkeys(f"{each / before:.1%}" for each in ends))


def _vm_table(ranking: Ranking) -> Table:
    total, rows = ranking.total, []
    for at in _by_size(ranking, range(len(ranking.reports))):
        size = span(*total.ranges[at]) if total.ranges else f"{total.bytes[at]:,}"
        saving = _total_saving(ranking, at) if at else ("0", "0.0%")
        rows.append((size, *saving, marked(ranking.reports[at].vm.spec, column_mark(ranking, at))))
    first = ranking.reports[0].vm.spec
    meanings = (
        "of the classes that every VM lays out",
        f"bytes less than on VM {first}",
        "the same in percent",
        "best first",
    )
    return Table(("BYTES", "SAVING", "PERCENT", "VM"), rows, "rrrl", meanings=meanings)


def _listing(ranking: Ranking, rows: Sequence[Ranked], at: int, noun: str) -> Listing:
    figures = list(columns(ranking, rows, noun != "class", at))
    order = {"size": "bytes" if ranking.counted else "size", "waste": "lost", "saving": "saving", "name": noun}
    return Listing(
        [*(each.title for each in figures), noun.upper()],
        list(zip(*(each.cells() for each in figures), map(label, rows), strict=True)),
        "r" * len(figures) + "l",
        f"By {noun}",
        [
            *(each.meaning for each in figures),
            "opens to its layout" if noun == "class" else "whose classes are added up",
        ],
        key="classes" if noun == "class" else "groups",
        order=order[ranking.sort],
        first_rows=100 if noun == "class" else _FIRST_GROUPS,
    )


def _classes(ranking: Ranking, at: int, sources: Sequence[str], advice: bool) -> Listing:
    rows, mark = ranking.rows, column_mark(ranking, at)
    listing = _listing(ranking, rows, at, "class")
    listing.names = [row.name for row in rows]
    listing.details = lambda row: _opened(ranking, rows[row], at, sources[row], mark, advice)
    if len(set(sources)) > 1:
        listing.headers, listing.align = [*listing.headers, "FROM"], listing.align + "l"
        listing.meanings = [*listing.meanings, "its jar or folder"]
        listing.rows = [(*cells, source) for cells, source in zip(listing.rows, sources, strict=True)]
    return listing


def _opened(ranking: Ranking, row: Ranked, at: int, source: str, mark: str, advice: bool) -> Iterator[Block | Repeated]:
    layout, vm = row.layouts[at], ranking.reports[at].vm
    lines = [f" From {source}."] if layout else []
    if row.count is not None and row.bytes[at] is not None:
        size = span(*row.ranges[at]) if row.ranges else f"{row.bytes[at]:,}"
        lines.insert(0, f"{count(row.count, 'instance')} in {marked_if_estimated(f'{size} bytes', row.estimated)}.")
    if layout is None:
        yield Totals(
            [*lines, f" It has no layout on VM {vm.spec}: its instances differ in size, or a class is missing."]
        )
        return
    explained = ranking.explained(layout, at)
    if advice and (words := advice_in_words(row.name, ranking.advice(row, at))):
        lines.insert(0, f"It would be {words}.")
    size = marked(f"{size_in_words(layout)} on VM {vm.spec}", mark)
    yield Totals([size, *summary_lines(explained), *explained.notes, *lines])
    yield layout_details(vm, layout, explained.regions)
