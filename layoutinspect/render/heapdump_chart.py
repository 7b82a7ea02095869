"""A heap's total on each VM, as bars."""

from collections.abc import Sequence
from textwrap import wrap

from layoutinspect.dumps.results import DumpEstimates, DumpStats
from layoutinspect.render import svg
from layoutinspect.render.words import caveat_lines, printable, row_kinds, span

_WIDE, _NARROW, _MARGIN = 640, 344, 12
_LINE, _BAR = 17, 14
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


def ranked(results: Sequence[DumpStats]) -> list[DumpStats]:
    """The smallest heap first."""
    return sorted(results, key=lambda stats: sum(extent(stats)))


def as_svg(estimates: DumpEstimates, in_page: bool = False) -> str:
    """Where only a range is known, the bar is solid up to its low end and hatched up to its high end.

    In a page it fits a phone, and leaves the caveats to the page.
    """
    title, source, before = "The same heap on each VM", estimates.source, estimates.source.total
    results = ranked([source, *estimates.vms])
    width, left = (_NARROW, 0) if in_page else (_WIDE, _MARGIN)
    room = width - 2 * left - 2
    scale = room / max(1, *(extent(stats)[1] for stats in results))
    elements, y = [svg.text(left, 22, title, 15, bold=True)], 30

    def write(words: str, size: int, fill: str = svg.INK, bold: bool = False) -> None:
        nonlocal y
        for line in wrap(printable(words), int(room / (svg.CHARACTER_WIDTH * size)), break_on_hyphens=False):
            y += _LINE
            elements.append(svg.text(left, y - 4, line, size, fill=fill, bold=bold))

    for stats in results:
        (low, high), is_source = extent(stats), stats is source
        label = f"As dumped: {stats.vm.spec}" if is_source else stats.vm.spec
        least, most = (round(each / (before or 1) - 1, 3) for each in (low, high))
        fill = svg.HEADER_FILL if is_source else _SMALLER if most < 0 else _LARGER if least > 0 else _SAME
        tip = f"{label}: {span(low, high)} bytes"
        write(label, 13, bold=is_source)
        for end, paint in {high: svg.PADDING_FILL, low: fill}.items():
            elements.append(svg.box(left + 1, y + 2, round(end * scale, 1), _BAR, paint, tip, 2, svg.FAINT_INK))
        elements.append(svg.box(round(left + before * scale, 1), y - 1, 2, _BAR + 6, svg.INK, radius=0))
        y += _BAR + 5
        write(total_in_units(stats) + ("" if is_source else f", {percent_change(stats, before)}"), 12, bold=True)
        if not in_page:
            write("; ".join(filter(None, (f"{stats.vm.confidence} model", doubt(stats)))), 11, svg.FAINT_INK)
        y += 10
    return svg.picture(width, y, title, elements, () if in_page else caveat_lines(results))
