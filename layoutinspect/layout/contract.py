"""What every placement and flattening must satisfy, whoever wrote the policy."""

from layoutinspect.vm.flattening import Flat, FlatRequest
from layoutinspect.vm.records import EMPTY, ClassRequest, Placement


def placement_fault(request: ClassRequest, placement: Placement) -> str | None:
    """The first overlap, misalignment or overrun, in words."""
    if len(placement.offsets) != len(request.fields):
        return f"it gave {len(placement.offsets)} offsets for {len(request.fields)} fields"
    if not all(isinstance(number, int) for number in (*placement.offsets, placement.end)):
        return "offsets must be whole numbers"
    stretches = [(0, request.parent.header_size, "the header")]
    stretches += ((field.offset, field.size, f"the inherited field {field.name}") for field in request.parent.fields)
    stretches += ((offset, size, "padding") for offset, size in placement.padding)
    for field, offset in zip(request.fields, placement.offsets, strict=True):
        if offset < 0 or offset % (field.alignment or field.size):
            wanted = field.alignment or "its size"
            return f"the {field.size}-byte field {field.name} is at {offset}, which is not aligned to {wanted}"
        stretches.append((offset, field.size, f"the field {field.name}"))
    if placement.null_marker is not None and placement.null_marker != _empty_byte(request, placement):
        stretches.append((placement.null_marker, 1, "the null marker"))
    end, previous = 0, ""
    for offset, size, what in sorted(stretches):
        if offset < end:
            return f"{what} at {offset} overlaps {previous}"
        end, previous = offset + size, what
    if placement.end < end:
        return f"{previous} ends at {end}, beyond the stated end of {placement.end}"
    return None


def _empty_byte(request: ClassRequest, placement: Placement) -> int | None:
    return next((at for field, at in zip(request.fields, placement.offsets, strict=True) if field.name == EMPTY), None)


def flat_fault(request: FlatRequest, flat: object) -> str | None:
    """What keeps an answer of a flattening policy from holding the value."""
    if not isinstance(flat, Flat):
        return None if flat and isinstance(flat, str) else f"it gave {flat!r}, which is neither a Flat nor a reason"
    payload, marker = request.payload, flat.null_marker
    if not all(isinstance(number, int) for number in (flat.size, flat.alignment, marker or 0)):
        return "sizes and offsets must be whole numbers"
    if flat.size < payload.size:
        return f"{flat.size} bytes cannot hold its {payload.size}"
    if flat.alignment not in (1, 2, 4, 8) or flat.alignment < payload.alignment:
        return f"the alignment is {flat.alignment}, and not a power of two from {payload.alignment} to 8"
    if marker is None:
        return "it can be null, and has no null marker" if request.nullable else None
    if not 0 <= marker < flat.size:
        return f"the null marker at {marker} is outside its {flat.size} bytes"
    covered = (field.name for field in payload.fields if field.offset <= marker < field.end and field.name != EMPTY)
    return next((f"the null marker at {marker} overlaps the field {name}" for name in covered), None)
