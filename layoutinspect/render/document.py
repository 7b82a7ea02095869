"""A document that is written once, and printed as text, Markdown or an HTML page without scripts."""

from collections.abc import Iterable, Sequence
from html import escape
from typing import NamedTuple

from layoutinspect.render.words import printable


class Heading(NamedTuple):
    text: str


class Lines(NamedTuple):
    lines: Sequence[str]
    """One that starts with a space is a remark on the one before."""


class Caveats(NamedTuple):
    lines: Sequence[str]


class Table(NamedTuple):
    headers: Sequence[str]
    rows: Sequence[Sequence[str]]
    align: str


class Picture(NamedTuple):
    svg: str
    """Shown in HTML only."""


Block = Heading | Caveats | Lines | Table | Picture

_STYLE = """
body { max-width: 920px; margin: 24px auto; padding: 0 16px; color: #1f2937; background: #fff;
  font: 14px/1.45 system-ui, Helvetica, Arial, sans-serif; }
h1 { font-size: 20px; }
h2 { font-size: 16px; margin: 32px 0 4px; }
h2, p, .l { overflow-wrap: anywhere; }
p { margin: 4px 0; }
.caveat { padding: 6px 10px; border-radius: 5px; background: #fef3c7; }
.caveat + p:not(.caveat) { margin-top: 12px; }
.remark { color: #5b6472; }
svg { max-width: 100%; height: auto; margin-top: 12px; }
.table { overflow-x: auto; margin: 12px 0; }
table { width: 100%; border-collapse: collapse; font-variant-numeric: tabular-nums; }
th { background: #f3f4f6; }
th, td { padding: 4px 10px; border-bottom: 1px solid #e5e7eb; }
.r { text-align: right; white-space: nowrap; width: 1%; min-width: 6em; }
.l { text-align: left; min-width: 6em; }
"""


def as_text(blocks: Iterable[Block]) -> str:
    from layoutinspect.render.tables import text_table

    parts = []
    for block in blocks:
        match block:
            case Heading(text):
                parts.append(printable(text))
            case Lines(lines) | Caveats(lines) if lines:
                parts.append("\n".join(map(printable, lines)))
            case Table():
                parts.append(text_table(*block))
    return "\n\n".join(parts) + "\n"


def as_markdown(blocks: Iterable[Block]) -> str:
    from layoutinspect.render.markdown import SUMMARY_BYTES, Page

    page = Page(SUMMARY_BYTES)
    for block in blocks:
        match block:
            case Heading(text):
                page.heading(text)
            case Caveats(lines):
                for line in lines:
                    page.paragraph(line)
            case Lines(lines):
                page.items(lines)
            case Table():
                page.table(*block)
    return page.finish()


def as_html(title: str, blocks: Iterable[Block]) -> bytes:
    parts = [
        '<!doctype html>\n<html lang="en">\n<meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        """<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">""",
        f"{_element('title', title)}\n<style>{_STYLE}</style>\n{_element('h1', title)}",
    ]
    for block in blocks:
        match block:
            case Heading(text):
                parts.append(_element("h2", text))
            case Caveats(lines):
                parts += (_element("p", line, "caveat") for line in lines)
            case Lines(lines):
                parts += (_element("p", line.strip(), "remark" if line.startswith(" ") else "") for line in lines)
            case Table(headers, rows, align):
                cells = [_row("th", headers, align), *(_row("td", row, align) for row in rows)]
                parts += ['<div class="table"><table>', *cells, "</table></div>"]
            case Picture(svg):
                parts.append(svg)
    return "\n".join([*parts, "</html>\n"]).encode()


def _row(tag: str, cells: Sequence[str], align: str) -> str:
    return f"<tr>{''.join(_element(tag, cell, side) for cell, side in zip(cells, align, strict=True))}</tr>"


def _element(tag: str, text: str, css_class: str = "") -> str:
    attribute = f' class="{css_class}"' if css_class else ""
    return f"<{tag}{attribute}>{escape(printable(text))}</{tag}>"
