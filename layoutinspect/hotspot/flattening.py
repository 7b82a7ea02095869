"""HotSpot's flattening: a value is flat if no thread can ever see half of one write."""

from collections.abc import Mapping

from layoutinspect.hotspot.releases import UNMARKED_VALUES
from layoutinspect.vm.flattening import Flat, FlatRequest, Flattening, Payload
from layoutinspect.vm.machine import FlagValue, Machine
from layoutinspect.vm.records import parts_of

_LARGEST_ATOMIC = 8
_NULLABLE_ATOMIC = "UseNullableAtomicValueFlattening"
_NULLABLE_NON_ATOMIC = "UseNullableNonAtomicValueFlattening"
_NULL_FREE_ATOMIC = "UseNullFreeAtomicValueFlattening"
_NULL_FREE_NON_ATOMIC = "UseNullFreeNonAtomicValueFlattening"


def keeps_null_marker(flags: Mapping[str, FlagValue], name: str, marked_size: int) -> bool:
    """Only a class that can be flat where it may be null has one."""
    is_atomic = marked_size <= _LARGEST_ATOMIC and flags.get(_NULLABLE_ATOMIC, True)
    return name not in UNMARKED_VALUES and bool(is_atomic or flags.get(_NULLABLE_NON_ATOMIC, True))


def atomic_boundary(flags: Mapping[str, FlagValue], size: int, marked_size: int | None) -> int:
    """The widest single write that may copy a value, which is so many bytes without and with its null marker."""
    forms = (_NULL_FREE_ATOMIC, size), (_NULLABLE_ATOMIC, marked_size)
    sizes = (each for flag, each in forms if each and each <= _LARGEST_ATOMIC and flags.get(flag, True))
    return _atomic_size(max(sizes, default=1))


class AtomicFlattening(Flattening):
    name = "atomic-flattening"
    summary = "HotSpot with value classes: flat if one write of up to 8 bytes stores it, or if it never changes"

    def __init__(self, machine: Machine) -> None:
        super().__init__(machine)
        self._off = {name for name, value in machine.flags.items() if value is False}
        self._budget = int(machine.flags.get("FlatteningBudget", 1024))
        self._most_references = int(machine.flags.get("FlatArrayElementMaxOops", 4))

    def flatten(self, request: FlatRequest) -> Flat | str:
        if (switch := "UseArrayFlattening" if request.in_array else "UseFieldFlattening") in self._off:
            return _turned_off(switch)
        if request.volatile:
            return "the field is volatile"
        flat = self._nullable(request) if request.nullable else self._null_free(request)
        if isinstance(flat, str):
            return flat
        if request.in_array:
            references = sum(part.is_reference for part in parts_of(request.payload.fields))
            if references > self._most_references:
                return f"the value holds more references than -XX:FlatArrayElementMaxOops={self._most_references}"
        elif request.flat_so_far + flat.size > self._budget:
            return f"its {flat.size} bytes would take the class past -XX:FlatteningBudget={self._budget}"
        return flat

    def _nullable(self, request: FlatRequest) -> Flat | str:
        payload = request.payload
        if payload.null_marker is None:
            if _NULLABLE_NON_ATOMIC in self._off:
                return _turned_off(_NULLABLE_NON_ATOMIC)
            return f"HotSpot gives {payload.name} no null marker"
        size = payload.marked_size
        never_changes = request.strict_final and not request.holder_may_tear
        is_one_byte = size == 1 and not request.in_array
        if (never_changes or is_one_byte) and _NULLABLE_NON_ATOMIC not in self._off:
            return Flat(size, self._alignment(payload), payload.null_marker)
        return self._atomic(request, size, payload.null_marker, _NULLABLE_ATOMIC)

    def _null_free(self, request: FlatRequest) -> Flat | str:
        payload = request.payload
        if _NULL_FREE_NON_ATOMIC not in self._off and (payload.may_tear or _is_one_field(payload)):
            return Flat(payload.size, self._alignment(payload))
        if payload.may_tear:
            return _turned_off(_NULL_FREE_NON_ATOMIC)
        return self._atomic(request, payload.size, None, _NULL_FREE_ATOMIC)

    def _atomic(self, request: FlatRequest, size: int, null_marker: int | None, switch: str) -> Flat | str:
        if size > _LARGEST_ATOMIC:
            marker = "" if null_marker is None else " with its null marker"
            return f"the value needs {size} bytes{marker}, and one atomic write stores only {_LARGEST_ATOMIC}"
        if switch in self._off:
            return _turned_off(switch)
        if request.holder_may_tear:
            return "its holder is only loosely consistent"
        return Flat(_atomic_size(size), _atomic_size(size), null_marker)

    def _alignment(self, payload: Payload) -> int:
        """A flat field of a superclass counts with the alignment that its value has on the heap."""
        alignment = payload.alignment
        for each in payload.inherited:
            marked_size = None if each.null_marker is None else each.marked_size
            alignment = max(
                alignment, self._alignment(each), atomic_boundary(self.machine.flags, each.size, marked_size)
            )
        return alignment


def _atomic_size(size: int) -> int:
    """The narrowest single write that covers so many bytes."""
    return 1 << (size - 1).bit_length()


def _is_one_field(payload: Payload) -> bool:
    return len(list(parts_of(payload.fields))) == 1


def _turned_off(flag: str) -> str:
    return f"-XX:-{flag} is set"
