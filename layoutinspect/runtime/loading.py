"""Loading and linking (JVMS 5.3, 5.4). The format and the hierarchy are checked here, and code by `verifier`."""

import re
from collections.abc import Sequence

from msgspec.structs import replace

from layoutinspect.classfile.descriptors import OBJECT, PRIMITIVE_NAMES
from layoutinspect.classfile.reader import ClassFile
from layoutinspect.classfile.shape import ACC_ABSTRACT, ACC_FINAL, ACC_PUBLIC, ACC_STATIC, ClassShape
from layoutinspect.classpath.jdk import IndexSource
from layoutinspect.classpath.loader import ClassPath, Found
from layoutinspect.errors import ClassFormatError, InputError
from layoutinspect.heap.objects import define_array
from layoutinspect.heap.threads import Thread
from layoutinspect.layout.engine import MAX_DEPTH, Layouts
from layoutinspect.layout.methods import can_override, lineage
from layoutinspect.layout.statics import MIRROR_CLASS, mirror_with
from layoutinspect.runtime.access import class_names, modifiers
from layoutinspect.runtime.clock import Clock
from layoutinspect.runtime.failures import UnsupportedError
from layoutinspect.runtime.library import library_of
from layoutinspect.runtime.model import NULL, JavaClass, Loader, Objects, Ref, Slot, Upcalls, name_in
from layoutinspect.runtime.prepared import Prepared
from layoutinspect.runtime.tracing import Tracer
from layoutinspect.runtime.verifier import LimitExceeded, VerifyError, verify

# From JDK 9; the remaining modules belong to the boot loader, or are tools.
_PLATFORM_MODULES = re.compile(
    r"java\.(compiler/|net\.http/|scripting/|security\.jgss/|smartcardio/|sql|transaction\.xa/|xml\.crypto/)"
    r"|jdk\.(accessibility/|charsets/|crypto\.|dynalink/|httpserver/|jsobject/|localedata/|naming\.dns/|security\."
    r"|xml\.dom/|zipfs/)"
)
_STEPS_FOR_A_CLASS = 2_000
_BUILT_IN_FLAGS = ACC_PUBLIC | ACC_FINAL | ACC_ABSTRACT


class Classes:
    def __init__(
        self,
        objects: Objects,
        vm: Upcalls,
        clock: Clock,
        tracer: Tracer,
        layouts: Layouts,
        child_first: ClassPath | None,
        prepared: Prepared,
    ) -> None:
        self._prepared = prepared
        self._objects, self._vm, self._clock, self._tracer, self._layouts = objects, vm, clock, tracer, layouts
        self._heap = objects.heap
        self._has_modules = library_of(layouts.classes.jdk.release).has_modules
        self.boot = Loader("bootstrap", None, lambda name: self._find(name, "bootstrap"))
        self.platform = Loader("platform", self.boot, lambda name: self._find(name, "platform"))
        self.app = Loader("app", self.platform, lambda name: self._find(name, "app"))
        self.entry = Loader("webapp", self.app, child_first.find, child_first=True) if child_first else self.app
        """The loader of the class that the user names."""
        self.loaders = [self.boot, self.platform, self.app, *([self.entry] if child_first else [])]
        self.all: list[JavaClass] = []
        self._primitives: dict[str, JavaClass] = {}
        self._being_defined: list[tuple[Thread, Loader, str]] = []

    def jdk(self, name: str) -> JavaClass:
        return self.boot.classes.get(name) or self.require(name, self.boot)

    def require(self, name: str, loader: Loader) -> JavaClass:
        return self.load(name, loader) or self._vm.throw(
            "java.lang.NoClassDefFoundError", name.replace(".", "/"), ("java.lang.ClassNotFoundException", name)
        )

    def of_descriptor(self, descriptor: str, loader: Loader) -> JavaClass:
        if len(descriptor) == 1:
            return self.primitive(PRIMITIVE_NAMES.get(descriptor, "void"))
        return self.require(name_in(descriptor), loader)

    def load(self, name: str, loader: Loader) -> JavaClass | None:
        found = loader.classes.get(name)
        if found is None:
            if name.startswith("["):
                found = self._load_array(name, loader)
            elif loader.is_written_in_java:
                found = self._vm.ask_loader(loader, name)
            else:
                found = self._delegate(name, loader)
            if found:
                loader.classes[name] = found
        return found

    def primitive(self, name: str) -> JavaClass:
        if name not in self._primitives:
            made = self._primitives[name] = JavaClass(ClassShape(name, None, _BUILT_IN_FLAGS), self.boot, in_jdk=True)
            made.is_primitive, made.state = True, "initialised"
            self.all.append(made)
        return self._primitives[name]

    def array_of(self, component: JavaClass) -> JavaClass:
        if component.array is None:
            flags = _BUILT_IN_FLAGS & (component.flags | ~ACC_PUBLIC)
            shape = ClassShape("[" + component.descriptor.replace("/", "."), OBJECT, flags)
            interfaces = [self.jdk("java.lang.Cloneable"), self.jdk("java.io.Serializable")]
            made = JavaClass(shape, component.loader, self.jdk(OBJECT), interfaces, in_jdk=component.in_jdk)
            made.component, made.state = component, "initialised"
            made.klass = define_array(self._heap, component.type_name)
            component.array = self._objects.by_word[made.klass.word] = made
            self.all.append(made)
        return component.array

    def built_in(self, shape: ClassShape) -> JavaClass:
        """A class of our own making, defined when it is first needed."""
        if shape.name not in self.boot.classes:
            self.boot.classes[shape.name] = self.define(shape, self.boot)
        return self.boot.classes[shape.name]

    def define_from(self, data: bytes, loader: Loader, source: str, expected: str | None = None) -> JavaClass:
        """`ClassLoader.defineClass`."""
        self._clock.charge(_STEPS_FOR_A_CLASS + len(data))
        try:
            file = ClassFile(data)
            shape, interfaces = file.shape(), file.interfaces
        except ClassFormatError as error:
            self._vm.throw("java.lang.ClassFormatError", str(error))
        if expected not in (None, shape.name):
            self._vm.throw("java.lang.NoClassDefFoundError", f"{expected} (wrong name: {shape.name})")
        if shape.name.startswith("java."):
            self._vm.throw("java.lang.SecurityException", f"Prohibited package name: {shape.name.rpartition('.')[0]}")
        if shape.name in loader.classes:
            self._vm.throw("java.lang.LinkageError", f"attempted duplicate class definition for {shape.name}")
        loader.classes[shape.name] = made = self.define(shape, loader, interfaces, file, source=source)
        return made

    def define(
        self,
        shape: ClassShape,
        loader: Loader,
        interface_names: Sequence[str] = (),
        file: ClassFile | None = None,
        found: Found | None = None,
        source: str = "",
    ) -> JavaClass:
        """With neither `found` nor `source`, it is a class of our own making."""
        defining = self._heap.thread, loader, shape.name
        if defining in self._being_defined:
            self._vm.throw("java.lang.ClassCircularityError", shape.name.replace(".", "/"))
        if len(self._being_defined) > MAX_DEPTH or shape.is_value_class:
            cause = "is a value class" if shape.is_value_class else f"has more than {MAX_DEPTH:,} supertypes above it"
            raise UnsupportedError(f"{shape.name} {cause}")
        self._being_defined.append(defining)
        try:
            interfaces = [self.require(name, loader) for name in interface_names]
            superclass = None if shape.superclass is None else self.require(shape.superclass, loader)
        finally:
            self._being_defined.remove(defining)
        made = JavaClass(shape, loader, superclass, interfaces, file, bool(found and found.in_jdk))
        if found and found.in_jdk and self._has_modules:
            made.module = found.entry.partition("/")[0]
        if file and not made.in_jdk:
            self._check_hierarchy(made)
        if found and not loader.child_first:
            layout = self._layouts.of(shape.name)
        else:
            layout = self._layouts.lay_out(shape, parent=superclass.klass.layout if superclass else None)
        made.klass = self._heap.classes.define(layout)
        flags = {(field.name, field.descriptor): field.flags for field in shape.fields}
        for field in layout.fields:
            if field.declared_by == shape.name:
                key = field.name, field.descriptor
                made.fields[key] = Slot(made, *key, flags.get(key, 0), field.offset)
        self._objects.by_word[made.klass.word] = made
        self.all.append(made)
        if found or source:
            origin = source or (found and ("the JDK" if found.in_jdk else found.source.label))
            self._tracer.trace("load", made, f"by the {loader.name} loader, from {origin}")
        return made

    def link(self, cls: JavaClass) -> None:
        """Verification, and then preparation: the statics get their places in the mirror, which is all zeros."""
        if cls.state == "loaded":
            for supertype in filter(None, (cls.superclass, *cls.interfaces)):
                self.link(supertype)
            if cls.file and not cls.in_jdk and cls.loader is not self.boot:
                self._verify(cls, cls.file)
        if cls.state == "loaded":  # still: verifying can run a loader's code, which may have linked it
            self.mirror(cls)
            cls.state = "linked"
            if cls.file or cls.is_opaque:
                statics = sum(slot.is_static for slot in cls.fields.values())
                size = self._heap.hold(cls.mirror.raw).size if self._tracer.listener else 0
                self._tracer.trace("link", cls, f"static fields: {statics}, in a mirror of {size} bytes")

    def mirror(self, cls: JavaClass | None) -> Ref:
        if cls is None:
            return NULL
        if not cls.mirror:
            class_class = self.jdk(MIRROR_CLASS)
            component = self.mirror(cls.component)
            statics = mirror_with(self._layouts, cls.name, self._layouts.loaded_fields(cls.shape))
            plain = class_class.klass.layout
            klass = self._heap.classes.define(
                replace(plain, size=statics.size, end=statics.size, fields=plain.fields + statics.statics)
            )
            flags = {(field.name, field.descriptor): field.flags for field in cls.shape.fields}
            for field in statics.statics:
                key = field.name, field.descriptor
                cls.fields[key] = Slot(cls, *key, flags.get(key, ACC_STATIC), field.offset)
            self._objects.by_word[klass.word], self._objects.mirrored[klass.word] = class_class, cls
            cls.mirror = self._objects.hold(self._heap.allocate(klass))
            # Which of these the JDK expects the VM to fill in depends on its release.
            if class_class.field("componentType"):
                cls.mirror["componentType"] = component
            if class_class.field("primitive"):
                cls.mirror["primitive"] = cls.is_primitive
            if class_class.field("modifiers"):
                cls.mirror["modifiers"] = modifiers(cls)
            if class_class.field("classFileAccessFlags") and not cls.component:
                cls.mirror["classFileAccessFlags"] = cls.flags
        return cls.mirror

    def _find(self, name: str, loader: str) -> Found | None:
        try:
            found = self._layouts.classes.find(name)
        except InputError as error:
            self._vm.throw("java.lang.ClassFormatError", str(error))
        if found is None or not found.trusted:
            return found if loader == "app" else None
        is_platform = found.in_jdk and (_PLATFORM_MODULES.match(found.entry) or "/lib/ext/" in found.source.path)
        return found if loader == ("platform" if is_platform else "bootstrap") else None

    def _delegate(self, name: str, loader: Loader) -> JavaClass | None:
        # Even a web container lets the JDK go first.
        own = loader.find(name) if loader.child_first else None
        if own is None or own.trusted:
            if loader.parent and (inherited := self.load(name, loader.parent)):
                return inherited
            own = loader.find(name)
        if own is None:
            return None
        if isinstance(own.source, IndexSource):
            made = self.define(own.shape, loader, found=own)
            made.is_opaque = True
            return made
        jdk = self._layouts.classes.jdk
        if self._vm.has_jdk and own.shape.release > jdk.release:
            message = f"{name} was compiled for Java {own.shape.release}, and the JDK in use is {jdk.release}"
            self._vm.throw("java.lang.UnsupportedClassVersionError", message)
        file = self._prepared.file(own)
        return self.define(own.shape, loader, file.interfaces, file, own)

    def _load_array(self, name: str, loader: Loader) -> JavaClass | None:
        element = name[1:]
        if element in PRIMITIVE_NAMES:
            return self.array_of(self.primitive(PRIMITIVE_NAMES[element]))
        is_well_formed = element.startswith("[") or (element.startswith("L") and element.endswith(";"))
        component = self.load(name_in(element), loader) if is_well_formed and name.count("[") < 256 else None
        return self.array_of(component) if component else None

    def _verify(self, cls: JavaClass, file: ClassFile) -> None:
        loaded: list[str] = []

        def load(name: str) -> JavaClass:
            loaded.append(name)
            return self.require(name, cls.loader)

        try:
            if file in self._prepared.verified:
                for name in self._prepared.verified[file]:
                    load(name)
            else:
                verify(file, cls, load)
                self._prepared.verified[file] = loaded
        except (VerifyError, ClassFormatError) as error:
            self._clock.charge(len(file.data))  # the code may catch this and try again
            kind = "VerifyError" if isinstance(error, VerifyError) else "ClassFormatError"
            self._vm.throw(f"java.lang.{kind}", str(error))
        except LimitExceeded as error:
            raise UnsupportedError(str(error)) from None

    def _check_hierarchy(self, cls: JavaClass) -> None:
        def refuse(error: str, cause: str) -> None:
            self._vm.throw(f"java.lang.{error}", f"class {cls.name} {cause}")

        changed, superclass = "IncompatibleClassChangeError", cls.superclass
        if superclass and superclass.is_interface:
            refuse(changed, f"has interface {superclass.name} as super class")
        if superclass and superclass.flags & ACC_FINAL:
            refuse(changed, f"cannot inherit from final class {superclass.name}")
        for interface in cls.interfaces:
            if not interface.is_interface:
                refuse(changed, f"can not implement {interface.name}, because it is not an interface")
        for supertype in filter(None, (superclass, *cls.interfaces)):
            if not supertype.flags & ACC_PUBLIC and supertype.package != cls.package:
                refuse("IllegalAccessError", f"cannot access its supertype {supertype.name}")
            permitted = class_names(supertype, "PermittedSubclasses")
            if permitted and cls.name not in permitted:
                refuse(changed, f"cannot inherit from sealed class {supertype.name}")
        for signature, method in cls.methods.items():
            for ancestor in lineage(superclass):
                inherited = ancestor.methods.get(signature)
                if inherited and inherited.flags & ACC_FINAL and can_override(method, inherited, signature):
                    refuse(changed, f"overrides final method {inherited}{inherited.descriptor}")
