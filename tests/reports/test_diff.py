import json
from pathlib import Path

import pytest

import layoutinspect as li
from tests.support.builds import COMPACT, PAIR, SAVED_FORMS, build
from tests.support.classwriter import F, class_file, write_jar
from tests.support.cli import cli, cli_json, failure


@pytest.fixture
def old(tmp_path):
    classes = {"Base": PAIR, "Leaf": {"superclass": "Base"}, "Wide": ["I id"], "Gone": [], "Same": ["I a"]}
    return build(tmp_path / "old.jar", classes)


@pytest.fixture
def new(tmp_path):
    classes = {
        "Base": [*PAIR, "I mask"],
        "Leaf": {"superclass": "Base"},
        "Wide": ["J id"],
        "Fresh": [],
        "Same": ["I a"],
    }
    return build(tmp_path / "new.jar", classes)


def sizes(changes):
    return [(each["name"], each["old_size"], each["new_size"]) for each in changes]


def test_each_vm_has_its_own_changes(old, new):
    classic, compact = cli_json("diff", old, new, "--vm", "17", "--vm", COMPACT)
    assert sizes(classic["changed"]) == [("Wide", 16, 24), ("Base", 24, 24), ("Leaf", 24, 24)]
    assert sizes(compact["changed"]) == [("Base", 16, 24), ("Leaf", 16, 24), ("Wide", 16, 16)]
    assert (sizes(compact["added"]), sizes(compact["removed"])) == ([("Fresh", None, 8)], [("Gone", 8, None)])
    assert compact["unchanged"] == 1
    assert compact["changed"][1]["fields"] == [
        {"change": "added", "name": "mask", "declared_by": "Base", "type": "int", "bytes": 4}
    ]
    text = " ".join(cli("diff", old, new, "--vm", "17", "--vm", COMPACT).stdout.split())
    assert "24 -> 24 16 -> 24 (+8) Leaf added int mask (inherited from Base)" in text
    assert "16 -> 24 (+8) 16 -> 16 Wide changed id from int to long" in text


@pytest.mark.parametrize(
    ("before", "after", "why"),
    [
        ({"A": ["I x", "I y"]}, {"A": ["I y", "I x"]}, "the same fields in another order"),
        ({"A": ["I x"]}, {"A": [F("x", "I", contended="")]}, "@Contended padding went from 0 to 256 bytes"),
        ({"A": ["I x"]}, {"B": ["I x"], "A": {"superclass": "B"}}, "moved int x from A to B"),
        ({"A": ["J big", "J x"]}, {"A": ["Z on", "J x"]}, "removed long big; added boolean on"),
        ({"A": []}, {"A": [F("this$0", "LOuter;", 0x1010)]}, "added Outer this$0 (synthetic)"),
    ],
)
def test_causes(tmp_path, before, after, why):
    sides = build(tmp_path / "1.jar", before), build(tmp_path / "2.jar", after)
    assert why in cli("diff", *sides, "--vm", "17 -XX:-RestrictContended").stdout


@pytest.mark.parametrize("form", SAVED_FORMS)
def test_a_saved_report_stands_for_its_build(tmp_path, old, new, form):
    vms = "--vm", "17", "--vm", COMPACT
    for side in (old, new):
        side.with_suffix(".out").write_bytes(SAVED_FORMS[form](cli("report", side, *vms, "--format", "json").stdout))
    expected = cli_json("diff", old, new, *vms)
    assert cli_json("diff", old.with_suffix(".out"), new) == expected
    assert cli_json("diff", old.with_suffix(".out"), new.with_suffix(".out")) == expected


def test_a_report_of_the_first_release_still_opens(new):
    (result,) = li.diff(Path(__file__).with_name("stored") / "report-1.json", new)
    assert [(each.name, each.growth, each.fields[0].name) for each in result.changed] == [("Base", 8, "mask")]


def test_the_filter_of_a_saved_report_holds_for_both_sides(tmp_path, old, new):
    cli("report", old, "--include", "Wide", "-o", tmp_path / "part.json")
    (result,) = li.diff(tmp_path / "part.json", new)
    assert ([each.name for each in result.changed], result.added) == (["Wide"], [])


def test_sides_that_would_mislead(tmp_path, old, new):
    saved = tmp_path / "saved.json"
    cli("report", old, "--vm", "17", "-o", saved)
    assert 'saved for "17", not for "21"' in failure("diff", saved, new, "--vm", "21")
    saved.write_text(json.dumps(json.loads(saved.read_text()) | {"schema": 2}))
    assert "schema 2" in failure("diff", saved, new)
    cli("report", old, "--top", "1", "-o", saved)
    assert "--top" in failure("diff", saved, new)
    cli("diff", old, new, "-o", saved)
    assert "not a saved report" in failure("diff", saved, new)
    assert "gone.jar: no such file" in failure("diff", tmp_path / "gone.jar", new)
    (tmp_path / "empty").mkdir()
    assert "holds no class files" in failure("diff", old, tmp_path / "empty")
    assert "matches no class" in failure("diff", old, new, "--include", "Nothing")


def test_a_class_that_cannot_be_laid_out_was_not_removed(tmp_path, old):
    entries = {"Leaf.class": class_file("Leaf", [], "Base"), "Wide.class": b"junk", "Same.class": class_file("Same")}
    broken = write_jar(tmp_path / "broken.jar", entries)
    (entry,) = cli_json("diff", old, broken, status=2)
    assert [each["name"] for each in entry["removed"]] == ["Base", "Gone"]
    assert [each["name"] for each in cli_json("diff", broken, old, status=2)[0]["added"]] == ["Base", "Gone"]
    assert "Leaf: its superclass Base" in cli("diff", old, broken, "--format", "markdown", status=2).stdout


def test_each_side_has_its_own_libraries(tmp_path, old, new):
    app = build(tmp_path / "app.jar", {"Mine": {"superclass": "Wide"}})
    (entry,) = cli_json("diff", app, app, "--old-classpath", old, "--new-classpath", new)
    assert sizes(entry["changed"]) == [("Mine", 16, 24)]


def test_markdown_fits_a_comment(tmp_path):
    names = [f"com.acme.名前.Class{number}" for number in range(1500)]
    before = build(tmp_path / "1.jar", {name: [] for name in names} | {"Worst": []})
    grown = {name: ["J x"] for name in names} | {"Worst": ["J x", "J y"]}
    after = build(tmp_path / "2.jar", grown | {f"{name}New": [] for name in names})
    text = cli("diff", before, after, "--vm", "17", "--vm", "8", "--format", "markdown").stdout
    assert 60_000 < len(text.encode()) < 65_536
    assert "1,501 larger, 1,500 added" in text
    assert text.count("more did not fit") == 2
    assert text.index("| Worst |") < text.index("Class0")
    assert "B = VM 8: HotSpot 8" in text
