"""From Java sources to class files, by the javac of the JDK at hand."""

import atexit
import os
import shutil
import tempfile
from codecs import BOM_UTF8
from collections.abc import Sequence
from pathlib import Path

from layoutinspect.classpath.jdk import JavaHome, installed_jdk
from layoutinspect.classpath.tools import argument_file, run_tool
from layoutinspect.errors import InputError

_TIMEOUT_SECONDS = 600
_MOST_LINES = 60
_OPTIONS = (
    *("-proc:none", "-encoding", "UTF-8", "-nowarn", "-Xlint:none", "-XDignore.symbol.file"),
    *(f"-J-D{stream}.encoding=UTF-8" for stream in ("file", "stderr", "sun.stderr")),
    *("-J-Duser.language=en", "-J-XX:TieredStopAtLevel=1", "-J-XX:+UseSerialGC"),
)
_CONTENDED_EXPORT = "--add-exports=java.base/jdk.internal.vm.annotation=ALL-UNNAMED"


def compiled(
    sources: Sequence[Path],
    class_path: Sequence[str],
    java_home: Path | None,
    release: int | None = None,
    previews: bool = False,
) -> Path:
    """The folder of the class files, which is removed on exit. An InputError has javac's own words as its `stack`.

    They are made for `release`, or for the JDK's own if that is older or the sources need it.
    """
    home, javac = _compiler(sources[0], java_home)
    folder = Path(tempfile.mkdtemp(prefix="layoutinspect-"))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    copies = {str(_copy(source, folder / str(at))): source for at, source in enumerate(sources)}
    classes, nothing = folder / "classes", folder / "nothing"
    classes.mkdir()
    # By default javac would also take sources, and plugins to run, from the class path.
    paths = ["-d", str(classes), "-sourcepath", str(nothing), "-processorpath", str(nothing)]
    paths += ["-cp", os.pathsep.join(class_path) or str(nothing), *copies]
    command = [str(javac), *_OPTIONS, argument_file(paths, folder / "arguments")]
    for target in dict.fromkeys([min(release or home.release, home.release), home.release]):
        options = ["-source", str(target), "-target", str(target)]
        if target > 8:
            options.append(_CONTENDED_EXPORT)
        if previews and home.has_previews and target == home.release:
            options.append("--enable-preview")
        done = run_tool(command + options, _TIMEOUT_SECONDS)
        if done.returncode == 0:
            return classes
    said = done.stdout
    for copy, source in copies.items():
        said = said.replace(copy, str(source))
    raise _refusal(said.splitlines(), sources, home)


def _compiler(source: Path, java_home: Path | None) -> tuple[JavaHome, Path]:
    java_home = java_home or installed_jdk()
    if java_home is None:
        raise InputError(f"{source}: compiling it needs a JDK; give --java-home, or set JAVA_HOME")
    home = JavaHome(java_home)
    if home.compiler is None:
        raise InputError(f"{source}: compiling it needs a JDK, and {java_home} has no javac; give one as --java-home")
    return home, home.compiler.absolute()


def _copy(source: Path, folder: Path) -> Path:
    """Without the byte order mark, which javac refuses."""
    try:
        text = source.read_bytes()
    except OSError as error:
        raise InputError(f"{source}: cannot read it: {error.strerror}") from None
    folder.mkdir()
    copy = folder / f"{source.stem}.java"
    copy.write_bytes(text.removeprefix(BOM_UTF8))
    return copy


def _refusal(lines: list[str], sources: Sequence[Path], home: JavaHome) -> InputError:
    first = next((line for line in lines if "error: " in line), lines[0] if lines else "it gave no reason")
    place, _, cause = first.rpartition("error: ")
    error = InputError(f"{place or f'{sources[0]}: '}javac {home.release} does not compile it: {cause}")
    rest = lines[lines.index(first) + 1 :] if lines else []
    error.stack = [*rest[:_MOST_LINES], "..."] if rest[_MOST_LINES:] else rest
    return error
