"""`new` as a document and as data."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import msgspec

from layoutinspect.render import bytemap, json, marks, svg
from layoutinspect.render.comparison import Variant, title
from layoutinspect.render.document import Block, Caveats, Document, Heading, Lines, Paragraph, Table, Verbatim
from layoutinspect.render.show import region_cells
from layoutinspect.render.words import caveat_lines, count, printable, printed_lines, vm_lines
from layoutinspect.simulation.new import Instantiation

_LINE_BYTES, _MOST_LINES, _MOST_OBJECTS = 8, 64, 20
_MARGIN, _STRIP_WIDTH, _STRIP_HEIGHT = 24, 620, 92


def as_json(results: Sequence[Instantiation]) -> bytes:
    return json.document(
        json.entry(
            result,
            objects=[
                msgspec.to_builtins(each, builtin_types=[bytes]) | {"bytes": each.bytes.hex()}
                for each in result.objects
            ],
            story=result.story,
            fields=[
                {**msgspec.to_builtins(each), "value": result.values[each.offset]}
                for each in result.explained.layout.fields
            ],
            steps=[
                {"action": each.action, "text": each.text, **marks.json_value(each.mark)}
                for each in result.header_steps
            ],
            output=result.output,
        )
        for result in results
    )


def document(results: Sequence[Instantiation]) -> Document:
    return Document(
        "A new object", [Caveats(caveat_lines(results)), *(block for each in results for block in _blocks(each))]
    )


def as_svg(results: Sequence[Instantiation]) -> str:
    elements, y = [], _MARGIN
    width = 2 * _MARGIN + bytemap.PANEL_WIDTH + _STRIP_WIDTH
    for result in results:
        heading = f"new {title(result.explained.layout)}, at {result.first.address:#x}"
        if result.first.reference != result.first.address:
            heading += f", behind the reference {result.first.reference:#x}"
        elements.append(svg.text(_MARGIN, y + 18, *svg.fitted(heading, width - 2 * _MARGIN, 22), bold=True))
        y += 34
        variant = Variant(result.explained, [result.vm], {})
        panel = bytemap.Panel(variant, bytemap.fills_by_class([variant]), fold=True, values=result.values)
        elements += panel.draw(_MARGIN, y)
        x = _MARGIN + bytemap.PANEL_WIDTH
        elements.append(svg.text(x, y + 16, "The mark word", 16, bold=True))
        for number, step in enumerate(result.header_steps):
            top = y + 44 + number * _STRIP_HEIGHT
            caption = f"{step.action}: {step.mark.state}" + (f"; {step.text}" if step.text else "")
            elements += [
                svg.text(x, top + 12, *svg.fitted(caption, _STRIP_WIDTH, 14)),
                *marks.drawn(step.mark, x, top + 20, _STRIP_WIDTH),
            ]
        y += max(panel.height, 54 + len(result.header_steps) * _STRIP_HEIGHT)
    return svg.picture(width, y, "A new object and its mark word", elements, caveat_lines(results))


def _blocks(result: Instantiation) -> Iterator[Block]:
    layout, first = result.explained.layout, result.first
    yield Lines(list(vm_lines(result)))
    yield Verbatim([f"{number}. {step.name:<11}{step.text}" for number, step in enumerate(result.story, 1)])
    if result.output:
        yield Lines(list(printed_lines(result.output)))
    yield Heading(f"{title(layout)}: {count(first.size, 'byte')} at {first.address:#x}")
    rows = [
        (each.offset, each.size, *region_cells(each, layout)[:2], result.values.get(each.offset, ""))
        for each in result.explained.regions
    ]
    yield Table(("OFFSET", "SIZE", "TYPE", "FIELD", "VALUE"), rows, "rrlll")
    yield Verbatim(list(_hex_dump(result)))
    for step in result.header_steps:
        said = f"{step.action}: {step.text}" if step.text else "The mark word"
        lines = [f"{marks.hex_word(step.mark)}: {marks.summary(step.mark)}", *marks.bit_lines(step.mark)]
        yield Verbatim([said, *(f"  {line}" for line in lines)])
    if len(result.objects) > 1:
        shown = result.objects[:_MOST_OBJECTS]
        steps = ["", *(f"{after.address - before.address:+,}" for before, after in pairwise(shown))]
        places = [(f"{each.address:#x}", step, f"{each.reference:#x}") for each, step in zip(shown, steps, strict=True)]
        yield Table(("ADDRESS", "STEP", "REFERENCE"), places, "rrr")
        if more := len(result.objects) - len(shown):
            yield Paragraph(f"And {more:,} more; --format json lists them all.")


def _hex_dump(result: Instantiation) -> Iterator[str]:
    """In memory order, with a bar where one region ends and the next starts."""
    first, regions = result.first, result.explained.regions
    starts = {each.offset for each in regions}
    for start in range(0, min(first.size, _LINE_BYTES * _MOST_LINES), _LINE_BYTES):
        end = min(start + _LINE_BYTES, first.size)
        data = "".join(f"{'|' if at in starts else ' '}{first.bytes[at]:02x}" for at in range(start, end))
        inside = (each for each in regions if each.offset < end and each.offset + each.size > start)
        names = (
            each.field.name if each.field else each.text if each.kind == "header" else f"({each.kind})"
            for each in inside
        )
        yield printable(f"{first.address + start:#x}  {data:<24}  {' | '.join(names)}")
    if (more := first.size - _LINE_BYTES * _MOST_LINES) > 0:
        yield f"and {count(more, 'more byte')}"
