"""`java.lang.ClassLoader`, for the built-in loaders and for those written in Java."""

from typing import Any

from layoutinspect.classfile.shape import ACC_PUBLIC, ClassShape
from layoutinspect.runtime.core import Runtime
from layoutinspect.runtime.model import NULL, Function, JavaClass, Loader, Method, Ref
from layoutinspect.runtime.natives.classes import CLASS, MODULE, caller, module_named
from layoutinspect.runtime.natives.table import made_for, native, returning

LOADER = "java.lang.ClassLoader"
_BUILT_IN = "jdk.internal.loader.ClassLoaders"
_NOT_FOUND = "java.lang.ClassNotFoundException"
_CLASS_NAMES_ON_8 = {"app": "sun.misc.Launcher$AppClassLoader", "platform": "sun.misc.Launcher$ExtClassLoader"}

returning(None, f"{LOADER} java.security.SecureClassLoader", "<clinit> resolveClass")
returning(None, f"{_BUILT_IN} jdk.internal.loader.BootLoader", "<clinit>")
returning(0, "jdk.internal.loader.BootLoader", "hasClassPath")
returning(1, LOADER, "registerAsParallelCapable")


def object_of(runtime: Runtime, loader: Loader) -> Ref:
    """The bootstrap loader is null."""
    if loader.parent and not loader.reference:
        name = f"jdk.internal.loader.ClassLoaders${loader.name.title()}ClassLoader"
        name = name if runtime.library.has_modules else _CLASS_NAMES_ON_8.get(loader.name, name)
        cls = runtime.classes.define(ClassShape(name, LOADER, ACC_PUBLIC), runtime.classes.boot)
        parent = object_of(runtime, loader.parent)
        name_ref = runtime.strings.intern(loader.name)
        loader.reference = runtime.new(cls)
        _fill(runtime, loader.reference, name_ref, parent)
    return loader.reference


def loader_of(runtime: Runtime, reference: Ref) -> Loader:
    runtime.clock.charge(len(runtime.classes.loaders))
    return next(loader for loader in runtime.classes.loaders if loader.reference == reference)


def _fill(runtime: Runtime, this: Ref, name: Ref, parent: Ref) -> None:
    this["parent"] = parent
    if runtime.library.has_modules:
        this["name"] = name


def _load(runtime: Runtime, name_ref: Ref, loader: Loader) -> JavaClass:
    name = runtime.strings.text(name_ref)
    return ("/" not in name and runtime.classes.load(name, loader)) or runtime.throw(_NOT_FOUND, name)


@native(LOADER, "<init>(Ljava/lang/Void;Ljava/lang/String;")
def register(runtime: Runtime, this: Ref, unused: Ref, name_ref: Ref, parent: Ref) -> None:
    name = runtime.strings.text(name_ref) if name_ref else this.cls.name
    loader = Loader(name, loader_of(runtime, parent), lambda name: None)
    loader.reference, loader.is_written_in_java = this, True
    runtime.classes.loaders.append(loader)
    _fill(runtime, this, name_ref, parent)


@native(LOADER, "<init>(Ljava/lang/Void;Ljava/lang/ClassLoader;")
def register_unnamed(runtime: Runtime, this: Ref, unused: Ref, parent: Ref) -> None:
    register(runtime, this, NULL, NULL, parent)


@native(LOADER, "getSystemClassLoader getBuiltinAppClassLoader")
@native(_BUILT_IN, "appClassLoader")
def system_loader(runtime: Runtime) -> Ref:
    return object_of(runtime, runtime.classes.app)


@native(LOADER, "getPlatformClassLoader")
@native(_BUILT_IN, "platformClassLoader")
def platform_loader(runtime: Runtime) -> Ref:
    return object_of(runtime, runtime.classes.platform)


@native("java.lang.Thread", "getContextClassLoader")
def context_loader(runtime: Runtime, this: Ref) -> Ref:
    return this["contextClassLoader"] or object_of(runtime, runtime.classes.entry)


@native(CLASS, "getClassLoader getClassLoader0")
def defining_loader(runtime: Runtime, this: Ref) -> Ref:
    return object_of(runtime, this.mirrored.loader)


@native(CLASS, "forName(Ljava/lang/String;Z")
def for_name(runtime: Runtime, name: Ref, should_initialise: int, loader: Ref) -> Ref:
    cls = _load(runtime, name, loader_of(runtime, loader))
    if should_initialise:
        runtime.initialise(cls, "Class.forName")
    return runtime.classes.mirror(cls)


@native(CLASS, "forName(Ljava/lang/String;)")
def for_name_from_caller(runtime: Runtime, name: Ref) -> Ref:
    calling = caller(runtime)
    cls = _load(runtime, name, calling.loader if calling else runtime.classes.app)
    return runtime.classes.mirror(runtime.initialise(cls, "Class.forName"))


@native(LOADER, "loadClass(Ljava/lang/String;Z)")
def load_class(runtime: Runtime, this: Ref, name_ref: Ref, should_resolve: int) -> object:
    loader, name = loader_of(runtime, this), runtime.strings.text(name_ref)
    if name.startswith("["):
        runtime.throw(_NOT_FOUND, name)
    if not loader.is_written_in_java:
        return runtime.classes.mirror(_load(runtime, name_ref, loader))
    with runtime.threads.synchronized(this):
        found = loader.classes.get(name) or (loader.parent and runtime.classes.load(name, loader.parent))
        if found:
            return runtime.classes.mirror(found)
        return runtime.call(this, "findClass", "(Ljava/lang/String;)Ljava/lang/Class;", name_ref)


@native(LOADER, "findLoadedClass")
def find_loaded_class(runtime: Runtime, this: Ref, name: Ref) -> Ref:
    return runtime.classes.mirror(loader_of(runtime, this).classes.get(runtime.strings.text(name)))


@native(LOADER, "defineClass(Ljava/lang/String;[BIILjava/security/ProtectionDomain;)")
def define_class(runtime: Runtime, this: Ref, name_ref: Ref, array: Ref, start: int, count: int, domain: Ref) -> Ref:
    data = runtime.bytes_of(array, start, count)
    name = runtime.strings.text(name_ref) if name_ref else None
    return runtime.classes.mirror(runtime.classes.define_from(data, loader_of(runtime, this), "defineClass", name))


@native(CLASS, "forName(Ljava/lang/Module;")
def for_name_in_module(runtime: Runtime, module: Ref, name: Ref) -> Ref:
    found = runtime.classes.load(runtime.strings.text(name), runtime.classes.app)
    is_in_it = found and module_named(runtime, found.module if found.in_jdk else "") == module
    return runtime.classes.mirror(found if is_in_it else None)


@native(MODULE, "getClassLoader")
def loader_of_module(runtime: Runtime, this: Ref) -> Ref:
    return NULL if this["name"] else object_of(runtime, runtime.classes.entry)


@native(f"{LOADER} jdk.internal.loader.BootLoader", "getUnnamedModule")
def unnamed_module(runtime: Runtime, *this: Ref) -> Ref:
    return module_named(runtime, "")


@made_for(LOADER, "setDefaultAssertionStatus setPackageAssertionStatus setClassAssertionStatus")
def assertion_switch(runtime: Runtime, method: Method) -> Function:
    def switch(this: Ref, *arguments: Any) -> None:
        ending = "." if "Package" in method.name else ""
        scope = runtime.strings.text(arguments[0]) + ending if arguments[1:] else ""
        loader_of(runtime, this).assertions[scope] = bool(arguments[-1])

    return switch
