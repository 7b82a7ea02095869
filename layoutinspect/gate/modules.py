"""Which entries of a baseline are this build's, when several modules share the file."""

import os
import re
from collections import Counter
from collections.abc import Collection, Sequence
from functools import cache
from pathlib import Path

from layoutinspect.classfile.lambdas import host_of
from layoutinspect.classpath.folder import label_of
from layoutinspect.classpath.loader import Found
from layoutinspect.classpath.source import entry_of
from layoutinspect.gate.baseline import Baseline

_INSIDE = re.compile(r"(?:!/|/META-INF/versions/|/(?:BOOT|WEB)-INF/).*")
_VERSION = re.compile(r"-[0-9][^/]*(?=\.\w+$)")


class Modules:
    """A module is named by its class folder or its archive, from the baseline's folder and without a version."""

    def __init__(self, baseline: Path, targets: Sequence[Path], is_whole_build: bool = False) -> None:
        self._is_whole_build = is_whole_build
        self._top = baseline.resolve().parent
        self._label = cache(self._label_of)
        self._targets = [self._label(os.fspath(each).removesuffix("*")) for each in targets]

    def of(self, found: Found) -> str:
        return self._label(
            _INSIDE.sub("", Path(found.place).as_posix().removesuffix(entry_of(host_of(found.shape.name))))
        )

    def own(self, baseline: Baseline, built: Collection[str]) -> set[str | None]:
        """The modules that this build stands for. None is that of the entries with no mark."""
        sized = {name: entry.module for name, entry in baseline.classes.items() if entry.size}
        if self._is_whole_build:
            return set(sized.values())
        listed, present = Counter(sized.values()), Counter(module for name, module in sized.items() if name in built)
        own: set[str | None] = {
            module for module in listed if module and (self._is_target(module) or 2 * present[module] > listed[module])
        }
        if present[None] and (not own or 2 * present[None] > listed[None]):
            own.add(None)
        return own

    def _is_target(self, module: str) -> bool:
        return any(Path(module).is_relative_to(target) for target in self._targets)

    def _label_of(self, place: str) -> str:
        path = Path(place).resolve()
        label = path.relative_to(self._top).as_posix() if path.is_relative_to(self._top) else label_of(path)
        return _VERSION.sub("", os.fsencode(label).decode("utf-8", "replace"))
