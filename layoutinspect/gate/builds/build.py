"""A whole build, as the targets and the class path of a job."""

import os
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from layoutinspect.classfile.lambdas import host_of
from layoutinspect.classpath.globs import matches_any
from layoutinspect.errors import InputError, some_of
from layoutinspect.gate.builds import memory
from layoutinspect.gate.builds.gradle import Gradle
from layoutinspect.gate.builds.maven import Maven
from layoutinspect.gate.builds.model import Module, Tool
from layoutinspect.gate.builds.output import Output
from layoutinspect.gate.builds.settings import BuildSettings

TOOLS: dict[str, type[Tool]] = {"maven": Maven, "gradle": Gradle}

_MOST_FAULTS = 3


class Build:
    def __init__(self, settings: BuildSettings) -> None:
        """Starts the build tool, unless its last answer still holds."""
        self._settings, self.tool = settings, tool_for(settings)
        if not self.tool.builds(settings.root):
            raise InputError(f"{settings.root}: there is no {self.tool.title} build here: no {self.tool.markers[0]}")
        known = memory.recall(self.tool)
        if known and memory.still_holds(self.tool, known):
            self._take(known)
            # Gradle goes by contents, and does not compile a file again for its date. It knows which are as they were.
            if not (self._faults and isinstance(self.tool, Gradle)):
                return
        self._take(memory.ask(self.tool))

    @property
    def classes(self) -> list[Path]:
        return list(dict.fromkeys(_short(folder) for each in self.outputs for folder in each.folders))

    @property
    def libraries(self) -> list[Path]:
        """A module stands there by its classes, since its jar may be older."""
        own = {each for output in self.outputs for each in output.module.classes}
        jars = {module.jar: module.classes for module in self._modules}
        named = (each for output in self.outputs for each in output.module.libraries)
        wanted = dict.fromkeys(path for each in named for path in jars.get(each, [each]) if path not in own)
        return [path for path in map(Path, wanted) if path.exists()]

    @property
    def fault(self) -> str | None:
        """Why the class files cannot stand for the sources, and what to do."""
        where = "" if self.tool.root == Path.cwd() else f" in {_short(self.tool.root)}"
        modules = [each.module for each in self.outputs]
        if odd := next((each for each in modules if each.unsupported), None):
            return (
                f"the classes of {odd.name} cannot be found, because it uses {odd.unsupported}; "
                f'leave it out with exclude-modules = ["{odd.name}"], or `init --exclude-module {odd.name}`'
            )
        if missing := [each.module.name for each in self._needed if each.is_missing]:
            verb = "are" if missing[1:] else "is"
            return f"{some_of(missing, 5)} {verb} not compiled; run `{self.tool.as_typed()}`{where}"
        if self._faults:
            told = some_of([f"{_short(Path(each.path))} {each.cause}" for each in self._faults], _MOST_FAULTS)
            remedy = f"run `{self.tool.as_typed()}`{where}, or if that does not help `{self.tool.as_typed('clean')}`"
            if any(each.needs_cleaning for each in self._faults):
                remedy = f"run `{self.tool.as_typed('clean')}`{where}, or list a class that is copied in as sourceless"
            return f"the build output is stale: {told}; {remedy}"
        return None if self.classes else f"no module of the build has classes; run `{self.tool.as_typed()}`{where}"

    def current(self) -> "Build":
        if fault := self.fault:
            raise InputError(fault)
        return self

    def source_of(self, name: str) -> Path | None:
        return next(filter(None, (each.source_of(host_of(name)) for each in self._needed)), None)

    def _take(self, known: memory.Remembered) -> None:
        self._modules, self.notes = known.answer.modules, known.answer.notes
        excluded: list[Module] = []
        for glob in self._settings.excluded:
            if not (matched := [each for each in self._modules if matches_any(glob, self._names(each))]):
                names = some_of([each.name for each in self._modules], 20)
                raise InputError(f'exclude-modules: "{glob}" matches no module; there are {names}')
            excluded += matched
        folders = [each.folder for each in self._modules]
        read = partial(Output, others=folders, sourceless=self._settings.sourceless)
        self.outputs = [read(each) for each in self._modules if each not in excluded]
        used = {each for output in self.outputs for each in output.module.libraries}
        # A superclass in an excluded module must be current too.
        self._needed = [*self.outputs, *(read(each) for each in excluded if used & {*each.classes, each.jar})]
        self._faults = [fault for each in self._needed if each.folders for fault in each.faults(known.asked_at)]

    def _names(self, module: Module) -> list[str]:
        return [module.name, module.name.lstrip(":"), _short(Path(module.folder), self.tool.root).as_posix()]


def tool_for(settings: BuildSettings) -> Tool:
    return TOOLS[settings.tool](settings.root, settings.arguments)


def has_class_called(settings: BuildSettings, simple_names: Sequence[str]) -> bool:
    """By the tool's last answer, so that it never starts."""
    known = memory.recall(tool_for(settings)) if simple_names else None
    wanted = {f"{name}.class" for name in simple_names}
    folders = (folder for module in (known.answer.modules if known else ()) for folder in module.classes)
    return any(wanted.intersection(names) for folder in folders for _, _, names in os.walk(folder))


def _short(path: Path, start: Path | None = None) -> Path:
    try:
        return Path(os.path.relpath(path, start))
    except ValueError:  # on another drive
        return path
