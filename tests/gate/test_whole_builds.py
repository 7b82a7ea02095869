"""What happens around the build tool. A wrapper script stands in for Gradle; test_build_tools.py has the real one."""

import json
import os
import shutil
import sys
import time
from pathlib import Path

import pytest

import layoutinspect as li
from tests.support.builds import build
from tests.support.classwriter import class_file
from tests.support.cli import cli, cli_json, failure
from tests.support.outside import javac
from tests.support.projects import edit, write

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the wrapper is a shell script")

WRAPPER = """#!/bin/sh
echo "$@" >> .calls
for word; do case $word in -PlayoutinspectAnswers=*) cp .answer "${word#*=}/a.json";; esac; done
"""


def describe(*names, libraries=(), **more):
    modules = [
        {"name": f":{name}", "folder": f"{top}", "output": f"{top}/build", "classes": [f"{top}/build/out"]}
        | {"roots": [f"{top}/src/main/java"], "libraries": [str(Path(each).resolve()) for each in libraries]}
        for name in names
        if (top := Path(name).resolve())
    ]
    write(".answer", json.dumps({"modules": modules, **more}))


def compiled(module, name, **options):
    path, earlier = name.replace(".", "/"), time.time() - 10
    write(source := f"{module}/src/main/java/{path}.java", f"package a;\nclass {name[2:]} {{\n  long wide;\n}}")
    os.utime(source, (earlier, earlier))
    write(file := Path(f"{module}/build/out/{path}.class"))
    file.write_bytes(class_file(name, **options))
    os.utime(file, (earlier + 5, earlier + 5))


def calls():
    return len(Path(".calls").read_text().splitlines())


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    write(tmp_path / "my project" / "settings.gradle")
    monkeypatch.chdir(tmp_path / "my project")
    write("gradlew", WRAPPER)  # not executable, as after a commit from Windows
    build(Path("../lib-1.jar"), {"lib.Base": ["I id"]})
    describe("one", "two", libraries=["../lib-1.jar", "one/build/out"])
    compiled("one", "a.Path", superclass="lib.Base")
    compiled("two", "a.Two", superclass="a.Path")


def test_after_init_nothing_needs_a_path_and_the_tool_was_asked_once(monkeypatch):
    monkeypatch.chdir("..")
    assert "2 classes in 2 modules" in cli("init", "my project").stdout
    cli("check", "--config", "my project/layoutinspect.toml")
    monkeypatch.chdir("my project/two/src")
    cli("check")
    for command in ("report", "show"):
        assert {each["name"] for each in cli_json(command)[0]["classes"]} == {"a.Path", "a.Two"}
    assert [each["name"] for each in cli_json("show", "Two", "Path")[0]["classes"]] == ["a.Two", "a.Path"]
    assert cli_json("show", "Path")[0]["classes"][0]["name"] == "a.Path"
    monkeypatch.chdir("../..")
    assert calls() == 1


def test_paths_and_jdk_classes_never_start_the_tool():
    cli("init")
    shutil.rmtree("build")
    cli("show", "java.util.HashMap", "String", "int[3]")
    failure("show", "java.util.HashMapp")
    for command in ("show", "report", "check"):
        cli(command, "one/build/out", "-cp", "../lib-1.jar")
        failure(command, "two/build/out")
    assert calls() == 1


@pytest.mark.parametrize("name", ["layoutinspect.toml", "layout-baseline.json"])
def test_init_overwrites_nothing(name):
    write(name, "mine")
    assert "overwrites nothing" in failure("init")
    assert [each.read_text() for each in Path().glob("layout*")] == ["mine"]


def test_init_names_the_command_where_nothing_is_built():
    shutil.rmtree("two/build")
    assert ":two is not compiled; run `./gradlew -Px classes`" in failure("init", "--build-arg=-Px")
    assert not list(Path().glob("layout*"))
    assert list(li.init(exclude_modules="two").modules) == [":one"]
    cli("check")


def test_init_says_when_it_cannot_choose_or_finish():
    assert "no pom.xml or Gradle script" in failure("init", "one")
    assert "no such folder" in failure("init", "none")
    write("pom.xml")
    assert "choose with --build" in failure("init")
    assert '"z*" matches no module; there are :one, :two' in failure("init", "--build=gradle", "--exclude-module=z*")
    Path("../lib-1.jar").unlink()
    done = cli("init", "--build=gradle", status=2)
    assert "but no baseline" in done.stdout
    assert "lib.Base is not on the class path" in done.stderr


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda: Path("one/src/main/java/a/Path.java").touch(), "a/Path.java is newer than its class"),
        (lambda: write("one/src/main/java/a/New.java", "record New() {}"), "a/New.java has no class"),
        (lambda: write("one/src/main/java/a/New.kt", "fun f() {}"), "a/New.kt has no class"),
        (lambda: Path("one/src/main/java/a/Path.java").unlink(), "left over from Path.java, which is gone"),
        (lambda: Path("two/build/out/a/Two.class").unlink(), ":two is not compiled"),
    ],
)
def test_stale_output_is_never_green(change, message):
    cli("init")
    before = Path("layout-baseline.json").read_text()
    change()
    for arguments in (["check"], ["check", "--update"], ["report"]):
        assert message in failure(*arguments)
    assert message in cli("show", "a.Path").stderr
    assert Path("layout-baseline.json").read_text() == before


def test_an_excluded_module_must_be_current_if_another_uses_it():
    cli("init", "--exclude-module", ":one")
    Path("one/src/main/java/a/Path.java").touch()
    assert "newer than its class" in failure("check")


def test_what_is_not_stale():
    cli("init")
    write("one/src/main/java/a/Nothing.java", "// class Nothing {}\n/* enum E {} */")
    write("one/src/main/java/a/package-info.java", "@A(B.class) package a;")
    os.utime("one/src/main/java/a/Path.java", (time.time() + 3600,) * 2)
    assert "newer" in failure("check")
    time.sleep(0.02)
    Path("one/build/out/a/Path.class").touch()
    cli("check")
    Path("one/build/out/a/Copied.class").write_bytes(class_file("a.Copied"))
    assert "sourceless" in failure("check")
    edit("layoutinspect.toml", "vms =", 'sourceless = ["a.Copied"]\nvms =')
    cli("check")


def test_classes_are_traced_to_sources_of_other_names_and_places():
    write("one/src/main/java/Two.java", "package b;\nclass First {}\nclass Second { long wide; }")
    write("one/build/generated/b/Made.java", "package b; class Made {}")
    javac(17, ["one/src/main/java/Two.java", "one/build/generated/b/Made.java"], "one/build/out")
    Path("one/build/generated/b/Made.java").touch()
    cli("init")
    edit("layoutinspect.toml", "max-growth = 0", "max-size = 16")
    (second,) = li.check()[0].violations
    assert (second.name, second.source, second.line) == ("b.Second", "one/src/main/java/Two.java", 3)


@pytest.mark.parametrize("file", ["two/build.gradle", "gradle/libs.versions.toml", "buildSrc/src/main/build/A.kt"])
def test_a_changed_dependency_is_seen(file):
    describe("one", "two", libraries=["../lib-1.jar"], logic=[str(Path("buildSrc").resolve())])
    write(file, "1")
    cli("init")
    build(Path("../lib-2.jar"), {"lib.Base": ["I id", "J wide"]})
    describe("one", "two", libraries=["../lib-2.jar"])
    write(file, "2")
    assert "added long wide (inherited from Base)" in cli("check", status=1).stdout


def test_a_floating_version_is_asked_for_each_time():
    describe("one", "two", libraries=["../lib-1.jar"], floats=True)
    cli("init")
    before = calls()
    cli("check")
    assert calls() == before + 1


def test_modules_that_come_and_go_under_strict():
    cli("init")
    edit("layoutinspect.toml", "# strict", "strict")
    shutil.rmtree("two")
    compiled("three", "a.Three", fields=["J wide"])
    describe("one", "three", libraries=["../lib-1.jar"])
    done = cli("check", status=1)
    assert (
        "a.Three: it is new to the baseline, with 24 bytes.\n        At three/src/main/java/a/Three.java:2"
        in done.stdout
    )
    assert "a.Two: it is in the baseline, but gone from the build" in done.stdout
    assert "run `layoutinspect check --update`" in done.stderr
    assert "Accepted as new: a.Three.\nGone from the build: a.Two." in cli("check", "--update").stdout
    assert "Two" not in cli("check").stdout


def test_a_copy_of_the_checkout_does_not_use_the_answer_for_the_original(monkeypatch):
    cli("init")
    monkeypatch.chdir(shutil.copytree(".", "../copy"))
    describe("one", "two", libraries=["../lib-1.jar"])
    compiled("two", "a.Two", superclass="a.Path", fields=["J wide"])
    assert "At two/src/main/java/a/Two.java:3" in cli("check", status=1).stdout


def test_a_tool_that_fails_or_is_missing_is_never_green(monkeypatch):
    cli("init")
    write("settings.gradle", "broken")
    write("gradlew", "echo Could not compile settings; exit 1")
    assert "exited with 1\n\tCould not compile settings" in failure("check", "--junit", "layout.xml")
    assert "could not describe the build" in Path("layout.xml").read_text()
    assert "class path is not used" in failure("show", "a.Absent")
    write("gradlew", "exit 0")
    assert "named no module" in failure("check")
    Path("gradlew").unlink()
    monkeypatch.setenv("PATH", "")
    assert "no gradlew here and no gradle on the PATH" in failure("check")
    monkeypatch.setenv("LAYOUTINSPECT_BUILD_TOOL", "other")
    assert "LAYOUTINSPECT_BUILD_TOOL is other" in failure("check")


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ("", "give a path to check"),
        ('build = "ant"', 'must be "maven" or "gradle"'),
        ('build = "maven"', "there is no Maven build here"),
        ('build-args = ["-x"]', "means nothing without build"),
        ('build = "gradle"\nbuild-args = [1]', "must be a list of texts"),
        ("strict = true", "strict needs baseline"),
        ('strict = "yes"', "must be true or false"),
    ],
)
def test_wrong_keys(keys, message):
    write("layoutinspect.toml", f'{keys}\n[[rule]]\nclasses = "*"\nmax-size = 99')
    assert message in failure("check")
    failure("report")


def test_init_chooses_vms_that_can_load_the_classes():
    compiled("two", "a.Two", superclass="java.lang.MatchException", version=(65, 0))
    cli("init")
    assert [each["vm"] for each in cli_json("check")] == ["21", "25 -XX:+UseCompactObjectHeaders"]
