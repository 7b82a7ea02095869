"""VarHandles, done directly. The JDK's own need method handles, which generate classes for seconds before they work."""

import operator
import re
import struct
from collections.abc import Callable
from typing import Any

from layoutinspect.classfile.descriptors import method_type
from layoutinspect.classfile.pool import MemberRef
from layoutinspect.classfile.shape import ACC_FINAL, ClassShape, Field
from layoutinspect.runtime.conversions import boxed, unboxed
from layoutinspect.runtime.core import Runtime
from layoutinspect.runtime.failures import UnsupportedError
from layoutinspect.runtime.model import Function, JavaClass, Ref, is_reference, raw
from layoutinspect.runtime.natives.classes import caller
from layoutinspect.runtime.natives.table import native, returning
from layoutinspect.runtime.throwing import refuse_index

HANDLES, VAR_HANDLE = "java.lang.invoke.MethodHandles", "java.lang.invoke.VarHandle"
LOOKUP = f"{HANDLES}$Lookup"
_OURS = "java.lang.invoke.SimulatedVarHandle"
_INSTANCE, _STATIC, _ELEMENT, _LITTLE_ENDIAN_VIEW, _BIG_ENDIAN_VIEW = range(5)
_FIELDS = Field("kind", "I"), Field("offset", "I"), Field("typeCode", "C"), Field("holder", "Ljava/lang/Class;")
_MODE = re.compile(
    r"(get|set|compareAndSet|weakCompareAndSet|compareAndExchange|getAndSet|getAndAdd|getAndBitwise(?:Or|And|Xor))"
    r"(?:Volatile|Acquire|Release|Opaque|Plain)?"
)
_UPDATES: dict[str, Callable[[Any, Any], Any]] = {
    "getAndAdd": operator.add,
    "getAndBitwiseOr": operator.or_,
    "getAndBitwiseAnd": operator.and_,
    "getAndBitwiseXor": operator.xor,
}

returning(None, f"{HANDLES} {LOOKUP} {VAR_HANDLE}", "<clinit>")
returning(None, VAR_HANDLE, "fullFence acquireFence releaseFence loadLoadFence storeStoreFence")


@native(HANDLES, "lookup() publicLookup privateLookupIn")
def lookup(runtime: Runtime, *arguments: int) -> Ref:
    this = runtime.new(LOOKUP)
    this["lookupClass"] = runtime.classes.mirror(caller(runtime))
    return this


@native(LOOKUP, "accessClass")
def access_class(runtime: Runtime, this: Ref, mirror: Ref) -> Ref:
    return mirror


@native(LOOKUP, "ensureInitialized")
def ensure_initialised(runtime: Runtime, this: Ref, mirror: Ref) -> Ref:
    return runtime.initialise(mirror.mirrored, "Lookup.ensureInitialized").mirror


def _handle(runtime: Runtime, kind: int, descriptor: str, offset: int = 0, holder: JavaClass | None = None) -> Ref:
    this = runtime.new(runtime.classes.built_in(ClassShape(_OURS, VAR_HANDLE, ACC_FINAL, _FIELDS)))
    this["kind"], this["offset"], this["typeCode"] = kind, offset, ord(descriptor[0])
    this["holder"] = runtime.classes.mirror(holder)
    return this


@native(LOOKUP, "findVarHandle findStaticVarHandle")
def field_handle(runtime: Runtime, this: Ref, mirror: Ref, name: Ref, type_ref: Ref) -> Ref:
    cls, signature = (mirror.mirrored, (runtime.strings.text(name), type_ref.mirrored.descriptor))
    slot = cls.find_field(signature) or runtime.throw("java.lang.NoSuchFieldException", signature[0])
    holder = runtime.initialise(slot.owner, "a VarHandle") if slot.is_static else None
    return _handle(runtime, _STATIC if holder else _INSTANCE, slot.descriptor, slot.offset, holder)


@native(HANDLES, "arrayElementVarHandle")
def element_handle(runtime: Runtime, mirror: Ref) -> Ref:
    return _handle(runtime, _ELEMENT, mirror.mirrored.descriptor[1:])


@native(HANDLES, "byteArrayViewVarHandle")
def view_handle(runtime: Runtime, mirror: Ref, order: Ref) -> Ref:
    is_big = order == order.cls.get_static("BIG_ENDIAN")
    return _handle(runtime, _BIG_ENDIAN_VIEW if is_big else _LITTLE_ENDIAN_VIEW, mirror.mirrored.descriptor[1:])


def link_access(runtime: Runtime, call: MemberRef) -> Function:
    """A signature-polymorphic call: the site's descriptor says what it passes and expects."""
    match = _MODE.fullmatch(call.name)
    if match is None:
        if call.name.startswith("withInvoke"):
            return lambda this: this
        raise UnsupportedError(f"{call.owner}.{call.name} is not supported")
    mode, (parameters, returns) = match[1], method_type(call.descriptor)
    memory = runtime.heap.memory.bytes

    def access(this: Ref, *arguments: Any) -> Any:
        kind, descriptor = this["kind"], chr(this["typeCode"])
        form = struct.Struct((">" if kind == _BIG_ENDIAN_VIEW else "<") + runtime.addressing.code(descriptor))
        place, coordinates = _locate(runtime, this, kind, form.size, arguments)
        values = [
            raw(unboxed(runtime, descriptor, value)) if is_reference(given) else _primitive_for(descriptor, value)
            for given, value in zip(parameters[coordinates:], arguments[coordinates:], strict=True)
        ]
        (old,) = form.unpack_from(memory, place)
        is_expected = "ompare" not in mode or old == values[0]
        if values and is_expected:
            new = _UPDATES[mode](old, values[0]) if mode in _UPDATES else values[-1]
            if isinstance(new, int) and form.format[1].islower() and descriptor not in "FD":
                new = (new + (1 << 8 * form.size - 1)) % (1 << 8 * form.size) - (1 << 8 * form.size - 1)
            form.pack_into(memory, place, new)
            if runtime.heap.has_barrier and is_reference(descriptor):
                runtime.heap.barrier((arguments[0] if coordinates else this["holder"]).offset, place)
        if mode.endswith("ompareAndSet"):
            return int(is_expected)
        if returns == "V":
            return None
        old = runtime.objects.value(descriptor, old)
        if is_reference(returns):
            return boxed(runtime, descriptor, old)
        return unboxed(runtime, returns, old) if is_reference(descriptor) else old

    return access


def _primitive_for(descriptor: str, value: float) -> float:
    if is_reference(descriptor):
        raise UnsupportedError("a VarHandle that boxes its argument is not supported")
    return value


def _locate(runtime: Runtime, this: Ref, kind: int, size: int, arguments: tuple[Any, ...]) -> tuple[int, int]:
    """The offset in the heap, and how many arguments it took to say where."""
    if kind == _STATIC:
        return this["holder"].offset + this["offset"], 0
    if kind == _INSTANCE:
        return arguments[0].offset + this["offset"], 1
    array, index = arguments[:2]
    klass = array.cls.klass
    if index < 0 or index * klass.element_size + size > len(array.elements) * klass.element_size:
        refuse_index(runtime, array, index)
    return array.offset + klass.elements_at + index * klass.element_size, 2
