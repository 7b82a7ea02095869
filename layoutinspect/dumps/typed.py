"""A dump's classes for a VM with value classes, where the type of a reference matters. A dump does not record it."""

from collections.abc import Callable, Mapping
from functools import cache

from msgspec.structs import replace

from layoutinspect.caveats import Caveat
from layoutinspect.classfile.descriptors import descriptor_of
from layoutinspect.classfile.shape import ACC_ABSTRACT, ACC_FINAL, ACC_STATIC, ACC_STRICT_INIT, ClassShape, Field
from layoutinspect.classpath.globs import Filter
from layoutinspect.classpath.loader import ClassPath
from layoutinspect.classpath.source import Source
from layoutinspect.errors import InputError, some_of
from layoutinspect.hprof.census import Census, DumpedClass
from layoutinspect.layout.engine import Layouts
from layoutinspect.layout.values import RECORD, Premises

Held = Callable[[bool], Mapping[tuple[str, str], str]]
"""By class and field: the class of all that it refers to. If given True, of the flat values alone."""


class TypedShapes(Source):
    """Each class as its class file has it; or, without one, with the classes that its fields are seen to hold."""

    def __init__(self, census: Census, library: Layouts, held: Held | None, records: frozenset[str]) -> None:
        """`records` have no class files, and are to be value classes beside those that the `library` declares."""
        super().__init__("the heap dump", "")
        self._census, self._known = census, library.classes
        self._by_name = {each.name: each for each in census.classes.values()}
        self._held = dict(held(census.has_flat_values)) if held else {}
        self._flat = set(self._held.values()) if census.has_flat_values else set()
        self._abstract = self._superclasses_of(self._flat)
        if held and records and census.has_flat_values:
            self._held |= {field: name for field, name in held(False).items() if name in records}
        self._guesses: dict[str, None] = {}
        self._records = records
        self.of = cache(self._of)
        declared = library.premises.declared
        premises = Premises(records | (declared or set())) if records else library.premises
        classes = ClassPath(self._known.jdk, self._known.release, libraries=[self], previews=self._known.previews)
        self.layouts = Layouts(library.vm, classes, premises)

    def entries(self, release: int) -> Mapping[str, str]:
        return {name: name for name in self._by_name}

    def locate(self, name: str, release: int) -> str | None:
        return name if name in self._by_name or self._known.find(name) else None

    def read(self, entry: str) -> bytes:
        raise InputError("a heap dump holds no class files")

    def shape(self, entry: str) -> ClassShape:
        found = None if entry in self._by_name else self._known.find(entry)
        return found.shape if found else self.of(self._by_name[entry])

    def caveats(self) -> list[Caveat]:
        """For the classes laid out so far."""
        assert self.layouts.values
        caveats = self.layouts.values.caveats()
        if self._guesses:
            text = (
                f"A dump does not record the types of fields, so {some_of(sorted(self._guesses), 3)} are taken to be"
                " declared as the one class that each holds. Give the class files with -cp."
            )
            caveats.append(Caveat("assumed", text))
        if self._records:
            text = f"As if `value` were added to {some_of(sorted(self._records), 3)}; without -cp, that is not checked."
            caveats.append(Caveat("assumed", text))
        return caveats

    def _of(self, dumped: DumpedClass) -> ClassShape:
        found = self._known.find(dumped.name)
        if found and _kinds(found.shape.fields) == _kinds(dumped.fields):
            return found.shape
        parent = self._census.classes.get(dumped.superclass)
        above = parent.name if parent else None
        fields = [self._typed(dumped, each, above == RECORD) for each in dumped.fields]
        loadable = tuple(each.descriptor for each in fields if each.descriptor[1:-1].replace("/", ".") in self._flat)
        is_abstract = dumped.name in self._abstract
        shape = ClassShape(dumped.name, above, ACC_ABSTRACT if is_abstract else 0, (*fields, *dumped.statics))
        return replace(shape, is_value_class=is_abstract or dumped.name in self._flat, loadable_descriptors=loadable)

    def _superclasses_of(self, values: set[str]) -> set[str]:
        """Those outside the JDK, which can only be abstract value classes."""
        found, classes = set(), self._census.classes
        for each in (self._by_name[name] for name in values & self._by_name.keys()):
            while (above := classes.get(each.superclass)) and not above.is_boot and above.name not in found:
                found.add(above.name)
                each = above
        return found

    def _typed(self, dumped: DumpedClass, field: Field, is_in_record: bool) -> Field:
        name = self._held.get((dumped.name, field.name))
        if name is None or not self._is_value(name):
            return field
        if name not in self._flat and not dumped.is_boot:
            self._guesses[f"{dumped.name}.{field.name}"] = None
        flags = ACC_FINAL | ACC_STRICT_INIT if is_in_record and name in self._flat else 0
        return Field(field.name, descriptor_of(name), flags)

    def _is_value(self, name: str) -> bool:
        found = self._known.find(name)
        is_declared = name in (self.layouts.premises.declared or ())
        return is_declared or name in self._flat or bool(found and found.shape.is_value_class)


def records_matching(glob: str, census: Census, known: ClassPath) -> list[str]:
    """What `--value` means in a dump, if none of those classes has a class file."""
    own = {each.name: each for each in census.classes.values() if not each.is_boot and not each.name.endswith("[]")}
    names = Filter((glob,)).apply(own) or Filter((f"*[.$]{glob}",)).apply(own)
    if any((found := known.find(name)) and not found.in_jdk for name in names):
        return []
    records = [name for name in names if census.names.get(own[name].superclass) == RECORD]
    if names and not records:
        raise InputError(f'--value "{glob}": a dump does not show whether {names[0]} could be one; give it with -cp')
    return records


def _kinds(fields: tuple[Field, ...]) -> dict[str, str]:
    """A dump tells only that a field is a reference."""
    return {
        each.name: each.descriptor if len(each.descriptor) == 1 else "L"
        for each in fields
        if not each.flags & ACC_STATIC
    }
