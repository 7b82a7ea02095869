"""A heap's total on each VM, as bars."""

from textwrap import wrap

from layoutinspect.dumps.results import DumpEstimates, DumpStats
from layoutinspect.render import svg
from layoutinspect.render.words import caveat_lines, row_kinds, span

_WIDTH, _LABELS, _BARS = 920, 280, 340
_TOP, _ROW, _BAR = 44, 40, 18
_LABEL_LETTERS = 40
_SAME, _SMALLER, _LARGER = svg.PALETTE[:3]


def in_units(size: int) -> str:
    power = min(max(size.bit_length() - 1, 0) // 10, 4)
    return f"{size / 1024**power:,.1f} {' KMGT'[power]}iB" if power else f"{size} B"


def extent(stats: DumpStats) -> tuple[int, int]:
    return stats.range or (stats.total, stats.total)


def total_in_units(stats: DumpStats) -> str:
    return " to ".join(dict.fromkeys(map(in_units, extent(stats))))


def percent_change(stats: DumpStats, before: int) -> str:
    if extent(stats) == (before, before):
        return "no change"
    return " to ".join(dict.fromkeys(f"{(each - before) / (before or 1):+.1%}" for each in extent(stats)))


def doubt(stats: DumpStats) -> str:
    """What the total rests on, in a few words."""
    share = sum(each.bytes for each in stats.classes if each.basis != "exact") / (stats.total or 1)
    kinds = row_kinds(stats, estimated=False).split()
    if share:
        kinds.append(f"{share:.1%} of it is estimated" if share >= 0.001 else "under 0.1% of it is estimated")
    return "; ".join(kinds)


def as_svg(estimates: DumpEstimates, with_caveats: bool = True) -> str:
    """Where only a range is known, the bar is solid up to its low end and hatched up to its high end."""
    title, before = "The same heap on each VM", estimates.source.total
    results = [estimates.source, *estimates.vms]
    scale = _BARS / max(1, *(extent(stats)[1] for stats in results))
    bottom = _TOP + _ROW * len(results)
    elements = [svg.text(12, 26, title, 16, bold=True)]
    for row, stats in enumerate(results):
        y, (low, high) = _TOP + _ROW * row, extent(stats)
        label = stats.vm.spec if row else f"As dumped: {stats.vm.spec}"
        least, most = (round(each / (before or 1) - 1, 3) for each in (low, high))
        fill = svg.HEADER_FILL if row == 0 else _SMALLER if most < 0 else _LARGER if least > 0 else _SAME
        tip = f"{label}: {span(low, high)} bytes"
        remarks = "; ".join(filter(None, (f"{stats.vm.confidence} model", doubt(stats))))
        if low < high:
            elements.append(svg.box(_LABELS, y, round(high * scale, 1), _BAR, "url(#padding)", tip, radius=2))
        first, *rest = wrap(label, _LABEL_LETTERS, break_long_words=False, break_on_hyphens=False)
        for baseline, words in ((y + 14, first), (y + 29, " ".join(rest))):  # what differs comes last, so it must show
            if words:
                fitted = svg.fitted(words, _LABELS - 16, 13)
                elements.append(svg.text(_LABELS - 10, baseline, *fitted, anchor="end", bold=row == 0))
        elements += [
            svg.box(_LABELS, y, round(low * scale, 1), _BAR, fill, tip, radius=2),
            svg.text(_LABELS, y + _BAR + 12, remarks, 11, fill=svg.FAINT_INK),
            svg.text(_WIDTH - 142, y + 14, total_in_units(stats), 13, anchor="end"),
            svg.text(_WIDTH - 12, y + 14, percent_change(stats, before) if row else "", 13, "end", svg.FAINT_INK),
            svg.box(round(_LABELS + before * scale, 1), y - 2, 1, _BAR + 4, svg.FAINT_INK, radius=0),
        ]
    return svg.picture(_WIDTH, bottom + 6, title, elements, caveat_lines(results) if with_caveats else ())
