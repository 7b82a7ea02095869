"""The few SVG elements that our pictures are made of. All text is escaped here."""

import textwrap
from collections.abc import Iterable, Sequence
from html import escape

from layoutinspect.render.words import printable

INK, FAINT_INK = "#1f2937", "#5b6472"
"""`page/page.css` finds these by value, to turn them for dark mode."""
PALETTE = ("#a9d3f5", "#b5e3b0", "#fbd38d", "#d3c2f0", "#9fe0da", "#f7c1d9", "#e4e59a")
"""Light enough for INK to be read on."""
HEADER_FILL = "#d5d9e0"
WASTE_FILL = "url(#waste)"
PADDING_FILL = "url(#padding)"
CHARACTER_WIDTH = 0.6
"""Of the font size; a generous mean for the sans-serif faces that may be used."""

_HATCH = (
    '<pattern id="{}" width="8" height="8" patternUnits="userSpaceOnUse" patternTransform="rotate(45)">'
    '<rect width="8" height="8" fill="{}"/><rect width="2" height="8" fill="{}"/></pattern>'
)
_PATTERNS = _HATCH.format("waste", "#fff5f5", "#f8c4c4") + _HATCH.format("padding", "#fffbeb", "#f5e0a3")


def picture(width: float, height: float, title: str, elements: Iterable[str], caveats: Sequence[str] = ()) -> str:
    """The caveats come in a band above the elements."""
    lines = [line for each in caveats for line in textwrap.wrap(each, int((width - 24) / (CHARACTER_WIDTH * 13)))]
    if lines:
        band = 12 + 18 * len(lines)
        said = (text(12, 20 + 18 * at, line, 13) for at, line in enumerate(lines))
        elements = [box(0, 0, width, band, PALETTE[2], radius=0), *said, _moved_down(elements, band)]
        height += band
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{width:.0f}" height="{height:.0f}" '
            f'viewBox="0 0 {width:.0f} {height:.0f}" font-family="Helvetica, Arial, sans-serif" role="img">',
            f"<title>{_escaped(title)}</title>",
            f"<defs>{_PATTERNS}</defs>",
            '<rect width="100%" height="100%" fill="#fff"/>',
            *elements,
            "</svg>\n",
        ]
    )


def box(
    x: float, y: float, width: float, height: float, fill: str, tip: str = "", radius: float = 4, edge: str = ""
) -> str:
    shape = f'<rect x="{x:g}" y="{y:g}" width="{width:g}" height="{height:g}" rx="{radius:g}" fill="{fill}"'
    if edge:
        shape += f' stroke="{edge}"'
    return f"{shape}><title>{_escaped(tip)}</title></rect>" if tip else f"{shape}/>"


def outline(x: float, y: float, width: float, height: float) -> str:
    place = f'x="{x + 1:g}" y="{y + 1:g}" width="{width - 2:g}" height="{height - 2:g}"'
    return f'<rect {place} rx="4" fill="none" stroke="{INK}" stroke-width="2"/>'


def text(
    x: float, y: float, words: str, size: float, anchor: str = "start", fill: str = INK, bold: bool = False
) -> str:
    weight = ' font-weight="bold"' if bold else ""
    position = f'x="{x:g}" y="{y:g}" text-anchor="{anchor}"'
    return f'<text {position} font-size="{size:g}" fill="{fill}"{weight}>{_escaped(words)}</text>'


def curve(start: tuple[float, float], end: tuple[float, float], is_faint: bool = False) -> str:
    """An arrow that leaves and arrives heading right."""
    (x, y), (to_x, to_y) = start, end
    stroke = 'stroke="#aab1bc" stroke-dasharray="4 3"' if is_faint else f'stroke="{FAINT_INK}"'
    bow = 0 if to_x > x else 48  # a way back swings out, or it would hide behind the boxes
    route = f"M{x:g} {y:g}C{x + 30:g} {y + bow:g} {to_x - 75:g} {to_y + bow:g} {to_x:g} {to_y:g}m-7 -4l7 4l-7 4"
    return f'<path d="{route}" fill="none" {stroke}/>'


def fitted(words: str, width: float, size: float, smallest: float = 9) -> tuple[str, float]:
    """The words and a font size that fit a width: smaller first, then cut short."""
    words = printable(words)
    size = max(smallest, min(size, int(width / (CHARACTER_WIDTH * max(len(words), 1)))))
    room = int(width / (CHARACTER_WIDTH * size))
    return words if len(words) <= room else words[: room - 1] + "\N{HORIZONTAL ELLIPSIS}", size


def _moved_down(elements: Iterable[str], by: float) -> str:
    return "\n".join([f'<g transform="translate(0 {by:g})">', *elements, "</g>"])


def _escaped(words: str) -> str:
    return escape(printable(words))
