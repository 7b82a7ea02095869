"""`footprint` as a document and as data."""

from collections.abc import Iterator, Sequence

from layoutinspect.heap.graph import Located
from layoutinspect.render import heapmap, json, svg
from layoutinspect.render.document import Block, Document, Heading, Lines, Table
from layoutinspect.render.words import caveat_kinds, caveat_lines, count, letters, opening, printed_lines, simple_name
from layoutinspect.simulation.footprint import Footprint

_MARGIN, _BOX_WIDTH, _BOX_HEIGHT, _COLUMN, _ROW = 24, 150, 40, 235, 54


def as_json(results: Sequence[Footprint]) -> bytes:
    def objects(result: Footprint) -> dict[str, object]:
        listed = [
            {"address": each.address, "size": each.size, "class": each.name, "path": each.path}
            for each in result.objects or ()
        ]
        return {"objects": listed} if result.objects else {}

    return json.document(
        json.entry(
            each,
            total=each.total,
            off_heap=each.off_heap,
            **({"occupies": each.occupies} if each.occupies else {}),
            estimated=each.estimated,
            classes=each.classes,
            **objects(each),
            output=each.output,
        )
        | _insight(each)
        for each in results
    )


def document(results: Sequence[Footprint]) -> Document:
    first, blocks = results[0], opening(results)
    if first.output:
        blocks.append(Lines(list(printed_lines(first.output))))
    if len(results) == 1:
        rows = [
            (f"{each.count:,}", f"{each.bytes // each.count:,}", f"{each.bytes:,}", each.name) for each in first.classes
        ]
        blocks += (
            Heading(f"{first.target}: {_totals(first)}"),
            Table(("COUNT", "AVERAGE", "BYTES", "CLASS"), rows, "rrrl"),
        )
    else:
        blocks += _side_by_side(results)
    for result in results:
        if result.objects:
            by_address = sorted(result.objects, key=lambda each: each.address)
            places = [(f"{each.address:#x}", f"{each.size:,}", each.name, each.path) for each in by_address]
            blocks += (
                Heading(f"Objects on {result.vm.spec}"),
                Table(("ADDRESS", "SIZE", "CLASS", "PATH"), places, "rrll"),
            )
        blocks += _insight_blocks(result)
    return Document(f"The footprint of {first.target}", blocks)


def _insight(result: Footprint) -> dict[str, object]:
    found: dict[str, object] = {} if result.holders is None else {"holders": result.holders}
    keys = ("saving", "saving_in_code", "best_vm", "advice") if result.advice else ()
    return found | {key: getattr(result.advice, key) for key in keys}


def _insight_blocks(result: Footprint) -> Iterator[Block]:
    if result.holders is not None:
        yield Heading(f"Retained by field on {result.vm.spec}")
        rows = [(f"{each.retained:,}", f"{each.retained / result.total:.1%}", each.holder) for each in result.holders]
        none = Lines(["No field keeps anything by itself, apart from those inside collections and values."])
        yield Table(("RETAINED", "SHARE", "HOLDER"), rows, "rrl") if rows else none
    if result.advice:
        from layoutinspect.render.advice import advice_blocks

        yield Heading(f"What to change on {result.vm.spec}")
        yield from advice_blocks(result.advice, len(result.advice.advice))


def as_svg(results: Sequence[Footprint]) -> str:
    elements, y, width = [], _MARGIN, 760.0
    for result in results:
        elements += [
            svg.text(
                _MARGIN, y + 18, *svg.fitted(f"{result.target}: {_totals(result)}", 760 - 2 * _MARGIN, 20), bold=True
            ),
            svg.text(
                _MARGIN,
                y + 38,
                *svg.fitted(f"VM {result.vm.spec}: {result.vm.description}", 900, 12),
                fill=svg.FAINT_INK,
            ),
        ]
        y += 56
        if result.map:
            elements += [
                *heapmap.legend(_MARGIN, y + 12, ("this graph", "other objects")),
                *heapmap.drawn(result.map, _MARGIN, y + 28),
            ]
            y += 46 + heapmap.height(result.map)
            elements.append(
                svg.text(_MARGIN, y, f"A cell is {count(result.map.cell_size, 'byte')}.", 12, fill=svg.FAINT_INK)
            )
        elif result.objects:
            places = _tree(result.objects)
            elements += _drawn(
                result.objects,
                {address: (_MARGIN + x * _COLUMN, y + row * _ROW) for address, (x, row) in places.items()},
            )
            width = max(width, 3 * _MARGIN + _BOX_WIDTH + _COLUMN * max(x for x, _ in places.values()))
            y += _ROW * (1 + max(row for _, row in places.values()))
        y += _MARGIN
    return svg.picture(width, y, f"The footprint of {results[0].target}", elements, caveat_lines(results))


def _totals(result: Footprint) -> str:
    objects = sum(each.count for each in result.classes)
    totals, kinds = f"{count(result.total, 'byte')} in {count(objects, 'object')}", caveat_kinds(result)
    if result.off_heap:
        totals += f", and {count(result.off_heap, 'byte')} off the heap"
    return f"{totals} ({kinds})" if kinds else totals


def _side_by_side(results: Sequence[Footprint]) -> Iterator[Block]:
    columns = letters(results)
    legend = (f"{letter}: {_totals(each)} on {each.vm.spec}" for letter, each in zip(columns, results, strict=True))
    yield Lines([results[0].target, *legend])
    by_name = [{each.name: each for each in result.classes} for result in results]
    rows = []
    for name in dict.fromkeys(name for totals in by_name for name in totals):
        counts = dict.fromkeys(f"{totals[name].count:,}" if name in totals else "0" for totals in by_name)
        rows.append(
            (name, "/".join(counts), *(f"{totals[name].bytes:,}" if name in totals else "-" for totals in by_name))
        )
    rows.append(("Total", "", *(f"{each.total:,}" for each in results)))
    rows.append(("Against A", "", "", *(f"{each.total / (results[0].total or 1) - 1:+z.1%}" for each in results[1:])))
    yield Table(("CLASS", "COUNT", *columns), rows, "lr" + "r" * len(results))


def _tree(objects: Sequence[Located]) -> dict[int, tuple[int, int]]:
    """A column and a row for each. An object sits right of the one that reaches it first."""
    children: dict[int, list[int]] = {each.address: [] for each in objects}
    claimed = {objects[0].address}
    for each in objects:
        for _, target in each.references:
            if target not in claimed:
                claimed.add(target)
                children[each.address].append(target)
    places: dict[int, tuple[int, int]] = {}

    def place(address: int, column: int, row: int) -> int:
        places[address] = column, row
        following = row
        for child in children[address]:
            following = place(child, column + 1, following)
        return max(following, row + 1)

    place(objects[0].address, 0, 0)
    return places


def _drawn(objects: Sequence[Located], corners: dict[int, tuple[int, int]]) -> Iterator[str]:
    names = list(dict.fromkeys(each.name for each in objects))
    labelled = set()
    for each in objects:
        x, y = corners[each.address]
        for label, target in each.references:
            to_x, to_y = corners[target]
            is_first = to_x > x and target not in labelled
            yield svg.curve(
                (x + _BOX_WIDTH, y + _BOX_HEIGHT / 2), (to_x, to_y + _BOX_HEIGHT / 2), is_faint=not is_first
            )
            if is_first:
                labelled.add(target)
                yield svg.text(
                    to_x - 10,
                    to_y + (14 if to_y <= y else 35),
                    *svg.fitted(label.lstrip("."), _COLUMN - _BOX_WIDTH - 10, 11),
                    "end",
                )
    for each in objects:
        x, y = corners[each.address]
        fill = svg.PALETTE[names.index(each.name) % len(svg.PALETTE)]
        yield svg.box(x, y, _BOX_WIDTH, _BOX_HEIGHT, fill, f"{each.name} at {each.address:#x} {each.path}")
        yield svg.text(
            x + _BOX_WIDTH / 2, y + 17, *svg.fitted(simple_name(each.name), _BOX_WIDTH - 8, 13), "middle", bold=True
        )
        yield svg.text(x + _BOX_WIDTH / 2, y + 33, count(each.size, "byte"), 12, "middle")
