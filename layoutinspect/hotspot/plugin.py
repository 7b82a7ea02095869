"""HotSpot registers through the same hooks as any other plugin."""

from layoutinspect.hotspot.family import HotSpot
from layoutinspect.hotspot.fill_holes import FillHoles
from layoutinspect.hotspot.flattening import AtomicFlattening
from layoutinspect.hotspot.garbage_first import Regions
from layoutinspect.hotspot.generational import Generational
from layoutinspect.hotspot.group_by_size import GroupBySize
from layoutinspect.hotspot.headers import ClassicHeader, CompactHeader
from layoutinspect.hotspot.heap_policies import Bump, Direct, MarkCompact
from layoutinspect.hotspot.marks import CompactMark, HotSpotMark
from layoutinspect.vm.hooks import hookimpl
from layoutinspect.vm.policies import Policy, VMFamily


@hookimpl
def layoutinspect_policies() -> list[type[Policy]]:
    return [
        ClassicHeader,
        CompactHeader,
        GroupBySize,
        FillHoles,
        HotSpotMark,
        CompactMark,
        Bump,
        Direct,
        MarkCompact,
        Generational,
        Regions,
        AtomicFlattening,
    ]


@hookimpl
def layoutinspect_vms() -> list[type[VMFamily]]:
    return [HotSpot]
