"""The references of a graph as kernels see them."""

from typing import Any, NamedTuple

import numpy as np

from layoutinspect.graph.compiled import Indexes, helper

ELEMENT = 0
"""The label of an array's element, and of a root."""


class Links(NamedTuple):
    """An object has a slot for each element or member that is a reference, null or not. A label names the member."""

    type_of: Indexes
    starts: Indexes
    """An object's slots run from its start to that of the next."""
    targets: Indexes
    """By slot."""
    label_starts: Indexes
    """By type, as `starts` is by object."""
    labels: Indexes


LINKS = "UniTuple(u4[::1], 5)"
"""For a kernel's signature. It takes `tuple(links)`."""


@helper
def label_at(links: tuple[Indexes, ...], source: Any, slot: Any) -> Any:
    type_of, starts, _, label_starts, labels = links
    type_ = type_of[source]
    at = np.int64(label_starts[type_ + 1]) + np.int64(slot) - np.int64(starts[source + 1])  # members are the last slots
    return labels[at] if at >= label_starts[type_] else ELEMENT


@helper
def counts(label_strength: Any, source_strength: Any, target_strength: Any) -> Any:
    """Whether a reference has a part in keeping its target, which it has not if a stronger path does that."""
    return max(label_strength, source_strength) == target_strength
