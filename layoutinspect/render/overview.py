"""`heapdump report` as JSON and as a document."""

from collections.abc import Iterator

from layoutinspect.dumps.results import DumpReport
from layoutinspect.graph.model import Branch
from layoutinspect.render import advice, heapdump, json, retained
from layoutinspect.render.document import Block, Caveats, Document, Heading, Lines, Paragraph, Picture, Tree, Trees
from layoutinspect.render.heapdump_chart import as_svg, in_units, percent_change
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


def document(report: DumpReport, name: str, top: int) -> Document:
    return Document(f"The heap of {name}", list(_blocks(report, top)))


def _blocks(report: DumpReport, top: int) -> Iterator[Block]:
    estimates, held = report.estimates, report.retained
    yield Caveats(caveat_lines([held, *([report.advice] if report.advice else []), *estimates.vms]))
    yield Lines([*retained.totals(held), *(advice.savings(report.advice) if report.advice else ())])
    yield Lines(list(vm_lines(held)))

    yield Heading("What fills it")
    yield from heapdump.class_blocks(estimates.source, top)

    yield Heading("Who holds it")
    yield Paragraph("Each field with the bytes that only it keeps alive, and below it the fields of those objects.")
    yield Trees(("RETAINED", "SHARE", "HOLDER"), _trees(report.tree, held.total, top))
    if rest := held.total - sum(each.retained for each in report.tree):
        yield Paragraph(f"Smaller holders keep the other {in_units(rest)} ({heapdump.share(rest, held.total)}).")
    yield retained.objects_table(held, "The objects that keep most")

    if report.advice:
        yield Heading("What to change")
        yield from advice.advice_blocks(report.advice, top)

    if estimates.vms:
        best, before = min(estimates.vms, key=lambda each: each.total), estimates.source.total
        yield Heading("Which VM setting saves most")
        if best.total < before:
            yield Paragraph(f'"{best.vm.spec}": {in_units(before - best.total)} less ({percent_change(best, before)}).')
        else:
            yield Paragraph("None of these makes the heap smaller.")
        yield Picture(as_svg(estimates, with_caveats=False))
        yield heapdump.totals_table(estimates)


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
