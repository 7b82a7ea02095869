"""`java.lang.Class`."""

from collections.abc import Callable
from itertools import islice

from layoutinspect.classfile.attributes import parse_attribute
from layoutinspect.classfile.code import inner_classes
from layoutinspect.classfile.shape import ACC_STATIC
from layoutinspect.runtime.access import class_names, modifiers, nest_host, nesting
from layoutinspect.runtime.core import Runtime
from layoutinspect.runtime.frames import java_frames
from layoutinspect.runtime.model import NULL, JavaClass, Ref
from layoutinspect.runtime.natives.table import native, returning

CLASS, MODULE = "java.lang.Class", "java.lang.Module"
REFLECTION = "sun.reflect.Reflection jdk.internal.reflect.Reflection"

returning(0, CLASS, "getProtectionDomain0 getSigners")
returning(1, MODULE, "isExported isOpen canRead canUse")
returning(None, CLASS, "checkMemberAccess checkPackageAccess")


def _fact(methods: str, answer: Callable[[JavaClass], int]) -> None:
    native(CLASS, methods)(lambda runtime, this: int(answer(this.mirrored)))


_fact("isInterface", lambda cls: cls.is_interface)
_fact("isArray", lambda cls: cls.component is not None)
_fact("isPrimitive", lambda cls: cls.is_primitive)
_fact("isHidden", lambda cls: cls.is_hidden)
_fact("isRecord0", lambda cls: cls.is_record)
_fact("desiredAssertionStatus", lambda cls: _has_assertions(cls))
_fact("getModifiers", modifiers)


def mirrors(runtime: Runtime, classes: list[JavaClass]) -> Ref:
    """A `Class[]`."""
    return runtime.array_of(CLASS, list(map(runtime.classes.mirror, classes)))


def caller(runtime: Runtime, skip: int = 0) -> JavaClass | None:
    frame = next(islice(java_frames(), skip, None), None)
    return frame.info.method.owner if frame else None


def is_called_by_jdk(runtime: Runtime) -> bool:
    calling = caller(runtime)
    return calling is not None and calling.in_jdk


def _has_assertions(cls: JavaClass) -> bool:
    switches = cls.loader.assertions
    scopes = [each for each in switches if each == cls.name or (each[-1:] in "." and cls.name.startswith(each))]
    return bool(scopes) and switches[max(scopes, key=len)]


@native(REFLECTION, "getCallerClass()")
def caller_class(runtime: Runtime) -> Ref:
    return runtime.classes.mirror(caller(runtime, skip=1))


@native(REFLECTION, "getClassAccessFlags")
def access_flags(runtime: Runtime, mirror: Ref) -> int:
    return mirror.mirrored.flags


@native(CLASS, "getPrimitiveClass")
def primitive_class(runtime: Runtime, name_ref: Ref) -> Ref:
    return runtime.classes.mirror(runtime.classes.primitive(runtime.strings.text(name_ref)))


@native(CLASS, "getName")
def name(runtime: Runtime, this: Ref) -> Ref:
    return runtime.strings.intern(this.mirrored.name)


@native(CLASS, "isInstance")
def is_instance(runtime: Runtime, this: Ref, subject: Ref) -> int:
    return int(bool(subject) and subject.cls.is_subtype_of(this.mirrored))


@native(CLASS, "isAssignableFrom")
def is_assignable_from(runtime: Runtime, this: Ref, other: Ref) -> int:
    return int(other.mirrored.is_subtype_of(this.mirrored))


@native(CLASS, "getSuperclass")
def superclass(runtime: Runtime, this: Ref) -> Ref:
    cls = this.mirrored
    return runtime.classes.mirror(None if cls.is_interface else cls.superclass)


@native(CLASS, "getComponentType")
def component_type(runtime: Runtime, this: Ref) -> Ref:
    return runtime.classes.mirror(this.mirrored.component)


@native(CLASS, "getInterfaces")
def interfaces(runtime: Runtime, this: Ref, *should_copy: int) -> Ref:
    return mirrors(runtime, list(this.mirrored.interfaces))


@native(CLASS, "getDeclaringClass0")
def declaring_class(runtime: Runtime, this: Ref) -> Ref:
    cls = this.mirrored
    row = nesting(cls)
    return runtime.classes.mirror(runtime.classes.require(row.outer, cls.loader)) if row and row.outer else NULL


def _named(runtime: Runtime, cls: JavaClass, names: list[str]) -> Ref:
    return mirrors(runtime, [runtime.classes.require(name, cls.loader) for name in names])


@native(CLASS, "getDeclaredClasses0")
def declared_classes(runtime: Runtime, this: Ref) -> Ref:
    cls = this.mirrored
    rows = inner_classes(cls.file) if cls.file else ()
    return _named(runtime, cls, [each.inner for each in rows if each.outer == cls.name])


@native(CLASS, "getPermittedSubclasses0")
def permitted_subclasses(runtime: Runtime, this: Ref) -> Ref:
    cls = this.mirrored
    names = class_names(cls, "PermittedSubclasses")
    return _named(runtime, cls, names) if names else NULL


def _host(runtime: Runtime, this: Ref) -> JavaClass:
    cls = this.mirrored
    return cls if nest_host(cls) == cls.name else runtime.classes.require(nest_host(cls), cls.loader)


@native(CLASS, "getNestHost0")
def host_of_nest(runtime: Runtime, this: Ref) -> Ref:
    return runtime.classes.mirror(_host(runtime, this))


@native(CLASS, "getNestMembers0")
def members_of_nest(runtime: Runtime, this: Ref) -> Ref:
    host = _host(runtime, this)
    return _named(runtime, host, [host.name, *class_names(host, "NestMembers")])


@native(CLASS, "getPackage")
def package(runtime: Runtime, this: Ref) -> Ref:
    """It has its name, and nothing from a manifest."""
    cls = this.mirrored

    def make() -> Ref:
        package_ref = runtime.new("java.lang.Package")
        package_ref["name" if runtime.library.has_modules else "pkgName"] = runtime.strings.intern(cls.package[0])
        if runtime.library.has_modules:
            package_ref["module"] = module(runtime, this)
            info = runtime.initialise(runtime.classes.jdk("java.lang.Package$VersionInfo"))
            package_ref["versionInfo"] = info.get_static("NULL_VERSION_INFO")
        return package_ref

    if cls.component or cls.is_primitive or not (cls.package[0] or runtime.library.has_modules):
        return NULL
    return runtime.singleton(f"package {cls.package[0]} {id(cls.loader)}", make)


@native(CLASS, "getSimpleBinaryName0")
def simple_name(runtime: Runtime, this: Ref) -> Ref:
    row = nesting(this.mirrored)
    return runtime.strings.intern(row.simple_name) if row else NULL


@native(CLASS, "getEnclosingMethod0")
def enclosing_method(runtime: Runtime, this: Ref) -> Ref:
    cls = this.mirrored
    if not cls.file or not (found := cls.file.parsed("EnclosingMethod")):
        return NULL
    pool = cls.file.pool
    owner = runtime.classes.mirror(runtime.classes.require(pool.class_name(found.class_index), cls.loader))
    texts = pool.name_and_type(found.method_index) if found.method_index else (None, None)
    return runtime.array_of("java.lang.Object", [owner, *map(runtime.strings.intern, texts)])


@native(CLASS, "getGenericSignature0")
def generic_signature(runtime: Runtime, this: Ref) -> Ref:
    cls = this.mirrored
    return signature_in(runtime, cls, cls.file.attribute("Signature") if cls.file else None)


def signature_in(runtime: Runtime, cls: JavaClass, info: bytes | None) -> Ref:
    return runtime.strings.intern(cls.file.pool.name(parse_attribute("Signature", info))) if cls.file and info else NULL


@native(CLASS, "getEnumConstantsShared")
def enum_constants(runtime: Runtime, this: Ref) -> object:
    cls = this.mirrored
    values = cls.methods.get(("values", f"()[{cls.descriptor}"))
    if not values or not values.flags & ACC_STATIC or not cls.superclass or cls.superclass.name != "java.lang.Enum":
        return 0
    if not this["enumConstants"]:
        runtime.initialise(cls, "its enum constants")
        this["enumConstants"] = runtime.invoke(values)
    return this["enumConstants"]


@native(CLASS, "getModule")
def module(runtime: Runtime, this: Ref) -> Ref:
    """There is no module system: a module has a name, and is open to all."""
    cls = this.mirrored
    return module_named(runtime, cls.module if cls.in_jdk else "")


def module_named(runtime: Runtime, name: str) -> Ref:
    def make() -> Ref:
        name_ref = runtime.strings.intern(name) if name else 0
        module_ref = runtime.objects.allocate(runtime.classes.jdk(MODULE))
        module_ref["name"] = name_ref
        return module_ref

    return runtime.singleton(f"module {name}", make)
