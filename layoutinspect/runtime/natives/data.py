"""The JDK's own data: its services, resources and time zones. Nothing else on the host is read."""

from collections.abc import Iterator
from io import BytesIO
from pathlib import Path
from typing import Any, NoReturn

from layoutinspect.classfile.reader import ClassFile
from layoutinspect.classpath.jdk import JavaHome
from layoutinspect.errors import InputError
from layoutinspect.runtime.conversions import stream_of
from layoutinspect.runtime.core import Runtime
from layoutinspect.runtime.failures import UnsupportedError
from layoutinspect.runtime.model import NULL, Function, Method, Ref
from layoutinspect.runtime.natives.classes import MODULE, is_called_by_jdk
from layoutinspect.runtime.natives.system import HOME, no_host_access
from layoutinspect.runtime.natives.table import made_for, native, returning

FILE, STREAM = "java.io.File", "java.io.FileInputStream"
_SERVICE_LOADER = "java.util.ServiceLoader"
_FILES = {f"{HOME}/lib/{name}": name for name in ("tzdb.dat", "currency.data", "calendars.properties")}
_LOCALE_DATA_ON_8 = "/lib/ext/localedata.jar"
_SERVICES = (
    "sun.util.",
    "sun.text.",
    "java.util.spi.",
    "java.text.spi.",
    "java.time.",
    "java.nio.charset.",
    "java.net.spi.",
    "java.lang.System$LoggerFinder",
    "jdk.internal.logger.",
)
_PROVIDING_MODULES = ("java.base", "java.logging", "jdk.localedata", "jdk.charsets")

returning(None, STREAM, "<clinit>")


class _OpenFiles(dict[str, BytesIO]):
    """By name."""


def jdk_resource(runtime: Runtime, path: str, module: str = "java.base") -> bytes | None:
    for source in runtime.jdk.sources:
        try:
            return source.read(f"{module}/{path}" if runtime.library.has_modules else path)
        except (KeyError, InputError):
            continue
    return None


@native(MODULE, "getResourceAsStream")
def module_resource(runtime: Runtime, this: Ref, path_ref: Ref) -> Ref:
    path, name = runtime.strings.text(path_ref), this["name"]
    if not name or not is_called_by_jdk(runtime):
        no_host_access(f"the resource {path}")
    return stream_of(runtime, jdk_resource(runtime, path.lstrip("/"), runtime.strings.text(name)))


def _path(runtime: Runtime, name: Ref) -> str:
    is_file = name.cls.name == FILE
    return runtime.strings.text(name["path"] if is_file else name)


@native(FILE, "exists")
def exists(runtime: Runtime, this: Ref) -> int:
    """The JDK looks for files that override its data."""
    path = _path(runtime, this)
    if not path.startswith(f"{HOME}/lib/") or not is_called_by_jdk(runtime):
        no_host_access(f"{FILE}.exists")
    if path == HOME + _LOCALE_DATA_ON_8:
        return int(any(Path(each.path).match(_LOCALE_DATA_ON_8[1:]) for each in runtime.jdk.sources))
    return int(path in _FILES)


@native(STREAM, "<init>")
def open_file(runtime: Runtime, this: Ref, name_ref: Ref) -> None:
    name = _FILES.get(_path(runtime, name_ref)) if is_called_by_jdk(runtime) else None
    if name is None or not isinstance(runtime.jdk, JavaHome):
        no_host_access(STREAM)
    runtime.state(_OpenFiles)[name] = BytesIO((runtime.jdk.root / "lib" / name).read_bytes())
    this["path"] = runtime.strings.intern(name)


@made_for(STREAM, "read available close")
def read_file(runtime: Runtime, method: Method) -> Function:
    def read(this: Ref, array: Ref = NULL, start: int = 0, count: int | None = None) -> Any:
        file = runtime.state(_OpenFiles)[runtime.strings.text(this["path"])]
        if method.name != "read":
            return len(file.getbuffer()) - file.tell()
        if not array:
            return next(iter(file.read(1)), -1)
        return file.readinto(array.elements.cast("B")[start:][:count]) or -1

    return read


@native(_SERVICE_LOADER, "stream")
def no_services(runtime: Runtime, this: Ref) -> NoReturn:
    raise UnsupportedError(f"{_SERVICE_LOADER} is not supported, so there is no {_service(runtime, this)}")


def _service(runtime: Runtime, this: Ref) -> str:
    return str(this["service"].mirrored.name)


@native(_SERVICE_LOADER, "iterator")
def services(runtime: Runtime, this: Ref) -> object:
    service = _service(runtime, this)
    if not service.startswith(_SERVICES) or not is_called_by_jdk(runtime):
        no_services(runtime, this)
    found = runtime.construct("java.util.ArrayList")
    for name in _providers(runtime, service):
        provider = runtime.construct(runtime.classes.require(name, runtime.classes.platform))
        runtime.call(found, "add", "(Ljava/lang/Object;)Z", provider)
    return runtime.call(found, "iterator", "()Ljava/util/Iterator;")


def _providers(runtime: Runtime, service: str) -> Iterator[str]:
    for module in _PROVIDING_MODULES if runtime.library.has_modules else ():
        if data := jdk_resource(runtime, "module-info.class", module):
            file = ClassFile(data)
            for each in file.parsed("Module").provides:
                if file.pool.class_name(each.provides_index) == service:
                    yield from map(file.pool.class_name, each.provides_with_index)
