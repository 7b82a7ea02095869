"""What linking needs to know of a class beyond its fields: from its class file, or from the embedded method index."""

import lzma
from functools import cached_property
from typing import Literal

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from layoutinspect.classfile.grammar import STRING
from layoutinspect.classfile.reader import ClassFile
from layoutinspect.classpath.jdk import IndexSource
from layoutinspect.classpath.loader import BadClassError, ClassPath, Found
from layoutinspect.classpath.shared_table import SharedTable
from layoutinspect.errors import InputError

Loader = Literal["boot", "platform", "extension", "application"]

LINKAGES = SharedTable("methods.zip", lzma.decompress)

_LOADER_MAPS = ("jdk.internal.module.ModuleLoaderMap$Modules", "jdk.internal.module.ModuleLoaderMap")


class Linkage(Struct, frozen=True, array_like=True, gc=False):
    loader: Loader
    source: str
    """A JDK module, or the archive or folder."""
    major_version: int
    interfaces: tuple[str, ...]
    methods: list[tuple[str, str, int]]
    """Name, descriptor and flags. The index leaves out static methods and constructors."""


def major_version_of(release: int) -> int:
    return release + 44


def _indexed(key: str, release: int) -> Linkage:
    row = LINKAGES.row(key, release)
    assert row is not None
    linkage = msgspec.json.decode(row, type=Linkage)
    # The index has 0 for a release's own version, or no two releases would share a row.
    return replace(linkage, major_version=linkage.major_version or major_version_of(release))


class Linkages:
    def __init__(self, classes: ClassPath) -> None:
        self._classes = classes

    def of(self, found: Found) -> Linkage:
        if isinstance(found.source, IndexSource):
            return _indexed(found.entry, found.source.release)
        file = found.class_file()
        try:
            return Linkage(*self._origin(found), file.major_version, file.interfaces, file.signatures)
        except InputError as error:
            raise BadClassError(found.source.problem(found.entry, str(error))) from None

    def _origin(self, found: Found) -> tuple[Loader, str]:
        label = found.source.label
        if not found.in_jdk:
            return "boot" if found.trusted else "application", label
        if self._classes.jdk.release == 8:
            return "extension" if found.source.path.replace("\\", "/").endswith(f"/ext/{label}") else "boot", label
        module = label.removesuffix(".jmod") if label.endswith(".jmod") else found.entry.partition("/")[0]
        return self._module_loaders.get(module, "application"), module

    @cached_property
    def _module_loaders(self) -> dict[str, Loader]:
        for name in _LOADER_MAPS:
            if (found := self._classes.find(name)) and not isinstance(found.source, IndexSource):
                return _read_loader_map(found.class_file())
        return {"java.base": "boot"}


def _read_loader_map(file: ClassFile) -> dict[str, Loader]:
    """The JDK's build writes two arrays of module names into this class: the boot loader's, then the platform's."""
    from layoutinspect.classfile.code import code_of
    from layoutinspect.classfile.instructions import decode

    arrays: list[list[str]] = []
    for code in filter(None, (code_of(file, method) for method in file.methods)):
        for instruction in decode(code):
            if instruction.op == "anewarray":
                arrays.append([])
            elif arrays and instruction.op == "ldc" and file.pool.tag(instruction.operand) == STRING:
                arrays[-1].append(str(file.pool.value(instruction.operand)))
    loaders: tuple[Loader, ...] = ("boot", "platform")
    return {module: loader for loader, modules in zip(loaders, arrays, strict=False) for module in modules}
