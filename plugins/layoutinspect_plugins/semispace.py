"""`+semispace`: the work depends only on what survives, and the price is half of the heap."""

import layoutinspect as li


class Semispace(li.Collector):
    name = "semispace"
    summary = "two halves; copies what the roots reach into the empty one, and then uses that"

    def attach(self) -> None:
        start, alignment = self.heap.start, self.machine.alignment
        half = (self.heap.end - start) // 2 // alignment * alignment
        self.space = self.heap.space(start, start + half)
        self._empty = self.heap.space(start + half, start + 2 * half)

    def collect(self, full: bool) -> None:
        live = self.heap.trace(self.heap.roots())
        self.heap.grow_older(live)
        if self._empty.receive(live):  # they have grown by their hashes, or the allocator packs them worse
            self._empty.clear()
            self.space.compact(live)
        else:
            self.space.clear()
            self.space, self._empty = self._empty, self.space


@li.hookimpl
def layoutinspect_policies() -> list[type[li.Policy]]:
    return [Semispace]
