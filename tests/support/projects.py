"""Maven and Gradle projects, and running the real tools on them."""

import os
import shutil
import subprocess
import sysconfig
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.support.outside import CACHE, ROOT, java_home, program

_SHORT_LIVED = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"


def write(path, text=""):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text)


def edit(path, old, new):
    text = Path(path).read_text()
    assert old in text
    Path(path).write_text(text.replace(old, new))


def enter_sample(name, tmp_path, monkeypatch):
    """A copy, with a space in its path, and with the `layoutinspect` under test on the PATH."""
    built = shutil.ignore_patterns("target", "build", ".gradle")
    monkeypatch.chdir(shutil.copytree(ROOT / "samples" / name, tmp_path / "my project", ignore=built))
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts"), prepend=os.pathsep)


def _runner(*command):
    def run(*arguments, status=0):
        done = subprocess.run([*command, *arguments], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
        assert done.returncode == status, done.stdout
        return done.stdout

    return run


def maven(monkeypatch):
    """It stays on the machine's own Java, which trusts the machine's certificates but may lack a compiler."""
    monkeypatch.setenv("MAVEN_OPTS", f"{os.environ.get('MAVEN_OPTS', '')} {_SHORT_LIVED}")
    javac = java_home(17) / "bin" / "javac"
    return _runner(program("mvn"), "-B", "-Dmaven.compiler.fork=true", f"-Dmaven.compiler.executable={javac}")


@contextmanager
def gradle(tmp_path, monkeypatch):
    """One daemon serves a test and ends with it. Its registry is its own, so that no other daemon is stopped."""
    programs = CACHE / "gradle" / "bin"
    if not (programs / "gradle").exists():
        pytest.skip("needs Gradle: run tests/support/get-gradle")
    options = [
        f"-Dorg.gradle.daemon.registry.base={tmp_path / 'daemons'}",
        "-Dorg.gradle.daemon.idletimeout=120000",
        f"-Dorg.gradle.jvmargs='-Xmx700m {_SHORT_LIVED}'",
    ]
    monkeypatch.setenv("PATH", str(programs), prepend=os.pathsep)
    monkeypatch.setenv("GRADLE_USER_HOME", os.environ.get("GRADLE_USER_HOME", str(CACHE / "gradle-home")))
    monkeypatch.setenv("GRADLE_OPTS", " ".join([os.environ.get("GRADLE_OPTS", ""), _SHORT_LIVED, *options]))
    run = _runner(programs / "gradle")
    try:
        yield run
    finally:
        run("--stop")
