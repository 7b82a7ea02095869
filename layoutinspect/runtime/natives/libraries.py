"""Parts of the JDK that would read its settings or load a library: digests, inflation, logging, serialization."""

import zlib
from typing import Any

from layoutinspect.runtime.arithmetic import wrap_I
from layoutinspect.runtime.conversions import byte_swapped, stream_of
from layoutinspect.runtime.core import Runtime
from layoutinspect.runtime.failures import UnsupportedError
from layoutinspect.runtime.frames import java_frames
from layoutinspect.runtime.model import Function, Method, Ref
from layoutinspect.runtime.natives.loaders import object_of
from layoutinspect.runtime.natives.members import member_of, reflect
from layoutinspect.runtime.natives.system import VM
from layoutinspect.runtime.natives.table import made_for, native, returning

_CHECKSUMS = "java.util.zip.CRC32 java.util.zip.Adler32"
_INFLATER = "java.util.zip.Inflater"
_DIGESTS = {
    "MD5": "MD5",
    "SHA": "SHA",
    "SHA1": "SHA",
    "SHA224": "SHA2$SHA224",
    "SHA256": "SHA2$SHA256",
    "SHA384": "SHA5$SHA384",
    "SHA512": "SHA5$SHA512",
}
_LOGGING = b"handlers=java.util.logging.ConsoleHandler\n.level=INFO\n"

returning(None, f"{_CHECKSUMS} {_INFLATER}", "<clinit>")
returning(None, "java.util.logging.LogRecord", "inferCaller")
returning(None, "java.io.ObjectStreamClass", "initNative")
returning(0, "java.security.Security", "getProperty")
returning(None, "java.security.Security", "<clinit>")


@made_for(_CHECKSUMS, "update(II) updateBytes(I[B")
def checksum(runtime: Runtime, method: Method) -> Function:
    function = zlib.crc32 if method.owner.name.endswith("CRC32") else zlib.adler32

    def update(value: int, *data: Any) -> int:
        added = runtime.bytes_of(*data) if data[1:] else bytes([data[0] & 0xFF])
        return wrap_I(function(added, value & 0xFFFF_FFFF))

    return update


class _Inflaters(dict[int, tuple[int, Any]]):
    """The window bits and zlib's state, by the number that Java takes for an address."""

    made = 0


@native(_INFLATER, "init(")
def new_inflater(runtime: Runtime, is_bare: int) -> int:
    inflaters, bits = runtime.state(_Inflaters), -zlib.MAX_WBITS if is_bare else zlib.MAX_WBITS
    runtime.clock.charge(2_000)
    inflaters.made += 1
    inflaters[inflaters.made] = bits, zlib.decompressobj(bits)
    return inflaters.made


@made_for(_INFLATER, "reset(J) end(J)")
def end_inflater(runtime: Runtime, method: Method) -> Function:
    def end(number: int) -> None:
        bits, _ = runtime.state(_Inflaters).pop(number)
        if method.name == "reset":
            runtime.state(_Inflaters)[number] = bits, zlib.decompressobj(bits)

    return end


def _inflate(runtime: Runtime, number: int, data: bytes, target: Ref, to: int, room: int) -> tuple[int, int, int]:
    """How much was read and written, and whether that was the end."""
    _, state = runtime.state(_Inflaters)[number]
    if state.eof or not room:
        return 0, 0, int(state.eof)
    try:
        made = state.decompress(data, room)
    except zlib.error as error:
        runtime.throw("java.util.zip.DataFormatException", str(error).rpartition(": ")[2])
    runtime.clock.charge_bytes(len(made))
    target.elements.cast("B")[to : to + len(made)] = made
    return len(data) - len(state.unused_data if state.eof else state.unconsumed_tail), len(made), int(state.eof)


@native(_INFLATER, "inflateBytesBytes")
def inflate(runtime: Runtime, this: Ref, number: int, source: Ref, start: int, count: int, *target: Any) -> int:
    read, written, has_ended = _inflate(runtime, number, runtime.bytes_of(source, start, count), *target)
    return read | written << 31 | has_ended << 62


@native(_INFLATER, "inflateBytes(")
def inflate_from_fields(runtime: Runtime, this: Ref, number: int, *target: Any) -> int:
    """Until JDK 11."""
    data = runtime.bytes_of(this["buf"], this["off"], this["len"]) if this["buf"] else b""
    read, written, this["finished"] = _inflate(runtime, number, data, *target)
    this["off"], this["len"] = this["off"] + read, this["len"] - read
    return written


@native("java.security.MessageDigest", "getInstance(Ljava/lang/String;)")
def digest(runtime: Runtime, name_ref: Ref) -> Ref:
    name = runtime.strings.text(name_ref)
    implementation = _DIGESTS.get(name.upper().replace("-", ""))
    if implementation is None:
        raise UnsupportedError(f"the digest {name} is not supported; MD5, SHA-1 and SHA-2 are")
    engine = runtime.construct(f"sun.security.provider.{implementation}")
    this = runtime.new("java.security.MessageDigest$Delegate")
    this["digestSpi"] = engine
    this["algorithm"] = name_ref
    return this


@made_for("sun.security.jca.Providers", "<clinit>")
def providers(runtime: Runtime, method: Method) -> Function:
    def refuse() -> None:
        raise UnsupportedError("security providers are not supported")

    return refuse


@native("java.util.logging.LogManager", "readConfiguration()")
def configure_logging(runtime: Runtime, this: Ref) -> None:
    runtime.call(this, "readConfiguration", "(Ljava/io/InputStream;)V", stream_of(runtime, _LOGGING))


@native("java.io.ObjectStreamClass", "hasStaticInitializer")
def has_initialiser(runtime: Runtime, mirror: Ref) -> int:
    return int(("<clinit>", "()V") in mirror.mirrored.methods)


@native("sun.reflect.ReflectionFactory jdk.internal.reflect.ReflectionFactory", "generateConstructor")
def constructor_for_serialization(runtime: Runtime, this: Ref, mirror: Ref, constructor: Ref) -> Ref:
    """It makes an instance of the class, and runs the constructor of a superclass on it."""
    made = reflect(runtime, member_of(runtime, constructor))
    made["clazz"] = mirror
    made["override"] = 1
    return made


@made_for("java.io.ObjectOutputStream", "floatsToBytes doublesToBytes")
@made_for("java.io.ObjectInputStream", "bytesToFloats bytesToDoubles")
def big_endian_copy(runtime: Runtime, method: Method) -> Function:
    width = 4 if "float" in method.name.lower() else 8

    def copy(source: Ref, start: int, target: Ref, to: int, count: int) -> None:
        data = byte_swapped(source.elements[start:].cast("B")[: count * width].tobytes(), width)
        runtime.clock.charge_bytes(len(data))
        target.elements[to:].cast("B")[: len(data)] = data

    return copy


@native(VM, "latestUserDefinedLoader")
def latest_loader(runtime: Runtime) -> Ref:
    owners = (frame.info.method.owner for frame in java_frames())
    return object_of(runtime, next((each.loader for each in owners if not each.in_jdk), runtime.classes.platform))
