"""The fields that a VM adds to a class as it loads it."""

from collections.abc import Callable

from layoutinspect.classfile.shape import ACC_ABSTRACT, ACC_STATIC, ClassShape, Field
from layoutinspect.vm.machine import NATIVE_POINTER, Machine

ADDED_BY_VM = 1 << 16
"""A field flag beyond the sixteen of a class file."""


def injected_fields(
    shape: ClassShape, machine: Machine, version: tuple[int, ...], has_class: Callable[[str], bool]
) -> list[Field]:
    """For a class of the JDK with that version."""
    pointer = "J" if machine.word_size == 8 else "I"
    return [
        Field(field.name, pointer if field.descriptor == NATIVE_POINTER else field.descriptor, ADDED_BY_VM)
        for field in machine.injections.get(shape.name, ())
        if field.since <= version < field.before and not (field.unless_class and has_class(field.unless_class))
    ]


def event_fields(shape: ClassShape, machine: Machine) -> list[Field]:
    """For a subclass of an event class, which Flight Recorder rewrites whether or not it is recording."""
    events = machine.events
    added = [Field(*field, ADDED_BY_VM) for field in events.instance_fields]
    # With a duplicate field the rewritten class is invalid, and the JVM keeps the original.
    clashes = any((field.name, field.descriptor) in events.instance_fields for field in shape.fields)
    if shape.flags & ACC_ABSTRACT or clashes:
        return []
    return [Field(*events.static_field, ADDED_BY_VM | ACC_STATIC), *added] if events.static_field else added


def value_statics(shape: ClassShape) -> list[Field]:
    """For a value class: the maps that `==` goes by, and an instance that stands for null."""
    statics = [Field(".acmp_maps", "[I", ADDED_BY_VM | ACC_STATIC)]
    if not shape.flags & ACC_ABSTRACT:
        statics.insert(0, Field(".null_reset", "Ljava/lang/Object;", ADDED_BY_VM | ACC_STATIC))
    return statics
