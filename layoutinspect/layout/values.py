"""Which classes are value classes (JEP 401), and which of them the VM knows as it lays a holder out."""

from collections.abc import Callable, Container, Sequence
from itertools import islice
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from layoutinspect.caveats import Caveat
from layoutinspect.classfile.descriptors import OBJECT
from layoutinspect.classfile.lambdas import lambda_name
from layoutinspect.classfile.shape import ACC_ABSTRACT, ACC_FINAL, ACC_STRICT_INIT, ACC_VOLATILE, ClassShape, Field
from layoutinspect.classpath.loader import ClassPath
from layoutinspect.errors import InputError, UnresolvedError, some_of
from layoutinspect.layout.flat import nesting, payload_of, stored
from layoutinspect.vm.flattening import FlatRequest, Payload
from layoutinspect.vm.model import VM
from layoutinspect.vm.records import ClassLayout, PlacedField

MAX_NESTING = 64
RECORD = "java.lang.Record"

_STRICT_FINAL = ACC_STRICT_INIT | ACC_FINAL
_ABSTRACT = "its class is abstract"


class Premises(Struct, frozen=True):
    """What is taken as given on a VM with value classes, beyond the class files."""

    declared: frozenset[str] | None = None
    """As if these were declared `value`, and all but the JDK were compiled again with previews on."""
    loads_as_asked: bool = False
    """As if the JVM loaded the classes in the order in which they are laid out."""


AS_COMPILED = Premises()


class Values:
    def __init__(
        self,
        vm: VM,
        classes: ClassPath,
        premises: Premises,
        lay_out: Callable[[str], ClassLayout],
        done: Container[str],
    ) -> None:
        self._vm, self._classes, self._premises, self._lay_out, self._done = vm, classes, premises, lay_out, done
        self._payloads: dict[str, Payload] = {}
        self._waiting: list[str] = []
        self._cycles: dict[tuple[str, str], None] = {}
        self._unlisted: dict[str, None] = {}

    def is_value(self, shape: ClassShape) -> bool:
        return shape.is_value_class or shape.name in (self._premises.declared or ())

    def role(self, shape: ClassShape, parent: ClassLayout) -> Literal["abstract", "concrete"] | None:
        """None for an identity class. Raises InputError for a class that the JVM would not load."""
        if parent.value and parent.kind == "class":
            raise InputError(f"{shape.name}: it extends {parent.name}, and a concrete value class is final")
        if not self.is_value(shape):
            return None
        if not parent.value and parent.name != OBJECT:
            raise InputError(f"{shape.name}: it is a value class, and its superclass {parent.name} has identity")
        return "abstract" if shape.flags & ACC_ABSTRACT else "concrete"

    def fields(
        self, holder: ClassShape, in_jdk: bool, declared: Sequence[Field], plain: Sequence[PlacedField]
    ) -> list[PlacedField]:
        """What becomes of a class's own instance fields. Each is at offset 0, before and after."""
        is_value = self.is_value(holder)
        is_recompiled_record = holder.superclass == RECORD and self._premises.declared is not None and not in_jdk
        result, flat_so_far = [], 0
        for field, placed in zip(declared, plain, strict=True):
            payload = self._payload_in(holder, field, placed) if placed.is_reference and not placed.injected else ""
            if isinstance(payload, str):
                result.append(replace(placed, not_flat=payload))
                continue
            request = FlatRequest(
                payload=payload,
                nullable=not field.null_restricted,
                volatile=bool(field.flags & ACC_VOLATILE),
                strict_final=is_value or is_recompiled_record or field.flags & _STRICT_FINAL == _STRICT_FINAL,
                holder_may_tear=is_value and holder.loosely_consistent,
                flat_so_far=flat_so_far,
            )
            result.append(kept := stored(self._vm, request, placed))
            flat_so_far += kept.size if kept.flat else 0
        return result

    def element(self, reference: PlacedField) -> PlacedField:
        """What becomes of an array's element at offset 0."""
        found = self._classes.find(reference.type) if reference.descriptor[0] == "L" else None
        if found is None or not self.is_value(found.shape):
            return reference
        if found.shape.flags & ACC_ABSTRACT:
            return replace(reference, not_flat=_ABSTRACT)
        return stored(self._vm, FlatRequest(payload=self._payload(found.shape), in_array=True), reference)

    def caveats(self) -> list[Caveat]:
        """For the classes laid out so far."""
        texts = []
        if self._unlisted:
            fields = some_of(list(self._unlisted))
            texts.append(
                f"This assumes that the holder of {fields} is loaded before the field's value class."
                " It was compiled without knowing that class as one; loaded after it, it may hold the value flat."
            )
        if self._cycles:
            first = some_of([name for _, name in self._cycles])
            texts.append(f"This assumes that {first} is loaded first of the value classes that hold each other.")
        return [] if self._premises.loads_as_asked else [Caveat("assumed", text) for text in texts]

    def depends_on_load_order(self, fields: Sequence[PlacedField]) -> bool:
        """Of fields that were laid out here."""
        in_cycles = {name for pair in self._cycles for name in pair}
        return any(
            f"{each.declared_by}.{each.name}" in self._unlisted
            or each.type in in_cycles
            or self.depends_on_load_order(each.fields)
            for each in fields
        )

    def _payload_in(self, holder: ClassShape, field: Field, placed: PlacedField) -> Payload | str:
        """Or why the VM has none at hand; that is empty if the type is no value class."""
        name, is_listed = placed.type, field.descriptor in holder.loadable_descriptors
        found = self._classes.find(name) if field.descriptor[0] == "L" else None
        if found is None and is_listed:
            raise InputError(
                f"{holder.name}: the value class {name} of its field {field.name} is not on the class path"
            )
        if found is None or not self.is_value(found.shape):
            return ""
        is_captured = lambda_name(holder.name) is not None  # linking the call site has loaded its types
        is_known = is_listed or is_captured or found.in_jdk or self._premises.declared is not None
        is_abstract = found.shape.flags & ACC_ABSTRACT
        if name == holder.name:
            return _ABSTRACT if is_abstract else "a value cannot contain itself"
        if not is_known and not (self._premises.loads_as_asked and name in self._done):
            if is_abstract:
                return _ABSTRACT
            self._unlisted[f"{holder.name}.{field.name}"] = None
            return "the holder was compiled without knowing it as a value class"
        self._waiting.append(holder.name)
        try:
            if (holder.name, name) in self._cycles or self._is_waiting(name):
                if is_abstract:
                    return _ABSTRACT
                self._cycles[holder.name, name] = None
                return "its class leads back to this one, and is still being loaded"
            if len(self._waiting) > MAX_NESTING:
                raise InputError(f"{holder.name}: value classes are nested more than {MAX_NESTING} deep")
            self._lay_out(name)
        except UnresolvedError as error:
            raise InputError(
                f"{holder.name}: its field {field.name} needs {error.missing}, which is not on the class path"
            ) from None
        finally:
            self._waiting.pop()
        return _ABSTRACT if is_abstract else self._payload(found.shape)

    def _is_waiting(self, name: str) -> bool:
        """Whether the class, or one of its superclasses, waits for the class of a field."""
        lineage = islice(self._classes.lineage(name), MAX_NESTING)  # superclasses can form a cycle
        return name not in self._done and any(found.shape.name in self._waiting for found in lineage)

    def _payload(self, shape: ClassShape) -> Payload:
        if shape.name not in self._payloads:
            layout = self._lay_out(shape.name)
            if nesting(layout.fields) >= MAX_NESTING:
                raise InputError(f"{shape.name}: value classes are nested more than {MAX_NESTING} deep")
            inherited = (
                self._payloads[each.type] for each in layout.fields if each.flat and each.declared_by != shape.name
            )
            self._payloads[shape.name] = payload_of(layout, tuple(inherited), shape.loosely_consistent)
        return self._payloads[shape.name]
