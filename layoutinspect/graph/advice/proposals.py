"""A change to a heap, in terms that can be priced on any VM, alone or with others."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from layoutinspect.classfile.descriptors import PRIMITIVE_SIZES
from layoutinspect.graph.model import Member
from layoutinspect.vm.model import VM
from layoutinspect.vm.policies import Extension

if TYPE_CHECKING:  # listing the plugins must not load the kernels
    from layoutinspect.graph.advice.survey import Survey
    from layoutinspect.graph.compiled import Indexes, Numbers
    from layoutinspect.graph.objects import Objects


class Redirect(NamedTuple):
    """References that lead elsewhere, or nowhere if the target is 0. What they alone kept is freed."""

    slots: Indexes
    targets: Indexes


class Resize(NamedTuple):
    """Objects that become arrays of these lengths."""

    objects: Indexes
    element: str
    """A descriptor."""
    lengths: Numbers


@dataclass(eq=False)
class Proposal:
    holder: Member | None
    seen: str
    change: str
    """Both in whole sentences, and free of the heap's contents."""
    values: str = ""
    """A sentence with contents, which is printed only if they were asked for."""
    becomes: str | None = None
    """The holder's new descriptor, or "" to take it out of its class."""
    kept_by: Indexes | None = None
    """The instances that still need the holder, and get it from a subclass."""
    redirects: Sequence[Redirect] = ()
    resizes: Sequence[Resize] = ()
    between_objects: int = 0
    """Bytes that are won back outside any object."""
    vm: VM | None = None
    """Another to run on."""
    lesser: Proposal | None = None
    """A safer part of it. The text tells its `change`, as the subject of a sentence, and what that saves."""
    kind: str = field(default="", init=False)


class Adviser(Extension):
    """One kind of advice, which its `name` names. It only proposes; the pricing is done for it."""

    kind = "advice"

    @abstractmethod
    def propose(self, survey: Survey, vm: VM) -> Iterable[Proposal]: ...


def array_sizes(vm: VM, element: str, lengths: Objects) -> Numbers:
    width = PRIMITIVE_SIZES.get(element, vm.machine.reference_size)
    ends: Numbers = vm.header.array_base(width) + width * lengths.astype(np.int64)
    return ends + -ends % vm.machine.alignment
