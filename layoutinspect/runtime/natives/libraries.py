"""Parts of the JDK that would read its configuration or load a native library: digests, logging and serialization."""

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

returning(None, _CHECKSUMS, "<clinit>")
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
