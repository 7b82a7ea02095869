"""What `report` and `show` look at when they are given no path: the build that `init` found."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from layoutinspect.classpath.archive import SUFFIXES
from layoutinspect.cli.console import say
from layoutinspect.errors import InputError
from layoutinspect.gate.builds.settings import nearest_build
from layoutinspect.workspace import Options, Workspace, as_list

_PATH_SUFFIXES = (".class", ".java", *SUFFIXES)


def whole_build(options: Options) -> tuple[list[Path], Options]:
    from layoutinspect.gate.builds.build import Build

    if not (settings := nearest_build()):
        raise InputError("nothing is given to look at; give a path, or run `layoutinspect init` in your project")
    build = Build(settings).current()
    return build.classes, options | {"classpath": [*as_list(options.get("classpath", ())), *build.libraries]}


def with_class_path(targets: Sequence[str], vm: Sequence[str], options: Options) -> Options:
    """The build's, if there is none and the targets are names that may mean its classes."""
    names = [each for each in targets if not each.startswith("java.")]
    if "classpath" in options or any(map(_is_path, targets)) or not names:
        return options
    try:
        classpath = _class_path(names, vm, options)
    except InputError as error:
        say("warning", f"the build's class path is not used: {error}")
        return options
    return options | {"classpath": classpath}


def _class_path(names: Sequence[str], vm: Sequence[str], options: Options) -> list[Path]:
    if not (settings := nearest_build()):
        return []
    from layoutinspect.gate.builds.build import Build, has_class_called

    if _are_of_the_jdk(names, vm, options) and not has_class_called(settings, list(filter(str.isidentifier, names))):
        return []
    build = Build(settings)
    if fault := build.fault:
        say("warning", fault)
    return [*build.classes, *build.libraries]


def _is_path(target: str) -> bool:
    return os.path.lexists(target) or target.endswith(_PATH_SUFFIXES) or bool(re.search(r"[/\\*]", target))


def _are_of_the_jdk(names: Sequence[str], vm: Sequence[str], options: Options) -> bool:
    bare = Workspace((), vm, **options)
    try:
        return all(bare.resolve(name, bare.vms[0]) for name in names)
    except InputError:
        return False
