"""One resolved VM."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import TypeVar, cast

from layoutinspect.errors import LayoutInspectError, PluginError, VMError
from layoutinspect.vm.collectors import Collector
from layoutinspect.vm.heap_policies import Allocator
from layoutinspect.vm.machine import Confidence, Machine
from layoutinspect.vm.policies import FieldPlacement, HeaderFormat, Policy
from layoutinspect.vm.registry import Registered, Registry, crash_in_words

P = TypeVar("P", bound=Policy)

_DEFAULT_POLICIES = {"allocator": "bump", "access": "direct", "collector": "mark-compact"}
_CONFIDENCE_IN_WORDS = {
    "verified": "verified against real JVMs",
    "extrapolated": "extrapolated: no real JVM of this kind was measured",
    "unverified": "unverified: a model that was not held against a real VM",
}


class VM:
    """A machine and one policy of each kind. Any number of jobs can share it."""

    def __init__(self, spec: str, machine: Machine, chosen: Mapping[str, Registered], registry: Registry) -> None:
        self.spec = spec
        self.machine = machine
        self._registry = registry
        self._chosen = dict(chosen)
        self._policies = {kind: self._create(offer) for kind, offer in chosen.items()}
        self.header = self.policy(HeaderFormat)
        self.placement = self.policy(FieldPlacement)
        self._replaced = [offer.name for kind, offer in chosen.items() if offer.name != self._own_policy(kind)]
        if machine.has_value_classes and not self.placement.places_values:
            raise VMError(f'--vm "{spec}": +{self.placement.name} cannot work here: it does not place flat fields')
        self._check_header()
        for policy in list(self._policies.values()):
            self._check(policy)

    def __repr__(self) -> str:
        return f"VM({self.spec!r})"

    def policy(self, kind: Callable[..., P]) -> P:
        """By its base class, such as `Allocator`. The VM's own are made on first use."""
        base = cast(type[P], kind)
        if base.kind not in self._policies:
            name = self._implied_policy(base.kind) or self._own_policy(base.kind)
            offer = self._registry.find(lambda offer: (offer.name, offer.kind) == (name, base.kind))
            if offer is None:
                raise VMError(f'--vm "{self.spec}": it has no {base.kind} policy' + (f" called {name}" if name else ""))
            self._chosen[base.kind] = offer
            self._policies[base.kind] = self._check(self._create(offer))
        return cast(P, self._policies[base.kind])

    def fresh_policy(self, kind: Callable[..., P]) -> P:
        """A new instance, for the kinds that keep state."""
        return cast(P, self._create(self._chosen[self.policy(kind).kind]))

    def origin(self, policy: Policy | type[Policy]) -> str:
        return self._chosen[policy.kind].origin

    def blame(self, policy: Policy | type[Policy], fault: str) -> PluginError:
        return PluginError(f"the {policy.kind} policy {policy.name}, from {self.origin(policy)}, {fault}")

    def refusal(self, policy: Policy | type[Policy], reason: str) -> VMError:
        return VMError(f'--vm "{self.spec}": +{policy.name} cannot work here: {reason}')

    def blame_crash(self, policy: Policy | type[Policy], error: Exception) -> PluginError:
        return self.blame(policy, f"raised {crash_in_words(error)}")

    @contextmanager
    def calling(self, policy: Policy | type[Policy]) -> Iterator[None]:
        """Turns a crash inside a plugin into an error that names it."""
        try:
            yield
        except LayoutInspectError:
            raise
        except Exception as error:
            raise self.blame_crash(policy, error) from error

    @property
    def confidence(self) -> Confidence:
        return "unverified" if self._replaced else self.machine.confidence

    @property
    def description(self) -> str:
        """In plain words."""
        machine = self.machine
        traits = [
            machine.name,
            f"{machine.word_size * 8}-bit",
            f"{self.header.size}-byte header",
            f"{machine.reference_size}-byte references",
            f"{machine.alignment}-byte alignment",
            *(["preview features"] if machine.enables_preview else []),
            *(f"+{name}" for name in self._replaced),
        ]
        early = f"; an early build, {machine.early_build}, which may still change" if machine.early_build else ""
        return f"{', '.join(traits)} ({_CONFIDENCE_IN_WORDS[self.confidence]}{early})"

    def _create(self, offer: Registered) -> Policy:
        policy = cast(type[Policy], offer.provided)
        with self.may_refuse(policy):
            return policy(self.machine)

    def _check(self, policy: Policy) -> Policy:
        with self.may_refuse(policy):
            policy.check(self)
        return policy

    @contextmanager
    def may_refuse(self, policy: Policy | type[Policy]) -> Iterator[None]:
        try:
            with self.calling(policy):
                yield
        except VMError as error:
            raise self.refusal(policy, str(error)) from None

    def _own_policy(self, kind: str) -> str | None:
        if kind == "mark":
            return self.header.mark_format
        return self.machine.policies.get(kind, _DEFAULT_POLICIES.get(kind))

    def _implied_policy(self, kind: str) -> str | None:
        """A collector brings its allocator, and an allocator that reuses holes brings a collector that leaves them."""
        if kind in self.machine.policies:
            return None
        if kind == Allocator.kind and (Collector.kind in self._chosen or Collector.kind in self.machine.policies):
            return self.policy(Collector).allocator
        return "mark-sweep" if kind == Collector.kind and not self.policy(Allocator).compacts else None

    def _check_header(self) -> None:
        end = 0
        with self.calling(self.header):
            for part in self.header.parts():
                if part.offset != end or part.size <= 0:
                    raise self.blame(self.header, f"gave the part {part.name}, which overlaps or leaves a gap")
                end += part.size
            length_offset = self.header.array_length_offset()
            for size in (1, 2, 4, 8):
                base = self.header.array_base(size)
                if length_offset < end or base < length_offset + 4 or base % size:
                    raise self.blame(
                        self.header, f"puts {size}-byte array elements at {base}: overlapping or misaligned"
                    )
