"""Keeping a tool's answer among the build's output, for as long as nothing that decides it changes."""

import hashlib
import os
import re
import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec
from msgspec import Struct

from layoutinspect.files import write_atomically
from layoutinspect.gate.builds.model import Answer, Tool, ToolError

_FORMAT = 1
_NO_BUILD_FILES = re.compile(r".*[/\\](?:\.[^/\\]*|node_modules|src[/\\](?:main|test))")


class Remembered(Struct):
    answer: Answer
    asked_at: float
    fingerprint: str


def recall(tool: Tool) -> Remembered | None:
    """The last answer, however old."""
    try:
        return msgspec.json.decode(_file(tool).read_bytes(), type=Remembered)
    except (OSError, ValueError):
        return None


def still_holds(tool: Tool, remembered: Remembered) -> bool:
    return not remembered.answer.floats and remembered.fingerprint == _fingerprint(tool, remembered.answer)


def ask(tool: Tool) -> Remembered:
    file, started = _file(tool), time.time()
    write_atomically(file.with_name(".gitignore"), b"*\n")
    with TemporaryDirectory(dir=file.parent) as scratch:  # inside the project, where Maven finds its .mvn
        answer = tool.ask(Path(scratch))
    if not answer.modules:
        raise ToolError(f"{tool.root}: {tool.title} ended well, but named no module")
    remembered = Remembered(answer, started, _fingerprint(tool, answer))
    write_atomically(file, msgspec.json.encode(remembered))
    return remembered


def _file(tool: Tool) -> Path:
    return tool.root / tool.output / "layoutinspect" / "build.json"


def _fingerprint(tool: Tool, answer: Answer) -> str:
    variables = sorted((name, text.split()) for name, text in os.environ.items() if name.startswith(tool.variables))
    libraries = sorted({each for module in answer.modules for each in module.libraries if each.endswith(".jar")})
    outputs = tuple(module.output for module in answer.modules)
    missing = [each for each in libraries if not each.startswith(outputs) and not Path(each).exists()]
    digest = hashlib.sha256(ascii((_FORMAT, str(tool.root), list(tool.arguments), variables, missing)).encode())
    for path in (*tool.settings_files(), *sorted(set(_deciding(tool, answer)))):
        # A jar counts by its name, since it is read anew each time.
        is_text = os.path.isfile(path) and path.suffix != ".jar" and os.access(path, os.R_OK)  # noqa: PTH113
        digest.update(os.fsencode(path) + b"\0" + (path.read_bytes() if is_text else b"") + b"\0")
    return digest.hexdigest()


def _deciding(tool: Tool, answer: Answer) -> Iterator[Path]:
    """Also what is no part of the build so far, since a script may include whatever it finds."""
    is_build_file = re.compile(tool.build_files).fullmatch
    homes = {str(tool.root), *(module.folder for module in answer.modules)}
    skipped = homes | {each for module in answer.modules for each in (module.output, *module.classes, *module.roots)}
    for top in (*homes, *answer.logic):
        takes_all = top in answer.logic
        for parent, folders, names in os.walk(top):
            is_project = parent in homes or not set(names).isdisjoint(tool.markers)
            yield from (Path(parent, each) for each in names if takes_all or is_build_file(each))
            yield from (Path(parent, each) for each in folders if each == "src")
            folders[:] = [
                each
                for each in folders
                if not (is_project and each == tool.output)
                and (path := parent + os.sep + each) not in skipped
                and not (each[0] == "." if takes_all else _NO_BUILD_FILES.fullmatch(path))
            ]
