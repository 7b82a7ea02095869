"""The files that code can read: the JDK's own data, and resources that it has the URL of. No other is looked at."""

from io import BytesIO
from pathlib import Path
from typing import Any
from urllib.parse import quote

from layoutinspect.classpath.jdk import JavaHome
from layoutinspect.errors import InputError
from layoutinspect.runtime.conversions import stream_of, text_of
from layoutinspect.runtime.core import Runtime
from layoutinspect.runtime.host import FILES
from layoutinspect.runtime.model import NULL, Function, Method, Ref
from layoutinspect.runtime.natives.classes import is_called_by_jdk
from layoutinspect.runtime.natives.system import HOME, no_host_access
from layoutinspect.runtime.natives.table import made_for, native, returning

FILE, STREAM = "java.io.File", "java.io.FileInputStream"
_FILES = {f"{HOME}/lib/{name}": name for name in ("tzdb.dat", "currency.data", "calendars.properties")}
_LOCALE_DATA_ON_8 = "/lib/ext/localedata.jar"

returning(None, STREAM, "<clinit>")


class Published(dict[str, bytes]):
    """The resources whose URL the code was given, by that URL. No other can be opened."""


class _OpenFiles(list[BytesIO]):
    """A stream has its number here in place of its path."""


def jdk_resource(runtime: Runtime, path: str, module: str = "java.base") -> bytes | None:
    for source in runtime.jdk.sources:
        try:
            return source.read(f"{module}/{path}" if runtime.library.has_modules else path)
        except (KeyError, InputError):
            continue
    return None


def _path(runtime: Runtime, name: Ref) -> str:
    is_file = name.cls.name == FILE
    return runtime.strings.text(name["path"] if is_file else name)


def _contents(runtime: Runtime, path: str, asker: object) -> bytes | None:
    """None if the file is taken not to exist: libraries probe their host as they start, and do without it."""
    if (resource := runtime.state(Published).get(f"file:{quote(path)}")) is not None:
        return resource
    if path.startswith(f"{HOME}/") and ".." not in path and is_called_by_jdk(runtime):
        if path == HOME + _LOCALE_DATA_ON_8:  # only its presence matters
            return b"" if any(Path(each.path).match(_LOCALE_DATA_ON_8[1:]) for each in runtime.jdk.sources) else None
        file = runtime.jdk.root / "lib" / _FILES[path] if path in _FILES and isinstance(runtime.jdk, JavaHome) else None
        return file.read_bytes() if file and file.is_file() else None
    if all(each.in_jdk for each in runtime.threads.current.initialising):
        no_host_access(asker)
    runtime.host.assume(FILES)
    return None


def _answer(question: str, data: bytes | None) -> int:
    if question in ("length", "size"):
        return len(data or b"")
    if data is None:
        return int(question == "notExists")
    return int(question in ("exists", "isFile", "isRegularFile", "canRead", "isReadable"))


@made_for(FILE, "exists isFile isDirectory canRead canWrite length lastModified mkdirs")
def probe(runtime: Runtime, method: Method) -> Function:
    return lambda this: _answer(method.name, _contents(runtime, _path(runtime, this), method))


@made_for("java.nio.file.Files", "exists notExists isRegularFile isDirectory isReadable newInputStream readAllBytes")
def probe_path(runtime: Runtime, method: Method) -> Function:
    def ask(path_ref: Ref, *options: Ref) -> object:
        if not path_ref.cls.in_jdk:  # a file system in memory
            return runtime.original(method, path_ref, *options)
        path = text_of(runtime, "L", path_ref)
        data = _contents(runtime, path, method)
        if method.descriptor.endswith("Z"):
            return _answer(method.name, data)
        if data is None:
            runtime.throw("java.nio.file.NoSuchFileException", path)
        return runtime.byte_array(data) if method.name == "readAllBytes" else stream_of(runtime, data)

    return ask


@native(STREAM, "<init>")
def open_file(runtime: Runtime, this: Ref, name_ref: Ref) -> None:
    path = _path(runtime, name_ref) if name_ref.cls.name != "java.io.FileDescriptor" else no_host_access(STREAM)
    data, files = _contents(runtime, path, STREAM), runtime.state(_OpenFiles)
    if data is None:
        runtime.throw("java.io.FileNotFoundException", f"{path} (No such file or directory)")
    this["path"] = runtime.strings.new(str(len(files)))
    files.append(BytesIO(data))


@made_for(STREAM, "read readAllBytes available close")
def read_file(runtime: Runtime, method: Method) -> Function:
    def read(this: Ref, array: Ref = NULL, start: int = 0, count: int | None = None) -> Any:
        file = runtime.state(_OpenFiles)[int(runtime.strings.text(this["path"]))]
        if method.name == "readAllBytes":
            return runtime.byte_array(file.read())
        if method.name != "read":
            return len(file.getbuffer()) - file.tell()
        if not array:
            return next(iter(file.read(1)), -1)
        return file.readinto(array.elements.cast("B")[start:][:count]) or -1

    return read
