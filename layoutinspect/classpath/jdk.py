"""The JDK's own classes: from a Java home, or from the index that ships with us."""

import os
import re
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path

import msgspec

from layoutinspect.classfile.reader import ClassFile
from layoutinspect.classfile.shape import ClassShape
from layoutinspect.classpath.shared_table import SharedTable
from layoutinspect.classpath.source import PREVIEW_FOLDER, Problem, Source
from layoutinspect.errors import InputError
from layoutinspect.files import PathLike

INDEXED_RELEASES = (8, 11, 17, 21, 25, 26, 27, 28)
SHAPES = SharedTable("fields.zip")

Version = tuple[int, ...]
"""(21, 0, 10); 8u472 is (8, 0, 472)."""

_BOOT_JARS = (
    "resources.jar",
    "rt.jar",
    "jsse.jar",
    "jce.jar",
    "charsets.jar",
    "jfr.jar",
    "cat.jar",
)  # the last is Zulu's
_VERSION_CONSTANTS = (("java.lang.VersionProps", "VERSION_NUMBER"), ("sun.misc.Version", "java_version"))
_32_BIT_ARCHITECTURE = re.compile(r'^OS_ARCH="(x86|i[3-6]86|arm|aarch32|ppc)"', re.MULTILINE)


class Jdk:
    """A class library. Its classes come before all others and are trusted, as the boot loader's are."""

    def __init__(self, sources: Sequence[Source], version: Version, origin: str) -> None:
        self.sources = sources
        self.version = version
        self.release = version[0]
        number = f"8u{version[2]}" if self.release == 8 and len(version) > 2 else ".".join(map(str, version))
        self.description = f"JDK {number} classes from {origin}"


class IndexSource(Source):
    """The fields of every class of one JDK. An entry is a key of the index."""

    def __init__(self, release: int) -> None:
        super().__init__(f"JDK {release}", str(SHAPES.path))
        self.release = release
        self.version = msgspec.json.decode(SHAPES.member(f"{release}/version.json"), type=Version)

    def entries(self, release: int) -> Mapping[str, str]:
        return self._classes

    def locate(self, name: str, release: int) -> str | None:
        if name not in self.parsed and (row := SHAPES.row(name, self.release)):
            self.parsed[name] = msgspec.json.decode(row, type=ClassShape)
        return name if name in self.parsed else None

    def locate_preview(self, name: str) -> str | None:
        return self.locate(PREVIEW_FOLDER + name, self.release)

    def shape(self, entry: str) -> ClassShape | str:
        self.locate(entry, self.release)
        return self.parsed[entry]

    def read(self, entry: str) -> bytes:
        raise InputError("the embedded JDK index holds no class files; give --java-home")

    @cached_property
    def _classes(self) -> dict[str, str]:
        return {name: name for name in SHAPES.member(f"{self.release}/names.txt").decode().split("\n")}


def nearest_indexed(release: int) -> int:
    return min(INDEXED_RELEASES, key=lambda indexed: (abs(indexed - release), -indexed))


def embedded_jdk(release: int) -> Jdk:
    source = IndexSource(nearest_indexed(release))
    return Jdk([source], source.version, "the embedded index")


class JavaHome(Jdk):
    """An installed JDK or JRE. Nothing in it is run."""

    def __init__(self, path: PathLike) -> None:
        root = find_home(Path(path))
        if root is None:
            why = "it has neither lib/modules nor rt.jar" if Path(path).is_dir() else "there is no such folder"
            raise InputError(f"{path}: not a Java home: {why}")
        self.root = root
        sources = _open_library(root)
        super().__init__(sources, library_version(sources, str(path)), "the Java home")

    @property
    def launcher(self) -> Path | None:
        return next((path for name in ("java", "java.exe") if (path := self.root / "bin" / name).is_file()), None)

    @property
    def compiler(self) -> Path | None:
        root = self.root.resolve()
        folder = (root.parent if root.name == "jre" else root) / "bin"
        return next((path for name in ("javac", "javac.exe") if (path := folder / name).is_file()), None)

    @property
    def modules(self) -> list[str]:
        """Empty for JDK 8, which has none."""
        entries = self.sources[0].entries(self.release).values() if self.release > 8 else ()
        return sorted({entry.partition("/")[0] for entry in entries})

    @property
    def has_previews(self) -> bool:
        return self.release >= 11

    @property
    def vm(self) -> str:
        """The `--vm` text that describes its JVM."""
        try:
            properties = (self.root / "release").read_text("utf-8", "replace")
        except OSError:  # some distributions leave the file out
            properties = ""
        if "openj9" in properties.lower():
            return "openj9"
        is_32_bit = _32_BIT_ARCHITECTURE.search(properties) or (self.root / "lib" / "i386").is_dir()
        return f"{self.release} -d32" if is_32_bit else str(self.release)


def installed_jdk() -> Path | None:
    """That of JAVA_HOME, else that of `java` on the PATH."""
    import shutil

    java = shutil.which("java")
    candidates = os.environ.get("JAVA_HOME"), java and Path(java).resolve().parent.parent
    return next((Path(each) for each in candidates if each and find_home(Path(each))), None)


def find_home(path: Path) -> Path | None:
    for root in (path, path / "jre", path / "Contents" / "Home", path / "Contents" / "Home" / "jre"):
        if (root / "lib" / "modules").is_file() or (root / "lib" / "rt.jar").is_file():
            return root
    return None


def library_version(sources: Sequence[Source], path: str) -> Version:
    """Read from the library's own classes, because the `release` file is not always there."""
    for class_name, constant in _VERSION_CONSTANTS:
        for source in sources:
            if entry := source.locate(class_name, 0):
                try:
                    file = ClassFile(source.read(entry))
                    text = next((file.constant_value(field) for field in file.fields if field.name == constant), "")
                except InputError as error:
                    raise InputError(str(source.problem(entry, str(error)))) from None
                if match := re.match(r"(?:1\.)?([0-9]{1,4}(?:[._][0-9]{1,4})*)", str(text)):
                    return tuple(map(int, re.split("[._]", match[1])))
    raise InputError(f"{path}: cannot tell which JDK release this is")


def _open_library(root: Path) -> list[Source]:
    lib = root / "lib"
    if (lib / "modules").is_file():
        from layoutinspect.classpath.jimage import JImage

        return [JImage(lib / "modules", "modules")]
    from layoutinspect.classpath.archive import open_archive

    jars = [lib / name for name in _BOOT_JARS if (lib / name).is_file()] + sorted(lib.glob("ext/*.jar"))
    sources: list[Source] = []
    for jar in jars:
        for opened in open_archive(jar):
            if isinstance(opened, Problem):
                raise InputError(str(opened))
            sources.append(opened)
    return sources
