"""The bytes in use over the course of a workload, as a line for each VM."""

from collections.abc import Iterator, Sequence
from itertools import cycle

from layoutinspect.render import svg
from layoutinspect.simulation.measures import Sample

Series = Sequence[tuple[str, Sequence[Sample]]]

_COLOURS = ("#2f7ec7", "#e07b00", "#2e9e5b", "#c23b80", "#7656c9", "#1f2937", "#9a8a00")
_PLOT_HEIGHT, _ABOVE, _BELOW, _LEFT, _LINE = 220, 28, 48, 72, 18
_TICKS = 6


def height(series: Series) -> int:
    return _ABOVE + _PLOT_HEIGHT + _BELOW + _LINE * len(series)


def drawn(series: Series, x: float, y: float, width: float) -> Iterator[str]:
    left, bottom, plot_width = x + _LEFT, y + _ABOVE + _PLOT_HEIGHT, width - _LEFT - 24
    samples = [sample for _, each in series for sample in each]
    longest = max(1, *(each.allocated for each in samples))
    highest = max(1, *(max(each.before, each.after) for each in samples))

    def point(allocated: int, used: int) -> tuple[float, float]:
        return round(left + plot_width * allocated / longest, 1), round(bottom - _PLOT_HEIGHT * used / highest, 1)

    yield svg.text(
        x, y + 12, "Bytes in use, against bytes allocated; each drop is a collection", 13, fill=svg.FAINT_INK
    )
    for used, label in _ticks(highest):
        level = point(0, used)[1]
        yield svg.box(left, level, plot_width, 1, svg.HEADER_FILL, radius=0)
        yield svg.text(left - 8, level + 4, label, 12, "end", svg.FAINT_INK)
    for allocated, label in _ticks(longest):
        yield svg.text(point(allocated, 0)[0], bottom + 18, label, 12, "middle", svg.FAINT_INK)
    for number, ((name, own), colour) in enumerate(zip(series, cycle(_COLOURS))):
        corners = [point(0, 0), *(point(each.allocated, used) for each in own for used in (each.before, each.after))]
        points = " ".join(f"{across:g},{down:g}" for across, down in corners)
        yield f'<polyline points="{points}" fill="none" stroke="{colour}" stroke-width="1.5"/>'
        line = bottom + _BELOW + _LINE * number
        yield svg.box(left, line - 6, 20, 3, colour, radius=0)
        yield svg.text(left + 28, line, *svg.fitted(name, plot_width - 28, 13))


def _ticks(most: int) -> Iterator[tuple[int, str]]:
    step = 1 << (most // _TICKS).bit_length()
    power = min((step.bit_length() - 1) // 10, 3)
    for value in range(0, most + 1, step):
        yield value, f"{value >> 10 * power:,} {('B', 'KiB', 'MiB', 'GiB')[power]}" if value else "0"
