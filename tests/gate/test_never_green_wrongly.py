"""Regressions that could slip through the gate, and harmless changes that must not stop at it."""

import json
from pathlib import Path

import pytest

import layoutinspect as li
from tests.support.builds import COMPACT, build
from tests.support.classwriter import class_file, write_class, write_jar
from tests.support.cli import cli, cli_json, failure
from tests.support.outside import java_home, javac

HOT, GROWN = ["I x"], ["I x", "J a", "J b"]


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def configure(limit, classes="*", vms=("25",)):
    rule = f'[[rule]]\nclasses = "{classes}"\n{limit}\n'
    Path("layoutinspect.toml").write_text(f'vms = {list(vms)}\nbaseline = "base.json"\n{rule}')


def sized(limit="max-size = 16", vms=("25",)):
    Path("layoutinspect.toml").write_text(f'vms = {list(vms)}\n[[rule]]\nclasses = "*Hot"\n{limit}\n')


def compiled(name, source):
    for stale in Path("classes").glob("*.class"):
        stale.unlink()
    Path(f"{name}.java").write_text(source)
    return javac(17, [f"{name}.java"], "classes")


@pytest.mark.parametrize("format", ["text", "json", "markdown", "junit", "github"])
def test_copies_that_differ(format):
    sized()
    build(Path("libs/app-1.0.jar"), {"Hot": HOT})
    build(Path("libs/app-1.1.jar"), {"Hot": GROWN})
    text = cli("check", "libs", "--format", format, status=2).stdout
    assert "libs/app-1.0.jar" in text
    assert "libs/app-1.1.jar" in text
    assert "Passed" not in text
    assert "app-1.1.jar" in failure("diff", "libs/app-1.0.jar", "libs")
    cli("diff", "libs", "libs")


def test_copies_of_a_superclass_or_on_the_class_path():
    sized()
    build(Path("app.jar"), {"Hot": {"superclass": "Base"}, "Cold": HOT})
    build(Path("old.jar"), {"Base": HOT, "Cold": GROWN})
    build(Path("new.jar"), {"Base": GROWN})
    cli("check", "app.jar", "old.jar", "-cp", "old.jar")
    assert "copies of Base" in failure("check", "app.jar", "-cp", "old.jar", "-cp", "new.jar")


def test_a_versioned_class_in_a_folder_that_has_no_manifest_yet():
    sized()
    write_class(Path("classes"), "Hot", HOT)
    write_class(Path("classes/META-INF/versions/11"), "Hot", GROWN)
    assert "versions/11" in failure("check", "classes")


@pytest.mark.parametrize("other", ["other/app-sources.jar", "app.apk"])
def test_a_target_with_no_classes(other):
    sized()
    build(Path("good.jar"), {"Hot": HOT})
    write_jar(Path(other), {"Hot.java": "class Hot {}"} if "sources" in other else {"classes.dex": "dex"})
    target = other.partition("/")[0]
    assert f"{target}: it holds no class files" in failure("check", "good.jar", target)


def test_a_layout_that_is_estimated_or_assumed():
    build(Path("app.jar"), {"Hot": {"superclass": "java.util.HashMap"}})
    sized("max-size = 999", ["14"])
    assert "give a JDK 14 as --java-home" in failure("check", "app.jar")
    sized("max-size = 999", ["21 -XX:MaxRAMPercentage=75"])
    assert "-Xmx" in failure("check", "app.jar")
    build(Path("app.jar"), {"Hot": HOT})
    cli("check", "app.jar")


@pytest.mark.parametrize("name", ["com.acme.Link", "com.acme.list.Node", "org.other.Node"])
def test_a_class_that_is_renamed_and_grown(name):
    configure("max-growth = 0", "com.acme.*")
    build(Path("app.jar"), {"com.acme.Node": HOT, "com.acme.Old": ["J y"], "com.acme.Same": HOT})
    cli("check", "app.jar", "--update")
    build(Path("app.jar"), {name: GROWN, "com.acme.Same": HOT, "com.acme.New": ["J p", "J q", "J r"]})
    text = cli("check", "app.jar", status=1).stdout
    assert f"{name} (was com.acme.Node): it grew from 16 to 32 bytes" in text
    assert "(16 bytes): added long a; added long b." in text
    assert "Gone from the build: com.acme.Old." in text
    assert "Failed: 1 violation." in text


TABLE = """class Table {{
    {}
    Runnable task(int a) {{ return new Runnable() {{ public void run() {{ System.out.println(a); }} }}; }}
    Object order({}) {{ return new Comparable<Table>() {{ public int compareTo(Table t) {{ return {}; }} }}; }}
}}"""
ABOVE = "Runnable above(long a, long b) { return new Runnable() { public void run() { System.out.println(a + b); } }; }"


def test_anonymous_classes_are_numbered_anew():
    configure("max-growth = 0")
    cli("check", compiled("Table", TABLE.format("", "", "0")), "--update")
    cli("check", compiled("Table", TABLE.format(ABOVE, "", "0")))
    text = cli("check", compiled("Table", TABLE.format(ABOVE, "long n", "(int) n")), status=1).stdout
    assert "Table$3 (was Table$2): it grew" in text
    assert "Failed: 1 violation." in text


def test_anonymous_classes_in_a_baseline_that_lacks_their_methods():
    configure("max-growth = 0")
    cli("check", compiled("Table", TABLE.format("", "", "0")), "--update")
    baseline = json.loads(Path("base.json").read_text())
    for name, entry in baseline["classes"].items():
        baseline["classes"][name] = {key: entry[key] for key in entry.keys() - {"within", "implements"}}
    Path("base.json").write_text(json.dumps(baseline))
    cli("check", compiled("Table", TABLE.format(ABOVE, "", "0")))
    cli("check", compiled("Table", TABLE.format("", "long n", "(int) n")), status=1)


def test_a_vm_is_added_along_with_a_growth():
    configure("max-growth = 0", vms=["17"])
    build(Path("app.jar"), {"Hot": ["J x"], "Sub": {"superclass": "java.util.HashMap", "fields": ["[I y"]}})
    cli("check", "app.jar", "--update")
    configure("max-growth = 0", vms=["17", COMPACT])
    cli("check", "app.jar")
    build(Path("app.jar"), {"Hot": ["J x", "I y"]})
    assert [[each.old_size for each in result.violations] for result in li.check("app.jar")] == [[], [16]]
    text = cli("check", "app.jar", "--update").stdout
    assert text.count("Accepted: ") == 1
    assert "Accepted: Hot, 16 -> 24 bytes (+8): added int y." in text
    configure("max-growth = 0", vms=[COMPACT])
    cli("check", "app.jar")


def test_the_baseline_holds_deep_sizes():
    source = "class Table {{ Object[] slots = new Object[{}]; static Table make() {{ return new Table(); }} }}"
    configure('factory = "make"\nmax-growth = 0')
    assert "Accepted as new: Table." in cli("check", compiled("Table", source.format(16)), "--update").stdout
    assert '"deep": {"make()": [96]}' in Path("base.json").read_text()
    assert (
        "make() makes grew from 96 to 16,416" in cli("check", compiled("Table", source.format(4096)), status=1).stdout
    )
    configure("arguments = []\nmax-growth = 0")
    assert "no deep size" in failure("check", "classes")


def test_a_deep_size_has_the_fields_of_a_thread():
    source = (
        "class Hot { Worker w = new Worker(); static class Worker extends Thread { long[] a = new long[100000]; } }"
    )
    sized("max-footprint = 1000", ["17"])
    (result,) = li.check(compiled("Hot", source), java_home=java_home(17))
    assert not result.passed


@pytest.mark.parametrize(
    ("member", "isolate", "status"),
    [
        ("volatile long tail;", '["head"]', 0),
        ("volatile long tail; Middle() { tail = 1; }", '["head"]', 0),
        ("volatile long tail; void push() { tail++; }", '["head"]', 1),
        ("volatile long tail; void push() { tail++; }", '[["head", "tail"]]', 0),
        ("volatile long tail; void push() { tail++; }", '["head", "tail"]', 1),
        ("long tail; static class Pusher { Pusher(Hot it) { it.tail = 1; } }", '["head"]', 1),
        ("public volatile long tail;", '["head"]', 1),
        (
            'volatile long tail; static Object U = AtomicLongFieldUpdater.newUpdater(Middle.class, "tail");',
            '["head"]',
            1,
        ),
    ],
)
def test_a_written_field_beside_an_isolated_one(member, isolate, status):
    source = f"""import java.util.concurrent.atomic.*;
        class Front {{ int p0; long p1, p2, p3, p4, p5, p6, p7; }}
        class Middle extends Front {{ volatile long head; {member} }}
        class Hot extends Middle {{ public volatile long q1, q2, q3, q4, q5, q6, q7 = 7; }}"""
    sized(f"isolate = {isolate}")
    cli("check", compiled("Hot", source), status=status)


@pytest.mark.parametrize("first", [["a/classes"], ["a/classes", "b/classes"], ["."]])
def test_modules_share_a_baseline(first):
    configure("max-growth = 0")
    for module in "ab":
        write_class(Path(module, "classes"), f"com.acme.{module.upper()}", HOT)
    extra = write_class(Path("b/classes"), "com.acme.Extra", ["J y"])
    for targets in (first, ["b/classes"], ["a/classes"]):
        cli("check", *targets, "--update")
    assert [cli_json("check", f"{module}/classes")[0]["gone"] for module in "ab"] == [[], []]
    extra.unlink()
    assert cli_json("check", "b/classes", "--update")[0]["gone"] == ["com.acme.Extra"]
    assert json.loads(Path("base.json").read_text())["classes"].keys() == {"com.acme.A", "com.acme.B"}
    configure("max-growth = 0", vms=["25", "8"])
    cli("check", "a/classes", "--update")
    write_jar(Path("b.jar"), {"com/acme/B.class": class_file("com.acme.B", GROWN)})
    assert [len(result.violations) for result in li.check("b.jar")] == [1, 1]
