"""The Serial collector: a young generation that is copied, and an old one that is compacted."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from itertools import accumulate, pairwise

from layoutinspect.hotspot.heap_settings import young_generation
from layoutinspect.hotspot.releases import facts
from layoutinspect.vm.collectors import Collector

_OLDEST = 15  # the age has four bits
_CARD_SIZE = 512


class Generational(Collector):
    """`space` is eden. Survivors are in one of two further spaces, and the other is empty."""

    name = "generational"
    summary = "as Serial: eden and two survivor spaces, tenuring by age, a card table, and a compacted old generation"

    def attach(self) -> None:
        heap, flags = self.heap, self.machine.flags
        eden, survivor = young_generation(flags, heap.end - heap.start, self.machine.alignment)
        bounds = [*accumulate((heap.start, eden, survivor, survivor)), heap.end]
        self.space, self._from, self._to, self._old = (heap.space(*each) for each in pairwise(bounds))
        self._young = range(heap.start, self._old.start)
        self.largest = eden
        self._max_threshold = 0 if flags.get("AlwaysTenure") else int(flags.get("MaxTenuringThreshold", _OLDEST))
        if flags.get("NeverTenure"):
            self._max_threshold = facts(self.machine.release).threshold_of_never_tenure
        self._threshold = self._max_threshold
        self._desired = survivor * int(flags.get("TargetSurvivorRatio", 50)) // 100
        self._dirty: defaultdict[int, set[int]] = defaultdict(set)
        """The card table. Each dirty card has the objects that were written on it, so that none is searched for."""
        self._is_crowded = False
        """Whether the last full collection had to leave objects in the young generation."""
        self._counts = dict.fromkeys(("young_collections", "full_collections", "bytes_promoted", "cards_scanned"), 0)

    def write_barrier(self, holder: int, slot: int) -> None:
        if holder >= self._old.start:
            self._dirty[slot // _CARD_SIZE].add(holder)

    def overflow(self, size: int) -> int | None:
        return self._old.allocate(size) if size > self.largest or self._is_crowded else None

    def collect(self, full: bool) -> None:
        if full or self._is_crowded or not self._collect_young():
            self._collect_all()

    def metrics(self) -> Mapping[str, float]:
        return {**self._counts, "tenuring_threshold": self._threshold}

    def _collect_young(self) -> bool:
        """False if the old generation has no room for what must be promoted."""
        heap = self.heap
        remembered = [
            target
            for card, holders in self._dirty.items()
            for holder in holders
            for target in heap.references(holder, range(card * _CARD_SIZE, (card + 1) * _CARD_SIZE)).values()
        ]
        live = heap.trace(heap.roots() + remembered, self._young)
        ages = heap.ages(live)
        promoted = [address for address in live if ages[address] >= self._threshold]
        promoted += self._to.receive(address for address in live if ages[address] < self._threshold)
        if self._old.receive(promoted):
            return False
        copied = live.keys() - promoted
        heap.grow_older(copied)
        self._counts["young_collections"] += 1
        self._counts["bytes_promoted"] += sum(live[address] for address in promoted)
        self._counts["cards_scanned"] += len(self._dirty)

        # A card stays dirty, or becomes so, if it has a reference to an object that is still young.
        self._dirty.clear()
        for holder, slot in heap.referrers(copied):
            if holder not in copied:
                moved = heap.destination(holder)
                self.write_barrier(moved, moved + slot - holder)

        bytes_by_age: Counter[int] = Counter()
        for address in copied:
            bytes_by_age[ages[address] + 1] += live[address]
        self._set_threshold(bytes_by_age)
        self.space.clear()
        self._from.clear()
        self._from, self._to = self._to, self._from
        return True

    def _set_threshold(self, bytes_by_age: Counter[int]) -> None:
        """The first age at which the survivors take more than their share of the space."""
        totals = enumerate(accumulate(bytes_by_age[age] for age in range(_OLDEST + 1)))
        crowded = (age for age, total in totals if total > self._desired)
        self._threshold = min(next(crowded, self._max_threshold), self._max_threshold)

    def _collect_all(self) -> None:
        heap = self.heap
        live = heap.trace(heap.roots())
        heap.reset_ages(live)
        self._to.clear()
        self._old.compact(self._old.among(live))
        self._is_crowded = False
        for space in (self.space, self._from):
            left = self._old.receive(sorted(space.among(live)))
            space.compact(left)
            self._is_crowded |= bool(left)
        self._dirty.clear()
        self._counts["full_collections"] += 1
