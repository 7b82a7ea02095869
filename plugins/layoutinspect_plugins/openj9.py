"""`--vm openj9`: Eclipse OpenJ9 as its documentation and source describe it. It was never held against a real one."""

import re
from collections.abc import Mapping, Sequence

import layoutinspect as li

_RELEASE = 25
_SLOT = 4
_GIB = 1 << 30
_COMPRESSED_UP_TO = 57 * _GIB
_MAX_HEAP = re.compile(r"(?:-X?mx|-XX:MaxHeapSize=)(.*)")
_COMPRESSION = {
    "-Xcompressedrefs": True,
    "-XX:+UseCompressedOops": True,
    "-Xnocompressedrefs": False,
    "-XX:-UseCompressedOops": False,
}
_NOT_MODELLED = re.compile(
    r"-d32|-Xlockword|-Xbootclasspath|-Xgcpolicy:(balanced|metronome)|-XXgc:|--patch-module=(java|jdk)\."
    r"|-XX:.?(UseCompactObjectHeaders|UseCompressed|ObjectAlignment|\w*Contended|CompactFields|FieldsAllocationStyle"
    r"|UseEmptySlotsInSupers|UseZGC|UseStringDeduplication)|-+(?i:x*mx|x(no)?compressedref)"
)
_HOST_SIZES_HEAP = li.Assumption(
    "The heap's size depends on the machine. This assumes at most 57 GiB; give -Xmx to be sure.", "-Xnocompressedrefs"
)


class OpenJ9(li.VMFamily):
    name = "openj9"
    summary = "Eclipse OpenJ9, unverified; takes -Xmx and -Xnocompressedrefs, and a release as in openj9-17"

    def accepts(self, base: str) -> bool:
        return bool(re.fullmatch(r"openj9(-[0-9]{1,2})?", base))

    def machine(self, base: str, flags: Sequence[str]) -> li.Machine:
        release = int(base.partition("-")[2] or _RELEASE)
        if not 8 <= release <= _RELEASE:
            raise li.VMError(f"OpenJ9 is modelled for Java 8 to {_RELEASE}")
        values = _values(flags)
        size = values.get("MaxHeapSize", _GIB)
        compressed = bool(values.get("UseCompressedOops", True)) and size <= _COMPRESSED_UP_TO
        is_sized_by_host = "MaxHeapSize" not in values and any(
            re.match(r"-XX:\w+RAMPercentage=", each) for each in flags
        )
        assumptions = (_HOST_SIZES_HEAP,) if compressed and is_sized_by_host else ()
        word = 4 if compressed else 8
        start = 2 * _GIB
        shift = max(0, (start + size - 1).bit_length() - 32) if compressed else 0
        return li.Machine(
            name="OpenJ9",
            release=release,
            policies={"header": OpenJ9Header.name, "placement": OpenJ9Placement.name},
            reference_size=word,
            class_pointer_size=word,
            alignment=max(8, 1 << shift),
            word_aligned_arrays=True,
            heap=li.HeapSettings(size=size, start=start, reference_shift=shift),
            flags=values,
            injections={"java.lang.Object": (li.Injection("lockword", "I" if compressed else "J"),)},
            notes=(
                "Every instance gets a lock word, although OpenJ9 leaves it out of some classes.",
                "JDK classes have the fields of OpenJDK's, which OpenJ9 replaces in part.",
                *(each.text for each in assumptions),
            ),
            assumptions=assumptions,
        )


def _values(flags: Sequence[str]) -> dict[str, int]:
    """By HotSpot's names, the last setting winning."""
    values: dict[str, int] = {}
    initial = 0
    for flag in flags:
        if match := _MAX_HEAP.fullmatch(flag):
            values["MaxHeapSize"] = _heap_size(flag, match[1])
        elif match := re.fullmatch(r"(?:-X?ms|-XX:InitialHeapSize=)([0-9].*)", flag):
            initial = _heap_size(flag, match[1])
        elif flag in _COMPRESSION:
            values["UseCompressedOops"] = _COMPRESSION[flag]
        elif match := re.fullmatch(r"-XX:ActiveProcessorCount=([1-9][0-9]{0,8})", flag):
            values["ActiveProcessorCount"] = int(match[1])
        elif flag in ("-XX:+CompactStrings", "-XX:-CompactStrings"):
            values["CompactStrings"] = "+" in flag
        elif _NOT_MODELLED.match(flag):
            raise li.VMError(f"{flag} is not part of the OpenJ9 model")
    if initial > values.get("MaxHeapSize", _COMPRESSED_UP_TO // 4):
        raise li.VMError("an initial heap (-Xms) this large needs an -Xmx that is no smaller")
    return values


def _heap_size(flag: str, text: str) -> int:
    match = re.fullmatch(r"([1-9][0-9]{0,14})([kmgt]?)", text.lower())
    if not match:
        raise li.VMError(f"{flag} needs a whole number, which may end in k, m, g or t")
    return li.align_up(int(match[1]) << 10 * " kmgt".index(match[2] or " "), 1024)


class OpenJ9Header(li.HeaderFormat):
    name = "openj9-header"
    summary = "one slot: the class, with flags in its low byte"
    mark_format = "openj9-flags"

    def parts(self) -> Sequence[li.HeaderPart]:
        return [li.HeaderPart("class and flags", 0, self.machine.class_pointer_size)]


class OpenJ9Flags(li.MarkFormat):
    """Locks and hashes live outside this word. A hashed object gains a slot when it moves; locking writes nothing."""

    name = "openj9-flags"
    summary = "a class slot with the age and the flags for hashed and moved, which locking leaves alone"
    grows_when_moved = True

    def __init__(self, machine: li.Machine) -> None:
        super().__init__(machine)
        self.size = machine.class_pointer_size

    def states(self) -> Mapping[li.State, li.WordLayout]:
        fields = li.Bits("class", 8, 8 * self.size - 8), li.Bits("age", 4, 4), li.Bits("hashed", 1, 2)
        return {"unlocked": li.WordLayout(0, 0, fields)}


class OpenJ9Placement(li.FieldPlacement):
    name = "openj9-slots"
    summary = "8-byte fields, references, then a 4-byte slot for each narrower field; one gap is back-filled"

    def place(self, request: li.ClassRequest) -> li.Placement:
        fields, parent = request.fields, request.parent
        taken = {field.offset + at for field in parent.fields for at in range(0, field.size, _SLOT)}
        backfill = next((at for at in range(parent.header_size, parent.end, _SLOT) if at not in taken), None)
        order = sorted(
            range(len(fields)), key=lambda at: 1 if fields[at].is_reference else 0 if fields[at].size == 8 else 2
        )
        end, offsets = parent.end, [0] * len(fields)
        if end % 8 and any(field.size == 8 for field in fields):
            backfill, end = backfill or end, end + _SLOT
        narrow = sorted((at for at in order if fields[at].size <= _SLOT), key=lambda at: fields[at].is_reference)
        if backfill and narrow:
            offsets[narrow[0]] = backfill
            order.remove(narrow[0])
        for at in order:
            offsets[at] = end
            end += max(fields[at].size, _SLOT)
        return li.Placement(offsets, end)

    def explain_gap(self, layout: li.ClassLayout, offset: int, following: li.PlacedField) -> str:
        return "a narrow field takes a whole slot" if offset % _SLOT else super().explain_gap(layout, offset, following)


@li.hookimpl
def layoutinspect_policies() -> list[type[li.Policy]]:
    return [OpenJ9Header, OpenJ9Flags, OpenJ9Placement]


@li.hookimpl
def layoutinspect_vms() -> list[type[li.VMFamily]]:
    return [OpenJ9]
