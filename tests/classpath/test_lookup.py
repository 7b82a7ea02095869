import os
import shutil

import pytest

import layoutinspect as li
from tests.support.classwriter import class_file, write_class, write_jar
from tests.support.cli import cli, cli_json, failure


@pytest.fixture
def build(tmp_path):
    root = tmp_path / "target" / "classes"
    write_class(root, "a.base.Base", ["J id"])
    write_class(root, "a.b.Outer$Inner", ["Lno/Such; thing"], "a.base.Base")
    return root


def names(entry):
    return [each["name"] for each in entry["classes"]]


@pytest.mark.parametrize("typed", ["a.b.Outer$Inner", "a.b.Outer.Inner", "a/b/Outer$Inner", "Outer.Inner", "Inner"])
def test_ways_to_write_a_name(build, typed):
    assert li.layout_of(typed, classpath=build).name == "a.b.Outer$Inner"


@pytest.mark.parametrize(
    ("typed", "name"),
    [("Map.Entry", "java.util.Map$Entry"), ("List", "java.util.List"), ("String", "java.lang.String")],
)
def test_short_jdk_names(typed, name):
    assert li.layout_of(typed).name == name


def test_a_mistyped_name_gets_suggestions(build):
    assert "did you mean java.util.HashMap" in failure("show", "java.util.Hashmap")
    assert "a.base.Base" in failure("show", "a.base.Bsae", "-cp", build) + failure("show", "a.bse.Base", "-cp", build)


def test_an_ambiguous_name_is_not_guessed(build):
    write_class(build, "c.Base")
    assert "ambiguous: it could be a.base.Base, c.Base" in failure("show", "Base", "-cp", build)


def test_a_file_finds_its_superclass_from_its_package_folder(build, monkeypatch):
    monkeypatch.chdir(build / "a" / "b")
    assert li.layout_of("Outer$Inner.class").field("id").declared_by == "a.base.Base"


def test_files_copied_out_of_their_packages(build, tmp_path):
    for file in list(build.rglob("*.class")):
        shutil.copy(file, tmp_path)
    assert li.layout_of(tmp_path / "Outer$Inner.class").size == 24


def test_folders_above_and_below_the_package_root(build):
    assert names(cli_json("report", build.parent)[0]) == ["a.b.Outer$Inner", "a.base.Base"]
    (entry,) = cli_json("report", build / "a" / "b")
    assert (names(entry), entry["shadowed"]) == (["a.b.Outer$Inner"], [])


def test_the_working_folder_is_the_default_class_path(build, monkeypatch):
    monkeypatch.chdir(build)
    assert li.layout_of("a.base.Base").size == 24


def test_wildcards_separators_and_manifests(tmp_path):
    write_jar(tmp_path / "lib" / "a.JAR", {"A.class": class_file("A", ["J a"], "B")})
    write_jar(
        tmp_path / "b.jar", {"B.class": class_file("B", [], "C"), "META-INF/MANIFEST.MF": "Class-Path: c%20\n c.jar\n"}
    )
    write_jar(tmp_path / "c c.jar", {"C.class": class_file("C", ["J c"])})
    result = cli("show", "A", "-cp", os.pathsep.join(str(tmp_path / each) for each in ("lib/*", "gone.jar", "b.jar")))
    assert "A: 32 bytes" in result.stdout
    assert "gone.jar: this class-path entry does not exist" in result.stderr


def test_parents_come_first_and_shadowing_is_reported(tmp_path):
    first = write_jar(
        tmp_path / "1.jar", {"A.class": class_file("A"), "java/lang/Long.class": class_file("java.lang.Long")}
    )
    second = write_jar(tmp_path / "2.jar", {"A.class": class_file("A", ["J x"])})
    (entry,) = cli_json("report", first, second)
    assert [each["size"] for each in entry["classes"]] == [16, 24]
    assert [tuple(each.values())[:3] for each in entry["shadowed"]] == [
        ("java.lang.Long", "the JDK", "1.jar"),
        ("A", "1.jar", "2.jar"),
    ]
    assert (
        "the copy in 1.jar shadows one with other fields in 2.jar"
        in cli("show", "A", "-cp", first, "-cp", second).stderr
    )


def test_a_missing_superclass_is_named_and_the_rest_reported(build):
    write_class(build, "a.Child", [], "x.Gone")
    write_class(build, "a.Grandchild", [], "a.Child")
    (entry,) = cli_json("report", build, status=2)
    assert len(entry["classes"]) == 2
    assert entry["unresolved"] == [{"name": name, "missing": "x.Gone"} for name in ("a.Child", "a.Grandchild")]
    with pytest.raises(li.UnresolvedError, match=r"x\.Gone"):
        li.layout_of("a.Child", classpath=build)


def test_a_cycle(tmp_path):
    write_class(tmp_path, "B", [], "A")
    assert "cycle" in failure("show", write_class(tmp_path, "A", [], "B"))


def test_a_hierarchy_past_the_limit(tmp_path):
    chain = {f"C{at}.class": class_file(f"C{at}", [], f"C{at - 1}" if at else "java.lang.Object") for at in range(1100)}
    (entry,) = cli_json("report", write_jar(tmp_path / "deep.jar", chain), status=2)
    assert (len(entry["classes"]), len(entry["errors"])) == (1000, 100)
    assert "more than 1,000 superclasses" in entry["errors"][0]["cause"]


def test_a_name_cannot_lead_out_of_the_folder(tmp_path):
    outside = str(tmp_path / "Outside")
    (tmp_path / "Outside.class").write_bytes(b"secret")
    path = write_class(tmp_path / "classes", "A", [], outside)
    assert cli_json("show", path, status=2)[0]["errors"] == []


def test_an_empty_folder_is_an_error(tmp_path):
    assert "holds no class files" in failure("report", tmp_path)


def test_reports_hold_no_absolute_paths(build, tmp_path):
    (build / "a" / "Cut.class").write_bytes(b"\xca\xfe")
    write_class(build, "a.Child", [], "a.Cut")
    text = cli("report", build, tmp_path / "gone.jar", "--format", "json", status=2).stdout
    assert "classes/a/Cut.class" in text
    assert str(tmp_path) not in text


def test_an_archive_that_is_refused_is_not_called_empty(tmp_path):
    write_jar(tmp_path / "app.ear", {"inner.jar": b"PK"})
    said = cli("report", tmp_path / "app.ear", status=2).stderr
    assert ("truncated archive" in said, "no class files" in said) == (True, False)
