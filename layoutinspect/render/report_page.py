"""`report` as one HTML page that needs no network. Names travel as JSON, and the script shows them as text."""

from base64 import b64encode
from hashlib import sha256
from html import escape
from pathlib import Path
from string import Template
from typing import Generic, TypeVar

import msgspec

from layoutinspect.render import svg
from layoutinspect.render.candidates import value_tables
from layoutinspect.render.document import Table
from layoutinspect.render.explain import advice_in_words, failures_in_words
from layoutinspect.render.report import column_mark, notes, summary, table
from layoutinspect.render.words import caveat_lines, letters, printable, vm_lines
from layoutinspect.reports.ranking import Ranked, Ranking
from layoutinspect.vm.records import PlacedField

T = TypeVar("T")

_FILES = Path(__file__).with_name("page")


class _Numbered(dict[T, int], Generic[T]):
    """Each distinct value is sent once, and is known by its number."""

    def __missing__(self, value: T) -> int:
        self[value] = len(self)
        return len(self) - 1


def as_html(ranking: Ranking, advice: bool = True) -> bytes:
    data = msgspec.json.encode(_Data(ranking, advice).everything()).decode().replace("<", "\\u003c")
    page, style, script = ((_FILES / f"report.{suffix}").read_text("utf-8") for suffix in ("html", "css", "js"))
    policy = f"default-src 'none'; style-src {_hash(style)}; script-src {_hash(script)}"
    caveats = "".join(f'<p class="caveat">{escape(line)}</p>' for line in caveat_lines(ranking.reports))
    return Template(page).substitute(caveats=caveats, policy=policy, style=style, script=script, data=data).encode()


def _hash(text: str) -> str:
    return f"'sha256-{b64encode(sha256(text.encode()).digest()).decode()}'"


class _Data:
    """What `page/report.js` reads."""

    def __init__(self, ranking: Ranking, advice: bool) -> None:
        self._ranking, self._advice = ranking, advice
        self._texts: _Numbered[str] = _Numbered()
        self._fields: _Numbered[PlacedField] = _Numbered()

    def everything(self) -> dict[str, object]:
        ranking, texts = self._ranking, self._texts
        rows = [
            (printable(row.name), texts[ranking.source(row)], row.kind == "abstract", row.estimated, row.count)
            for row in ranking.rows
        ]
        vms = [
            {
                "spec": printable(report.vm.spec),
                "lines": [line.strip() for line in vm_lines(report)],
                "header": [(printable(part.name), part.offset, part.size) for part in report.vm.header.parts()],
                "failures": list(map(printable, failures_in_words([report]))),
                "mark": column_mark(ranking, at),
                "ranges": {
                    position: row.ranges[at]
                    for position, row in enumerate(ranking.rows)
                    if row.ranges and row.ranges[at][0] < row.ranges[at][1]
                },
                "figures": [self._figures(row, at) for row in ranking.rows],
            }
            for at, report in enumerate(ranking.reports)
        ]
        fields = [
            (texts[each.name], texts[each.declared_by], texts[each.type], each.offset, each.size, _origin(each))
            for each in self._fields
        ]
        tables = list(value_tables(ranking))
        if ranking.group_by:
            key = (f"{letter} = {vm['spec']}" for letter, vm in zip(letters(ranking.reports), vms, strict=True))
            tables.insert(0, Table(*table(ranking), f"Totals ({', '.join(key)})" if vms[1:] else "Totals"))
        groups = [
            {
                "title": printable(each.title),
                "table": [[printable(str(cell)) for cell in row] for row in (each.headers, *each.rows)],
            }
            for each in tables
        ]
        return {
            "summary": [summary(ranking), *notes(ranking)],
            "sort": ranking.sort,
            "counted": ranking.counted,
            "colours": {"header": svg.HEADER_FILL, "classes": svg.PALETTE},
            "groups": groups,
            "rows": rows,
            "vms": vms,
            "fields": fields,
            "texts": list(map(printable, texts)),
        }

    def _figures(self, row: Ranked, at: int) -> tuple[object, ...]:
        layout = row.layouts[at]
        if layout is None:
            return row.bytes[at], row.waste[at]
        advice = advice_in_words(row.name, self._ranking.advice(row, at)) if self._advice else ""
        fields = list(map(self._fields.__getitem__, layout.fields))
        return row.bytes[at], row.waste[at], layout.size, fields, self._texts[advice], layout.padding


def _origin(field: PlacedField) -> int:
    return 2 if field.injected else 1 if field.synthetic else 0
