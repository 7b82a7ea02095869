"""The mark words of other releases, for any VM whose header has room for them, and two other headers."""

from collections.abc import Mapping, Sequence

import layoutinspect as li


class Mark32(li.HotSpotMark):
    name = "mark-32bit"
    summary = "the 32-bit word of JDK 17: a 25-bit hash, stack locks"
    release, word_size = 17, 4


class MarkBiased(li.HotSpotMark):
    name = "mark-biased"
    summary = "the 64-bit word of JDK 11: biased from the start, then stack locks"
    release, word_size = 11, 8


class MarkStackLocking(li.HotSpotMark):
    name = "mark-stack-locking"
    summary = "the 64-bit word of JDK 21: no bias, stack locks"
    release, word_size = 21, 8


class MarkLightweight(li.HotSpotMark):
    name = "mark-lightweight"
    summary = "the 64-bit word of JDK 25: the hash at bit 11, lightweight locks"
    release, word_size = 25, 8


class ClassFirstHeader(li.HeaderFormat):
    name = "class-first"
    summary = "the class pointer at offset 0, as in Android's ART, and then a 32-bit mark word"
    mark_format = Mark32.name

    def parts(self) -> Sequence[li.HeaderPart]:
        pointer = self.machine.class_pointer_size
        return [li.HeaderPart("class", 0, pointer), li.HeaderPart("mark", pointer, 4)]


class Lilliput2Header(li.HeaderFormat):
    name = "lilliput2"
    summary = "speculative: a 4-byte header, after the Lilliput 2 prototype"
    mark_format = "lilliput2-mark"

    def parts(self) -> Sequence[li.HeaderPart]:
        return [li.HeaderPart("mark and class", 0, 4)]


class Lilliput2Mark(li.MarkFormat):
    """The word only says that a hash was taken. A hashed object gains a field for it when it moves."""

    name = "lilliput2-mark"
    summary = "speculative: a 19-bit class id, and two bits in place of the hash"
    size = 4
    grows_when_moved = True

    def states(self) -> Mapping[li.State, li.WordLayout]:
        fields = li.Bits("class", 13, 19), li.Bits("hashed", 11, 2), li.Bits("age", 3, 4)
        return {
            "unlocked": li.WordLayout(0b11, 0b01, fields),
            "fast-locked": li.WordLayout(0b11, 0b00, fields),
            "inflated": li.WordLayout(0b11, 0b10, fields),
        }


@li.hookimpl
def layoutinspect_policies() -> list[type[li.Policy]]:
    return [Mark32, MarkBiased, MarkStackLocking, MarkLightweight, ClassFirstHeader, Lilliput2Header, Lilliput2Mark]
