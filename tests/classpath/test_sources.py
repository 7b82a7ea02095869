"""A .java file as a target."""

import pytest

import layoutinspect as li
from tests.support.builds import build
from tests.support.cli import cli, cli_json, failure
from tests.support.outside import java_home

POINT = """package a.b;
public class Point {
    int größe;
    static class Tag { long id; }
    static Object make() { int n = "x".length(); return new Point(); }
    public static void main(String[] arguments) { System.out.println("ran"); }
}
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("JAVA_HOME", str(java_home(17)))
    (tmp_path / "Point.java").write_bytes(POINT.replace("\n", "\r\n").encode("utf-8-sig"))
    return tmp_path


def test_sources_compile_together_against_the_class_path(folder, tmp_path_factory):
    library = build(tmp_path_factory.mktemp("lib") / "lib.jar", {"c.Base": ["J id"]})
    (folder / "Line.java").write_text("class Line { a.b.Point from; c.Base base; }")
    [shown] = cli_json("show", "Line.java", "Point.java", "-cp", library, "--vm", "8")
    assert [each["name"] for each in shown["classes"]] == ["Line", "a.b.Point", "a.b.Point$Tag"]
    assert shown["classes"][1]["fields"][0]["name"] == "größe"
    assert "compiled for" not in str(shown)
    assert sorted(each.name for each in folder.iterdir()) == ["Line.java", "Point.java"]


def test_a_command_of_one_class_takes_the_one_that_the_file_is_named_after():
    assert li.layout_of("Point.java").name == "a.b.Point"
    assert cli("run", "Point.java").stdout == "ran\n"
    assert cli_json("footprint", "Point.java#make")[0]["total"] == 16


def test_source_that_needs_a_newer_release_is_shown_with_a_note(folder):
    (folder / "Pair.java").write_text("class Pair { void f() { var a = 1; } }")
    assert "compiled for Java 17" in cli("show", "Pair.java", "--vm", "8").stdout


def test_results_name_the_source(folder):
    assert li.rank("Point.java", group_by="jar").groups[0].name == "Point.java"
    assert cli_json("verify", "Point.java", "--java-home", java_home(8))[0]["checked"] == 2


def test_the_errors_of_javac_are_passed_on(folder):
    (folder / "Bad.java").write_text("class Bad {\n Nope a;\n Nor b; }")
    said = failure("show", "Bad.java")
    assert said.startswith("error: Bad.java:2: javac 17 does not compile it: cannot find symbol")
    assert "\nBad.java:3: error" in said
    assert "no such file" in failure("show", "Missing.java")


def test_with_no_jdk_the_message_says_so(no_java):
    assert "Point.java: compiling it needs a JDK" in failure("show", "Point.java")
