"""`show` as a picture: a map of each layout, eight bytes to a row."""

import textwrap
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from layoutinspect.inspection.show import Shown
from layoutinspect.layout.regions import Region
from layoutinspect.render import svg
from layoutinspect.render.comparison import Variant, folded, variants_by_class
from layoutinspect.render.words import caveat_lines, count, printable, simple_name
from layoutinspect.vm.records import ClassLayout

ROW_BYTES = 8
_BYTE_WIDTH, _ROW_HEIGHT, _SPACING = 64, 46, 3
_MARGIN, _GUTTER = 24, 44
_MAP_WIDTH = ROW_BYTES * _BYTE_WIDTH
PANEL_WIDTH = _GUTTER + _MAP_WIDTH + _MARGIN
_PANELS_ACROSS = 3
_CAPTION_SIZE, _CAPTION_LINE = 12, 16
_FILLS = {"header": svg.HEADER_FILL, "gap": svg.WASTE_FILL, "tail": svg.WASTE_FILL, "padding": svg.PADDING_FILL}


class _Piece(NamedTuple):
    """The part of a region in one row. Whole rows of one region are drawn as one, so the size can exceed a row."""

    region: Region
    offset: int
    size: int


def as_svg(results: Sequence[Shown], fold: bool = True) -> str:
    classes = variants_by_class(results)
    if not classes:
        return ""
    across = min(_PANELS_ACROSS, max(map(len, classes.values())))
    elements: list[str] = []
    y = _MARGIN
    for name, variants in classes.items():
        words, size = svg.fitted(name, across * PANEL_WIDTH - _MARGIN, 22)
        elements.append(svg.text(_MARGIN, y + 18, words, size, bold=True))
        fills = fills_by_class(variants)
        y += 34
        for first in range(0, len(variants), across):
            panels = [Panel(variant, fills, fold) for variant in variants[first : first + across]]
            for column, panel in enumerate(panels):
                elements += panel.draw(_MARGIN + column * PANEL_WIDTH, y)
            y += max(panel.height for panel in panels)
        has_flat = any(region.parts for each in variants for region in each.explained.regions)
        y = _legend(fills, has_flat, y, across * PANEL_WIDTH, elements) + _MARGIN
    title = "Object layout of " + ", ".join(list(classes)[:5])
    return svg.picture(_MARGIN + across * PANEL_WIDTH, y, title, elements, caveat_lines(results))


class Panel:
    def __init__(self, variant: Variant, fills: dict[str, str], fold: bool, values: Mapping[int, str] = {}) -> None:
        """`values`, by offset, are shown in place of the types."""
        self._values = values
        self._explained = explained = variant.explained
        self._fills = fills
        regions = list(folded(explained.regions)) if fold else explained.regions
        self._rows = rows_of(regions)
        self._flat = [(each.offset, each.parts[-1].offset + each.parts[-1].size) for each in regions if each.parts]
        width = int(_MAP_WIDTH / (0.55 * _CAPTION_SIZE))
        captions = [*(f"VM {vm.spec}: {vm.description}" for vm in variant.vms), *variant.notes]
        self._captions = [line for caption in captions for line in textwrap.wrap(printable(caption), width)]
        self._vms = ", ".join(vm.spec for vm in variant.vms)
        self.height = 76 + len(self._rows) * _ROW_HEIGHT + len(self._captions) * _CAPTION_LINE + _MARGIN

    def draw(self, x: int, y: int) -> Iterator[str]:
        layout, left = self._explained.layout, x + _GUTTER
        heading, size = svg.fitted(f"VM {self._vms}", _MAP_WIDTH, 16)
        yield svg.text(left, y + 16, heading, size, bold=True)
        totals = f"{count(layout.size, 'byte')}, {layout.waste:,} lost"
        if not self._values:  # an object that exists has no room to gain fields
            totals += f", {self._explained.spare:,} spare"
        if self._explained.size_before is not None:
            totals += f" ({self._explained.size_before:,} before the edit)"
        yield svg.text(left, y + 38, totals, 16)
        for byte in range(ROW_BYTES):
            yield svg.text(left + byte * _BYTE_WIDTH + 2, y + 59, f"+{byte}", 11, fill=svg.FAINT_INK)
        y += 64
        for row in self._rows:
            yield svg.text(left - 8, y + 27, str(row[0].offset), 13, "end", svg.FAINT_INK)
            for piece in row:
                yield from self._draw_piece(piece, left + piece.offset % ROW_BYTES * _BYTE_WIDTH, y)
            yield from self._outline_flat_values(row[0].offset, left, y)
            y += _ROW_HEIGHT
        for line in self._captions:
            y += _CAPTION_LINE
            yield svg.text(left, y, line, _CAPTION_SIZE, fill=svg.FAINT_INK)

    def _outline_flat_values(self, row: int, left: int, y: int) -> Iterator[str]:
        for start, end in self._flat:
            first, last = max(start, row) - row, min(end, row + ROW_BYTES) - row
            if first < last:
                width = (last - first) * _BYTE_WIDTH - _SPACING
                yield svg.outline(left + first * _BYTE_WIDTH, y, width, _ROW_HEIGHT - _SPACING)

    def _draw_piece(self, piece: _Piece, x: int, y: int) -> Iterator[str]:
        region = piece.region
        width = min(piece.size, ROW_BYTES) * _BYTE_WIDTH - _SPACING
        label, detail = labels(region, self._explained.layout)
        fill = (
            self._fills.get(region.field.declared_by, svg.PALETTE[0])
            if region.field
            else _FILLS.get(region.kind, svg.PALETTE[0])
        )
        tip = f"{label}: {count(region.size, 'byte')} at {region.offset}. {region.text}"
        yield svg.box(x, y, width, _ROW_HEIGHT - _SPACING, fill, tip.strip())
        if piece.size > ROW_BYTES or piece.size < region.size:
            detail = f"bytes {piece.offset:,} to {piece.offset + piece.size - 1:,}"
        if piece.offset == region.offset:
            detail = self._values.get(region.offset, detail)
        words, size = svg.fitted(label, width - 4, 15)
        yield svg.text(x + width / 2, y + 19, words, size, "middle", bold=region.field is not None)
        words, size = svg.fitted(detail, width - 4, 12)
        yield svg.text(x + width / 2, y + 35, words, size, "middle", svg.FAINT_INK)


def _innermost(regions: Sequence[Region]) -> Iterator[Region]:
    """A flat field is drawn as its parts. Of flat elements, the first is."""
    for region in regions:
        if not region.parts:
            yield region
            continue
        yield from _innermost(region.parts)
        end = region.parts[-1].offset + region.parts[-1].size
        if rest := region.offset + region.size - end:
            yield Region(end, rest, region.kind)


def rows_of(regions: Sequence[Region]) -> list[list[_Piece]]:
    rows: list[list[_Piece]] = []
    for region in _innermost(regions):
        offset, end = region.offset, region.offset + region.size
        while offset < end:
            in_row = offset % ROW_BYTES
            whole_rows = 0 if in_row else (end - offset) // ROW_BYTES
            size = whole_rows * ROW_BYTES or min(end - offset, ROW_BYTES - in_row)
            if not in_row:
                rows.append([])
            rows[-1].append(_Piece(region, offset, size))
            offset += size
    return rows


def labels(region: Region, layout: ClassLayout) -> tuple[str, str]:
    if field := region.field:
        if field.null_marker:
            return "null", "marker"
        return field.name, region.text or ("injected" if field.injected else simple_name(field.type))
    if region.kind == "elements" and layout.elements:
        noun = "more element" if layout.elements.flat else "element"
        return count(region.size // layout.elements.element_size, noun), simple_name(layout.elements.type)
    if region.kind == "header":
        return region.text, "header"
    return "@Contended" if region.kind == "padding" else region.kind, count(region.size, "byte")


def fills_by_class(variants: Sequence[Variant]) -> dict[str, str]:
    owners = dict.fromkeys(field.declared_by for variant in variants for field in variant.explained.layout.fields)
    return {owner: svg.PALETTE[at % len(svg.PALETTE)] for at, owner in enumerate(owners)}


def _legend(fills: dict[str, str], has_flat: bool, y: int, width: int, elements: list[str]) -> int:
    """Returns where it ends."""
    left = x = _MARGIN + _GUTTER
    owners = [(f"fields of {simple_name(owner)}", fill) for owner, fill in fills.items()]
    flat = [("one flat value", "")] if has_flat else []
    for label, fill in [("header", svg.HEADER_FILL), *owners, ("lost", svg.WASTE_FILL), *flat]:
        words, _ = svg.fitted(label, _MAP_WIDTH - 24, 13, smallest=13)
        needed = 36 + int(len(words) * 13 * 0.55)
        if x > left and x + needed > width:
            x, y = left, y + 22
        sample = svg.box(x, y - 12, 16, 16, fill, radius=3) if fill else svg.outline(x, y - 12, 16, 16)
        elements += sample, svg.text(x + 22, y + 1, words, 13)
        x += needed
    return y + 4
