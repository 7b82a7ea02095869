"""What a build tool is asked, and what it answers. Every path in an answer is absolute."""

import os
import re
import shutil
import subprocess
import sys
from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar

from msgspec import Struct

from layoutinspect.errors import InputError

PROGRAM_VARIABLE = "LAYOUTINSPECT_BUILD_TOOL"
SOURCE_SUFFIXES = (".java", ".kt", ".scala", ".groovy")

_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_MINUTES = 15
_MOST_LINES = 15


class Module(Struct, kw_only=True):
    name: str
    folder: str
    output: str
    """The folder that the build writes to."""
    classes: list[str] = []
    roots: list[str] = []
    """The folders of its sources."""
    idle: list[str] = []
    """Files there that the build does not compile."""
    unchanged: list[str] = []
    """Files there that the tool knew to be as it last compiled them."""
    libraries: list[str] = []
    jar: str = ""
    unsupported: str = ""
    """The plugin that keeps its classes from being found."""


class Answer(Struct, kw_only=True):
    modules: list[Module]
    logic: list[str] = []
    """Folders in which any file can change the build."""
    floats: bool = False
    """Whether a dependency can change while no file does."""
    notes: list[str] = []


class ToolError(InputError):
    """The build tool gave no answer. `stack` is the end of what it printed."""


class Tool(ABC):
    title: ClassVar[str]
    command: ClassVar[str]
    wrappers: ClassVar[tuple[str, str]]
    """For Unix and for Windows."""
    markers: ClassVar[tuple[str, ...]]
    """A folder with one of these files is a project."""
    output: ClassVar[str]
    goal: ClassVar[str]
    build_files: ClassVar[str]
    """A pattern for the names of the files that decide the answer."""
    variables: ClassVar[tuple[str, ...]]
    """The starts of the names of the environment variables that do."""

    def __init__(self, root: Path, arguments: Sequence[str] = ()) -> None:
        self.root, self.arguments = root, arguments

    @classmethod
    def builds(cls, folder: Path) -> bool:
        return any((folder / name).is_file() for name in cls.markers)

    @abstractmethod
    def ask(self, scratch: Path) -> Answer:
        """Compiles nothing."""

    @abstractmethod
    def settings_files(self) -> list[Path]:
        """Those outside the project, whether they exist or not."""

    def as_typed(self, *goals: str) -> str:
        wrapper = self._wrapper()
        program = os.path.relpath(wrapper, self.root) if wrapper else self.command
        here = f".{os.sep}" if wrapper and wrapper.parent == self.root else ""
        return " ".join([here + program, *self.arguments, *goals, self.goal])

    def run(self, *arguments: str) -> None:
        program = self._program()
        failure = f"{self.root}: {self.title} could not describe the build"
        try:
            done = subprocess.run(
                [*program, *self.arguments, *arguments],
                cwd=self.root,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                errors="replace",
                timeout=_MINUTES * 60,
            )
        except OSError as error:
            raise ToolError(f"{failure}: cannot start {program[-1]}: {error.strerror}") from None
        except subprocess.TimeoutExpired:
            raise ToolError(f"{failure}: no answer after {_MINUTES} minutes") from None
        if done.returncode:
            failed = ToolError(f"{failure}: {program[-1]} exited with {done.returncode}")
            lines = (
                line
                for line in _COLOUR.sub("", done.stdout).splitlines()
                if line.strip() and not line.startswith("\tat ")
            )
            failed.stack = [f"\t{line}" for line in lines][-_MOST_LINES:]
            raise failed

    def _program(self) -> list[str]:
        chosen = os.environ.get(PROGRAM_VARIABLE)
        if not chosen and (wrapper := self._wrapper()):
            # An archive, or a commit from Windows, loses the right to execute.
            return [str(wrapper)] if os.access(wrapper, os.X_OK) else ["sh", str(wrapper)]
        if found := shutil.which(chosen or self.command):
            return [str(Path(found).absolute())]
        if chosen:
            raise ToolError(f"{PROGRAM_VARIABLE} is {chosen}, and there is no such program")
        raise ToolError(
            f"{self.root}: {self.title} has to describe the build, but there is no {self.wrappers[0]} here and no "
            f"{self.command} on the PATH; install it, or give the class folders as paths"
        )

    def _wrapper(self) -> Path | None:
        unix, windows = self.wrappers
        for folder in (self.root, *self.root.parents):
            if not self.builds(folder):
                break
            if (file := folder / (windows if sys.platform == "win32" else unix)).is_file():
                return file
        return None


def sources_below(folder: Path, skipped: Sequence[str] = ()) -> list[str]:
    """Hidden folders are left out, and those that `skipped` names."""
    found: list[str] = []
    seen = {os.path.realpath(each) for each in skipped}
    for parent, folders, names in os.walk(folder, followlinks=True):
        if (real := os.path.realpath(parent)) in seen:
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(each for each in folders if each[0] != "." and each != "node_modules")
        found += (parent + os.sep + each for each in sorted(names) if each.endswith(SOURCE_SUFFIXES) and each[0] != ".")
    return found
