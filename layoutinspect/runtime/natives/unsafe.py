"""`Unsafe`, with the true offsets of the simulated heap. It reaches only that, and the memory that it allocated."""

import re
import struct
from typing import Any, NoReturn

from layoutinspect.classfile.descriptors import PRIMITIVE_DESCRIPTORS
from layoutinspect.classfile.shape import ACC_NATIVE
from layoutinspect.heap.space import OUT_OF_MEMORY
from layoutinspect.runtime.conversions import byte_swapped
from layoutinspect.runtime.core import Runtime
from layoutinspect.runtime.failures import UnsupportedError
from layoutinspect.runtime.model import NULL, Function, Method, Ref, Thrown, raw
from layoutinspect.runtime.natives.members import member_of
from layoutinspect.runtime.natives.references import collect
from layoutinspect.runtime.natives.table import made_for, native, returning

UNSAFE = "sun.misc.Unsafe jdk.internal.misc.Unsafe"
_ACCESS = re.compile(r"(get|put|putOrdered|compareAndSwap|compareAndSet|compareAndExchange)([A-Z][a-z]+)(?:Volatile)?")

returning(None, UNSAFE, "loadFence storeFence fullFence storeStoreFence")
returning(None, "sun.misc.Unsafe", "beforeMemoryAccess")
returning(4096, UNSAFE, "pageSize")
returning(0, UNSAFE, "isBigEndian0")
returning(0, UNSAFE, "fieldLayout0 isFlatField0 hasNullMarker0 arrayLayout0")  # only value classes are ever flat
returning(1, UNSAFE, "unalignedAccess0")
returning(None, "java.nio.Bits", "reserveMemory unreserveMemory")
returning(4096, "java.nio.Bits", "pageSize")
returning(1, "java.nio.Bits", "unaligned")


@made_for(UNSAFE, "*(Ljava/lang/Object;J")
def access(runtime: Runtime, method: Method) -> Function | None:
    match = _ACCESS.fullmatch(method.name)
    if not match or not method.flags & ACC_NATIVE:
        return None
    verb = match[1]
    descriptor = PRIMITIVE_DESCRIPTORS.get(match[2].lower(), "L")
    form = struct.Struct("<" + runtime.addressing.code(descriptor))

    def perform(this: Ref, holder: Ref, offset: int, *values: Any) -> Any:
        if values[1:]:
            runtime.threads.contend()
        memory, place = locate(runtime, holder, offset, form.size)
        (old,), values = form.unpack_from(memory, place), tuple(map(raw, values))
        if verb.startswith("put") or (values and old == values[0]):
            form.pack_into(memory, place, values[-1])
            if holder:
                runtime.heap.written(place - offset, offset, offset + form.size)
        return (
            int(old == values[0])
            if verb in ("compareAndSwap", "compareAndSet")
            else runtime.objects.value(descriptor, old)
        )

    return perform


@made_for("sun.misc.Unsafe", "*(J")
def access_by_address(runtime: Runtime, method: Method) -> Function | None:
    """From JDK 9 these are written in Java."""
    perform = access(runtime, method)
    return perform and (lambda this, address, *values: perform(this, NULL, address, *values))


def locate(runtime: Runtime, holder: Ref, offset: int, size: int) -> tuple[Any, int]:
    """The bytes, and the place in them. With no holder, the offset is an address."""
    if not holder:
        return runtime.off_heap.locate(offset, size)
    memory, at = runtime.heap.memory, holder.offset + offset
    if size < 0 or not 0 <= at <= memory.size - size:
        raise UnsupportedError("Unsafe access outside the heap is not supported")
    if memory.commits:  # it may lie outside every object
        memory.commit(memory.start + at, memory.start + at + size)
    return memory.bytes, at


@native(UNSAFE, "copyMemory(Ljava/lang/Object;")
def copy_memory(runtime: Runtime, this: Ref, source: Ref, start: int, target: Ref, to: int, size: int) -> None:
    copy_swapped(runtime, source, start, target, to, size, 1)
    if target:
        runtime.heap.written(target.offset, to, to + size)


@native(UNSAFE, "copySwapMemory0")
def copy_swapped_by_unsafe(runtime: Runtime, this: Ref, *arguments: Any) -> None:
    copy_swapped(runtime, *arguments)


@native("java.nio.Bits", "copySwapMemory0")
def copy_swapped(runtime: Runtime, source: Ref, start: int, target: Ref, to: int, size: int, width: int) -> None:
    if size:
        runtime.clock.charge(max(size, 0) // 256)
        (read, start), (written, to) = locate(runtime, source, start, size), locate(runtime, target, to, size)
        data = bytes(read[start : start + size])
        written[to : to + size] = byte_swapped(data, width) if width > 1 else data


@native(UNSAFE, "setMemory(Ljava/lang/Object;")
def set_memory(runtime: Runtime, this: Ref, holder: Ref, offset: int, size: int, value: int) -> None:
    if size:
        runtime.clock.charge(max(size, 0) // 256)
        memory, place = locate(runtime, holder, offset, size)
        piece = bytes([value & 0xFF]) * min(size, 1 << 20)  # all at once would need the memory three times over
        for at in range(place, place + size, 1 << 20):
            memory[at : min(at + len(piece), place + size)] = piece[: place + size - at]


@native(UNSAFE, "allocateMemory")
def allocate_memory(runtime: Runtime, this: Ref, size: int) -> int:
    if size < 0:
        runtime.throw("java.lang.IllegalArgumentException")
    if size == 0:
        return 0
    if not (address := runtime.off_heap.allocate(size)):
        collect(runtime, NULL)  # it frees the memory of dead buffers
        address = runtime.off_heap.allocate(size) or runtime.throw(OUT_OF_MEMORY, f"Unable to allocate {size} bytes")
    runtime.clock.charge(size // 256)
    return address


@native(UNSAFE, "reallocateMemory")
def reallocate_memory(runtime: Runtime, this: Ref, old: int, size: int) -> int:
    address = allocate_memory(runtime, this, size)
    kept = runtime.off_heap.free(old)[:size] if old else b""
    if kept:
        runtime.off_heap.locate(address, size)[0][: len(kept)] = kept
    return address


@native(UNSAFE, "freeMemory")
def free_memory(runtime: Runtime, this: Ref, address: int) -> None:
    if address:
        runtime.off_heap.free(address)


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
