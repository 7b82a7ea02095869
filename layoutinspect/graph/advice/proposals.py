"""A change to a heap, in terms that can be priced on any VM, alone or with others."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import ClassVar, NamedTuple

from layoutinspect.graph.advice.survey import Survey
from layoutinspect.graph.compiled import Indexes, Numbers
from layoutinspect.graph.model import Member
from layoutinspect.vm.model import VM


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
    kind: str = field(default="", init=False)


class Adviser(ABC):
    """One kind of advice. It only proposes: what saves too little is dropped, and the rest is priced and ranked."""

    name: ClassVar[str]
    """The `kind` of its advice."""

    @abstractmethod
    def propose(self, survey: Survey, vm: VM) -> Iterable[Proposal]: ...
