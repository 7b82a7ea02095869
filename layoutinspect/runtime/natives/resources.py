"""Resources and services: the files of the class path and of the JDK, to be read and no more."""

from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import quote

from layoutinspect.classfile.reader import ClassFile
from layoutinspect.classpath.folder import Folder
from layoutinspect.runtime.conversions import stream_of
from layoutinspect.runtime.core import Runtime
from layoutinspect.runtime.model import NULL, Function, Loader, Method, Ref
from layoutinspect.runtime.natives.classes import CLASS, MODULE, is_called_by_jdk, module_named
from layoutinspect.runtime.natives.data import Published, jdk_resource
from layoutinspect.runtime.natives.loaders import LOADER, loader_of, system_loader
from layoutinspect.runtime.natives.system import no_host_access
from layoutinspect.runtime.natives.table import made_for, native, returning

URL, _CONNECTION = "java.net.URL", "sun.net.www.protocol.file.FileURLConnection"
_SERVICE_LOADER = "java.util.ServiceLoader"
_JDK_FOLDERS = ("java/", "javax/", "jdk/", "sun/", "com/sun/")
# The JDK asks for these all the time, so only the modules that can provide them are looked at.
_COMMON_SERVICES = (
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
_COMMON_PROVIDERS = ("java.base", "java.logging", "jdk.localedata", "jdk.charsets")


class _Resource(NamedTuple):
    place: str
    """Its URL, with `{}` for the folder of the class path."""
    data: bytes


def _find(runtime: Runtime, loader: Loader, path: str) -> Iterator[_Resource]:
    """In the order of delegation."""
    if path.startswith(_JDK_FOLDERS) and (data := jdk_resource(runtime, path)) is not None:
        yield _Resource(f"jar:file:{{}}/jdk.jar!/{quote(path)}", data)
    app, child_first = runtime.class_paths
    visible = [child_first, app] if loader.child_first else [app] if loader is runtime.classes.app else []
    for class_path in filter(None, visible):
        for number, (source, entry, data) in enumerate(class_path.resources(path)):
            runtime.clock.charge_bytes(len(data))
            place = f"{{}}/{number}/{quote(source.label.rpartition('/')[2])}"
            is_file = isinstance(source, Folder)
            yield _Resource(f"file:{place}/{quote(entry)}" if is_file else f"jar:file:{place}!/{quote(entry)}", data)


def _url(runtime: Runtime, resource: _Resource) -> Ref:
    text = resource.place.replace("{}", runtime.host.class_path_folder())
    made = runtime.construct(URL, "(Ljava/lang/String;)V", runtime.strings.new(text))
    runtime.state(Published)[_text_of(runtime, made)] = resource.data
    return made


def _text_of(runtime: Runtime, url: Ref) -> str:
    return runtime.strings.text(runtime.call(url, "toExternalForm", "()Ljava/lang/String;"))


def _answer(runtime: Runtime, method: Method, found: Iterator[_Resource]) -> object:
    if method.name.endswith("Resources"):
        urls = runtime.construct("java.util.Vector")
        for each in found:
            runtime.call(urls, "add", "(Ljava/lang/Object;)Z", _url(runtime, each))
        return runtime.call(urls, "elements", "()Ljava/util/Enumeration;")
    first = next(found, None)
    if first is None:
        return NULL
    return stream_of(runtime, first.data) if method.name.endswith("Stream") else _url(runtime, first)


@made_for(LOADER, "getResource getResources getResourceAsStream")
def of_a_loader(runtime: Runtime, method: Method) -> Function:
    def find(this: Ref, path: Ref) -> object:
        loader = loader_of(runtime, this)
        if loader.is_written_in_java:
            return runtime.original(method, this, path)
        return _answer(runtime, method, _find(runtime, loader, runtime.strings.text(path)))

    return find


@made_for(LOADER, "getBootstrapResource getBootstrapResources")
@made_for("jdk.internal.loader.BootLoader", "findResource(Ljava/lang/String;) findResources")
def of_the_boot_loader(runtime: Runtime, method: Method) -> Function:
    return lambda path: _answer(runtime, method, _find(runtime, runtime.classes.boot, runtime.strings.text(path)))


@made_for(CLASS, "getResource getResourceAsStream")
def of_a_class(runtime: Runtime, method: Method) -> Function:
    def find(this: Ref, name: Ref) -> object:
        cls, path = this.mirrored, runtime.strings.text(name)
        path = path[1:] if path.startswith("/") else f"{cls.package[0].replace('.', '/')}/{path}".lstrip("/")
        if cls.in_jdk and (data := jdk_resource(runtime, path, cls.module)) is not None:
            return _answer(runtime, method, iter([_Resource(f"jar:file:{{}}/jdk.jar!/{quote(path)}", data)]))
        if cls.loader.is_written_in_java:
            return runtime.call(cls.loader.reference, *method.signature, runtime.strings.new(path))
        return _answer(runtime, method, _find(runtime, cls.loader, path))

    return find


@native(MODULE, "getResourceAsStream")
def of_a_module(runtime: Runtime, this: Ref, path_ref: Ref) -> object:
    path = runtime.strings.text(path_ref).lstrip("/")
    if this["name"]:
        return stream_of(runtime, jdk_resource(runtime, path, runtime.strings.text(this["name"])))
    descriptor = "(Ljava/lang/String;)Ljava/io/InputStream;"
    return runtime.call(system_loader(runtime), "getResourceAsStream", descriptor, runtime.strings.new(path))


@made_for(URL, "openConnection")
def connect(runtime: Runtime, method: Method) -> Function:
    def open_connection(this: Ref, *proxy: Ref) -> object:
        if not this["handler"].cls.in_jdk:
            return runtime.original(method, this, *proxy)
        if _text_of(runtime, this) not in runtime.state(Published):
            no_host_access(method)
        connection = runtime.new(_CONNECTION)
        connection["url"] = this
        return connection

    return open_connection


returning(None, _CONNECTION, "connect <clinit>")
returning(0, _SERVICE_LOADER, "inExplicitModule")
returning(0, _CONNECTION, "getLastModified")


@native(_CONNECTION, "getInputStream")
def contents(runtime: Runtime, this: Ref) -> Ref:
    return stream_of(runtime, runtime.state(Published)[_text_of(runtime, this["url"])])


@native(_CONNECTION, "getContentLength getContentLengthLong")
def length(runtime: Runtime, this: Ref) -> int:
    return len(runtime.state(Published)[_text_of(runtime, this["url"])])


# ServiceLoader's own code finds the providers on the class path. Those in the JDK's modules are found here.


@made_for(_SERVICE_LOADER, "iterator")
def services(runtime: Runtime, method: Method) -> Function:
    """The JDK's requests for its own providers skip the reflection."""

    def iterator(this: Ref) -> object:
        service = this["service"].mirrored.name
        listed = _find(runtime, runtime.classes.entry, f"META-INF/services/{service}")
        if not service.startswith(_COMMON_SERVICES) or not is_called_by_jdk(runtime) or any(listed):
            return runtime.original(method, this)
        names = [name for _, name in _providers(runtime, service)]
        return _iterator(
            runtime, [runtime.construct(runtime.classes.require(each, runtime.classes.platform)) for each in names]
        )

    return iterator


@native(f"{_SERVICE_LOADER}$ModuleServicesLookupIterator", "iteratorFor")
def module_providers(runtime: Runtime, this: Ref, loader: Ref) -> object:
    """All come with the bootstrap loader, which ends each chain."""
    service = this["this$0"]["service"].mirrored
    kind, descriptor = "jdk.internal.module.ServicesCatalog$ServiceProvider", "(Ljava/lang/Module;Ljava/lang/String;)V"
    made = [
        runtime.construct(kind, descriptor, module_named(runtime, module), runtime.strings.new(name))
        for module, name in (_providers(runtime, service.name) if service.in_jdk and not loader else ())
    ]
    return _iterator(runtime, made)


def _iterator(runtime: Runtime, elements: list[Ref]) -> object:
    found = runtime.construct("java.util.ArrayList")
    for each in elements:
        runtime.call(found, "add", "(Ljava/lang/Object;)Z", each)
    return runtime.call(found, "iterator", "()Ljava/util/Iterator;")


def _providers(runtime: Runtime, service: str) -> Iterator[tuple[str, str]]:
    """Each with its module."""
    if not runtime.library.has_modules:
        return
    entries = (entry for source in runtime.jdk.sources for entry in source.entries(runtime.jdk.release).values())
    is_common = service.startswith(_COMMON_SERVICES)
    for module in _COMMON_PROVIDERS if is_common else sorted({entry.partition("/")[0] for entry in entries}):
        data = jdk_resource(runtime, "module-info.class", module)
        if data and service.replace(".", "/").encode() in data:
            file = ClassFile(data)
            for each in file.parsed("Module").provides:
                if file.pool.class_name(each.provides_index) == service:
                    yield from ((module, file.pool.class_name(index)) for index in each.provides_with_index)
