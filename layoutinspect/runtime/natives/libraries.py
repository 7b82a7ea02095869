"""Parts of the JDK that would read its configuration or load a native library: digests, logging and serialization."""

import zlib
from typing import TYPE_CHECKING

from layoutinspect.runtime.arithmetic import wrap_I
from layoutinspect.runtime.failures import UnsupportedError
from layoutinspect.runtime.frames import java_frames
from layoutinspect.runtime.model import Function, Method
from layoutinspect.runtime.natives.loaders import object_of
from layoutinspect.runtime.natives.members import member_of, reflect
from layoutinspect.runtime.natives.system import VM
from layoutinspect.runtime.natives.table import made_for, native, returning
from layoutinspect.runtime.natives.values import byte_swapped, stream_of

if TYPE_CHECKING:
    from layoutinspect.runtime.core import Runtime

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
def checksum(runtime: "Runtime", method: Method) -> Function:
    function = zlib.crc32 if method.owner.name.endswith("CRC32") else zlib.adler32

    def update(value: int, *data: int) -> int:
        added = runtime.bytes_of(*data) if data[1:] else bytes([data[0] & 0xFF])
        return wrap_I(function(added, value & 0xFFFF_FFFF))

    return update


@native("java.security.MessageDigest", "getInstance(Ljava/lang/String;)")
def digest(runtime: "Runtime", name_ref: int) -> int:
    name = runtime.strings.text(name_ref)
    implementation = _DIGESTS.get(name.upper().replace("-", ""))
    if implementation is None:
        raise UnsupportedError(f"the digest {name} is not supported; MD5, SHA-1 and SHA-2 are")
    engine_ref = runtime.construct(f"sun.security.provider.{implementation}")
    this = runtime.new("java.security.MessageDigest$Delegate")
    runtime.put(this, "digestSpi", engine_ref)
    runtime.put(this, "algorithm", name_ref)
    return this


@made_for("sun.security.jca.Providers", "<clinit>")
def providers(runtime: "Runtime", method: Method) -> Function:
    def refuse() -> None:
        raise UnsupportedError("security providers are not supported")

    return refuse


@native("java.util.logging.LogManager", "readConfiguration()")
def configure_logging(runtime: "Runtime", this: int) -> None:
    stream_ref = stream_of(runtime, _LOGGING)
    runtime.call(this, "readConfiguration", "(Ljava/io/InputStream;)V", stream_ref)


@native("java.io.ObjectStreamClass", "hasStaticInitializer")
def has_initialiser(runtime: "Runtime", class_ref: int) -> int:
    return int(("<clinit>", "()V") in runtime.mirrored(class_ref).methods)


@native("sun.reflect.ReflectionFactory jdk.internal.reflect.ReflectionFactory", "generateConstructor")
def constructor_for_serialization(runtime: "Runtime", this: int, class_ref: int, constructor_ref: int) -> int:
    """It makes an instance of the class, and runs the constructor of a superclass on it."""
    made_ref = reflect(runtime, member_of(runtime, constructor_ref))
    runtime.put(made_ref, "clazz", class_ref)
    runtime.put(made_ref, "override", 1)
    return made_ref


@made_for("java.io.ObjectOutputStream", "floatsToBytes doublesToBytes")
@made_for("java.io.ObjectInputStream", "bytesToFloats bytesToDoubles")
def big_endian_copy(runtime: "Runtime", method: Method) -> Function:
    width = 4 if "float" in method.name.lower() else 8

    def copy(source_ref: int, start: int, target_ref: int, to: int, count: int) -> None:
        data = byte_swapped(runtime.elements(source_ref)[start:].cast("B")[: count * width].tobytes(), width)
        runtime.clock.charge_bytes(len(data))
        runtime.elements(target_ref)[to:].cast("B")[: len(data)] = data

    return copy


@native(VM, "latestUserDefinedLoader")
def latest_loader(runtime: "Runtime") -> int:
    owners = (frame.info.method.owner for frame in java_frames())
    return object_of(runtime, next((each.loader for each in owners if not each.in_jdk), runtime.classes.platform))
