"""What G1 gives to an array of over half a region, in words."""

from collections.abc import Iterable
from typing import NamedTuple

from layoutinspect.caveats import Caveat
from layoutinspect.hotspot.regions import REGION_SIZES, occupied, region_size, states_region_size
from layoutinspect.hotspot.releases import MIB
from layoutinspect.vm.machine import Machine
from layoutinspect.vm.records import Elements

LEAST_HUMONGOUS = REGION_SIZES[0] // 2


class LargeArray(NamedTuple):
    size: int
    elements: Elements


def among(arrays: Iterable[LargeArray], machine: Machine) -> tuple[int, list[str]]:
    """The bytes that stay empty in their regions, and notes on that."""
    region = region_size(machine)
    losses = [(occupied(each.size, region) - each.size, each) for each in arrays] if region else []
    if not region or not (lost := sum(loss for loss, _ in losses)):
        return 0, []
    _, (size, elements) = max(losses, key=lambda pair: pair[0])
    worst = f"A {elements.type}[] of {size:,} bytes {in_regions(size, elements.offset, elements.element_size, region)}"
    total = f"It takes {lost:,} more bytes of heap than its size. {worst}"
    return lost, [total, *(each.text for each in caveats(machine))]


def in_regions(size: int, base: int, element_size: int, region: int) -> str:
    """Of an array that occupies more than its size."""
    taken = occupied(size, region)
    fewer = taken - region or region // 2
    length = (fewer - base) // element_size
    gain = "take one region less" if taken > region else "share a region with other objects"
    return (
        f"occupies {taken:,} bytes, of which {taken - size:,} stay empty: G1 gives it whole regions of"
        f" {region // MIB} MiB. With at most {length:,} elements it would {gain}."
    )


def caveats(machine: Machine) -> list[Caveat]:
    text = "The size of G1's regions depends on the host's memory; state -Xms and -Xmx to know it."
    return [] if states_region_size(machine) else [Caveat("assumed", text)]
