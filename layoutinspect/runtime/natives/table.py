"""Which methods are written in Python."""

import importlib
from collections.abc import Callable
from types import MethodType
from typing import TypeVar

from layoutinspect.classfile.descriptors import OBJECT
from layoutinspect.classfile.shape import ACC_NATIVE, ACC_PUBLIC, ACC_STATIC
from layoutinspect.layout.methods import Signature, lineage
from layoutinspect.runtime.core import Runtime
from layoutinspect.runtime.failures import NeedsJdkError
from layoutinspect.runtime.model import Function, JavaClass, Method, Ref, Slot

F = TypeVar("F", bound=Function)
Maker = Callable[[Runtime, Method], Function | None]

_MODULES = (
    "objects numbers text system data printing throwables threads references classes loaders members reflection proxies"
    " unsafe varhandles methodhandles libraries resources management"
)
_OBJECT_METHODS = {
    "<init>": "()V",
    "hashCode": "()I",
    "equals": "(Ljava/lang/Object;)Z",
    "toString": "()Ljava/lang/String;",
    "clone": "()Ljava/lang/Object;",
    "getClass": "()Ljava/lang/Class;",
    "notify": "()V",
    "notifyAll": "()V",
}
# What javac calls of its own accord, and identity hashes; with their flags.
_WITHOUT_JDK = {
    ("java.lang.Record", "<init>"): 0,
    ("java.lang.Class", "desiredAssertionStatus"): 0,
    ("java.util.Objects", "requireNonNull"): ACC_STATIC,
    ("java.lang.System", "identityHashCode"): ACC_STATIC,
}

_makers: dict[tuple[str, str], list[tuple[str, Maker, bool]]] = {}
_statics: dict[tuple[str, str], Callable[[Runtime], Ref]] = {}
_fix_ups: dict[str, Callable[[Runtime, JavaClass], None]] = {}


def made_for(classes: str, methods: str, uses_objects: bool = True) -> Callable[[Maker], Maker]:
    """Registers what makes the code of some methods, or declines with None.

    Both lists are separated by spaces. A method is a name, `*` for any, or a name with the start of its descriptor.
    """

    def register(maker: Maker) -> Maker:
        for cls in classes.split():
            for method in methods.split():
                name, bracket, rest = method.partition("(")
                _makers.setdefault((cls, name), []).append((bracket + rest, maker, uses_objects))
        return maker

    return register


def native(classes: str, methods: str) -> Callable[[F], F]:
    """The function takes the runtime, then the receiver if there is one, then the arguments."""

    def register(function: F) -> F:
        made_for(classes, methods)(lambda runtime, method: MethodType(function, runtime))
        return function

    return register


def returning(value: float | None, classes: str, methods: str) -> None:
    made_for(classes, methods, uses_objects=False)(lambda runtime, method: lambda *arguments: value)


def static_field(cls: str, name: str, make: Callable[[Runtime], Ref]) -> None:
    """One that a real JVM sets as it starts. We do so when code first uses it."""
    _statics[cls, name] = make


def after_initialiser(cls: str) -> Callable[[F], F]:
    def register(function: F) -> F:
        _fix_ups[cls] = function
        return function

    return register


def load_all() -> None:
    for module in _MODULES.split():
        importlib.import_module(f"{__package__}.{module}")


def replacement(runtime: Runtime, method: Method) -> Function | None:
    if not method.owner.in_jdk:
        return None
    for name in (method.name, "*"):
        for prefix, maker, uses_objects in _makers.get((method.owner.name, name), ()):
            if method.descriptor.startswith(prefix) and (function := maker(runtime, method)):
                has_receiver = not method.flags & ACC_STATIC
                return runtime.bridge(function, method.descriptor, has_receiver) if uses_objects else function
    is_bookkeeping = method.flags & ACC_NATIVE and method.name in ("registerNatives", "initIDs")
    return (lambda: None) if is_bookkeeping else None


def prepare_static(runtime: Runtime, slot: Slot) -> bool:
    make = _statics.get((slot.owner.name, slot.name)) if slot.owner.in_jdk else None
    if make and not slot.owner.mirror.load(slot.offset, slot.descriptor):
        slot.owner.mirror.store(slot.offset, slot.descriptor, make(runtime))
    return make is not None


def fix_up(runtime: Runtime, cls: JavaClass) -> None:
    if cls.in_jdk and cls.name in _fix_ups:
        _fix_ups[cls.name](runtime, cls)


def stand_in(runtime: Runtime, cls: JavaClass, signature: Signature) -> None:
    """With no JDK, its classes have no methods. Those of Object, and printing, are added as they are called."""
    name, descriptor = signature
    owner = next(each for each in lineage(cls) if each.is_opaque or signature in each.methods)
    if signature in owner.methods or (owner.name == OBJECT and _OBJECT_METHODS.get(name) != descriptor):
        return
    is_known = owner.name in (OBJECT, "java.io.PrintStream") or (owner.name, name) in _WITHOUT_JDK
    method = Method(owner, name, descriptor, ACC_PUBLIC | _WITHOUT_JDK.get((owner.name, name), 0))
    method.function = replacement(runtime, method) if is_known else None
    if method.function is None:
        raise NeedsJdkError(str(method))
    owner.methods[signature] = method
