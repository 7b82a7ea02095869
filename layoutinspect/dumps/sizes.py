"""The sizes of dumped objects on one VM."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache

from msgspec.structs import replace

from layoutinspect.classfile.shape import ACC_ABSTRACT, ClassShape, Contended, Field
from layoutinspect.classpath.jdk import Jdk, Version
from layoutinspect.classpath.loader import ClassPath, Found
from layoutinspect.classpath.source import Source
from layoutinspect.dumps.typed import TypedShapes
from layoutinspect.errors import InputError
from layoutinspect.hprof.census import Census, DumpedClass
from layoutinspect.layout.arrays import array_layout
from layoutinspect.layout.engine import MAX_DEPTH, Layouts
from layoutinspect.layout.statics import MIRROR_CLASS, mirror_with
from layoutinspect.vm.machine import align_up
from layoutinspect.vm.model import VM
from layoutinspect.vm.records import ClassLayout, Elements


class KeptJdkLayouts(Layouts):
    """Lays out one release's JDK classes on the VM of another, whose own would spell `@Contended` its way."""

    def honours(self, annotations: tuple[Contended, ...], trusted: bool) -> Contended | None:
        if trusted and annotations and self.vm.machine.contention.annotation:
            return annotations[0]
        return super().honours(annotations, trusted)


class DumpedShapes(Source):
    """A dump's classes, with the `@Contended` that it leaves out taken from `known`. As a source, its boot classes."""

    def __init__(self, census: Census, known: ClassPath, version: Version) -> None:
        super().__init__("the heap dump", "")
        self.census = census
        self._known = known
        self._boot_names = {name: name for name in census.boot_classes}
        self.of = cache(self._of)
        self.classes = ClassPath(Jdk([self, *known.jdk.sources], version, self.label), version[0])

    def entries(self, release: int) -> Mapping[str, str]:
        return self._boot_names

    def read(self, entry: str) -> bytes:
        raise InputError("a heap dump holds no class files")

    def shape(self, entry: str) -> ClassShape:
        return self.of(self.census.boot_classes[entry])[0]

    def _of(self, dumped: DumpedClass) -> tuple[ClassShape, bool]:
        """The shape, and whether the VM trusts the class."""
        parent = self.census.classes.get(dumped.superclass)
        # Event classes are dumped with the fields that Flight Recorder added, and abstract ones get no more.
        shape = ClassShape(dumped.name, parent.name if parent else None, ACC_ABSTRACT, dumped.fields + dumped.statics)
        found = self._known.find(dumped.name)
        if found is not None and (found.shape.contended or any(field.contended for field in found.shape.fields)):
            shape = _annotated(shape, found)
        return shape, dumped.is_boot or (found is not None and found.trusted)


def _annotated(shape: ClassShape, found: Found) -> ClassShape:
    """Also in class-file order, which some releases reverse in a dump, and which matters inside a padded group."""
    declared = {field.name: (position, field.contended) for position, field in enumerate(found.shape.fields)}
    unknown = (len(declared), ())
    fields = sorted(shape.fields, key=lambda field: declared.get(field.name, unknown)[0])
    annotated = tuple(replace(field, contended=declared.get(field.name, unknown)[1]) for field in fields)
    return replace(shape, fields=annotated, contended=found.shape.contended)


class Sizes:
    def __init__(
        self, vm: VM, shapes: DumpedShapes, library: Layouts | None = None, typed: TypedShapes | None = None
    ) -> None:
        """`library` has the JDK classes to use in place of the dump's. A VM with value classes needs `typed` too."""
        self.vm = vm
        self._library = library
        self._shapes = shapes
        self._classes = shapes.census.classes
        self.typed = typed
        self._layouts = typed.layouts if typed else KeptJdkLayouts(vm, shapes.classes)
        self._done: dict[int, tuple[ClassLayout, int]] = {}
        self._failed: dict[int, InputError] = {}
        self._mirrors: dict[tuple[str, ...], tuple[int, int]] = {}

    def instance(self, class_id: int) -> ClassLayout:
        """Raises InputError if the dump does not describe the class and all above it."""
        chain: dict[int, DumpedClass] = {}
        current = class_id
        try:
            while (current or not chain) and current not in self._done:
                if current in self._failed:
                    raise self._failed[current]
                if current not in self._classes:
                    raise InputError("the dump does not describe " + ("a superclass of it" if chain else "the class"))
                if current in chain:
                    raise InputError("its superclasses form a cycle")
                chain[current] = self._classes[current]
                current = chain[current].superclass
            parent, depth = self._done.get(current, (None, -1))
            for id_, dumped in reversed(chain.items()):
                if (depth := depth + 1) > MAX_DEPTH:
                    raise InputError(f"it has more than {MAX_DEPTH:,} superclasses")
                shape, trusted = self._shapes.of(dumped)
                if trusted and (own := self.in_library(dumped.name)):
                    parent = own
                elif self.typed:
                    parent = self._layouts.lay_out(self.typed.of(dumped), trusted, False, parent)
                else:
                    parent = self._layouts.lay_out(shape, trusted, dumped.is_boot, parent)
                self._done[id_] = parent, depth
        except InputError as error:
            self._failed.update(dict.fromkeys(chain, error))
            raise
        return self._done[class_id][0]

    def edited(self, class_id: int, edit: Callable[[ClassShape], ClassShape], added: Sequence[Field]) -> ClassLayout:
        """With the class and its superclasses outside the JDK edited. Fields are `added` in a new subclass."""
        chain, layout = [], self.instance(class_id)
        while class_id and not self._shapes.of(dumped := self._classes[class_id])[1]:
            chain.append(self.typed.of(dumped) if self.typed else self._shapes.of(dumped)[0])
            class_id = dumped.superclass
        parent = self.instance(class_id) if chain and class_id else layout
        for shape in reversed(chain):
            parent = self._layouts.lay_out(edit(shape), parent=parent)
        subclass = ClassShape(f"{layout.name}$Subclass", layout.name, ACC_ABSTRACT, tuple(added))
        return self._layouts.lay_out(subclass, parent=parent) if added else parent

    def mirror(self, dumped: DumpedClass) -> tuple[int, int]:
        """The size of a class's `java.lang.Class` object, and the bytes of its static fields."""
        key = tuple(sorted([field.descriptor for field in dumped.statics]))
        if key not in self._mirrors:
            mirror = mirror_with(self._library or self._layouts, dumped.name, dumped.statics)
            self._mirrors[key] = mirror.size, sum(field.size for field in mirror.statics)
        return self._mirrors[key]

    def bare_mirror(self) -> ClassLayout:
        return (self._library or self._layouts).of(MIRROR_CLASS)

    def array(self, array_type: str) -> ClassLayout:
        """An empty one."""
        return self._layouts.array(array_type.removesuffix("[]"), 0)

    def elements(self, array_type: str) -> Elements:
        elements = self.array(array_type).elements
        assert elements is not None
        return elements

    def in_library(self, name: str) -> ClassLayout | None:
        """A JDK class as the VM's own release has it, if that is to be used."""
        found = self._library.classes.find(name) if self._library else None
        return self._library.of(name) if self._library and found and found.in_jdk else None


def elements_of(vm: VM, array_type: str) -> Elements:
    elements = array_layout(vm, array_type.removesuffix("[]"), 0).elements
    assert elements is not None
    return elements


def array_size(vm: VM, elements: Elements, length: int) -> int:
    return align_up(elements.offset + length * elements.element_size, vm.machine.alignment)


def stack_chunk_size(vm: VM, layout: ClassLayout, words: int) -> int:
    """A virtual thread's frames follow the fields, and then a bit for each place that could hold a reference."""
    word = vm.machine.word_size
    bitmap_words = align_up(words * word // vm.machine.reference_size, 8 * word) // (8 * word)
    return align_up(layout.size + (words + bitmap_words) * word, vm.machine.alignment)
