"""From the paths that people give to sources."""

import os
import re
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote, urlsplit

from layoutinspect.classfile.grammar import MAGIC
from layoutinspect.classpath.archive import SUFFIXES, Archive, open_archive
from layoutinspect.classpath.folder import Folder, SingleFile, Unlisted, label_of
from layoutinspect.classpath.source import Problem, Source
from layoutinspect.files import PathLike

_ARCHIVES_IN_FOLDERS = tuple(suffix for suffix in SUFFIXES if suffix != ".zip")
_BUILD_FOLDERS = [module + folder for module in ("", "[!.]*/") for folder in ("target/classes", "build/classes/*/main")]


class Sources:
    """Sources in search order. Each file is opened once, however often it is named."""

    def __init__(self) -> None:
        self.targets: list[Source] = []
        self.libraries: list[Source] = []
        self.problems: list[Problem] = []
        """Targets that cannot be read."""
        self.warnings: list[Problem] = []
        """Class-path entries that cannot be read. Java passes over them, and a class that needs one is unresolved."""
        self._opened: dict[str, list[Source]] = {}

    def add_target(self, path: Path) -> list[Source]:
        """A class file, an archive, or a folder with all the class files and archives below it. Gives their sources."""
        real = os.path.realpath(path)
        if real in self._opened:
            return self._opened[real]
        sources = self._opened[real] = []
        if path.is_dir():
            sources.append(folder := Folder(path))
        elif _is_class_file(path):
            sources.append(SingleFile(path))
        else:
            self._add_archive(path, sources, self.problems)
        self.targets += sources
        if path.is_dir():
            archives = (each for each in folder.files if each.lower().endswith(_ARCHIVES_IN_FOLDERS))
            for entry in folder.in_class_path_order(archives):
                sources += self.add_target(path / entry)
            self.problems += folder.unreadable
        return sources

    def add_classpath(self, classpath: Iterable[PathLike]) -> None:
        """After what the targets' manifests name. Each item is a path, or several joined as for `java -cp`."""
        for source in self.targets:
            for path in _manifest_classpath(source):
                self._add_library(path)
        for item in classpath:
            for text in item.split(os.pathsep) if isinstance(item, str) else [os.fspath(item)]:
                for path in expand_wildcard(Path(text)):
                    if os.path.exists(path):  # noqa: PTH110 (never raises)
                        self._add_library(path)
                    else:
                        self.warnings.append(Problem(label_of(path), "this class-path entry does not exist", text))

    def add_working_folder(self) -> None:
        """Java's default class path, and the class folders of a Maven or Gradle project there."""
        built = [
            each
            for pattern in _BUILD_FOLDERS
            for each in sorted(Path().glob(pattern), key=Path.as_posix)
            if each.is_dir()
        ]
        here = Unlisted(Path()) if built else Folder(Path())
        here.is_named = False
        self.libraries += [here, *map(Folder, built)]

    def _add_library(self, first: Path) -> None:
        pending = [first]
        while pending:
            path = pending.pop()
            if os.path.realpath(path) in self._opened:
                continue
            self._opened[os.path.realpath(path)] = []
            if path.is_dir():
                self.libraries.append(Folder(path))
                continue
            known = len(self.libraries)
            self._add_archive(path, self.libraries, self.warnings)
            if len(self.libraries) > known:
                pending += reversed(_manifest_classpath(self.libraries[known]))

    def _add_archive(self, path: Path, sources: list[Source], problems: list[Problem]) -> None:
        for opened in open_archive(path):
            if isinstance(opened, Problem):
                problems.append(opened)
            else:
                sources.append(opened)


def expand_wildcard(path: Path) -> list[Path]:
    """`lib/*` stands for the jars in that folder, as it does for Java."""
    if path.name != "*" or not path.parent.is_dir():
        return [path]
    return sorted(path.parent.glob("*.[jJ][aA][rR]"), key=str)  # Windows would sort paths in another order


def _manifest_classpath(source: Source) -> list[Path]:
    if not isinstance(source, Archive) or "!/" in source.label:
        return []
    urls = (source.manifest() or {}).get("class-path", "").split()
    if not urls:
        return []
    folder = Path(source.path).resolve().parent if Path(source.path).is_symlink() else Path(source.path).parent
    paths = []
    for url in urls:
        with suppress(ValueError):
            scheme, host, path, *_ = urlsplit(url)
            # Java takes an entry for a folder only if it ends in a slash.
            exists = os.path.isdir if path.endswith("/") else os.path.isfile
            if scheme in ("", "file") and host in ("", "localhost") and exists(file := _resolved_url(folder, path)):
                paths.append(file)
    return paths


def _resolved_url(folder: Path, url_path: str) -> Path:
    text = unquote(url_path)
    if sys.platform == "win32":
        text = re.sub(r"^/+(?=[A-Za-z]:)", "", text)
        # To look at a share is to log on to its server, which an inspected jar must not choose.
        if (drive := Path(text).drive).startswith("\\") and Path(drive) != Path(folder.absolute().drive):
            raise ValueError(text)
    return folder / text


def _is_class_file(path: Path) -> bool:
    if path.suffix.lower() == ".class" or not path.is_file():
        return True
    try:
        with path.open("rb") as stream:
            return stream.read(len(MAGIC)) == MAGIC
    except OSError:
        return True  # reading it again reports the cause
