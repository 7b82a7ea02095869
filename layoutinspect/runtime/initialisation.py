"""Class initialisation (JVMS 5.5)."""

from collections.abc import Iterator

from layoutinspect.classfile.shape import ACC_ABSTRACT, ACC_STATIC
from layoutinspect.errors import HeapError
from layoutinspect.runtime.core import Runtime
from layoutinspect.runtime.model import JavaClass, Thrown
from layoutinspect.runtime.natives.table import fix_up

_FAILED = "java.lang.ExceptionInInitializerError"


def initialise(runtime: Runtime, cls: JavaClass, trigger: str) -> bool:
    """False if another thread is at it, so that this one must wait. A recursive request returns at once."""
    if cls.state == "initialised":
        return True
    runtime.classes.link(cls)
    thread = runtime.heap.thread
    if cls.state == "being initialised":
        if cls.initialiser is not thread:
            assert cls.initialiser is not None
            cls.waiting.append(thread)
            runtime.tracer.trace("wait", cls, f"{thread.name} waits, because {cls.initialiser.name} is initialising it")
        return cls.initialiser is thread
    if cls.state == "erroneous":
        cause = _FAILED, f'Exception {cls.failure} [in thread "{thread.name}"]'
        has_cause = cls.failure and runtime.library.keeps_initialiser_errors
        runtime.throw(
            "java.lang.NoClassDefFoundError", f"Could not initialize class {cls.name}", cause if has_cause else None
        )

    cls.state, cls.initialiser = "being initialised", thread
    is_visible, depth = bool(cls.file) and not cls.is_hidden, runtime.tracer.depth
    has_failed, initialising = True, runtime.threads.current.initialising
    initialising.append(cls)
    try:
        _set_constants(runtime, cls)
        _initialise_supertypes(runtime, cls)
        if is_visible:
            runtime.tracer.trace("initialise", cls, f"for {trigger}")
            runtime.tracer.depth += 1
        _run_initialiser(runtime, cls)
        has_failed = False
    finally:
        runtime.tracer.depth = depth
        _finish(runtime, initialising.pop(), has_failed)
    return True


def _finish(runtime: Runtime, cls: JavaClass, has_failed: bool) -> None:
    cls.state = "erroneous" if has_failed else "initialised"
    if has_failed:
        for set_usable in cls.early_sites:
            set_usable(False)
        runtime.tracer.trace("fail", cls, "it is erroneous from now on")
    for thread in cls.waiting:
        runtime.tracer.trace("wait", cls, f"{thread.name} goes on, and finds it {cls.state}")
    cls.early_sites.clear()
    cls.waiting.clear()


def _initialise_supertypes(runtime: Runtime, cls: JavaClass) -> None:
    if cls.superclass and not cls.is_interface:
        runtime.initialise(cls.superclass, f"its subclass {cls.name}")
        for interface in _with_default_methods(cls, set()):
            runtime.initialise(interface, f"its default methods, which {cls.name} inherits")


def _run_initialiser(runtime: Runtime, cls: JavaClass) -> None:
    initialiser = cls.methods.get(("<clinit>", "()V"))
    try:
        if initialiser:
            runtime.function(initialiser)()
    except (Thrown, HeapError) as error:
        thrown = runtime.caught(error)
        message = thrown["detailMessage"]
        cls.failure = thrown.cls.name + (f": {runtime.strings.text(message)}" if message else "")
        if not thrown.cls.is_subtype_of(runtime.classes.jdk("java.lang.Error")):
            thrown = runtime.construct(_FAILED, "(Ljava/lang/Throwable;)V", thrown)
        raise Thrown(thrown) from None
    fix_up(runtime, cls)


def _set_constants(runtime: Runtime, cls: JavaClass) -> None:
    if cls.file and b"ConstantValue" in cls.file.data:
        for field in cls.file.fields:
            value = cls.file.constant_value(field) if field.flags & ACC_STATIC else None
            if value is not None:
                stored = runtime.strings.intern(value) if isinstance(value, str) else value
                cls.mirror.store(cls.fields[field.name, field.descriptor].offset, field.descriptor, stored)


def _with_default_methods(cls: JavaClass, seen: set[JavaClass]) -> Iterator[JavaClass]:
    for interface in cls.interfaces:
        if interface not in seen:
            seen.add(interface)
            yield from _with_default_methods(interface, seen)
            if any(not method.flags & (ACC_ABSTRACT | ACC_STATIC) for method in interface.methods.values()):
                yield interface
