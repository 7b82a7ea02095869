"""Starting a JDK's `java` and `javac`."""

import os
import re
import subprocess
import tempfile
import zipfile
from collections.abc import Iterable, Sequence
from pathlib import Path

from layoutinspect.errors import InputError

_ENVIRONMENT_OPTIONS = ("JAVA_TOOL_OPTIONS", "_JAVA_OPTIONS", "JDK_JAVA_OPTIONS", "JDK_JAVAC_OPTIONS")
_LONGEST_CLASS_PATH = 20_000  # a whole command has 32,767 characters on Windows, and one argument 131,072 on Linux


def tool_environment() -> dict[str, str]:
    """For `java` and `javac`: ours, without the variables that add options."""
    return {name: value for name, value in os.environ.items() if name not in _ENVIRONMENT_OPTIONS}


def class_path_option(entries: Sequence[str], folder: Path) -> list[str]:
    """For `java`. What a command line cannot carry goes into the manifest of a jar in `folder`."""
    text = os.pathsep.join(entries)
    if len(text) <= _LONGEST_CLASS_PATH and text.isascii():  # java.exe loses what is not in the ANSI code page
        return ["-cp", text]
    # Java takes a URL for a folder only if it ends in a slash, and a server's name only as part of the path.
    urls = (Path(each).resolve().as_uri() + ("/" if Path(each).is_dir() else "") for each in entries)
    header = "Class-Path: " + " ".join(re.sub("^file://(?!/)", "file:////", url) for url in urls)
    with zipfile.ZipFile(folder / "class-path.jar", "w") as jar:
        jar.writestr("META-INF/MANIFEST.MF", "\n ".join(re.findall(".{1,70}", header)) + "\n")
    return ["-cp", str(folder / "class-path.jar")]


def argument_file(words: Iterable[str], file: Path) -> str:
    """For `javac`, whose `file.encoding` must be UTF-8: one argument that stands for any number of others."""
    escaped = (re.sub(r'[\\"]', r"\\\g<0>", word).replace("\n", r"\n").replace("\r", r"\r") for word in words)
    file.write_bytes("".join(f'"{word}"\n' for word in escaped).encode("utf-8", "replace"))
    return f"@{file}"


def run_tool(command: list[str], seconds: int) -> subprocess.CompletedProcess[str]:
    # A pipe would stay open for as long as any process that inherited it, such as the desktop that Wine starts.
    with tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace") as output:
        try:
            done = subprocess.run(
                command, env=tool_environment(), stdin=subprocess.DEVNULL, stdout=output, stderr=output, timeout=seconds
            )
        except OSError as error:
            raise InputError(f"{command[0]}: cannot start it: {error.strerror}") from None
        except subprocess.TimeoutExpired:
            raise InputError(f"{command[0]}: no answer after {seconds} seconds") from None
        output.seek(0)
        return subprocess.CompletedProcess(command, done.returncode, output.read())
