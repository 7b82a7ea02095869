"""`+coloured-pointers`: as in ZGC, some bits of a pointer tell what the collector last did about its object."""

from collections.abc import Collection, Mapping

import layoutinspect as li

_MARKED_0, _MARKED_1, _REMAPPED = (1 << bit for bit in (60, 61, 62))


class ColouredPointers(li.AccessMode):
    """A new pointer is remapped. Collections mark with two colours in turn, so that none has to clear the marks.

    ZGC mends each stale pointer when it is loaded. Here a collection mends them all, so they can still be compared.
    """

    name = "coloured-pointers"
    summary = "as in ZGC: three high bits of each pointer are a colour, which every access masks off"
    colour_mask = _MARKED_0 | _MARKED_1 | _REMAPPED

    _marked = _MARKED_1
    _recoloured = 0

    def create(self, address: int, class_word: int) -> int:
        return address | _REMAPPED

    def resolve(self, pointer: int) -> int:
        return pointer & ~self.colour_mask

    def retain(self, live: Collection[int]) -> None:
        self._marked ^= _MARKED_0 | _MARKED_1

    def relocate(self, pointer: int, address: int) -> int:
        self._recoloured += 1
        return address | self._marked

    def metrics(self) -> Mapping[str, float]:
        return {"pointers_recoloured": self._recoloured}


@li.hookimpl
def layoutinspect_policies() -> list[type[li.Policy]]:
    return [ColouredPointers]
