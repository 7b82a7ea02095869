"""The fields of a value class as one block, and that block inside a holder or an array."""

from msgspec.structs import replace

from layoutinspect.layout.contract import flat_fault
from layoutinspect.vm.flattening import FlatRequest, Flattening, Payload
from layoutinspect.vm.model import VM
from layoutinspect.vm.records import EMPTY, NULL_MARKER, ClassLayout, PlacedField


def payload_of(layout: ClassLayout, inherited: tuple[Payload, ...], may_tear: bool) -> Payload:
    start = layout.fields[0].offset
    fields = tuple(
        moved(field, -start) for field in layout.fields if not (field.injected and field.name == NULL_MARKER)
    )
    marker = next((field.offset - start for field in layout.fields if field.null_marker), None)
    alignment = max(field.alignment or field.size for field in fields)
    return Payload(layout.name, fields, fields[-1].end, alignment, marker, inherited, may_tear)


def stored(vm: VM, request: FlatRequest, reference: PlacedField) -> PlacedField:
    """What the VM's policy makes of a reference at offset 0."""
    policy, payload = vm.policy(Flattening), request.payload
    with vm.calling(policy):
        flat = policy.flatten(request)
    if fault := flat_fault(request, flat):
        raise vm.blame(policy, f"flattened {payload.name} wrongly: {fault}")
    if isinstance(flat, str):
        return replace(reference, not_flat=flat)
    parts = tuple(replace(field, null_marker=False) for field in payload.fields)
    if flat.null_marker is not None:
        parts = with_null_marker(parts, payload.name, flat.null_marker)
    return replace(reference, size=flat.size, flat=True, fields=parts, alignment=flat.alignment)


def with_null_marker(fields: tuple[PlacedField, ...], declared_by: str, offset: int) -> tuple[PlacedField, ...]:
    if fields[0].name == EMPTY and fields[0].offset == offset:
        return (replace(fields[0], null_marker=True),)
    marker = PlacedField(NULL_MARKER, declared_by, "boolean", offset, 1, True, "Z", null_marker=True)
    return tuple(sorted((*fields, marker), key=lambda field: field.offset))


def moved(field: PlacedField, by: int) -> PlacedField:
    return replace(field, offset=field.offset + by, fields=tuple(moved(part, by) for part in field.fields))


def nesting(fields: tuple[PlacedField, ...]) -> int:
    return max((1 + nesting(field.fields) for field in fields if field.flat), default=0)
