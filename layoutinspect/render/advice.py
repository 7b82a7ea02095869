"""`heapdump advise` as JSON and CSV, and as a document."""

from collections.abc import Iterator, Sequence

from layoutinspect.dumps.results import DumpAdvice
from layoutinspect.graph.advice.results import Suggestion
from layoutinspect.render import json
from layoutinspect.render.document import Block, Caveats, Document, Heading, Lines, OnVM, Paragraph, Totals, listing
from layoutinspect.render.heapdump import LIVE_SHARE_MEANS, left_out, share
from layoutinspect.render.heapdump_chart import in_units
from layoutinspect.render.words import as_csv, caveat_kinds, caveat_lines, csv_text, marked, row_kinds, vm_lines

_COLUMNS = {
    "RANK": "its number below",
    "SAVING": "bytes freed by this change alone",
    "SHARE": LIVE_SHARE_MEANS,
    "KIND": "of waste",
    "HOLDER": "the field to edit",
}


def as_json(results: Sequence[DumpAdvice]) -> bytes:
    keys = ("total", "saving", "saving_in_code", "best_vm", "advice")
    return json.document(json.entry(each, **{key: getattr(each, key) for key in keys}) for each in results)


def advice_csv(results: Sequence[DumpAdvice]) -> bytes:
    rows = []
    for result in results:
        spec, closing = csv_text(result.vm.spec), (result.vm.confidence, caveat_kinds(result))
        for each in result.advice:
            names = map(csv_text, (each.kind, each.holder or ""))
            rows.append((spec, *names, each.saving, csv_text(each.text), *closing))
    return as_csv([("vm", "kind", "holder", "saving", "text", "confidence", "rests_on"), *rows])


def document(results: Sequence[DumpAdvice], name: str, top: int) -> Document:
    blocks: list[Block] = [Caveats(caveat_lines(results))]
    for result in results:
        live = marked(f"{result.total:,} bytes", in_units(result.total), *caveat_kinds(result).split())
        blocks += OnVM(result.vm.spec), Lines(list(vm_lines(result))), *advice_blocks(result, top)
        blocks.append(Totals([f"{live} are live.", *savings(result)]))
    return Document(f"What to change in the heap of {name}", blocks)


def advice_blocks(result: DumpAdvice, top: int) -> Iterator[Block]:
    shown = list(enumerate(result.advice[:top], 1))
    if shown:
        rows = [
            (at, f"{each.saving:,}", share(each.saving, result.total), each.kind, _where(each)) for at, each in shown
        ]
        yield listing("advice", _COLUMNS, rows, "rrrll", order="saving")
        yield Lines(list(left_out(result.advice, top)))
    for at, each in shown:
        yield from suggestion_blocks(at, each)


def suggestion_blocks(rank: int, suggestion: Suggestion) -> Iterator[Block]:
    yield Heading(f"{rank}. {_where(suggestion)}: {in_units(suggestion.saving)}", is_minor=True)
    yield Paragraph(suggestion.text)


def _where(suggestion: Suggestion) -> str:
    holder = suggestion.holder or ("the VM" if suggestion.kind == "vm-flag" else "local variables")
    return f"{holder} and {len(suggestion.together_with)} more" if suggestion.together_with else holder


def savings(result: DumpAdvice) -> Iterator[str]:
    doubts = row_kinds(result, estimated=result.vm.machine.has_value_classes).split()

    def saved(saving: int) -> str:
        return marked(f"{saving:,} bytes", in_units(saving), share(saving, result.total), *doubts)

    if not result.advice:
        yield "Nothing was found that would save 1 KiB."
    elif result.best_vm:
        yield f"The changes to code together save {saved(result.saving_in_code)}."
        yield f'On "{result.best_vm}" too, they save {saved(result.saving)}.'
    else:
        yield f"The changes together save {saved(result.saving)}."
