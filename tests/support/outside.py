"""Real JVMs, jars from Maven Central and other programs. A test that needs a missing one is skipped."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

WINDOWS = sys.platform == "win32"
ROOT = Path(__file__).parents[2]
SAMPLES = ROOT / "samples" / "classes"
CACHE = Path(os.environ.get("LAYOUTINSPECT_DEV_CACHE", Path.home() / ".cache" / "layoutinspect-dev"))


def java_home(name):
    """By release, or `32bit`."""
    home = CACHE / "jvms" / str(name)
    if not (home / "bin" / ("java.exe" if WINDOWS else "java")).exists():
        pytest.skip(f"needs the JVM {name}: run tests/support/get-jvms")
    return home


def home_for(vm):
    """The Java home that a `--vm` text describes."""
    return java_home("32bit" if "-d32" in vm else vm.split()[0])


def jvm_flags(vm):
    return [word for word in vm.split()[1:] if word != "-d32" and not word.startswith("+")]


def program(name):
    java_home(17)  # the JVMs mark a machine that was set up for the full suite, and may download
    return shutil.which(name) or pytest.skip(f"needs {name}")


def jar(coordinates):
    """`group:artifact:version[:classifier]`, fetched once by Maven."""
    group, artifact, version, *classifier = coordinates.split(":")
    path = CACHE / "jars" / ("-".join([artifact, version, *classifier]) + ".jar")
    if not path.exists():
        maven = program("mvn")
        path.parent.mkdir(exist_ok=True)
        wanted = ":".join([group, artifact, version, "jar", *classifier])
        with tempfile.TemporaryDirectory(dir=path.parent) as folder:
            run(maven, "-B", "-q", "dependency:copy", f"-Dartifact={wanted}", f"-DoutputDirectory={folder}", cwd=folder)
            next(Path(folder).glob("*.jar")).replace(path)
    return path


def run(*command, **options):
    """The standard output of a program that must succeed."""
    # Under Wine a pipe that a JVM was given may never close.
    with _text_file() as output, _text_file() as errors:
        done = subprocess.run(list(map(str, command)), stdout=output, stderr=errors, encoding="utf-8", **options)
        output.seek(0)
        errors.seek(0)
        said = output.read()
        assert done.returncode == 0, f"{command} failed:\n{said[-3000:]}{errors.read()[-3000:]}"
    return said


def _text_file():
    return tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace")


def javac(release, sources, output, *options):
    Path(output).mkdir(parents=True, exist_ok=True)
    if WINDOWS and int(release) < 17:  # get-windows has none that old
        release, options = 17, ("-source", release, "-target", release, *options)
    run(java_home(release) / "bin" / "javac", "-encoding", "UTF-8", "-nowarn", "-d", output, *options, *sources)
    return output


def java(vm, *arguments, **options):
    """Runs the real JVM that a `--vm` text describes."""
    return run(home_for(vm) / "bin" / "java", *jvm_flags(vm), *arguments, **options)
