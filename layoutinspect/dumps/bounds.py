"""The least and the most that a histogram's row can weigh on another VM, whatever its lengths or fields are."""

from math import ceil, floor

from layoutinspect.dumps.histogram import HistogramRow
from layoutinspect.dumps.results import Range
from layoutinspect.dumps.sizes import array_size, elements_of
from layoutinspect.vm.machine import align_up
from layoutinspect.vm.model import VM

_TIGHT_PLACEMENT = "fill-holes"
_GAPS = 16
"""Allowed for in an object under any other placement, which may leave some after each superclass."""


def of_arrays(row: HistogramRow, array_type: str, old: VM, new: VM) -> Range:
    """A new size is the old one scaled by the elements' width, plus a rest that repeats with the length."""
    before, after = elements_of(old, array_type), elements_of(new, array_type)
    scale = after.element_size / before.element_size
    largest = max(row.bytes - (row.count - 1) * array_size(old, before, 0), array_size(old, before, 0))
    rests = [
        array_size(new, after, length) - scale * size
        for length in range(max(old.machine.alignment, new.machine.alignment))
        if (size := array_size(old, before, length)) <= largest
    ]
    low, high = (scale * row.bytes + row.count * rest for rest in (min(rests), max(rests)))
    least = row.count * array_size(new, after, 0)
    return _aligned(max(low, least), max(high, least), new)


def of_instances(row: HistogramRow, old: VM, new: VM, *, of_one_size: bool) -> Range:
    """The fields may be all references or all primitives, and may end anywhere in the last unit of alignment."""
    if _rules(old) == _rules(new):
        return row.bytes, row.bytes
    before, after = old.machine, new.machine
    scales = (1, after.reference_size / before.reference_size, after.word_size / before.word_size)
    room = max(row.bytes / row.count - old.header.size, 0)
    old_gaps, new_gaps = (0 if vm.placement.name == _TIGHT_PLACEMENT else min(_GAPS, room) for vm in (old, new))
    low = new.header.size + max(room - old_gaps - (before.alignment - 1), 0) * min(scales)
    high = new.header.size + room * max(scales) + new_gaps
    if of_one_size and row.bytes % (row.count * before.alignment) == 0:
        return row.count * align_up(ceil(low), after.alignment), row.count * align_up(ceil(high), after.alignment)
    return _aligned(row.count * low, row.count * (high + after.alignment), new)


def of_stack_chunks(row: HistogramRow, old: VM, new: VM, old_size: int, new_size: int) -> Range:
    """The sizes are those of an empty chunk. Frames keep their words, and have a bit for each reference's room."""
    before, after = (vm.machine.word_size * (1 + 1 / (8 * vm.machine.reference_size)) for vm in (old, new))
    middle = row.count * new_size + max(row.bytes - row.count * old_size, 0) * after / before
    rounding = row.count * 2 * (8 + max(old.machine.alignment, new.machine.alignment))
    return _aligned(max(middle - rounding, 0), middle + rounding, new)


def _aligned(low: float, high: float, vm: VM) -> Range:
    """A sum of objects is a multiple of the alignment, as each of them is."""
    unit = vm.machine.alignment
    least = align_up(floor(low), unit)
    return least, max(ceil(high) // unit * unit, least)


def _rules(vm: VM) -> tuple[object, ...]:
    machine = vm.machine
    return vm.header.size, machine.word_size, machine.reference_size, machine.alignment, vm.placement.name
