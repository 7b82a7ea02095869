"""Array layouts."""

from layoutinspect.classfile.descriptors import PRIMITIVE_DESCRIPTORS, PRIMITIVE_SIZES
from layoutinspect.errors import InputError
from layoutinspect.layout.flat import moved
from layoutinspect.vm.machine import align_up
from layoutinspect.vm.model import VM
from layoutinspect.vm.policies import ARRAY_LENGTH_SIZE
from layoutinspect.vm.records import ClassLayout, Elements, PlacedField, parts_of

_MAX_INT = 2**31 - 1
_FLAT_ALIGNMENT = 8
"""Of the first flat element, however small it is."""


def element_size(vm: VM, element_type: str) -> int:
    return PRIMITIVE_SIZES.get(PRIMITIVE_DESCRIPTORS.get(element_type, ""), vm.machine.reference_size)


def max_array_length(vm: VM, element_type: str) -> int:
    """The longest array that the VM makes, however large the heap."""
    word, size = vm.machine.word_size, element_size(vm, element_type)
    words_per_step = max(vm.machine.alignment // word, 1)
    header_words = align_up(vm.header.array_base(size), word) // word
    addressable_words = ((1 << 8 * word) - 1) // word - header_words
    by_bytes = addressable_words // words_per_step * words_per_step * word // size
    return by_bytes if by_bytes <= _MAX_INT else (_MAX_INT - header_words) // words_per_step * words_per_step


def array_layout(vm: VM, element_type: str, length: int, element: PlacedField | None = None) -> ClassLayout:
    """`Layouts.array` knows the `element` too, without which no array is flat."""
    header = vm.header
    if element and element.flat:
        width, base = align_up(element.size, element.alignment), header.array_base(_FLAT_ALIGNMENT)
        parts = moved(element, base).fields
        used = sum(part.size for part in parts_of(parts))
        limit = min(_MAX_INT, max_array_length(vm, "long") * 8 // width)  # it is the size in words that is limited
    else:
        used = width = element_size(vm, element_type)
        base, parts, limit = header.array_base(width), (), max_array_length(vm, element_type)
    if not 0 <= length <= limit:
        raise InputError(f"{element_type}[{length}]: on {vm.machine.name} the length must be from 0 to {limit:,}")
    not_flat = element.not_flat if element else ""
    elements = Elements(element_type, length, header.array_length_offset(), base, width, bool(parts), parts, not_flat)
    end = base + length * width
    size = align_up(end, vm.machine.alignment)
    waste = size - header.size - ARRAY_LENGTH_SIZE - length * used
    return ClassLayout(f"{element_type}[]", size, header.size, waste, (), end, "array", elements=elements)
