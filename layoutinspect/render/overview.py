"""`heapdump report` as JSON and as a document."""

from collections.abc import Iterator

from layoutinspect.dumps.results import DumpReport
from layoutinspect.graph.model import Branch
from layoutinspect.render import advice, heapdump, json, retained
from layoutinspect.render.document import (
    Block,
    Caveats,
    Document,
    Heading,
    Lines,
    OnVM,
    Paragraph,
    Picture,
    Totals,
    Tree,
    Trees,
)
from layoutinspect.render.heapdump_chart import as_svg, in_units, ranked
from layoutinspect.render.words import caveat_lines, count, vm_lines


def as_json(report: DumpReport) -> bytes:
    source, held = report.estimates.source, report.retained
    entry = json.entry(
        held,
        total=held.total,
        garbage=held.garbage,
        classes=source.classes,
        tree=report.tree,
        objects=held.objects,
        saving=report.advice.saving if report.advice else None,
        advice=report.advice.advice if report.advice else None,
        estimates=[
            json.vm_entry(each.vm, rests_on=each.rests_on, total=each.total, change=each.total - source.total)
            for each in report.estimates.vms
        ],
    )
    entry["rests_on"] = list(dict.fromkeys([*held.rests_on, *(report.advice.rests_on if report.advice else ())]))
    return json.document([entry])


def document(report: DumpReport, name: str, top: int, is_html: bool = False) -> Document:
    return Document(f"The heap of {name}", list(_blocks(report, top, is_html)))


def _blocks(report: DumpReport, top: int, is_html: bool) -> Iterator[Block]:
    estimates, held = report.estimates, report.retained
    yield Caveats(caveat_lines([held, *([report.advice] if report.advice else []), *estimates.vms]))
    savings = advice.savings(report.advice) if report.advice else ()
    yield Totals([*retained.totals(held), *savings, *heapdump.best_vm(estimates)])
    yield Lines(list(vm_lines(held)))

    yield Heading("What fills it")
    if is_html:
        yield from _classes_on_each_vm(report, top)
    else:
        yield heapdump.class_listing(estimates.source, top)
        yield Lines([*heapdump.left_out(estimates.source.classes, top), *heapdump.class_totals(estimates.source)])

    yield Heading("Who holds it")
    yield Paragraph("Each field with the bytes that only it keeps alive, and below it the fields of those objects.")
    columns = retained.HOLDER_COLUMNS
    yield Trees(("RETAINED", "SHARE", "HOLDER"), _trees(report.tree, held.total, top), list(columns.values()))
    if rest := held.total - sum(each.retained for each in report.tree):
        yield Paragraph(f"Smaller holders keep the other {in_units(rest)} ({heapdump.share(rest, held.total)}).")
    yield retained.objects_table(held, "The objects that keep most")

    if report.advice:
        yield Heading("What to change")
        yield from advice.advice_blocks(report.advice, top)

    if estimates.vms:
        yield Heading("Which VM setting saves most")
        yield Picture(as_svg(estimates, in_page=True))
        yield heapdump.totals_table(estimates)


def _classes_on_each_vm(report: DumpReport, top: int) -> Iterator[Block]:
    """Every class is there to be found; `top` of them are in view."""
    source, held = report.estimates.source, report.retained
    retained_by = {each.name: each.retained for each in held.classes}
    advised: dict[str, list[Block]] = {}
    for rank, each in enumerate(report.advice.advice if report.advice else (), 1):
        advised.setdefault((each.holder or "").rpartition(".")[0], []).extend(advice.suggestion_blocks(rank, each))

    def as_dumped(name: str) -> Iterator[Block]:
        if kept := retained_by.get(name):
            part = heapdump.share(kept, held.total)
            yield Heading(f"As dumped, on VM {source.vm.spec}")
            yield Paragraph(f"Its instances retain {kept:,} bytes, {part} of those that are live.")
        yield from advised.get(name, ())

    for stats in (source, *ranked(report.estimates.vms)):
        classes = heapdump.class_listing(stats, len(stats.classes), as_dumped)
        classes.first_rows = top
        lines = heapdump.class_totals(stats)
        if stats is not source:
            lines.append(f" This table is for VM {stats.vm.spec}; the rest of the page is as dumped.")
        yield from (OnVM(stats.vm.spec), Lines(lines), classes)
    yield OnVM()


def _trees(branches: list[Branch], total: int, top: int) -> list[Tree]:
    def tree(label: str, size: int, below: list[Branch]) -> Tree:
        return Tree(label, in_units(size), size / (total or 1), _trees(below, total, top))

    trees = []
    for each in branches[:top]:
        sharing = "" if each.is_holder else ", shared or held by a thread"
        trees.append(tree(f"{each.name} ({count(each.objects, 'object')}{sharing})", each.retained, each.branches))
    if rest := branches[top:]:
        trees.append(tree(f"... and {len(rest):,} more", sum(each.retained for each in rest), []))
    return trees
