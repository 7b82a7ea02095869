"""The inputs of one job: what to look at, where classes are, and on which VMs. Every command starts here."""

import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypedDict

from layoutinspect.caveats import Caveat
from layoutinspect.classfile.descriptors import PRIMITIVE_DESCRIPTORS
from layoutinspect.classfile.lambdas import INFIX
from layoutinspect.classpath.archive import SUFFIXES, Archive
from layoutinspect.classpath.folder import Compiled, label_of
from layoutinspect.classpath.jdk import JavaHome, Jdk, embedded_jdk, find_home, library_version, nearest_indexed
from layoutinspect.classpath.loader import BadClassError, ClassPath, Shadowed
from layoutinspect.classpath.names import resolve_lambdas, resolve_name
from layoutinspect.classpath.parallel import Progress, parse_all
from layoutinspect.classpath.paths import Sources, expand_wildcard
from layoutinspect.classpath.source import Problem, Source
from layoutinspect.classpath.tree import Tree
from layoutinspect.errors import ClassNotFoundError, InputError, some_of
from layoutinspect.files import PathLike
from layoutinspect.hotspot.releases import UNMEASURED_CHANGES
from layoutinspect.layout.engine import Layouts
from layoutinspect.layout.values import Premises
from layoutinspect.vm.flattening import NEEDS_VALUE_VM, VALUE_VM
from layoutinspect.vm.model import VM
from layoutinspect.vm.records import ClassLayout
from layoutinspect.vm.registry import Registry
from layoutinspect.vm.spec import DEFAULT_VM, resolve_vms

if TYPE_CHECKING:
    from layoutinspect.layout.declared import Declared

Paths = PathLike | Iterable[PathLike]
VMs = str | VM | Iterable[str | VM]

_LENGTH = r"-?(?:0|[1-9][0-9_]{0,24}|[1-9][0-9]{0,2}(?:,[0-9]{3}){1,6})"
_ARRAY = re.compile(rf"(?:new\s+)?([^\[\]]+?)\s*\[\s*({_LENGTH})?\s*\]((?(2)(?:\[[0-9]+\])*)(?:\[\])*)")


class Options(TypedDict, total=False):
    """The keywords that every function of the API takes."""

    classpath: Paths
    java_home: PathLike | None
    plugins: Iterable[object]
    progress: Progress | None
    spawn: bool
    value: str | Iterable[str]


class Array(NamedTuple):
    element_type: str
    length: int

    def __str__(self) -> str:
        return f"{self.element_type}[{self.length}]"


class Selection(NamedTuple):
    """What the targets come to on one VM."""

    items: list[str | Array]
    """Binary names and arrays: those asked for by name in that order, then the contents of files, sorted."""
    problems: list[Problem]
    shadowed: list[Shadowed]


class Workspace:
    """Holds what was parsed, so that any number of VMs and questions share one reading of the files."""

    def __init__(
        self,
        targets: Paths = (),
        vm: VMs = (),
        *,
        classpath: Paths = (),
        java_home: PathLike | None = None,
        plugins: Iterable[object] = (),
        progress: Progress | None = None,
        spawn: bool = False,
        value: str | Iterable[str] = (),
        home_is_for_all: bool = False,
        lambdas: Literal["none", "named", "all"] = "none",
    ) -> None:
        """`home_is_for_all` takes the Java home's classes whatever a VM's release, as running code must.

        `lambdas` says which can be targets: those that are named, or also all that capture in the targets' files.
        """
        self.targets = as_list(targets)
        self.options = Options(classpath=as_list(classpath), java_home=java_home, plugins=list(plugins), spawn=spawn)
        self.value_globs: list[str] = as_list(value)
        self.home = None if java_home is None else JavaHome(java_home)
        self._progress = progress
        self._sources = Sources()
        self._typed_names: list[str] = []
        self._paths: dict[Path, list[Source]] = {}
        self._given_jdk: Jdk | None = None
        self._java_files: dict[Path, Path] = {}
        for target in self.targets:
            self._add_target(target)
        libraries = as_list(self.options["classpath"])
        self._sources.add_classpath(libraries)
        if (self._typed_names or self._java_files) and not libraries:
            self._sources.add_working_folder()
        self._given_jdk = self._given_jdk or (self.home if home_is_for_all else None) or self._jdk_among_targets()
        self.registry = Registry(self.options["plugins"])
        default = VALUE_VM if self.value_globs else self.home.vm if self.home else DEFAULT_VM
        self.vms = resolve_vms(as_list(vm), self.registry, default)
        self._compiled = self._compile() if self._java_files else None
        self._lambdas = lambdas
        self._indexes: dict[int, Jdk] = {}
        self._classes: dict[tuple[int, tuple[str, ...], bool], ClassPath] = {}
        self._layouts: dict[VM, Layouts] = {}
        self._declared: dict[ClassPath, Declared] = {}

    @property
    def only_vm(self) -> VM:
        if len(self.vms) > 1:
            raise InputError(f"this takes one VM, not {len(self.vms)}")
        return self.vms[0]

    def check_values_apply(self) -> None:
        """Beside a VM with value classes, one without them is there for comparison. Alone, it is a slip."""
        if self.value_globs and not any(vm.machine.has_value_classes for vm in self.vms):
            raise InputError(NEEDS_VALUE_VM)

    def with_values(self, globs: Iterable[str]) -> "Workspace":
        return Workspace(self.targets, self.vms, **self.options | {"value": globs})

    def declared(self, vm: VM) -> "Declared | None":
        """The classes that `value` makes value classes on a VM."""
        if not (self.value_globs and vm.machine.has_value_classes):
            return None
        if (classes := self.classes(vm)) not in self._declared:
            from layoutinspect.layout.declared import declare

            self._declared[classes] = declare(self.value_globs, classes)
        return self._declared[classes]

    def only_target(self, vm: VM) -> str | Array:
        items, problems, _ = self.select(vm)
        if problems:
            raise (InputError if problems[0].path else ClassNotFoundError)(str(problems[0]))
        if self._compiled and not self._typed_names and (name := self._compiled.principal(vm.machine.release)):
            return name
        if len(items) != 1:
            raise InputError(f"the target holds {len(items):,} classes; name one, and put the rest on the class path")
        return items[0]

    def main_class(self, vm: VM) -> str:
        """The only target, the one that a jar's manifest names, or the only one in the sources that has a main."""
        if self._compiled and len(mains := self._compiled.with_main(vm.machine.release)) == 1:
            return mains[0]
        manifest = next((each.manifest() for each in self._sources.targets[:1] if isinstance(each, Archive)), None)
        target = (manifest or {}).get("main-class", "").strip() or self.only_target(vm)
        if isinstance(target, Array):
            raise InputError("an array has no main method")
        return target

    def warn(self, problem: Problem) -> None:
        self._sources.warnings.append(problem)

    @property
    def warnings(self) -> list[str]:
        """What went wrong without changing any answer."""
        return [str(each) for each in (*self._sources.warnings, *self.registry.broken)]

    def jdk(self, vm: VM) -> Jdk:
        """The class library of a VM: one among the targets, the Java home if it is that release, or an index."""
        release = vm.machine.release
        if self._given_jdk:
            return self._given_jdk
        if self.home and self.home.release == release:
            return self.home
        indexed = nearest_indexed(release)
        if indexed not in self._indexes:
            self._indexes[indexed] = embedded_jdk(indexed)
        return self._indexes[indexed]

    def notes(self, vm: VM) -> list[str]:
        """What was implied for a VM."""
        notes = list(vm.machine.notes)
        if self.home and self.home.release != vm.machine.release and self.jdk(vm) is not self.home:
            notes.append(f"The Java home is JDK {self.home.release}, so its classes are not used for this VM.")
        if self.value_globs and not vm.machine.has_value_classes:
            notes.append("It has no value classes, so --value does not apply to it.")
        elif (declared := self.declared(vm)) and declared.refused:
            notes.append(f"--value passes over some classes. {declared.refusals_in_words}.")
        return notes

    def caveats(self, vm: VM) -> list[Caveat]:
        """What the JDK's classes on a VM rest on."""
        caveats, jdk, release = [], self.jdk(vm), vm.machine.release
        if any(before < jdk.version < after for before, after in UNMEASURED_CHANGES):
            text = "Around this update HotSpot changed java.lang.Class or its method tables; `verify` tells for sure."
            caveats.append(Caveat("assumed", text))
        if jdk.release != release and jdk is self.home:
            text = f"Mismatch: the JDK's classes are those of JDK {jdk.release}, laid out by the rules of {release}."
            caveats.append(Caveat("estimated", text))
        elif jdk.release != release:
            remedy = "" if self._given_jdk else f" For exact results, give a JDK {release} as --java-home."
            text = f"Classes that hold JDK fields are estimated from those of JDK {jdk.release}.{remedy}"
            caveats.append(Caveat("estimated", text))
        if declared := self.declared(vm):
            names = some_of(sorted(declared.names), 3)
            text = f"As if these were value classes, and all but the JDK were recompiled with previews on: {names}."
            caveats.append(Caveat("assumed", text))
        return caveats

    def classes(self, vm: VM) -> ClassPath:
        release, boot_paths, previews = key = vm.machine.release, vm.machine.boot_classpath, vm.machine.enables_preview
        if key not in self._classes:
            boot = Sources()
            boot.add_classpath(boot_paths)
            self._sources.warnings += boot.warnings
            targets = self._sources.targets
            for source in targets:
                source.reads_lambdas = self._lambdas == "all"
            parse_all(targets, release, self._progress, self.options["spawn"])
            self._classes[key] = ClassPath(
                self.jdk(vm),
                release,
                previews=previews,
                boot=boot.libraries,
                targets=targets,
                libraries=self._sources.libraries,
            )
        return self._classes[key]

    def layouts(self, vm: VM) -> Layouts:
        if vm not in self._layouts:
            declared = self.declared(vm)
            self._layouts[vm] = Layouts(vm, self.classes(vm), Premises(declared.names if declared else None))
        return self._layouts[vm]

    def select(self, vm: VM) -> Selection:
        classes = self.classes(vm)
        items: dict[str | Array, None] = {}
        problems = self._sources.problems + classes.problems
        for typed in self._typed_names:
            try:
                if self._lambdas != "none" and INFIX in typed and not classes.find(typed):
                    items |= dict.fromkeys(resolve_lambdas(typed, classes))
                else:
                    items[self.resolve(typed, vm)] = None
            except BadClassError as error:
                problems.append(error.problem)
            except InputError as error:
                problems.append(Problem(typed, str(error).removeprefix(typed).lstrip(": ")))
        items |= dict.fromkeys(sorted(classes.target_names))
        if not items and not problems:
            problems = self.empty_targets(vm)
        return Selection(list(items), problems, classes.shadowed(item for item in items if isinstance(item, str)))

    def empty_targets(self, vm: VM) -> list[Problem]:
        """The paths that could be read, and gave no class."""
        return [
            Problem(label_of(path), _why_empty(sources), str(path))
            for path, sources in self._paths.items()
            if sources and not any(each.entries(vm.machine.release) for each in sources)
            if not any(each.path.startswith(f"{path}!/") for each in self._sources.problems)
        ]

    def resolve(self, typed: str, vm: VM) -> str | Array:
        """A class name or an array, as people type them."""
        array = _ARRAY.fullmatch(typed.strip())
        if array is None:
            return resolve_name(typed, self.classes(vm))
        element = array[1] if array[1] in PRIMITIVE_DESCRIPTORS else resolve_name(array[1], self.classes(vm))
        return Array(element + "[]" * array[3].count("["), int(re.sub("[_,]", "", array[2] or "0")))

    def layout(self, item: str | Array, vm: VM) -> ClassLayout:
        return self.layouts(vm).of(item) if isinstance(item, str) else self.layouts(vm).array(*item)

    def _add_target(self, target: PathLike) -> None:
        text = os.fspath(target)
        if not text:  # as a Path it would be the current folder
            raise InputError("a target is empty; is a variable not set?")
        if not os.path.exists(text):  # noqa: PTH110 (never raises)
            if (jars := expand_wildcard(Path(text))) and jars != [Path(text)]:
                self._add_path(Path(text), jars)
            elif _looks_like_a_path(target):
                self._sources.problems.append(Problem(label_of(Path(text)), "no such file or folder", text))
            else:
                self._typed_names.append(text)
        elif text.lower().endswith(".java") and Path(text).is_file():
            self._java_files.setdefault(Path(text).resolve(), Path(text))
        elif root := find_home(Path(text)):
            self._add_home(self.home if self.home and self.home.root.samefile(root) else JavaHome(text))
        else:
            self._add_path(Path(text), [Path(text)])

    def _add_path(self, given: Path, files: list[Path]) -> None:
        self._paths[given] = [source for file in files for source in self._sources.add_target(file)]

    def _compile(self) -> Compiled:
        """Once, for the oldest VM, as a build that ships to all of them would be. Its classes go before the others."""
        from layoutinspect.classpath.compiling import compiled

        files, machines = list(self._java_files.values()), [vm.machine for vm in self.vms]
        visible = (each for each in (*self._sources.targets, *self._sources.libraries) if not self._is_home(each))
        folder = compiled(
            files,
            list(dict.fromkeys(each.path for each in visible)),
            self.home.root if self.home else None,
            min(each.release for each in machines),
            any(each.enables_preview for each in machines),
        )
        source = Compiled(folder, files)
        self._sources.targets.insert(0, source)
        self._paths[files[0]] = [source]
        return source

    def _is_home(self, source: Source) -> bool:
        return self.home is not None and source in self.home.sources

    def _add_home(self, home: JavaHome) -> None:
        if self._given_jdk:
            raise InputError(f"{home.root}: only one Java home can be a target")
        self._given_jdk = home
        self.home = self.home or home
        self._sources.targets += home.sources

    def _jdk_among_targets(self) -> Jdk | None:
        """An rt.jar or a java.base.jmod is the class library itself, and not something that the JDK shadows."""
        targets: list[Source] = self._sources.targets
        for source in targets:
            if source.locate("java.lang.Object", 0):
                try:
                    version = library_version([source], source.path)
                except InputError:
                    continue  # stubs to compile against, such as android.jar
                library = [each for each in targets if each is source or each.label.endswith(".jmod")]
                return Jdk([*library, *embedded_jdk(version[0]).sources], version, source.label)
        return None


def as_list(value: object) -> list[Any]:
    """The API takes one item wherever it takes several."""
    if isinstance(value, str) or not isinstance(value, Iterable):
        return [value]
    return list(value)


def _why_empty(sources: list[Source]) -> str:
    suffixes = {Path(name).suffix for each in sources if isinstance(each, Tree) for name in each.files}
    if not suffixes.isdisjoint((".dex", ".apk")):
        return "it holds no class files but Android's dex code; give the classes that it was made from"
    return "it holds no class files, only sources" if ".java" in suffixes else "it holds no class files"


def _looks_like_a_path(target: PathLike) -> bool:
    if not isinstance(target, str):
        return True
    if "://" in target:
        return False
    return (
        target.endswith((".class", ".java", "/", "*", *SUFFIXES))
        or target.startswith(("/", ".", "~"))
        or "\\" in target
        or bool(Path(target).drive)
    )
