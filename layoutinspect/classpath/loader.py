"""Looking classes up by name as one Java release would: parent first."""

import os
from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from layoutinspect.classfile.lambdas import lambda_name
from layoutinspect.classfile.reader import ClassFile
from layoutinspect.classfile.shape import ACC_MODULE, ClassShape
from layoutinspect.classpath.folder import Folder, Siblings
from layoutinspect.classpath.jdk import IndexSource, Jdk
from layoutinspect.classpath.source import Problem, Source, entry_of, lambdas_in
from layoutinspect.classpath.tree import APPLICATION, VERSIONS
from layoutinspect.errors import InputError

_WORTH_LISTING = 100  # targets


class Found(Struct, frozen=True):  # the collector must see it: a source may refer back to its class path
    shape: ClassShape
    source: Source
    entry: str
    in_jdk: bool = False
    trusted: bool = False
    """Whether the boot or platform loader defines it."""

    @property
    def place(self) -> str:
        """The file, as the user would find it."""
        return self.source.problem(self.entry, "").path

    @property
    def application(self) -> str:
        """The war or Spring Boot jar that it is in, packed or not; empty if there is none."""
        place = f"{self.source.path}/{self.entry}"
        found = APPLICATION.search(place)
        return place[: found.start()].rstrip("!/") + "/" if found else ""

    def class_file(self) -> ClassFile:
        try:
            return ClassFile(self.source.read(self.entry))
        except InputError as error:
            raise BadClassError(self.source.problem(self.entry, str(error))) from None


class Shadowed(Struct, frozen=True):
    """A class that is never loaded, because one of the same name comes first."""

    name: str
    used: str
    hidden: str
    same_fields: bool


class Conflict(NamedTuple):
    """Two copies of a class that differ. The class files do not say which of them runs."""

    used: Found
    hidden: Found

    def __str__(self) -> str:
        """The paths start at the folder that they share, so that they can be stored."""
        paths = [Path(each.place).absolute() for each in self]
        if paths[0].drive.lower() == paths[1].drive.lower():
            paths = [each.relative_to(Path(os.path.commonpath(paths)).parent) for each in paths]
        first, second = (os.fsencode(each.as_posix()).decode("utf-8", "replace") for each in paths)
        return f"the copies of {self.used.shape.name} in {first} and in {second} differ"


class BadClassError(InputError):
    """The class was found, but its file cannot be used."""

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        self.problem = problem

    def __str__(self) -> str:
        # It can end up in a stored report as the reason why a subclass has no layout.
        return f"{self.problem.source}: {self.problem.cause}"


class ClassPath:
    """The search order is the JDK, the boot class path, the targets, then the libraries."""

    def __init__(
        self,
        jdk: Jdk,
        release: int,
        *,
        previews: bool = False,
        boot: Sequence[Source] = (),
        targets: Sequence[Source] = (),
        libraries: Sequence[Source] = (),
    ) -> None:
        """With `previews`, a JDK class that has a variant for `--enable-preview` is found as that."""
        self.jdk = jdk
        self.previews = previews
        self.release = release
        self._parents = [(source, True) for source in jdk.sources] + [(source, False) for source in boot]
        self._named = [each for each in (*boot, *targets, *libraries) if each.is_named]
        self._libraries = list(libraries)
        self._found: dict[str, Found | None] = {}
        self._targets: dict[str, Found] = {}
        self._unreadable: dict[str, Problem] = {}
        self.problems: list[Problem] = []
        """Files among the targets that are no usable classes."""
        self._hidden: dict[str, list[Found]] = {}
        self._views: dict[str, ClassPath] = {}
        self._conflicts: dict[str, Conflict | None] = {}
        self._index_targets(targets)
        self._index_lambdas()

    @property
    def target_names(self) -> list[str]:
        return list(self._targets)

    @property
    def paths(self) -> list[str]:
        """The folders and jars of the targets and the libraries, as `java -cp` takes them."""
        sources = [*(each.source for each in self._targets.values() if not each.in_jdk), *self._libraries]
        return list(dict.fromkeys(each.path for each in sources if "!/" not in each.label))

    def target(self, name: str) -> Found | None:
        """None if the class is not among the targets."""
        return self._targets.get(name)

    def find(self, name: str) -> Found | None:
        """Raises BadClassError if the class is there but broken."""
        found = self._targets.get(name) or self._found.get(name)
        if found is None and name not in self._found:
            found = self._found[name] = self._in_parents(name) or self._in_libraries(name)
        return found

    def resources(self, path: str) -> Iterator[tuple[Source, str, bytes]]:
        """Each file of that name outside the JDK, with its source and entry."""
        holders = {Path(each.path).resolve(): each for each in self._named if each.locate_resource(path)}
        # The working folder, or that around a class file, may be a home folder, and is not for code to look through.
        for source in holders.values() or self._libraries:
            if entry := source.locate_resource(path):
                if not holders and not path.endswith(".class"):
                    raise InputError(f"the code asks for the resource {path}; to allow that, give -cp {source.path}")
                yield source, entry, source.read(entry)

    def lambdas_of(self, host: Found) -> list[Found]:
        """Those that capture something, which `find` knows from then on. The JDK index has none."""
        if host.source.reads_lambdas or isinstance(host.source, IndexSource):
            shapes = host.shape.lambdas
        else:
            shapes = lambdas_in(host.class_file())
        if isinstance(shapes, str):
            raise BadClassError(host.source.problem(host.entry, shapes))
        if values := host.shape.loadable_descriptors:  # so that a missing value class is not taken for a reference
            shapes = tuple(replace(shape, loadable_descriptors=values) for shape in shapes)
        lambdas = [Found(shape, host.source, host.entry, host.in_jdk, host.trusted) for shape in shapes]
        self._found.update((each.shape.name, each) for each in lambdas)
        return lambdas

    def lineage(self, name: str) -> Iterator[Found]:
        """The class and then its superclasses, as far as they can be found."""
        found = self.find(name)
        while found:
            yield found
            found = self.find(found.shape.superclass) if found.shape.superclass else None

    @cached_property
    def has_applications(self) -> bool:
        """Whether the targets hold several wars or Spring Boot jars, each of which has a class path of its own."""
        copies = chain(self._targets.values(), *self._hidden.values())
        inside = (each for each in copies if "-INF/" in each.entry or "-INF/" in each.source.path)
        return len({each.application for each in inside} - {""}) > 1

    def seen_by(self, name: str) -> "ClassPath":
        """The class path on which a class looks for others."""
        found = self._targets.get(name)
        return self._view(found.application) if found and self.has_applications else self

    def hidden_copies(self, name: str) -> list[Found]:
        """Those that lose to the one that `find` gives, among the targets and then the libraries."""
        hidden = list(self._hidden.get(name, ()))
        for source in self._holders(name):
            entry = source.locate(name, self.release)
            if entry and (used := self.find(name)) and not isinstance(shape := source.shape(entry), str):
                other = Found(shape, source, entry)
                # A folder on the class path may be a target too, where its versioned classes count.
                if all(_unversioned(other) != _unversioned(each) for each in (used, *hidden)):
                    hidden.append(other)
        return hidden

    def shadowed(self, names: Iterable[str]) -> list[Shadowed]:
        """All that the targets hide of each other, and what these classes hide in the libraries."""
        return [
            Shadowed(name, "the JDK" if used.in_jdk else used.source.label, each.source.label, _alike(used, each))
            for name in dict.fromkeys(chain(self._hidden, names if self._libraries else ()))
            for each in self.hidden_copies(name)
            if (used := self.find(name))
        ]

    def conflicts_among_targets(self) -> list[Conflict]:
        pairs = ((self._targets[name], each) for name, hidden in self._hidden.items() for each in hidden)
        return [Conflict(used, each) for used, each in pairs if not (used.in_jdk or _alike(used, each))]

    def conflict(self, name: str) -> Conflict | None:
        """Whether another copy of the class, or of a superclass, would give it another layout."""
        if not (self._hidden or self._libraries):
            return None
        if (parts := lambda_name(name)) and (host := self.find(parts.host)):
            copies = self.hidden_copies(parts.host)
            lambdas = lambdas_in(host.class_file()) if copies else ()
            return next((Conflict(host, each) for each in copies if lambdas_in(each.class_file()) != lambdas), None)
        own = self.seen_by(name)
        for used in own.lineage(name):
            if used.in_jdk:
                break
            if conflict := own._conflict_of(used):
                return conflict
        for twin in self._hidden.get(name, ()) if self.has_applications else ():
            for used, other in zip(own.lineage(name), self._view(twin.application).lineage(name), strict=False):
                if not _alike(used, other):
                    return Conflict(used, other)
        return None

    def user_names(self) -> Iterator[str]:
        yield from (name for name in self._targets if not lambda_name(name))
        for source in self._libraries:
            yield from source.entries(self.release)

    def jdk_names(self) -> Iterator[str]:
        for source in self.jdk.sources:
            yield from source.entries(self.release)

    def _conflict_of(self, used: Found) -> Conflict | None:
        name = used.shape.name
        if name not in self._conflicts:
            differing = (each for each in self.hidden_copies(name) if not _alike(used, each))
            self._conflicts[name] = next((Conflict(used, each) for each in differing), None)
        return self._conflicts[name]

    def _view(self, application: str) -> "ClassPath":
        """An application sees its own classes and then those that are in none. Those see all, themselves first."""
        if application not in self._views:
            view = self._views[application] = copy(self)
            view._targets, view._hidden, view._found, view._conflicts, view.has_applications = {}, {}, {}, {}, False
            for name, first in self._targets.items():
                copies = [first] if first.trusted else [first, *self._hidden.get(name, ())]
                own = [each for each in copies if each.application == application]
                others = [each for each in copies if not each.application] if application else [] if own else copies
                if visible := own + others:
                    view._targets[name], view._hidden[name] = visible[0], visible[1:]
        return self._views[application]

    def _holders(self, name: str) -> Sequence[Source]:
        """The libraries that may have the class. Asking each for each of many targets would take their product."""
        if len(self._targets) < _WORTH_LISTING:
            return self._libraries
        listed, folders = self._targets_in_libraries
        return self._libraries if name in listed or name not in self._targets else folders

    @cached_property
    def _targets_in_libraries(self) -> tuple[set[str], list[Source]]:
        """The targets that archives hold too; and the folders, which may be too large to list."""
        archives = (source for source in self._libraries if not isinstance(source, Folder))
        listed = {name for source in archives for name in self._targets.keys() & source.entries(self.release).keys()}
        return listed, [source for source in self._libraries if isinstance(source, Folder)]

    def _in_parents(self, name: str) -> Found | None:
        for source, in_jdk in self._parents:
            if entry := self._preview_in(source, name) or source.locate(name, self.release):
                return Found(_load(source, entry, name), source, entry, in_jdk, True)
        return None

    def _preview_in(self, source: Source, name: str) -> str | None:
        return source.locate_preview(name) if self.previews else None

    def _in_libraries(self, name: str) -> Found | None:
        if name in self._unreadable:
            raise BadClassError(self._unreadable[name])
        for source in self._libraries:
            if entry := source.locate(name, self.release):
                return Found(_load(source, entry, name), source, entry)
        return None

    def _index_targets(self, targets: Sequence[Source]) -> None:
        """Targets go by the names they declare, so that a folder above or below the package root works too."""
        roots: dict[tuple[type[Folder], Path], None] = {}
        for source in targets:
            misplaced = []
            for name, plain in source.entries(self.release).items():
                entry = self._preview_in(source, name) or plain
                shape = source.shape(entry)
                if isinstance(shape, str):
                    self.problems.append(source.problem(entry, shape))
                    self._unreadable[name] = self.problems[-1]
                elif shape.name == name:
                    self._add_target(shape, source, entry)
                elif not shape.flags & ACC_MODULE:
                    misplaced.append((shape, entry))
            for shape, entry in misplaced:
                self._add_target(shape, source, entry)
                if isinstance(source, Folder):
                    roots[_package_root(source.root / entry, shape.name)] = None
        self._libraries[:0] = (kind(root) for kind, root in roots)

    def _index_lambdas(self) -> None:
        for host in [each for each in self._targets.values() if each.shape.lambdas]:
            try:
                for found in self.lambdas_of(host):
                    self._targets.setdefault(found.shape.name, found)
            except BadClassError as error:
                self.problems.append(error.problem)

    def _add_target(self, shape: ClassShape, source: Source, entry: str) -> None:
        found = Found(shape, source, entry)
        used = self._targets[shape.name] = self._targets.get(shape.name) or self._in_parents(shape.name) or found
        if used is not found and _real_place(used) != _real_place(found):
            self._hidden.setdefault(shape.name, []).append(found)


def _load(source: Source, entry: str, name: str) -> ClassShape:
    shape = source.shape(entry)
    if isinstance(shape, str):
        raise BadClassError(source.problem(entry, shape))
    if shape.name != name:
        raise BadClassError(source.problem(entry, f"it holds {shape.name}, not {name}"))
    return shape


def _package_root(file: Path, name: str) -> tuple[type[Folder], Path]:
    """Where the other classes of a file's build would be."""
    path = file if file.as_posix().endswith(entry_of(name)) else file.resolve()
    expected = tuple(entry_of(name).split("/"))
    if path.parts[-len(expected) :] == expected:
        return Folder, path.parents[len(expected) - 1]
    return Siblings, file.parent


def _real_place(found: Found) -> str:
    return Path(found.place).resolve().as_posix() if isinstance(found.source, Folder) else found.place


def _unversioned(found: Found) -> str:
    return VERSIONS.sub("", _real_place(found))


def _alike(one: Found, other: Found) -> bool:
    return one.shape.instance_part == other.shape.instance_part
