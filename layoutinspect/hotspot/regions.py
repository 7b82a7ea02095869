"""G1's regions."""

from layoutinspect.hotspot.releases import MIB, facts
from layoutinspect.vm.machine import Machine, align_up

_WANTED_REGIONS = 2048
REGION_SIZES = tuple(MIB << shift for shift in range(6))
"""Those that G1 picks by itself."""


def region_size(machine: Machine) -> int | None:
    """None on another collector. Where the release counts -Xms, an unstated one is taken to be small."""
    return _region_size(machine, 0) if machine.flags.get("UseG1GC") else None


def states_region_size(machine: Machine) -> bool:
    """If not, it depends on the host's memory."""
    is_settled = _region_size(machine, 0) == _region_size(machine, machine.heap.size - 1)
    return bool(machine.flags.get("G1HeapRegionSize") or (machine.flags.get("MaxHeapSize") and is_settled))


def occupied(size: int, region: int) -> int:
    """An object of more than half a region is humongous, and gets whole regions of its own."""
    return align_up(size, region) if size > region // 2 else size


def _region_size(machine: Machine, default_initial_heap: int) -> int:
    from_largest_heap, heap = facts(machine.release).g1_sizes_regions_from_largest_heap, machine.heap.size
    if not from_largest_heap:
        heap = (heap + int(machine.flags.get("InitialHeapSize", default_initial_heap))) // 2
    wanted = max(int(machine.flags.get("G1HeapRegionSize", 0)) or min(heap // _WANTED_REGIONS, REGION_SIZES[-1]), MIB)
    return 1 << ((wanted - 1).bit_length() if from_largest_heap else wanted.bit_length() - 1)
