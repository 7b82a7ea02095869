"""The class files of a module beside its sources: which comes from which, and which are out of date."""

import os
import re
import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from layoutinspect.classfile.code import source_file
from layoutinspect.classfile.reader import ClassFile
from layoutinspect.classpath.folder import Folder
from layoutinspect.classpath.globs import Filter
from layoutinspect.classpath.source import NOT_CLASSES, class_name_of, entry_of
from layoutinspect.errors import InputError
from layoutinspect.files import read_text
from layoutinspect.gate.builds.model import SOURCE_SUFFIXES, Module, sources_below

_NO_CODE = re.compile(r'//[^\n]*|/\*.*?\*/|""".*?"""|"(?:\\.|[^"\\\n])*"', re.DOTALL)
_DECLARATION = re.compile(r"(?<![\w.:])(?:class|interface|enum|record|object|trait)\s+(\w+)")
_CLASS_PATH = re.compile(r"(?:META-INF/versions/([0-9]+)/)?(?:(.*)/)?(.*)", re.DOTALL)


class Fault(NamedTuple):
    path: str
    cause: str
    needs_cleaning: bool = False


class Output:
    def __init__(self, module: Module, others: Sequence[str], sourceless: tuple[str, ...]) -> None:
        """`others` are the folders of all modules, and `sourceless` globs of classes that have no source here."""
        self.module, self._others, self._sourceless = module, others, sourceless
        self._sources = {
            file: file[len(root) + 1 :].replace(os.sep, "/").rpartition(".")[0]
            for root in module.roots
            for file in sources_below(Path(root))
        }
        """Each with the path that its class has by custom."""
        self._files = [
            (folder, entry)
            for folder in (Folder(Path(each)) for each in module.classes)
            for entry in folder.files
            if entry.endswith(".class") and not entry.endswith(NOT_CLASSES)
        ]
        self.folders = list(dict.fromkeys(folder.root for folder, _ in self._files))
        """Those that hold a class."""
        idle = set(module.idle)
        self._by_path = {path: file for file, path in self._sources.items() if file not in idle}

    @property
    def is_missing(self) -> bool:
        return not self.folders and any(map(_declared_in, self._by_path.values()))

    def faults(self, asked_at: float) -> Iterator[Fault]:
        compiled_at: dict[str, float] = {}
        for folder, entry in self._files:
            origin = self._origin(folder, entry)
            if isinstance(origin, str):
                compiled_at[origin] = max(compiled_at.get(origin, 0), os.stat(f"{folder.path}/{entry}").st_mtime)  # noqa: PTH116
            elif origin and not (self._sourceless and Filter(self._sourceless).apply([class_name_of(entry)])):
                yield origin
        unchanged, expected = set(self.module.unchanged), set(self._by_path.values())
        last_build = max(compiled_at.values(), default=0)
        for file in sorted(expected | compiled_at.keys()):
            changed_at = _changed_at(file)
            # Generators may write their files again after the compiler has read them.
            is_current = (file in unchanged and changed_at < asked_at) or file.startswith(self.module.output + os.sep)
            if file in compiled_at:
                if changed_at > compiled_at[file] and not is_current:
                    yield Fault(file, "is newer than its class")
            elif _declared_in(file) or (changed_at > last_build and not (is_current or file.endswith(".java"))):
                yield Fault(file, "has no class")

    def source_of(self, name: str) -> Path | None:
        wanted = entry_of(name), entry_of(name.partition("$")[0])
        origins = (self._origin(folder, entry) for folder, entry in self._files if entry in wanted)
        return next((Path(each) for each in origins if isinstance(each, str)), None)

    def _origin(self, folder: Folder, entry: str) -> str | Fault | None:
        """None for what a tool or another language made, and for a nested class, which its outer one stands for."""
        path = entry.removesuffix(".class")
        if (found := self._by_path.get(path) or self._by_path.get(path.partition("$")[0])) or "$" in path:
            return found
        try:
            name = source_file(ClassFile(folder.read(entry)))
        except InputError:
            return None  # reading the classes reports it
        version, package, simple_name = _CLASS_PATH.findall(path)[0]
        if name is None:  # compiled with -g:none, or a facade of Kotlin's
            beside = (file for each, file in self._by_path.items() if each.rpartition("/")[0] == package)
            found = next((file for file in beside if simple_name in _declared_in(file)), None)
            if found or not all(file.endswith(".java") for file in self._sources):
                return found
        name = (name or f"{simple_name}.java").rpartition("/")[2]
        if not name.endswith(SOURCE_SUFFIXES):
            return None
        if not version and (found := self._by_path.get(f"{package}/{name}".rpartition(".")[0].lstrip("/"))):
            return found
        gone = Fault(str(folder.root / entry), f"is left over from {name}, which is gone", needs_cleaning=True)
        return self._elsewhere(name, package.split("/") if package else [], version) or gone

    def _elsewhere(self, name: str, package: list[str], version: str) -> str | None:
        """A source need not lie in the folder of its package, and one of Scala can hold several packages."""
        declared = {file: _packages_in(file) for file in self._by_name[name]}
        fitting = [file for file, parts in declared.items() if parts == package]
        if not fitting and name.endswith(".scala"):
            fitting = [file for file, parts in declared.items() if set(package) <= set(parts)]
        return max(fitting, key=lambda file: version in file.removeprefix(self.module.folder), default=None)

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        """With all else in the module, since plugins add folders of sources while the build runs."""
        home = Path(self.module.folder)
        skipped = [*(each for each in self._others if each != self.module.folder), str(home / "src" / "test")]
        files = [*self._sources, *sources_below(Path(self.module.output)), *sources_below(home, skipped)]
        by_name = defaultdict(list)
        for file in dict.fromkeys(files):
            by_name[Path(file).name].append(file)
        return by_name


def _changed_at(file: str) -> float:
    """A date in the future would outlast every build, so the time at which it was set counts in its place."""
    try:
        status = Path(file).stat()
    except OSError:  # a link to nowhere
        return 0
    return status.st_mtime if sys.platform == "win32" else min(status.st_mtime, status.st_ctime)


def _code(file: str) -> str:
    try:
        return _NO_CODE.sub(" ", read_text(file, "a source file", 64))
    except InputError:
        return ""


def _declared_in(file: str) -> list[str]:
    return _DECLARATION.findall(_code(file))


def _packages_in(file: str) -> list[str]:
    """The parts of the names in its package clauses."""
    return re.findall(r"\w+", " ".join(re.findall(r"\bpackage\s+(?:object\s+)?([\w.`]+)", _code(file))))
