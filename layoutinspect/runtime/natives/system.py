"""The surroundings that Java code sees. They follow from `--vm`, and never from the real host."""

import random
from collections.abc import Sequence
from typing import NoReturn

from layoutinspect.runtime.core import Runtime
from layoutinspect.runtime.failures import Exited, UnsupportedError
from layoutinspect.runtime.host import CLOCK, ENVIRONMENT, MEMORY_IN_USE, PROPERTIES, ZONE
from layoutinspect.runtime.library import library_of
from layoutinspect.runtime.model import NULL, Function, JavaClass, Method, Ref
from layoutinspect.runtime.natives.classes import caller, is_called_by_jdk
from layoutinspect.runtime.natives.table import after_initialiser, made_for, native, returning, static_field

SYSTEM, RUNTIME = "java.lang.System", "java.lang.Runtime"
VM = "sun.misc.VM jdk.internal.misc.VM"
SECRETS = "sun.misc.SharedSecrets jdk.internal.misc.SharedSecrets jdk.internal.access.SharedSecrets"
HOME = "/jdk"
"""The `java.home` that code sees."""

_EPOCH_NANOSECONDS = 1_704_067_200 * 10**9  # the start of 2024
_FULLY_BOOTED = 4
_PROPERTIES = {
    "line.separator": "\n",
    "file.separator": "/",
    "path.separator": ":",
    "os.name": "Linux",
    "os.arch": "amd64",
    "os.version": "0",
    "file.encoding": "UTF-8",
    "native.encoding": "UTF-8",
    **dict.fromkeys(("sun.jnu.encoding", "stdin.encoding", "stdout.encoding", "stderr.encoding"), "UTF-8"),
    "user.language": "en",
    "user.country": "US",
    "java.vm.name": "layoutinspect",
    **dict.fromkeys(("user.home", "user.dir", "java.io.tmpdir"), "/"),
    "java.home": HOME,
    "user.name": "user",
}
_VERSIONS = ("java.specification.version", "java.version", "java.class.version")
_ENGLISH_SYMBOLS = {"zeroDigit": "0", "groupingSeparator": ",", "decimalSeparator": ".", "minusSign": "-"}

returning(None, f"{VM} jdk.internal.misc.CDS", "initialize initializeFromArchive defineArchivedModules")
returning(None, f"{VM} jdk.internal.access.SharedSecrets java.security.SecureRandom", "<clinit>")
returning(1, VM, "isBooted isModuleSystemInited isJavaLangInvokeInited")
returning(_FULLY_BOOTED, VM, "initLevel")
returning(0, "jdk.internal.misc.CDS", "isDumpingClassList0 isDumpingArchive0 isSharingEnabled0 getCDSConfigStatus")
returning(0, "jdk.internal.misc.CDS jdk.internal.misc.VM", "getRandomSeedForDumping")
returning(0, "jdk.internal.misc.PreviewFeatures", "isPreviewEnabled")
returning(0, SYSTEM, "getSecurityManager console")
returning(None, f"{SYSTEM} {RUNTIME}", "runFinalization")
returning(0, "java.security.AccessController", "getStackAccessControlContext getInheritedAccessControlContext")
returning(1, "java.util.concurrent.atomic.AtomicLong", "VMSupportsCS8")
returning(None, "java.security.SecureRandom", "<init>() setSeed")
static_field(SYSTEM, "lineSeparator", lambda runtime: runtime.strings.intern(runtime.host.line_separator))


@made_for(f"{SYSTEM} {RUNTIME} java.lang.ProcessBuilder jdk.internal.loader.BootLoader", "load loadLibrary exec start")
@made_for("java.io.FileOutputStream java.io.RandomAccessFile sun.nio.fs.UnixNativeDispatcher", "<clinit>")
@made_for("sun.nio.fs.WindowsNativeDispatcher", "<clinit>")
@made_for("java.net.Socket java.net.ServerSocket java.net.NetworkInterface", "<clinit>")
@made_for("java.net.InetAddress", "getByName getAllByName getHostFromNameService isReachable")
@made_for("java.net.InetAddress", "anyLocalAddress getLoopbackAddress")
def host_access(runtime: Runtime, method: Method) -> Function:
    """These would stop at a native method anyway, but far from what the user wrote."""

    return lambda *arguments: no_host_access(method.owner.name if method.name == "<clinit>" else method)


def no_host_access(what: object) -> NoReturn:
    raise UnsupportedError(f"{what} is not supported: inspected code cannot reach files, the network or processes")


def _versions(version: Sequence[int]) -> dict[str, str]:
    release, prefix = version[0], library_of(version[0]).version_prefix
    values = f"{prefix}{release}", prefix + ".".join(map(str, version)), f"{release + 44}.0"
    return dict(zip(_VERSIONS, values, strict=True))


class _Properties(dict[str, str]):
    """As the code has set them."""


def _properties(runtime: Runtime) -> dict[str, str]:
    if not (properties := runtime.state(_Properties)):
        properties |= _PROPERTIES | _versions(runtime.jdk.version) | {"user.timezone": runtime.host.zone}
        properties.update(runtime.vm.machine.properties)
    return properties


@native(SYSTEM, "getProperty")
def get_property(runtime: Runtime, name_ref: Ref, default: Ref = NULL) -> Ref:
    name = runtime.strings.text(name_ref)
    value = _properties(runtime).get(name)
    if name == "user.timezone":
        _assume_zone(runtime)
    elif value == _PROPERTIES.get(name) and not is_called_by_jdk(runtime):
        value = runtime.host.property(name, value)
    elif name in _VERSIONS and runtime.jdk.release != runtime.vm.machine.release and not is_called_by_jdk(runtime):
        value = runtime.host.version(name, value, _versions((runtime.vm.machine.release, 0, 0))[name])
    return default if value is None else runtime.strings.intern(value)


def _assume_zone(runtime: Runtime) -> None:
    if "user.timezone" not in runtime.vm.machine.properties:
        runtime.host.assume(ZONE)


@made_for("java.util.TimeZone", "setDefaultZone")
def default_zone(runtime: Runtime, method: Method) -> Function:
    def find() -> object:
        _assume_zone(runtime)
        return runtime.original(method)

    return find


@made_for("sun.nio.fs.UnixFileSystem", "<init>")
def file_system(runtime: Runtime, method: Method) -> Function:
    """Its paths can be made and taken apart. Whatever would look at a file ends in a native method, and stops."""

    def make(this: Ref, provider: Ref, *folder: Ref) -> None:
        this["provider"] = provider
        this["defaultDirectory"] = runtime.byte_array(runtime.host.working_folder().encode())
        this["rootDirectory"] = runtime.construct(
            "sun.nio.fs.UnixPath", "(Lsun/nio/fs/UnixFileSystem;Ljava/lang/String;)V", this, runtime.strings.intern("/")
        )

    return make


@made_for("sun.nio.fs.WindowsFileSystem", "<init>")
def windows_file_system(runtime: Runtime, method: Method) -> Function:
    """A Windows JDK has no other, and refuses a working folder that has no drive."""

    def make(this: Ref, provider: Ref, *folder: Ref) -> None:
        this["provider"] = provider
        this["defaultRoot"] = runtime.strings.intern("C:\\")
        this["defaultDirectory"] = runtime.strings.intern("C:" + runtime.host.working_folder().replace("/", "\\"))

    return make


@native(VM, "getSavedProperty")
def saved_property(runtime: Runtime, name: Ref) -> Ref:
    """As it was at start-up. This is how the size of Integer's cache is set."""
    value = runtime.vm.machine.properties.get(runtime.strings.text(name))
    return runtime.strings.intern(value)


@native(SYSTEM, "setProperty")
def set_property(runtime: Runtime, name: Ref, value: Ref) -> Ref:
    old = clear_property(runtime, name)
    _properties(runtime)[runtime.strings.text(name)] = runtime.strings.text(value)
    return old


@native(SYSTEM, "clearProperty")
def clear_property(runtime: Runtime, name: Ref) -> Ref:
    return runtime.strings.intern(_properties(runtime).pop(runtime.strings.text(name), None))


@native(SYSTEM, "getenv(Ljava/lang/String;)")
def variable(runtime: Runtime, name: Ref) -> Ref:
    value = None if is_called_by_jdk(runtime) else runtime.host.variable(runtime.strings.text(name))
    return NULL if value is None else runtime.strings.new(value)


@native(SYSTEM, "getenv()")
def environment(runtime: Runtime) -> object:
    runtime.host.assume(ENVIRONMENT)
    return runtime.static("java.util.Collections", "emptyMap", "()Ljava/util/Map;")()


@native(SYSTEM, "getProperties")
def get_properties(runtime: Runtime) -> Ref:
    """A copy."""
    if not is_called_by_jdk(runtime):
        runtime.host.assume(PROPERTIES)
    this = runtime.construct("java.util.Properties")
    for name, value in _properties(runtime).items():
        name_ref = runtime.strings.intern(name)
        value_ref = runtime.strings.intern(value)
        runtime.call(this, "put", "(Ljava/lang/Object;Ljava/lang/Object;)Ljava/lang/Object;", name_ref, value_ref)
    return this


@native(SYSTEM, "nanoTime")
def nano_time(runtime: Runtime) -> int:
    return runtime.host.number(CLOCK, 0) + runtime.clock.read()


def deadline_at(runtime: Runtime, milliseconds: int) -> int:
    """A time of day, in the clock's nanoseconds."""
    return runtime.clock.now + (milliseconds - current_time(runtime)) * 10**6


@native(SYSTEM, "currentTimeMillis")
def current_time(runtime: Runtime) -> int:
    return (_EPOCH_NANOSECONDS + nano_time(runtime)) // 10**6


@native(VM, "getNanoTimeAdjustment")
def nanoseconds_since(runtime: Runtime, seconds: int) -> int:
    return _EPOCH_NANOSECONDS + nano_time(runtime) - seconds * 10**9


@native("java.security.SecureRandom", "nextBytes([B)")
def not_so_random_bytes(runtime: Runtime, this: Ref, array: Ref) -> None:
    view = array.elements.cast("B")
    runtime.clock.charge(30 + len(view) // 16)
    view[:] = random.Random(nano_time(runtime)).randbytes(len(view))


@native(RUNTIME, "halt")
def halt(runtime: Runtime, this: Ref, status: int) -> NoReturn:
    raise Exited(status)


@native(RUNTIME, "availableProcessors")
def processors(runtime: Runtime, this: Ref) -> int:
    return runtime.host.processors()


@native(RUNTIME, "maxMemory")
def max_memory(runtime: Runtime, this: Ref) -> int:
    return runtime.host.max_memory(runtime.heap.end - runtime.heap.start)


@native(RUNTIME, "totalMemory")
def total_memory(runtime: Runtime, this: Ref) -> int:
    return runtime.host.number(MEMORY_IN_USE, runtime.heap.end - runtime.heap.start)


@native(RUNTIME, "freeMemory")
def free_memory(runtime: Runtime, this: Ref) -> int:
    return max(total_memory(runtime, this) - runtime.heap.used_bytes(), 0)


@native("java.security.AccessController", "doPrivileged")
def do_privileged(runtime: Runtime, action: Ref, *context: int) -> object:
    return runtime.call(action, "run", "()Ljava/lang/Object;")


@made_for("java.security.AccessController", "getContext")
def access_context(runtime: Runtime, method: Method) -> Function | None:
    """Until JDK 24 each thread keeps one, with a slot for each jar on the stack. The domains in them are the VM's."""

    def get() -> Ref:
        domains = runtime.array_of("java.security.ProtectionDomain", [NULL])
        this = runtime.new("java.security.AccessControlContext")
        this["context"] = domains
        return this

    return get if runtime.library.has_access_contexts else None


@made_for(SECRETS, "getJavaLangAccess")
def java_lang_access(runtime: Runtime, method: Method) -> Function:
    def get() -> object:
        if not method.owner.get_static("javaLangAccess"):
            runtime.static(SYSTEM, "setJavaLangAccess", "()V")()
        return method.owner.get_static("javaLangAccess")

    return get


@native(SECRETS, "getJavaLangReflectAccess")
def reflect_access(runtime: Runtime) -> Ref:
    return runtime.singleton("ReflectAccess", lambda: runtime.construct("java.lang.reflect.ReflectAccess"))


@after_initialiser("jdk.internal.misc.UnsafeConstants")
def describe_machine(runtime: Runtime, cls: JavaClass) -> None:
    for name, value in (("ADDRESS_SIZE0", runtime.vm.machine.word_size), ("PAGE_SIZE", 4096), ("UNALIGNED_ACCESS", 1)):
        cls.put_static(name, value)


@made_for("java.text.DecimalFormatSymbols", "getInstance(Ljava/util/Locale;)")
def format_symbols(runtime: Runtime, method: Method) -> Function:
    """Spares `String.format` the loading of locale data for the few symbols that it needs."""

    def get(locale: Ref) -> object:
        tag = runtime.strings.text(runtime.call(locale, "toString", "()Ljava/lang/String;"))
        calling = caller(runtime)
        if tag not in ("", "en", "en_US") or not calling or not calling.name.startswith("java.util.Formatter"):
            return runtime.original(method, locale)
        this = runtime.new(method.owner)
        this["locale"] = locale
        for name, symbol in _ENGLISH_SYMBOLS.items():
            this[name] = ord(symbol)
        return this

    return get
