import json
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest
from hypothesis import given, strategies as st

import layoutinspect as li
from layoutinspect.gate.isolation import distances
from tests.support.builds import COMPACT, PAIR, SAVED_FORMS, build
from tests.support.classwriter import INTERFACE, class_file, write_class, write_jar
from tests.support.cli import cli, cli_json, failure

GROWTH = f'vms = ["17", "{COMPACT}"]\nbaseline = "base.json"\n[[rule]]\nclasses = "a.*"\nmax-growth = 0\n'


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("GITHUB_WORKSPACE", raising=False)
    app({"a.Pair": PAIR, "a.Marker": {"flags": INTERFACE}})


def app(classes):
    build(Path("app.jar"), classes)


def configure(text):
    Path("layoutinspect.toml").write_text(text)


def check(*arguments, status=0):
    return cli("check", "app.jar", *arguments, status=status)


@pytest.mark.parametrize(
    ("holds", "broken", "message"),
    [
        ("size = 24", "size = 16", "it is 24 bytes, not 16"),
        ("size = 24", "size = 32", "it is 24 bytes, not 32"),
        ("min-size = 24", "min-size = 25", "under the least allowed, 25"),
        ("max-size = 24", "max-size = 23", "It would be 16 bytes if you drop one of left and right"),
        ("max-waste = 4", "max-waste = 3", "it loses 4 of its 24 bytes"),
    ],
)
def test_limits_at_their_edges(holds, broken, message):
    configure(f'[[rule]]\nclasses = "a.*"\n{holds}')
    assert "Passed" in check().stdout
    configure(f'[[rule]]\nclasses = "a.*"\n{broken}')
    assert message in check(status=1).stdout


def test_growth_names_the_inherited_field():
    configure(GROWTH)
    app({"lib.Base": PAIR, "a.Leaf": {"superclass": "lib.Base"}})
    check("--update")
    app({"lib.Base": [*PAIR, "I mask"], "a.Leaf": {"superclass": "lib.Base"}})
    classic, compact = li.check("app.jar")
    assert (classic.passed, compact.passed) == (True, False)
    (violation,) = compact.violations
    assert (violation.name, violation.old_size, violation.size) == ("a.Leaf", 16, 24)
    assert violation.fields == [li.FieldChange("added", "mask", "lib.Base", "int", 4)]
    check("--vm", "17")
    check(status=1)
    check("--update")
    check()


@pytest.mark.parametrize(("limit", "status"), [("8", 0), ("7", 1), ('"12.5%"', 0), ('"12.4 %"', 1), ('"8"', 0)])
def test_growth_in_bytes_and_percent(limit, status):
    configure(GROWTH.replace("= 0", f"= {limit}").replace(f', "{COMPACT}"', ""))
    fields = [f"J f{number}" for number in range(7)]
    app({"a.A": fields[1:]})  # 64 bytes
    check("--update")
    app({"a.A": fields})
    check(status=status)


def test_fields_of_the_jdk_and_the_vm_are_not_blamed():
    configure(GROWTH)
    parents = {"a.Worker": "java.lang.Thread", "a.Event": "jdk.jfr.Event"}
    app({name: {"superclass": parent} for name, parent in parents.items()})
    check("--update")
    app({name: {"superclass": parent, "fields": ["J x", "J y"]} for name, parent in parents.items()})
    blamed = [
        [each.name for each in violation.fields] for result in li.check("app.jar") for violation in result.violations
    ]
    assert blamed == [["x", "y"]] * 4


def test_each_vm_keeps_its_own_version_of_a_class():
    def release(later):
        manifest = {"META-INF/MANIFEST.MF": "Multi-Release: true\n", "a/A.class": class_file("a.A", ["I old"])}
        write_jar(Path("app.jar"), manifest | {"META-INF/versions/21/a/A.class": class_file("a.A", later)})

    configure(GROWTH)
    release(["J fresh"])
    check("--update")
    release(["J fresh", "J more"])
    assert [[each.name for each in result.violations[0].fields] for result in li.check("app.jar")[1:]] == [["more"]]


def test_the_baseline_is_the_stored_format():
    """The file must stay as it is: later releases have to read it."""
    stored = Path(__file__).with_name("stored") / "baseline-1.json"
    configure(GROWTH)
    app({"a.Pair": PAIR, "a.Leaf": {"superclass": "lib.Base"}, "lib.Base": ["I id"], "lib.Other": []})
    check("--update")
    assert Path("base.json").read_text().replace(',\n  "lambdas": true', "") == stored.read_text()


def test_new_and_smaller_classes_pass_with_a_note():
    configure(GROWTH)
    check("--update")
    app({"a.Pair": [], "a.Fresh": PAIR})
    text = check().stdout
    assert "a.Fresh is not in the baseline" in text
    assert "a.Pair is smaller than in the baseline" in text


def test_a_rule_can_be_for_one_vm():
    rules = "".join(
        f'[[rule]]\nclasses = "a.Pair"\nvms = "{vm}"\nsize = {size}\n' for vm, size in (("17", 24), (COMPACT, 16))
    )
    configure(f'vms = [17, "{COMPACT}"]\n{rules}')
    assert [[each["rule"] for each in entry["rules"]] for entry in cli_json("check", "app.jar")] == [[1], [2]]
    assert 'no rule is for "21"' in check("--vm", "21", status=2).stderr


@pytest.mark.parametrize("form", SAVED_FORMS)
def test_files_as_people_save_them(form):
    configure(GROWTH)
    check("--update")
    app({"a.Pair": [*PAIR, "I mask"]})
    expected = check(status=1).stdout
    for path in map(Path, ("layoutinspect.toml", "base.json")):
        path.write_bytes(SAVED_FORMS[form](path.read_text()))
    assert check(status=1).stdout == expected


def test_the_baseline_is_beside_the_config():
    Path("module").mkdir()
    Path("module/rules.toml").write_text(GROWTH)
    check("--config", "module/rules.toml", "--update")
    assert Path("module/base.json").exists()


def test_without_a_config_the_error_shows_one_that_works():
    configure(check(status=2).stderr.partition("\n")[2])
    assert "Passed" in check("--update").stdout


RULE = '[[rule]]\nclasses = "a.*"\n'


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        ("", "it has no [[rule]]"),
        (RULE, "rule 1: it checks nothing"),
        ("[[rule]]\nsize = 24", "it needs classes"),
        ("[[rule]]\nclasses = []\nsize = 24", "classes must be like"),
        ('[rule]\nclasses = "a.*"\nsize = 24', "double brackets"),
        (RULE + "max_size = 99", "unknown key max_size; did you mean max-size?"),
        (f'vm = "17"\n{RULE}size = 24', "unknown key vm; did you mean vms?"),
        (f"max-size = 9\n{RULE}size = 24", "it belongs below a [[rule]]"),
        (RULE + 'size = 24\nbaseline = "b.json"', "it belongs above the first [[rule]]"),
        (RULE + "max-size = true", "whole number of bytes"),
        (RULE + 'max-size = "5%"', "whole number of bytes"),
        (RULE + "min-size = -1", "whole number of bytes"),
        (RULE + "max-growth = 5%", "not valid TOML"),
        ("[[rule]]\nclasses = “a.*”", "curly quotation marks"),
        (RULE + "size =\N{NO-BREAK SPACE}24", "a no-break space"),
        (RULE + "max-growth = 0", "max-growth needs baseline"),
        (RULE + "size = 24\nline = 64", "line means nothing without isolate"),
        (RULE + "isolate = []", "isolate must be like"),
        (RULE + 'isolate = ["left"]\nline = 60', "power of two"),
        (RULE + 'isolate = ["lefft"]', "a.Pair: it has no instance field called lefft; did you mean left?"),
        (RULE + 'isolate = ["left", "a.Pair.left"]', "one field twice"),
        (f"vms = []\n{RULE}size = 24", "vms must be like"),
        (f'vms = ["17 -XX:+UseCompactObjectHeaders"]\n{RULE}size = 24', "UseCompactObjectHeaders"),
        (f'vms = ["17"]\n{RULE}size = 24\nvms = ["21"]', '"21" is not among the vms'),
        ('[[rule]]\nclasses = "b.*"\nsize = 24', 'rule 1: "b.*" matches no class'),
        ('[[rule]]\nclasses = ["a.*", "Pair"]\nsize = 24', '"Pair" matches no class; did you mean "*.Pair"?'),
        ('[[rule]]\nclasses = "a.Marker"\nsize = 24', "only interfaces"),
        (RULE + 'size = 24\nexclude = "a.*"', "not excluded"),
    ],
)
def test_a_config_that_would_pass_by_accident(config, cause):
    configure(config)
    message = check(status=2).stderr
    assert message.startswith("error: layoutinspect.toml: ")
    assert cause in message


def test_a_baseline_that_would_pass_by_accident():
    configure(GROWTH)
    assert "base.json: the baseline is missing" in check(status=2).stderr
    check("--update")
    good = Path("base.json").read_text()
    for text, cause in (
        ("", "it is empty"),
        (good[:-20], "not a baseline"),
        (good.replace("  ],\n", "  ],\n<<<<<<< HEAD\n"), "merge conflict"),
        (good.replace('"schema": 1', '"schema": 2'), "schema 2"),
        (good.replace("[24, 16]", "[24]"), "one size for each VM"),
        (good.replace("a.Pair", "b.Two").replace("left", "l"), 'the baseline has none of the classes of "a.*"'),
    ):
        Path("base.json").write_text(text)
        assert cause in check(status=2).stderr


def test_the_order_of_vms_does_not_matter():
    configure(GROWTH)
    check("--update")
    configure(GROWTH.replace(f'"17", "{COMPACT}"', f'"{COMPACT}", "17"'))
    assert "smaller" not in check().stdout


def test_a_build_that_would_pass_by_accident():
    configure(GROWTH)
    check("--update")
    before = Path("base.json").read_text()
    Path("empty").mkdir()
    assert "empty: it holds no class files" in failure("check", "empty")
    assert "empty: it holds no class files" in failure("check", "app.jar", "empty")
    assert "target/classes: no such file or folder" in failure("check", "app.jar", "target/classes")
    assert "is a variable not set" in failure("check", "")
    app({"a.Pair": PAIR, "b.Orphan": {"superclass": "gone.Base"}})
    check()
    app({"a.Pair": PAIR, "a.Orphan": {"superclass": "gone.Base"}})
    assert "a.Orphan: its superclass gone.Base" in check(status=2).stderr
    assert not any(result.passed for result in li.check("app.jar"))
    assert "was not written" in check("--update", status=2).stderr
    assert Path("base.json").read_text() == before


def test_the_padding_that_stops_working_on_17():
    pad = [f"J p{number}" for number in range(8)]
    app(
        {
            "a.Pad": pad,
            "a.Hot": {"fields": ["I value"], "superclass": "a.Pad"},
            "a.Box": {"fields": pad, "superclass": "a.Hot"},
        }
    )
    configure('vms = ["11", "17"]\n[[rule]]\nclasses = "a.Box"\nisolate = ["value"]')
    old, new = (entry["rules"][0]["verdicts"][0] for entry in cli_json("check", "app.jar", status=1))
    assert (old["passed"], old["size"], old["distances"][0]["second_offset"]) == (True, 152, 80)
    assert (new["passed"], new["size"], new["distances"][0]["second_offset"]) == (False, 144, 12)
    assert "From the header to value at 12: 0 bytes between, 60 needed" in check(status=1).stdout


@given(
    st.lists(st.tuples(st.integers(0, 140), st.sampled_from([1, 2, 4, 8])), min_size=1, max_size=3),
    st.integers(0, 140),
    st.sampled_from([8, 12, 16]),
    st.sampled_from([8, 16, 64, 256]),
    st.sampled_from([32, 64, 128]),
)
def test_isolation_against_every_byte_at_every_address(steps, tail, header, alignment, line):
    fields, end = [], header
    for gap, size in steps:
        fields.append(li.PlacedField(f"f{end}", "A", "", li.align_up(end + gap, size), size, False, "B"))
        end = fields[-1].end
    layout = li.ClassLayout("A", li.align_up(end + tail, alignment), header, 0, tuple(fields), end)
    things = [range(-1, header), *(range(each.offset, each.end) for each in fields), [layout.size]]

    def shares(start):
        lines = [{(start + byte) // line for byte in thing} for thing in things]
        return any(one & other for at, one in enumerate(lines) for other in lines[:at])

    found = distances(layout, {each: at for at, each in enumerate(fields)}, line, alignment)
    expected = {start % line for start in range(0, 512, alignment) if shares(start)}
    assert {start for each in found for start in each.shared_at} == expected
    assert all(bool(each.shared_at) == (each.gap < each.needed) for each in found)


def test_junit():
    configure(f'{GROWTH}max-size = 16\n[[rule]]\nclasses = "b.*"\nsize = 8')
    check("--junit", "also.xml", "-o", "out.xml", status=2)
    assert Path("also.xml").read_bytes() == Path("out.xml").read_bytes()
    root = ElementTree.parse("out.xml").getroot()
    assert [root.get(key) for key in ("tests", "failures", "errors")] == ["8", "1", "6"]
    assert root.find("testsuite/testcase/failure").get("message") == "a.Pair: it is 24 bytes, over the limit of 16."
    assert "the baseline is missing" in root.find("testsuite/testcase[@name='inputs']/error").text


def test_annotations_point_at_the_field():
    configure(GROWTH)
    write_class(Path("out"), "a.Outer$Pair", PAIR)
    cli("check", "out", "--update")
    write_class(Path("out"), "a.Outer$Pair", [*PAIR, "I mask"])
    source = Path("core/src/main/java/a/Outer.java")
    source.parent.mkdir(parents=True)
    source.write_text("class Outer {\n  int mask;\n  static class Pair {\n    Object left, right;\n    int mask;\n}}")

    def annotations():
        text = cli("check", "out", "--format", "github", "--summary", "summary.md", status=1).stdout
        return [line for line in text.splitlines() if line.startswith("::")]

    (found,) = annotations()
    assert found.startswith(f"::error file={source},line=5,title=max-growth on VM 25 -XX%3A+UseCompactObjectHeaders::")
    assert "%0ASince the baseline (16 bytes): added int mask." in found
    assert "added int mask" in Path("summary.md").read_text()
    shutil.rmtree("core")
    assert annotations()[0].startswith("::error file=layoutinspect.toml,title=")


def test_many_violations_fit_github():
    configure('vms = ["17", "21"]\n' + RULE + "max-size = 8")
    app({f"a.Class{number}": PAIR for number in range(500)})
    text = check("--format", "github", "--summary", "summary.md", status=1).stdout
    assert (text.count("::error"), text.count("on VM 17::"), text.count("on VM 21::")) == (10, 5, 4)
    assert text.endswith("And 991 more; the log lists them.\n")
    assert Path("summary.md").stat().st_size < 65_536
    assert "Failed: 1,000 violations" in Path("summary.md").read_text()


def test_json_holds_no_absolute_path(tmp_path):
    configure(GROWTH.replace("a.*", "b.*"))
    text = check("--config", tmp_path / "layoutinspect.toml", "--format", "json", status=2).stdout
    assert [each["source"] for each in json.loads(text)["vms"][0]["errors"]] == ["layoutinspect.toml", "base.json"]
    assert str(tmp_path) not in text
