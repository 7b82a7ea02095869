"""A document as an HTML page without scripts."""

from collections.abc import Iterator, Sequence
from html import escape

from layoutinspect.render.document import (
    Block,
    Caveats,
    Document,
    Heading,
    Lines,
    Paragraph,
    Picture,
    Table,
    Tree,
    Trees,
    Verbatim,
)
from layoutinspect.render.words import printable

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
pre { overflow-x: auto; }
svg { max-width: 100%; height: auto; margin-top: 12px; }
.table { overflow-x: auto; margin: 12px 0; }
table { width: 100%; border-collapse: collapse; font-variant-numeric: tabular-nums; }
th { background: #f3f4f6; }
th, td { padding: 4px 10px; border-bottom: 1px solid #e5e7eb; }
.r { text-align: right; white-space: nowrap; width: 1%; min-width: 6em; }
.l { text-align: left; min-width: 6em; }
.trees { margin: 12px 0; font-variant-numeric: tabular-nums; }
summary, .leaf { display: flex; gap: 10px; align-items: baseline; padding: 3px 0; border-bottom: 1px solid #e5e7eb; }
summary { cursor: pointer; }
summary:hover { background: #f3f4f6; }
.figure { flex: none; min-width: 5.2em; text-align: right; white-space: nowrap; }
.figure + .figure { min-width: 3.4em; }
.bar { flex: 0 0 10vw; max-width: 100px; height: 10px; background: #e5e7eb; }
.bar span { display: block; height: 100%; background: #2563eb; }
.label { padding-left: 1em; text-indent: -1em; overflow-wrap: anywhere; }
.label::before { content: ""; display: inline-block; width: 1em; text-indent: 0; }
summary .label::before { content: "+"; font-weight: bold; }
[open] > summary .label::before { content: "\\2212"; }
"""
_OPEN_SHARE = 0.2


def as_html(document: Document) -> bytes:
    title = document.title
    blocks = (block for block in document.page or document.blocks if block != Heading(title))
    parts = [
        '<!doctype html>\n<html lang="en">\n<meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        """<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">""",
        f"{_element('title', title)}\n<style>{_STYLE}</style>\n{_element('h1', title)}",
        *(part for block in blocks for part in _parts(block)),
    ]
    return "\n".join([*parts, "</html>\n"]).encode()


def _parts(block: Block) -> Iterator[str]:
    if isinstance(block, Lines | Table) and block.title:
        yield _element("h2", block.title)
    match block:
        case Heading(text):
            yield _element("h2", text)
        case Paragraph(text):
            yield _element("p", text)
        case Caveats(lines):
            yield from (_element("p", line, "caveat") for line in lines)
        case Lines(lines):
            yield from (_element("p", line.strip(), "remark" if line.startswith(" ") else "") for line in lines)
        case Verbatim(lines):
            yield "<pre>" + "\n".join(escape(printable(line)) for line in lines) + "</pre>"
        case Table(headers, rows, align):
            yield '<div class="table"><table>'
            yield _row("th", headers, align)
            yield from (_row("td", row, align) for row in rows)
            yield "</table></div>"
        case Trees(_, trees):
            yield from ('<div class="trees">', *(part for each in trees for part in _tree(each, 0)), "</div>")
        case Picture(svg):
            yield svg


def _tree(tree: Tree, depth: int) -> Iterator[str]:
    figures = _element("span", tree.figure, "figure") + _element("span", f"{tree.share:.1%}", "figure")
    bar = f'<span class="bar"><span style="width: {tree.share:.1%}"></span></span>'
    label = f'<span class="label" style="margin-left: {depth}em">{escape(printable(tree.label))}</span>'
    if not tree.below:
        yield f'<div class="leaf">{figures}{bar}{label}</div>'
        return
    yield f"<details{' open' if tree.share >= _OPEN_SHARE else ''}><summary>{figures}{bar}{label}</summary>"
    yield from (part for each in tree.below for part in _tree(each, depth + 1))
    yield "</details>"


def _row(tag: str, cells: Sequence[object], align: str) -> str:
    return f"<tr>{''.join(_element(tag, str(cell), side) for cell, side in zip(cells, align, strict=True))}</tr>"


def _element(tag: str, text: str, css_class: str = "") -> str:
    attribute = f' class="{css_class}"' if css_class else ""
    return f"<{tag}{attribute}>{escape(printable(text))}</{tag}>"
