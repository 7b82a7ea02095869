"""Laying classes out on one VM. Each class is done once, and its subclasses build on the result."""

from collections.abc import Sequence
from operator import attrgetter

from layoutinspect.caveats import Caveat
from layoutinspect.classfile.descriptors import OBJECT, PRIMITIVE_SIZES, descriptor_of, type_name
from layoutinspect.classfile.shape import (
    ACC_ABSTRACT,
    ACC_INTERFACE,
    ACC_STATIC,
    ACC_SYNTHETIC,
    ClassShape,
    Contended,
    Field,
)
from layoutinspect.classpath.loader import ClassPath, Found
from layoutinspect.errors import ClassNotFoundError, InputError, LayoutInspectError, UnresolvedError
from layoutinspect.layout.arrays import array_layout
from layoutinspect.layout.contract import placement_fault
from layoutinspect.layout.flat import moved, with_null_marker
from layoutinspect.layout.hidden import ADDED_BY_VM, event_fields, injected_fields, value_statics
from layoutinspect.layout.values import AS_COMPILED, Premises, Values
from layoutinspect.vm.flattening import VALUE_VM
from layoutinspect.vm.machine import align_up
from layoutinspect.vm.model import VM
from layoutinspect.vm.records import EMPTY, ClassLayout, ClassRequest, FieldRequest, PlacedField, parts_of
from layoutinspect.vm.registry import BUILT_IN, crash_in_words

MAX_DEPTH = 1000
"""Superclasses above one class. A real JVM overflows its stack on a few thousand."""

MAX_FIELDS = 20_000_000
"""Over all the classes of a job. Apache Spark's 156,000 classes have under a million."""

_offset = attrgetter("offset")


class Layouts:
    def __init__(self, vm: VM, classes: ClassPath, premises: Premises = AS_COMPILED) -> None:
        self.vm = vm
        self.classes = classes
        self.premises = premises
        self._machine = machine = vm.machine
        self._done: dict[str, ClassLayout] = {}
        self.values = Values(vm, classes, premises, self.of, self._done) if machine.has_value_classes else None
        self._of_applications: dict[ClassPath, Layouts] = {}
        self._failed: dict[str, InputError] = {}
        self._depths: dict[str | None, int] = {None: -1}
        self._field_count = 0
        self._events = set(machine.events.roots)
        self._jdk_is_exact = classes.jdk.release == machine.release
        self._checks_placements = vm.origin(vm.placement) != BUILT_IN
        header = vm.header.size
        size = align_up(header, machine.alignment)
        self._bare_header = ClassLayout("", size, header, size - header, (), header)

    def of(self, name: str) -> ClassLayout:
        """By binary name. Raises UnresolvedError if a superclass is missing, and InputError for other faults."""
        layout = self._done.get(name)
        if layout is None:
            if self.classes.has_applications and (own := self.seen_by(name)) is not self:
                return own.of(name)
            for found in (chain := self._still_to_do(name)):
                shape = found.shape
                depth = self._depths[shape.superclass] + 1
                if depth > MAX_DEPTH:
                    error = InputError(f"it has more than {MAX_DEPTH:,} superclasses")
                    self._failed.update(dict.fromkeys((each.shape.name for each in chain), error))
                    raise _as_failure_of(name, error)
                if self._field_count > MAX_FIELDS:
                    cause = f"the classes up to it have more than {MAX_FIELDS:,} fields, with inherited ones"
                    raise LayoutInspectError(f"{name}: {cause}")  # no fault of this class, so it ends the job
                if shape.superclass in self._events:
                    self._events.add(shape.name)
                self._depths[shape.name] = depth
                layout = self._done[shape.name] = self.lay_out(shape, found.trusted, found.in_jdk)
                self._field_count += len(layout.fields)
        assert layout is not None
        return layout

    def array(self, element_type: str, length: int) -> ClassLayout:
        """`element_type` is written as in Java: `int`, `java.lang.String`, `int[]`."""
        if self.values is None:
            return array_layout(self.vm, element_type, length)
        reference = placed_field(Field("", descriptor_of(element_type)), "", 0, self._machine.reference_size)
        return array_layout(self.vm, element_type, length, self.values.element(reference))

    def caveats(self) -> list[Caveat]:
        """What the classes laid out so far assume about the order of loading."""
        views = (self, *self._of_applications.values())
        return [caveat for view in views if view.values for caveat in view.values.caveats()]

    def seen_by(self, name: str) -> "Layouts":
        """Those of the class path on which the class finds its supertypes."""
        classes = self.classes.seen_by(name)
        if classes is not self.classes and classes not in self._of_applications:
            self._of_applications[classes] = type(self)(self.vm, classes, self.premises)
        return self._of_applications.get(classes, self)

    def found(self, name: str) -> Found:
        found = self.classes.find(name)
        if found is None:
            raise ClassNotFoundError(f"{name}: no such class")
        return found

    def loaded_fields(self, shape: ClassShape, in_jdk: bool = False) -> Sequence[Field]:
        """The fields of a class once the VM has loaded it, statics too. Its superclass must be laid out already."""
        if shape.superclass in self._events:
            return [*shape.fields, *event_fields(shape, self._machine)]
        if in_jdk and shape.name in self._machine.injections:
            version = self.classes.jdk.version
            return [*shape.fields, *injected_fields(shape, self._machine, version, self._has_class)]
        if self.values and self.values.is_value(shape):
            return [*shape.fields, *value_statics(shape)]
        return shape.fields

    def honours(self, annotations: tuple[Contended, ...], trusted: bool) -> Contended | None:
        contention = self._machine.contention
        if contention.restricted and not trusted:
            return None
        return next((each for each in annotations if each.annotation == contention.annotation), None)

    def lay_out(
        self, shape: ClassShape, trusted: bool = False, in_jdk: bool = False, parent: ClassLayout | None = None
    ) -> ClassLayout:
        """Any shape, such as an edited one; the result is not kept. `parent` stands in for its superclass."""
        if parent is None:
            parent = (
                self._bare_header if (above := shape.superclass) is None else self._done.get(above) or self.of(above)
            )
        name, reference_size = shape.name, self._machine.reference_size
        role = self.values.role(shape, parent) if self.values else None
        whole_class = not role and bool(shape.contended) and self.honours(shape.contended, trusted) is not None
        contended = whole_class or parent.contended
        own, requests = [], []
        for field in self.loaded_fields(shape, in_jdk):
            group = None
            if field.contended and not role and (annotation := self.honours(field.contended, trusted)):
                contended, group = True, annotation.group  # even a static field marks the class
            if not field.flags & ACC_STATIC:
                size = PRIMITIVE_SIZES.get(field.descriptor)
                own.append(field)
                requests.append(FieldRequest(field.name, size or reference_size, size is None, group))
        if role == "concrete" and not (own or parent.fields):
            own, requests = [Field(EMPTY, "B", ADDED_BY_VM)], [FieldRequest(EMPTY, 1, False)]
        held = None
        if self.values:
            plain = [placed_field(field, name, 0, wanted.size) for field, wanted in zip(own, requests, strict=True)]
            held = self.values.fields(shape, in_jdk, own, plain)
            requests = [
                FieldRequest(field.name, field.size, field.is_reference, wanted.group, field.alignment)
                for field, wanted in zip(held, requests, strict=True)
            ]

        request = ClassRequest(name, requests, parent, whole_class, trusted, role)
        try:
            placement = self.vm.placement.place(request)
            fault = self._checks_placements and placement_fault(request, placement)
        except LayoutInspectError:
            raise
        except Exception as error:
            raise self.vm.blame(self.vm.placement, f"raised {crash_in_words(error)}, on {name}") from error
        if fault:
            raise self.vm.blame(self.vm.placement, f"laid {name} out wrongly: {fault}")

        fields, used = parent.fields, parent.size - parent.waste
        if held is not None:
            fields = tuple(sorted((*fields, *map(moved, held, placement.offsets)), key=_offset))
            if placement.null_marker is not None:
                fields = with_null_marker(fields, name, placement.null_marker)
            used = parent.header_size + sum(part.size for part in parts_of(fields))
        elif own:
            placed = list(fields)
            for field, wanted, offset in zip(own, requests, placement.offsets, strict=True):
                used += wanted.size
                placed.append(placed_field(field, name, offset, wanted.size))
            placed.sort(key=_offset)
            fields = tuple(placed)
        size = placement.end + -placement.end % self._machine.alignment
        return ClassLayout(
            name,
            size,
            parent.header_size,
            size - used,
            fields,
            placement.end,
            "interface" if shape.flags & ACC_INTERFACE else "abstract" if shape.flags & ACC_ABSTRACT else "class",
            placement.padding,
            contended,
            (parent.estimated and bool(parent.fields)) or (in_jdk and not self._jdk_is_exact and name != OBJECT),
            None,
            role is not None,
        )

    def _has_class(self, name: str) -> bool:
        return self.classes.find(name) is not None

    def _still_to_do(self, name: str) -> Sequence[Found]:
        """The superclasses that are not laid out yet, from the top down, and then the class."""
        target = self.classes.target(name)
        if target and target.shape.superclass in self._done and not target.shape.is_value_class:
            return (target,)  # the usual case
        chain: dict[str, Found] = {}
        current: str | None = name
        try:
            while current is not None and current not in self._done:
                if current in self._failed:
                    raise self._failed[current]
                if current in chain:
                    raise InputError(f"the superclasses form a cycle through {current}")
                found = self.classes.find(current)
                if found is None:
                    raise UnresolvedError(name, current)
                if found.shape.is_value_class and not self.values:
                    raise InputError(f'{current} is a value class (JEP 401), which needs --vm "{VALUE_VM}"')
                chain[current] = found
                current = found.shape.superclass
        except InputError as error:
            # Remembered so that a long broken chain is not walked again from each of its classes.
            self._failed.update(dict.fromkeys(chain, error))
            raise _as_failure_of(name, error) from None
        return list(chain.values())[::-1]


def placed_field(field: Field, declared_by: str, offset: int, size: int) -> PlacedField:
    descriptor, flags = field.descriptor, field.flags
    injected, synthetic = flags >= ADDED_BY_VM, flags & ACC_SYNTHETIC > 0
    return PlacedField(field.name, declared_by, type_name(descriptor), offset, size, injected, descriptor, synthetic)


def _as_failure_of(name: str, error: InputError) -> InputError:
    if not isinstance(error, UnresolvedError):
        return InputError(f"{name}: {error}")
    return (
        ClassNotFoundError(f"{name}: no such class") if error.missing == name else UnresolvedError(name, error.missing)
    )
