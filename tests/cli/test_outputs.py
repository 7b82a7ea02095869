"""No output replaces an input or a file of another kind, and no word of a call is dropped."""

import shlex
from pathlib import Path

import pytest

from tests.support.builds import PAIR, build, histogram
from tests.support.classwriter import class_file
from tests.support.cli import cli, cli_json, failure


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    build(Path("a.jar"), {"a.Pair": PAIR})
    build(Path("b.jar"), {"b.Pair": PAIR})
    Path("layoutinspect.toml").write_text('baseline = "base.json"\n[[rule]]\nclasses = "*"\nmax-growth = 0\n')
    cli("check", "a.jar", "--update")
    Path("x.hprof").write_bytes(b"JAVA PROFILE 1.0.2\0" + bytes(12))
    Path("A.class").write_bytes(class_file("A"))
    Path("histo.txt").write_text(histogram(("a.Pair", 1, 24)))
    Path("flags").write_text("-Xmx1g\n")
    Path("package.json").write_text('{\n  "name": "app"\n}\n')
    Path("pom.xml").write_text('<?xml version="1.0"?>\n<project/>\n')
    Path("README.md").write_text("# App\n")
    Path("A.java").write_text("class A {}\n")


def contents():
    return {path: path.read_bytes() for path in Path().iterdir()}


@pytest.mark.parametrize(
    "call",
    [
        "heapdump stats x.hprof -o x.hprof",
        "report a.jar -o a.jar",
        "report . -o ./b.jar",
        "report a.jar --counts histo.txt -o histo.txt",
        "check --junit a.jar b.jar",
        "check a.jar --summary layoutinspect.toml",
        "check a.jar -o base.json",
        "check a.jar --junit pom.xml",
        "check a.jar --summary README.md",
        "check a.jar --junit out --summary ./out",
        "show Object --vm @flags -o flags",
        *(f"show Object -o {name}" for name in ("A.class", "A.java", "x.hprof", "histo.txt", "package.json")),
    ],
)
def test_nothing_is_lost(call):
    before = contents()
    assert any(each in failure(*call.split()) for each in ("cannot write it", "two outputs"))
    assert contents() == before


def test_a_saved_report_that_is_an_input_is_kept():
    cli("report", "a.jar", "-o", "old.json")
    assert "an input" in failure("diff", "old.json", "a.jar", "-o", "old.json")


@pytest.mark.parametrize("name", ["package.json", "a.jar", "README.md"])
def test_only_a_baseline_is_updated(name):
    Path("layoutinspect.toml").write_text(f'baseline = "{name}"\n[[rule]]\nclasses = "*"\nmax-growth = 0\n')
    before = contents()
    assert f"{name}: cannot write it: it is not a baseline" in failure("check", "a.jar", "--update")
    assert contents() == before


def test_a_baseline_with_a_merge_conflict_is_written_anew():
    good = Path("base.json").read_text()
    Path("base.json").write_text(good.replace('    "a.Pair"', '<<<<<<< HEAD\n    "a.Pair"'))
    cli("check", "a.jar", "--update")
    assert Path("base.json").read_text() == good


@pytest.mark.parametrize(
    "call",
    [
        *(f"show Object -o out.{suffix}" for suffix in ("txt", "json", "md", "svg")),
        *(f"report a.jar -o out.{suffix}" for suffix in ("txt", "json", "md", "csv", "html")),
        *(f"heapdump estimates histo.txt -o out.{suffix}" for suffix in ("txt", "json", "md", "csv", "svg", "html")),
        "diff a.jar b.jar -o out.md",
        "check a.jar -o out.json --junit out.xml --summary out.md",
        "plugins -o out.json",
    ],
)
def test_an_earlier_result_is_replaced(call):
    cli(*call.split())
    first = contents()
    cli(*call.split())
    assert contents() == first


def test_a_job_summary_is_added_to(monkeypatch):
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", "README.md")
    cli("check", "a.jar", "--summary", "README.md")
    assert Path("README.md").read_text().startswith("# App\n### Layout check")


@pytest.mark.parametrize("call", ["show Object -o a -o b", "check a.jar --config a --config b", "run A --vm 8 --vm 9"])
def test_an_option_that_takes_one_value_refuses_two(call):
    assert "only once" in failure(*call.split())


def test_a_name_is_no_command_to_a_ci_server():
    build(Path("c.jar"), {"::error::X": PAIR, "##[error]Y": PAIR, "::warning::Z": {"superclass": "Absent"}})
    for call in ("show c.jar", "report c.jar", "klass c.jar", "diff a.jar c.jar"):
        text = cli(*call.split(), status=2).output
        assert "error::X" in text
        assert "##[" not in text
        assert not any(line.lstrip().startswith("::") for line in text.splitlines())


@pytest.mark.parametrize("word", ["internals", "estimates", "externals"])
def test_a_command_of_jol_gets_a_hint_that_works(word):
    hint = failure(word, "java.lang.Object").rpartition("Did you mean ")[2].strip("'?\n")
    assert "java.lang.Object" in cli(*shlex.split(hint)).stdout


def test_every_field_of_a_declaration_is_added():
    (layout,) = cli_json("show", "Object", "--add", "long a = 1, b = 2")[0]["classes"]
    assert [each["name"] for each in layout["fields"]] == ["a", "b"]


@pytest.mark.parametrize(
    ("target", "cause"),
    [
        ("int[1,5]", "array"),
        ("com.google.guava:guava:33.0.0-jre", "Maven coordinate"),
        ("Foo$$Lambda$14", "lambda"),
        ("https://example.org/a.jar", "URL"),
        ("", "empty"),
    ],
)
def test_what_is_no_class_name_is_named_for_what_it_is(target, cause):
    assert cause in failure("show", target)
