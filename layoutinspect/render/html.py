"""A document as one HTML page that needs no network. All markup is made and escaped here; the script only places it."""

import zlib
from base64 import b64encode
from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import lru_cache
from hashlib import sha256
from html import escape
from pathlib import Path

import msgspec

from layoutinspect.render.document import (
    Block,
    ByteMap,
    Caveats,
    Cell,
    Document,
    Heading,
    Lines,
    Listing,
    OnVM,
    Paragraph,
    Picture,
    Repeated,
    Table,
    Totals,
    Tree,
    Trees,
    Verbatim,
)
from layoutinspect.render.words import printable

_FILES = Path(__file__).with_name("page")
_OPEN_SHARE = 0.2
_FIGURES_ON_A_PHONE = 5
_remembered = lru_cache(1 << 15)  # the layouts of a build have most of their rows and cells in common
_SEARCH = (
    '<label class="search">Search <input id="search" type="search" placeholder="part of a name; * for anything"'
    ' autocomplete="off" autocapitalize="off" spellcheck="false"></label>'
)


def as_html(document: Document) -> bytes:
    blocks = [block for block in document.page or document.blocks if block != Heading(document.title)]
    page = _Page(blocks)
    body = [*page.body(), *page.dialog()]
    style, script = ((_FILES / f"page.{suffix}").read_text("utf-8") for suffix in ("css", "js"))
    policy = "default-src 'none'; style-src 'unsafe-inline'"
    if page.has_controls:
        policy += f"; script-src 'sha256-{b64encode(sha256(script.encode()).digest()).decode()}'"
        body += f'<script id="data" type="text/plain">{page.packed()}</script>', f"<script>{script}</script>"
    head = [
        '<!doctype html>\n<html lang="en">\n<meta charset="utf-8">',
        f'<meta http-equiv="Content-Security-Policy" content="{policy}">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f"{_element('title', document.title)}\n<style>{style}</style>\n<main>\n{_element('h1', document.title)}",
    ]
    return "\n".join([*head, *body, "</html>\n"]).encode()


class _Numbered(dict[str, int]):
    """Each distinct text is sent once, and is known by its number."""

    def __missing__(self, text: str) -> int:
        self[text] = len(self)
        return len(self) - 1


class _Page:
    def __init__(self, blocks: Sequence[Block]) -> None:
        self._vms = list(dict.fromkeys(block.spec for block in blocks if isinstance(block, OnVM) and block.spec))
        self._has_listings = any(isinstance(block, Listing) for block in blocks)
        self.has_controls = self._has_listings or len(self._vms) > 1
        self._blocks = blocks
        self._texts, self._markup = _Numbered(), _Numbered()
        self._repeated: dict[Hashable, list[int]] = {}
        self._listings: list[dict[str, object]] = []

    def body(self) -> Iterator[str]:
        """Warnings and totals first. The controls stand before the first thing below those that they change."""
        controls_are_due = self.has_controls
        for vm, block in sorted(_with_vms(self._blocks), key=lambda each: not isinstance(each[1], Caveats | Totals)):
            is_chosen = bool(vm and self._vms[1:])
            changes = is_chosen or isinstance(block, Listing | Trees | Heading)
            if controls_are_due and changes and not isinstance(block, Caveats | Totals):
                controls_are_due = False
                yield f'<div id="controls" hidden>{_SEARCH if self._has_listings else ""}{self._vm_choice()}</div>'
            parts = self._parts(block)
            yield from (f'<div data-vm="{_text(vm)}">', *parts, "</div>") if is_chosen else parts
        yield "</main>"

    def dialog(self) -> Iterator[str]:
        if self.has_controls:
            yield '<dialog aria-labelledby="opened"><div><header><h2 id="opened"></h2>'
            yield f'<button id="close" autofocus>Close</button>{self._vm_choice()}</header>'
            yield '<div id="detail"></div></div></dialog>'

    def packed(self) -> str:
        """What `page/page.js` reads."""
        texts = list(map(printable, self._texts))
        vms = list(map(printable, self._vms))
        data = {"vms": vms, "listings": self._listings, "texts": texts, "markup": list(self._markup)}
        return b64encode(zlib.compress(msgspec.json.encode(data), level=3)).decode()

    def _vm_choice(self) -> str:
        options = "".join(_element("option", vm) for vm in self._vms)
        return f'<label class="vm">VM <select autocomplete="off">{options}</select></label>' if self._vms[1:] else ""

    def _parts(self, block: Block) -> Iterator[str]:
        if isinstance(block, Lines | Table) and block.title and (isinstance(block, Table) or block.lines):
            yield _element("h2", block.title.removesuffix(":"))
        match block:
            case Listing():
                yield from self._listing(block)
            case Table():
                yield from self._table(block, block.rows)
            case ByteMap(cells):
                yield from ('<div class="map" aria-hidden="true">', *map(_cell, cells), "</div>")
            case Heading(text, is_minor):
                yield _element("h3" if is_minor else "h2", text)
            case Paragraph(text):
                yield _element("p", text)
            case Caveats(lines):
                yield from (
                    _element("p", each, "caveat grave" if each.startswith("PARTIAL") else "caveat") for each in lines
                )
            case Totals(lines):
                yield from ('<div class="totals">', *map(_line, lines), "</div>")
            case Lines(lines):
                yield from map(_line, lines)
            case Verbatim(lines):
                yield '<pre tabindex="0">' + "\n".join(map(_text, lines)) + "</pre>"
            case Trees(headers, trees, meanings):
                yield _meanings(headers, tuple(meanings))
                yield f'<div class="trees"><div class="leaf titles">{_branch(*headers, 0, 0)}</div>'
                yield from (*(part for each in trees for part in _tree(each, 0)), "</div>")
            case Picture(svg):
                yield f'<figure tabindex="0">{svg}</figure>'

    def _table(self, table: Table, rows: Iterable[Sequence[object]]) -> Iterator[str]:
        align, headers = table.align, tuple(table.headers)
        yield _meanings(headers, tuple(table.meanings))
        figures = min(align.count("r"), _FIGURES_ON_A_PHONE) or 1
        yield f'<table class="{"hanging" if align.startswith("rrl") else ""}" style="--figures: {figures}"><thead>'
        yield _row("th", headers, align)
        yield "<tbody>"
        yield from (_row("td", row, align) for row in rows)
        yield "</table>"

    def _listing(self, listing: Listing) -> Iterator[str]:
        """Its first rows can be read without the script."""
        text = self._texts.__getitem__
        self._listings.append(
            {
                "key": listing.key,
                "order": listing.order,
                "first": listing.first_rows,
                "columns": [list(map(text, map(str, column))) for column in zip(*listing.rows, strict=True)],
                "names": list(map(text, listing.names)),
                "details": [self._numbered(listing.details(at)) for at in range(len(listing.names))],
            }
        )
        yield '<section class="listing">'
        yield from self._table(listing, listing.rows[: listing.first_rows])
        if rest := len(listing.rows[listing.first_rows :]):
            yield _element("p", f"{rest:,} more rows need JavaScript.", "unscripted remark")
        yield "</section>"

    def _numbered(self, blocks: Iterable[Block | Repeated]) -> list[int]:
        numbers: list[int] = []
        for block in blocks:
            if isinstance(block, Repeated):
                known = self._repeated.get(block.key)
                numbers += known or self._repeated.setdefault(block.key, self._numbered(block.make()))
            else:
                numbers += map(self._markup.__getitem__, self._parts(block))
        return numbers


def _with_vms(blocks: Iterable[Block]) -> Iterator[tuple[str, Block]]:
    vm = ""
    for block in blocks:
        if isinstance(block, OnVM):
            vm = block.spec
        else:
            yield vm, block


@_remembered
def _line(line: str) -> str:
    return _element("p", line.strip(), "remark" if line.startswith(" ") else "")


@_remembered
def _meanings(headers: Sequence[str], meanings: Sequence[str]) -> str:
    pairs = zip(headers, meanings, strict=False)
    items = "".join(f"<div>{_element('dt', header)} {_element('dd', meaning)}</div>" for header, meaning in pairs)
    return items and f"<dl>{items}</dl>"


def _row(tag: str, cells: Sequence[object], align: str) -> str:
    return "<tr>" + "".join([_table_cell(tag, side, str(cell)) for cell, side in zip(cells, align, strict=True)])


@_remembered
def _table_cell(tag: str, side: str, text: str) -> str:
    return f"<{tag} class={side}>{_text(text)}"


@_remembered
def _cell(cell: Cell) -> str:
    return f'<span class="{cell.kind}" style="grid-column: span {cell.width}">{_text(cell.label)}</span>'


def _tree(tree: Tree, depth: int) -> Iterator[str]:
    branch = _branch(tree.figure, f"{tree.share:.1%}", tree.label, tree.share, depth)
    if not tree.below:
        yield f'<div class="leaf">{branch}</div>'
        return
    yield f"<details{' open' if tree.share >= _OPEN_SHARE else ''}><summary>{branch}</summary>"
    yield from (part for each in tree.below for part in _tree(each, depth + 1))
    yield "</details>"


def _branch(figure: str, percent: str, label: str, share: float, depth: int) -> str:
    return (
        f"{_element('span', figure, 'figure')}{_element('span', percent, 'figure')}"
        f'<span class="bar"><span style="width: {share:.1%}"></span></span>'
        f'<span class="label" style="--depth: {depth}">{_text(label)}</span>'
    )


def _element(tag: str, text: str, css_class: str = "") -> str:
    attribute = f' class="{css_class}"' if css_class else ""
    return f"<{tag}{attribute}>{_text(text)}</{tag}>"


def _text(text: str) -> str:
    return escape(printable(text))
