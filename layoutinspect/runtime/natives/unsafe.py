"""`Unsafe`, with the true offsets of the simulated heap. It reaches nothing outside that heap."""

import re
import struct
from typing import Any, NoReturn

from layoutinspect.classfile.descriptors import PRIMITIVE_DESCRIPTORS
from layoutinspect.classfile.shape import ACC_NATIVE
from layoutinspect.runtime.conversions import byte_swapped
from layoutinspect.runtime.core import Runtime
from layoutinspect.runtime.failures import UnsupportedError
from layoutinspect.runtime.model import NULL, Function, Method, Ref, Thrown, name_in, raw
from layoutinspect.runtime.natives.members import member_of
from layoutinspect.runtime.natives.table import made_for, native, returning

UNSAFE = "sun.misc.Unsafe jdk.internal.misc.Unsafe"
_ACCESS = re.compile(r"(get|put|putOrdered|compareAndSwap|compareAndSet|compareAndExchange)([A-Z][a-z]+)(?:Volatile)?")

returning(None, UNSAFE, "loadFence storeFence fullFence storeStoreFence")
returning(None, "sun.misc.Unsafe", "beforeMemoryAccess")
returning(4096, UNSAFE, "pageSize")
returning(0, UNSAFE, "isBigEndian0")
returning(0, UNSAFE, "fieldLayout0 isFlatField0 hasNullMarker0 arrayLayout0")  # only value classes are ever flat
returning(1, UNSAFE, "unalignedAccess0")
returning(None, "java.nio.Bits", "<clinit>")
returning(1, "java.nio.Bits", "unaligned")


@made_for(UNSAFE, "*(Ljava/lang/Object;J")
def access(runtime: Runtime, method: Method) -> Function | None:
    match = _ACCESS.fullmatch(method.name)
    if not match or not method.flags & ACC_NATIVE:
        return None
    verb, memory = match[1], runtime.heap.memory.bytes
    descriptor = PRIMITIVE_DESCRIPTORS.get(match[2].lower(), "L")
    form = struct.Struct("<" + runtime.addressing.code(descriptor))

    def perform(this: Ref, holder: Ref, offset: int, *values: Any) -> Any:
        place = _place(runtime, holder, offset, form.size)
        (old,), values = form.unpack_from(memory, place), tuple(map(raw, values))
        if verb.startswith("put") or (values and old == values[0]):
            form.pack_into(memory, place, values[-1])
            runtime.heap.written(place - offset, offset, offset + form.size)
        return (
            int(old == values[0])
            if verb in ("compareAndSwap", "compareAndSet")
            else runtime.objects.value(descriptor, old)
        )

    return perform


def _place(runtime: Runtime, holder: Ref, offset: int, size: int) -> int:
    place = holder.offset + offset if holder else -1
    if not 0 <= place <= runtime.heap.memory.size - size:
        raise UnsupportedError("Unsafe access outside the heap is not supported")
    return place


@native(UNSAFE, "copyMemory(Ljava/lang/Object;")
def copy_memory(runtime: Runtime, this: Ref, source: Ref, start: int, target: Ref, to: int, size: int) -> None:
    runtime.clock.charge(max(size, 0) // 256)
    runtime.heap.memory.bytes.move(_place(runtime, target, to, size), _place(runtime, source, start, size), size)
    runtime.heap.written(target.offset, to, to + size)


@native(UNSAFE, "copySwapMemory0")
def copy_swapped(
    runtime: Runtime, this: Ref, source_ref: Ref, start: int, target_ref: Ref, to: int, size: int, width: int
) -> None:
    runtime.clock.charge_bytes(max(size, 0))
    memory = runtime.heap.memory.bytes
    source, target = _place(runtime, source_ref, start, size), _place(runtime, target_ref, to, size)
    memory[target : target + size] = byte_swapped(memory[source : source + size], width)


@native(UNSAFE, "objectFieldOffset(Ljava/lang/reflect/Field;) staticFieldOffset(Ljava/lang/reflect/Field;)")
def field_offset(runtime: Runtime, this: Ref, field: Ref) -> int:
    return int(member_of(runtime, field).offset)


@native(UNSAFE, "staticFieldBase(Ljava/lang/reflect/Field;)")
def static_field_base(runtime: Runtime, this: Ref, field: Ref) -> object:
    return member_of(runtime, field).owner.mirror


@native(UNSAFE, "objectFieldOffset(Ljava/lang/Class;")
def named_field_offset(runtime: Runtime, this: Ref, mirror: Ref, name_ref: Ref) -> int:
    name = runtime.strings.text(name_ref)
    return (mirror.mirrored.field(name) or runtime.throw("java.lang.InternalError", name)).offset


@native(UNSAFE, "arrayBaseOffset")
def array_base(runtime: Runtime, this: Ref, mirror: Ref) -> int:
    return mirror.mirrored.klass.elements_at


@native(UNSAFE, "arrayIndexScale")
def array_scale(runtime: Runtime, this: Ref, mirror: Ref) -> int:
    return mirror.mirrored.klass.element_size


@native(UNSAFE, "addressSize addressSize0")
def address_size(runtime: Runtime, this: Ref) -> int:
    return runtime.vm.machine.word_size


@native(UNSAFE, "ensureClassInitialized")
def ensure_initialised(runtime: Runtime, this: Ref, mirror: Ref) -> None:
    runtime.initialise(mirror.mirrored, "Unsafe")


@native("jdk.internal.access.SharedSecrets", "ensureClassInitialized")
def ensure_secret_initialised(runtime: Runtime, mirror: Ref) -> None:
    ensure_initialised(runtime, NULL, mirror)


@native(UNSAFE, "shouldBeInitialized")
def should_be_initialised(runtime: Runtime, this: Ref, mirror: Ref) -> int:
    return int(mirror.mirrored.state != "initialised")


@native(UNSAFE, "allocateInstance")
def allocate_instance(runtime: Runtime, this: Ref, mirror: Ref) -> Ref:
    return runtime.new(mirror.mirrored)


@native(UNSAFE, "throwException")
def throw(runtime: Runtime, this: Ref, throwable: Ref) -> NoReturn:
    raise Thrown(throwable.not_null())


@made_for("java.nio.Bits", "unsafe")
def the_unsafe(runtime: Runtime, method: Method) -> Function:
    return lambda: runtime.initialise(runtime.classes.jdk(name_in(method.descriptor[2:]))).get_static("theUnsafe")


@native("java.nio.Bits", "byteOrder")
def byte_order(runtime: Runtime) -> object:
    return runtime.initialise(runtime.classes.jdk("java.nio.ByteOrder")).get_static("LITTLE_ENDIAN")
