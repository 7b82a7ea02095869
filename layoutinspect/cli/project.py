"""What `report` and `show` look at when they are given no path: the build that `init` found."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from layoutinspect.classfile.descriptors import PRIMITIVE_DESCRIPTORS
from layoutinspect.classpath.archive import SUFFIXES
from layoutinspect.cli.console import say
from layoutinspect.errors import InputError
from layoutinspect.gate.builds.settings import nearest_build
from layoutinspect.workspace import Options, as_list

if TYPE_CHECKING:
    from layoutinspect.inspection.show import Shown

_PATH_SUFFIXES = (".class", ".java", *SUFFIXES)
_JDK_PACKAGES = ("java.", "javax.", "jdk.", "sun.", "com.sun.")


def whole_build(options: Options) -> tuple[list[Path], Options]:
    from layoutinspect.gate.builds.build import Build

    if not (settings := nearest_build()):
        raise InputError("nothing is given to look at; give a path, or run `layoutinspect init` in your project")
    build = Build(settings).current()
    return build.classes, options | {"classpath": [*as_list(options.get("classpath", ())), *build.libraries]}


def class_path_for(targets: Sequence[str], without: Sequence["Shown"]) -> list[Path]:
    """The build's, if the targets are names that may mean its classes. `without` is what they gave without it."""
    if any(os.path.lexists(each) or each.endswith(_PATH_SUFFIXES) or re.search(r"[/\\*]", each) for each in targets):
        return []
    names = [each for each in targets if not each.startswith("java.")]
    if not names or not (settings := nearest_build()):
        return []
    from layoutinspect.gate.builds.build import Build, has_class_called

    shown = (each.layout.name for result in without for each in result.classes)
    is_jdk = all(result.complete for result in without) and all(map(_is_of_the_jdk, shown))
    if is_jdk and not has_class_called(settings, [each for each in names if each.isidentifier()]):
        return []
    build = Build(settings)
    if fault := build.fault:
        say("warning", fault)
    return [*build.classes, *build.libraries]


def _is_of_the_jdk(name: str) -> bool:
    return name.startswith(_JDK_PACKAGES) or name.partition("[")[0] in PRIMITIVE_DESCRIPTORS
