"""Which objects are left on a VM that flattens values into their holders. This needs neither numpy nor numba."""

from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import Any

from layoutinspect.graph.model import Type
from layoutinspect.vm.records import ClassLayout

INLINED, REFERRED_TO = 1, 2
"""Bits. A value that is only inlined is no object any more."""


def flat_slots(types: Sequence[Type], layout_of: Callable[[Type], ClassLayout | None]) -> tuple[list[int], list[bool]]:
    """Where each type's flags start; and the flags: whether its elements are flat, and then each reference."""
    flags = []
    for type_ in types:
        layout = layout_of(type_)
        flat = {(each.declared_by, each.name) for each in layout.fields if each.flat} if layout else ()
        has_flat_elements = bool(layout and layout.elements and layout.elements.flat)
        flags.append([has_flat_elements, *((each.declared_by, each.name) in flat for each in type_.references)])
    return list(accumulate(map(len, flags), initial=0)), [flag for some in flags for flag in some]


def mark_uses(type_of: Any, starts: Any, targets: Any, flag_starts: Any, flags: Any, uses: Any) -> None:
    """Sets the bits of each object. For a large graph it is compiled, and for a small one it runs on lists."""
    for source in range(len(type_of)):
        first, after, end = flag_starts[type_of[source]], flag_starts[type_of[source] + 1], starts[source + 1]
        for slot in range(starts[source], end):
            from_end = end - slot
            is_flat = flags[after - from_end] if from_end < after - first else flags[first]
            uses[targets[slot]] |= INLINED if is_flat else REFERRED_TO
