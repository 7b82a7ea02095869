"""`Unsafe`, with the true offsets of the simulated heap. It reaches nothing outside that heap."""

import re
import struct
from typing import TYPE_CHECKING, Any, NoReturn

from layoutinspect.classfile.descriptors import PRIMITIVE_DESCRIPTORS
from layoutinspect.classfile.shape import ACC_NATIVE
from layoutinspect.runtime.failures import UnsupportedError
from layoutinspect.runtime.model import Function, Method, name_in
from layoutinspect.runtime.natives.members import member_of
from layoutinspect.runtime.natives.table import made_for, native, returning
from layoutinspect.runtime.natives.values import byte_swapped

if TYPE_CHECKING:
    from layoutinspect.runtime.core import Runtime

UNSAFE = "sun.misc.Unsafe jdk.internal.misc.Unsafe"
_ACCESS = re.compile(r"(get|put|putOrdered|compareAndSwap|compareAndSet|compareAndExchange)([A-Z][a-z]+)(?:Volatile)?")

returning(None, UNSAFE, "loadFence storeFence fullFence storeStoreFence")
returning(None, "sun.misc.Unsafe", "beforeMemoryAccess")
returning(4096, UNSAFE, "pageSize")
returning(0, UNSAFE, "isBigEndian0")
returning(1, UNSAFE, "unalignedAccess0")
returning(None, "java.nio.Bits", "<clinit>")
returning(1, "java.nio.Bits", "unaligned")


@made_for(UNSAFE, "*(Ljava/lang/Object;J")
def access(runtime: "Runtime", method: Method) -> Function | None:
    match = _ACCESS.fullmatch(method.name)
    if not match or not method.flags & ACC_NATIVE:
        return None
    verb, memory = match[1], runtime.heap.memory.bytes
    form = struct.Struct("<" + runtime.addressing.code(PRIMITIVE_DESCRIPTORS.get(match[2].lower(), "L")))

    def perform(this: int, holder_ref: int, offset: int, *values: Any) -> Any:
        place = _place(runtime, holder_ref, offset, form.size)
        (old,) = form.unpack_from(memory, place)
        if verb.startswith("put") or (values and old == values[0]):
            form.pack_into(memory, place, values[-1])
        return int(old == values[0]) if verb in ("compareAndSwap", "compareAndSet") else old

    return perform


def _place(runtime: "Runtime", holder_ref: int, offset: int, size: int) -> int:
    place = runtime.heap.offset_of(holder_ref) + offset if holder_ref else -1
    if not 0 <= place <= runtime.heap.memory.size - size:
        raise UnsupportedError("Unsafe access outside the heap is not supported")
    return place


@native(UNSAFE, "copyMemory(Ljava/lang/Object;")
def copy_memory(
    runtime: "Runtime", this: int, source_ref: int, start: int, target_ref: int, to: int, size: int
) -> None:
    runtime.clock.charge(max(size, 0) // 256)
    runtime.heap.memory.bytes.move(
        _place(runtime, target_ref, to, size), _place(runtime, source_ref, start, size), size
    )


@native(UNSAFE, "copySwapMemory0")
def copy_swapped(
    runtime: "Runtime", this: int, source_ref: int, start: int, target_ref: int, to: int, size: int, width: int
) -> None:
    runtime.clock.charge_bytes(max(size, 0))
    memory = runtime.heap.memory.bytes
    source, target = _place(runtime, source_ref, start, size), _place(runtime, target_ref, to, size)
    memory[target : target + size] = byte_swapped(memory[source : source + size], width)


@native(UNSAFE, "objectFieldOffset(Ljava/lang/reflect/Field;) staticFieldOffset(Ljava/lang/reflect/Field;)")
def field_offset(runtime: "Runtime", this: int, field_ref: int) -> int:
    return int(member_of(runtime, field_ref).offset)


@native(UNSAFE, "staticFieldBase(Ljava/lang/reflect/Field;)")
def static_field_base(runtime: "Runtime", this: int, field_ref: int) -> int:
    return int(member_of(runtime, field_ref).owner.mirror)


@native(UNSAFE, "objectFieldOffset(Ljava/lang/Class;")
def named_field_offset(runtime: "Runtime", this: int, class_ref: int, name_ref: int) -> int:
    name = runtime.strings.text(name_ref)
    return (runtime.mirrored(class_ref).field(name) or runtime.throw("java.lang.InternalError", name)).offset


@native(UNSAFE, "arrayBaseOffset")
def array_base(runtime: "Runtime", this: int, class_ref: int) -> int:
    return runtime.mirrored(class_ref).klass.elements_at


@native(UNSAFE, "arrayIndexScale")
def array_scale(runtime: "Runtime", this: int, class_ref: int) -> int:
    return runtime.mirrored(class_ref).klass.element_size


@native(UNSAFE, "addressSize addressSize0")
def address_size(runtime: "Runtime", this: int) -> int:
    return runtime.vm.machine.word_size


@native(UNSAFE, "ensureClassInitialized")
def ensure_initialised(runtime: "Runtime", this: int, class_ref: int) -> None:
    runtime.initialise(runtime.mirrored(class_ref), "Unsafe")


@native("jdk.internal.access.SharedSecrets", "ensureClassInitialized")
def ensure_secret_initialised(runtime: "Runtime", class_ref: int) -> None:
    ensure_initialised(runtime, 0, class_ref)


@native(UNSAFE, "shouldBeInitialized")
def should_be_initialised(runtime: "Runtime", this: int, class_ref: int) -> int:
    return int(runtime.mirrored(class_ref).state != "initialised")


@native(UNSAFE, "allocateInstance")
def allocate_instance(runtime: "Runtime", this: int, class_ref: int) -> int:
    return runtime.new(runtime.mirrored(class_ref))


@native(UNSAFE, "throwException")
def throw(runtime: "Runtime", this: int, throwable_ref: int) -> NoReturn:
    runtime.rethrow(runtime.not_null(throwable_ref))


@made_for("java.nio.Bits", "unsafe")
def the_unsafe(runtime: "Runtime", method: Method) -> Function:
    return lambda: runtime.get_static(
        runtime.initialise(runtime.classes.jdk(name_in(method.descriptor[2:]))), "theUnsafe"
    )


@native("java.nio.Bits", "byteOrder")
def byte_order(runtime: "Runtime") -> int:
    return runtime.get_static(runtime.initialise(runtime.classes.jdk("java.nio.ByteOrder")), "LITTLE_ENDIAN")
