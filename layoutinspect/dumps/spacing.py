"""What the addresses in a dump tell. HotSpot uses them as identifiers, and most collectors dump in their order."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from itertools import pairwise
from typing import NamedTuple

from layoutinspect.dumps.sizes import Sizes, array_size, stack_chunk_size
from layoutinspect.errors import InputError
from layoutinspect.hprof.census import STACK_CHUNK, Census, Neighbour
from layoutinspect.layout.statics import MIRROR_CLASS

_ENOUGH_SAMPLES = 8
_CONTENDED_PADDING = 240
"""Two paddings of the default width, less a gap that they may swallow."""

_FEWEST_HOLES = 50
_LARGEST_HOLE = 1 << 16
_SMALLEST_REGION = 1 << 20


class Spaced(NamedTuple):
    class_id: int
    size: int
    spacing: int
    samples: int

    @property
    def is_padded(self) -> bool:
        return self.samples >= _ENOUGH_SAMPLES and self.spacing - self.size >= _CONTENDED_PADDING


class Dormant(NamedTuple):
    """The mirrors that class data sharing maps in for classes that were never loaded. A dump leaves them out."""

    number: int = 0
    bytes: int = 0


def spaced(census: Census, sizes: Sizes) -> Iterator[Spaced]:
    """Each class of one size that has an instance with another object above it."""
    for class_id, instances in census.instances.items():
        if instances.spaced and census.names.get(class_id) not in (MIRROR_CLASS, STACK_CHUNK):
            with suppress(InputError):
                yield Spaced(class_id, sizes.instance(class_id).size, instances.spacing, instances.spaced)


def misfits(census: Census, sizes: Sizes) -> int:
    """The classes whose instances would overlap, or would all be followed by a gap."""
    return sum(
        each.spacing < each.size
        or (each.spacing > each.size and each.samples >= _ENOUGH_SAMPLES and census.in_address_order)
        for each in spaced(census, sizes)
    )


def dormant_mirrors(census: Census, sizes: Sizes) -> Dormant:
    """They are the holes among the archive's objects, which are packed tight."""
    if not census.in_address_order or not census.archive_neighbours:
        return Dormant()
    try:
        size_at, bare = _sizes_by_address(census, sizes), sizes.bare_mirror().size
    except InputError:
        return Dormant()
    pairs = pairwise(sorted(size_at))
    holes = [hole for at, following in pairs if (hole := following - at - size_at[at]) and following % _SMALLEST_REGION]
    mirrors = [hole for hole in holes if bare <= hole <= _LARGEST_HOLE]
    single = [hole for hole in mirrors if hole < 2 * bare]
    if len(mirrors) < max(_FEWEST_HOLES, 0.9 * len(holes)) or not single:  # dead objects, and not an archive
        return Dormant()
    usual = sum(single) / len(single)
    return Dormant(sum(min(max(round(hole / usual), 1), hole // bare) for hole in mirrors), sum(mirrors))


def _sizes_by_address(census: Census, sizes: Sizes) -> dict[int, int]:
    vm, neighbours = sizes.vm, census.archive_neighbours

    @cache
    def size_of(each: Neighbour) -> int:
        if isinstance(each.type, str):
            return array_size(vm, sizes.elements(each.type), each.length)
        layout = sizes.instance(each.type)
        return stack_chunk_size(vm, layout, each.length) if layout.name == STACK_CHUNK else layout.size

    lowest, highest = min(neighbours), max(neighbours)
    mirrors = {at: sizes.mirror(dumped)[0] for at, dumped in census.classes.items() if lowest <= at <= highest}
    return dict(zip(neighbours, map(size_of, neighbours.values()), strict=True)) | mirrors
