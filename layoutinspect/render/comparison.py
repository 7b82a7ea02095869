"""One class on several VMs, with equal layouts merged and runs of padding fields folded."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from msgspec.structs import replace

from layoutinspect.inspection.show import Explained, Shown
from layoutinspect.layout.regions import Region
from layoutinspect.render.words import simple_name
from layoutinspect.vm.model import VM
from layoutinspect.vm.records import ClassLayout

_PADDING_NAME = re.compile(r"[_$]*(?:[pq]_?[0-9][0-9a-f]*|b[0-9]{3}|\w*pad\w*)", re.IGNORECASE)
_SHORTEST_RUN = 4


class Variant(NamedTuple):
    """One layout of a class, and the VMs that share it."""

    explained: Explained
    vms: list[VM]
    notes: dict[str, list[VM]]


def title(layout: ClassLayout) -> str:
    if layout.elements is None:
        return layout.name
    return layout.name.replace("[]", f"[{layout.elements.length}]", 1)


def variants_by_class(results: Sequence[Shown]) -> dict[str, list[Variant]]:
    classes: dict[str, dict[object, Variant]] = {}
    for result in results:
        for each in result.classes:
            extents = tuple((region.offset, region.size, region.kind, region.field) for region in each.regions)
            variants = classes.setdefault(title(each.layout), {})
            variant = variants.setdefault((extents, each.spare, each.size_before), Variant(each, [], {}))
            variant.vms.append(result.vm)
            for note in each.notes:
                variant.notes.setdefault(note, []).append(result.vm)
    return {name: list(variants.values()) for name, variants in classes.items()}


def folded(regions: Sequence[Region]) -> Iterator[Region]:
    """A run of fields named like padding becomes one region, whose text says how many there were."""
    for key, group in groupby(regions, _padding_run):
        run = list(group)
        first, last = run[0].field, run[-1].field
        if key and first and last and len(run) >= _SHORTEST_RUN:
            size = last.end - first.offset
            merged = replace(first, name=f"{first.name} .. {last.name}", size=size)
            yield Region(first.offset, size, "field", f"{len(run)} padding fields", merged)
        else:
            yield from run


def _padding_run(region: Region) -> tuple[str, str] | None:
    field = region.field
    if field is None or field.descriptor not in ("B", "I", "J"):
        return None
    in_padding_class = "Pad" in simple_name(field.declared_by) and field.name[-1:].isdigit()
    return (field.declared_by, field.type) if in_padding_class or _PADDING_NAME.fullmatch(field.name) else None
