"""What G1 gives to an array of over half a region, in words."""

from layoutinspect.caveats import Caveat
from layoutinspect.hotspot.regions import occupied, states_region_size
from layoutinspect.hotspot.releases import MIB
from layoutinspect.vm.machine import Machine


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
