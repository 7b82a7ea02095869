"""Giving a Maven or Gradle build its config and its first baseline."""

import json
import os
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple, Unpack

from layoutinspect.classpath.jdk import INDEXED_RELEASES
from layoutinspect.errors import InputError
from layoutinspect.files import PathLike, write_atomically
from layoutinspect.gate.builds.build import TOOLS, Build
from layoutinspect.gate.builds.settings import DEFAULT_CONFIG, BuildSettings
from layoutinspect.gate.check import Checked, check
from layoutinspect.workspace import Options, Workspace, as_list

BASELINE = "layout-baseline.json"
_OLDEST_USUAL, _WITH_COMPACT_HEADERS = 17, 25
_CONFIG = """\
# `layoutinspect check` holds the build against this file; `layoutinspect check --update` accepts a change.
{build}
vms = {vms}  # the JVMs that you ship to, with their flags
baseline = "{baseline}"  # commit it
# strict = true  # a class that is new to the baseline, or gone from the build, fails too

[[rule]]
classes = "*"  # a glob on binary names, such as "com.acme.cache.*"
max-growth = 0  # also: size, min-size, max-size, max-waste, isolate, max-footprint
"""


class Initialised(NamedTuple):
    config: Path
    baseline: Path | None
    """None if some class could not be laid out; `results` says why."""
    modules: dict[str, list[Path]]
    """The class folders of each module that has classes."""
    notes: list[str]
    results: list[Checked]


def init(
    folder: PathLike = ".",
    *,
    build: str | None = None,
    build_args: str | Iterable[str] = (),
    exclude_modules: str | Iterable[str] = (),
    sourceless: str | Iterable[str] = (),
    **options: Unpack[Options],
) -> Initialised:
    """Starts the build tool to ask about the modules. It overwrites nothing, and compiles nothing."""
    root = Path(folder)
    config, baseline = root / DEFAULT_CONFIG, root / BASELINE
    if not root.is_dir():
        raise InputError(f"{root}: no such folder")
    for file in filter(os.path.lexists, (config, baseline)):
        raise InputError(f"{file}: it exists, and init overwrites nothing; `check --update` renews the baseline")
    lists = (tuple(as_list(each)) for each in (build_args, exclude_modules, sourceless))
    settings = BuildSettings(root.resolve(), _tool_in(root, build), *lists)
    found = Build(settings).current()
    text = _CONFIG.format(build=_build_lines(settings), vms=json.dumps(_vms_for(found)), baseline=BASELINE)
    write_atomically(config, text.encode())
    results = check(None, config, update=True, **options)
    modules = {each.module.name: each.folders for each in found.outputs if each.folders}
    return Initialised(config, baseline if baseline.exists() else None, modules, found.notes, results)


def _tool_in(root: Path, wanted: str | None) -> str:
    if wanted is not None and wanted not in TOOLS:
        raise InputError(f"--build {wanted} is not one of {', '.join(TOOLS)}")
    present = [wanted] if wanted else [name for name, tool in TOOLS.items() if tool.builds(root)]
    if not present:
        raise InputError(f"{root}: there is no pom.xml or Gradle script; for another build, give `check` its classes")
    if present[1:]:
        raise InputError(f"{root}: it has a Maven and a Gradle build; choose with --build maven or --build gradle")
    return present[0]


def _vms_for(build: Build) -> list[str]:
    """The oldest usual JVM that can load the classes, and one with compact headers."""
    workspace = Workspace(build.classes)
    classes = workspace.classes(workspace.vms[0])
    needed = max((found.shape.release for name in classes.target_names if (found := classes.target(name))), default=0)
    oldest = next((each for each in INDEXED_RELEASES if each >= max(needed, _OLDEST_USUAL)), INDEXED_RELEASES[-1])
    return [str(oldest), f"{max(oldest, _WITH_COMPACT_HEADERS)} -XX:+UseCompactObjectHeaders"]


def _build_lines(settings: BuildSettings) -> str:
    lists = {"build-args": settings.arguments, "exclude-modules": settings.excluded, "sourceless": settings.sourceless}
    lines = [f"{key} = {json.dumps(items, ensure_ascii=False)}" for key, items in lists.items() if items]
    return "\n".join([f'build = "{settings.tool}"  # it is asked for the modules and their class paths', *lines])
