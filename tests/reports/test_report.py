import csv
import io

import pytest
from hypothesis import given, strategies as st

import layoutinspect as li
from layoutinspect.render import text as tables
from tests.support.builds import COMPACT, PAIR, REFERENCE, build
from tests.support.classwriter import INTERFACE, F, write_class
from tests.support.cli import cli, cli_json, failure
from tests.support.outside import SAMPLES


@pytest.fixture
def app(tmp_path):
    classes = {
        "a.Big": ["J x", "J y", "I z"],  # 32 bytes on both VMs, none lost
        "a.Pair": PAIR,  # 24 with 4 lost; 16 under compact headers
        "b.Leaky": ["J x", "I y", "Z flag"],  # 32 with 7 lost; 24
        "b.Marker": {"flags": INTERFACE},
    }
    return build(tmp_path / "app.jar", classes)


@pytest.mark.parametrize(
    ("sort", "expected"),
    [
        ("size", ["a.Big", "b.Leaky", "a.Pair"]),
        ("waste", ["b.Leaky", "a.Pair", "a.Big"]),
        ("saving", ["a.Pair", "b.Leaky", "a.Big"]),
        ("name", ["a.Big", "a.Pair", "b.Leaky"]),
    ],
)
def test_orders(app, sort, expected):
    arguments = "report", app, "--vm", "25", "--vm", COMPACT, "--sort", sort
    assert [row.name for row in li.rank(app, ["25", COMPACT], sort=sort).rows] == expected
    assert [each["name"] for each in cli_json(*arguments)[1]["classes"]] == [*expected, "b.Marker"]
    table = cli(*arguments).stdout.split("\n\n")[1]
    assert [line.split()[-1] for line in table.splitlines()[2:]] == expected


def test_csv_has_a_row_for_each_vm_and_class(app):
    text = cli("report", app, "--vm", "25", "--vm", COMPACT, "--format", "csv", "--advice").stdout
    rows = [row for row in csv.DictReader(io.StringIO(text)) if row["name"] == "a.Pair"]
    assert [(row["vm"], row["source"], row["size"], row["waste"], row["saving"]) for row in rows] == [
        ("25", "app.jar", "24", "4", "0"),
        (COMPACT, "app.jar", "16", "0", "8"),
    ]
    assert rows[0]["advice"] == "16 bytes if you drop one of left and right"


def test_a_class_that_is_filtered_out_cannot_fail_the_report(tmp_path, app):
    other = build(tmp_path / "other.jar", {"a.Orphan": {"superclass": "gone.Base"}})
    (entry,) = cli_json("report", app, other, "--include", "a.*", "--exclude", "*Orphan", "--exclude", "a.B?g")
    assert [each["name"] for each in entry["classes"]] == ["a.Pair"]
    assert "gone.Base" in failure("report", app, other, "--include", "a.*")


def test_groups(tmp_path, app):
    other = build(tmp_path / "other.jar", {"a.Tiny": []})
    for grouping, expected in (
        ("package", [("a", 3, 72, 8), ("b", 1, 32, 7)]),
        ("jar", [("app.jar", 3, 88, 11), ("other.jar", 1, 16, 4)]),
    ):
        (entry,) = cli_json("report", app, other, "--group-by", grouping)
        keys = "name", "classes", "total_bytes", "total_waste"
        assert [tuple(map(each.get, keys)) for each in entry["groups"]] == expected
        assert len(entry["classes"]) == 5
    assert "| 3 | 72 | 8 | a |" in cli("report", app, other, "--group-by", "package", "--format", "markdown").stdout
    assert (
        "\n25,app.jar,3,88,11,0,false,verified,\n" in cli("report", app, "--group-by", "jar", "--format", "csv").stdout
    )


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--sort", "saving"], "give two"),
        (["--top", "0"], "1 or more"),
        (["--include", "a/Pair"], 'matches no class; did you mean "a.Pair"'),
        (["--counts", "gone.txt"], "gone.txt: cannot read it"),
    ],
)
def test_wrong_calls(app, arguments, cause):
    assert cause in failure("report", app, *arguments)


def test_advice_names_a_synthetic_field_and_leaves_the_jdk_alone():
    text = cli("report", SAMPLES / "layout", "--vm", "17", "--advice").stdout
    assert "layout.Outer$Inner: from 24 to 16 bytes if you drop this$0 (synthetic: the outer instance" in text
    assert "layout.Loader: from 88 to 80 bytes if you narrow loaded to short, or drop loaded." in text
    assert "layout.Order: from 40 to 32 bytes if you narrow id to int" in text
    assert "next size down" not in cli("report", SAMPLES / "layout", "--no-advice").stdout


descriptors = st.lists(st.sampled_from([*"JDIFSCBZ", REFERENCE]), max_size=6)
vms = st.sampled_from(["8", "17", "25", COMPACT, "17 -d32", "25 -XX:ObjectAlignmentInBytes=16 -XX:-RestrictContended"])


@given(descriptors, descriptors, vms, st.booleans())
def test_advice_is_true_and_misses_no_single_drop(tmp_path_factory, inherited, own, vm, contended):
    folder = tmp_path_factory.mktemp("advice")
    declared = {
        "Base": [F(f"b{at}", each) for at, each in enumerate(inherited)],
        "Leaf": [F(f"f{at}", each, contended="" if contended and at == 1 else None) for at, each in enumerate(own)],
    }

    def rank_leaf(fields):
        path = build(
            folder / "x.jar", {"Base": fields["Base"], "Leaf": {"fields": fields["Leaf"], "superclass": "Base"}}
        )
        return li.rank(path, vm, include="Leaf")

    def size_with(owner, names, narrower=None):
        to = {"int": "I", "short": "S", "byte": "B", "float": "F", None: None}[narrower]
        edited = [each._replace(descriptor=to) if each.name in names else each for each in declared[owner]]
        return rank_leaf(declared | {owner: [each for each in edited if each.descriptor]}).rows[0].bytes[0]

    ranking = rank_leaf(declared)
    size, advice = ranking.rows[0].bytes[0], ranking.advice(ranking.rows[0])
    for each in advice:
        for names in (each.fields[: each.count], each.fields[-each.count :]):
            assert size_with(each.declared_by, names, each.to) == each.size < size
    if any(size_with("Leaf", [each.name]) < size for each in declared["Leaf"]):
        assert any((each.action, each.count) == ("drop", 1) for each in advice)


def test_a_long_table_looks_like_a_short_one(monkeypatch):
    rows = [(number**3, "名前" * (number % 3), f"a\x1b{number}") for number in range(250)]
    long = tables.text_table(("N", "WIDE", "NAME"), rows, "rll")
    monkeypatch.setattr(tables, "_MANY_ROWS", 1000)
    assert long == tables.text_table(("N", "WIDE", "NAME"), rows, "rll")


def test_markdown_fits_a_job_summary(tmp_path):
    path = build(tmp_path / "big.jar", {f"{'p' * 250}.C{number}": [] for number in range(3900)})
    text = cli("report", path, "--format", "markdown").stdout
    listed = text.count("| 16 | 4 |")
    assert len(text.encode()) < 1 << 20
    assert 3000 < listed < 3900
    assert f"{3900 - listed:,} more did not fit" in text


def test_shadowing_is_found_among_many_targets(tmp_path):
    app = build(tmp_path / "app.jar", {f"C{number}": [] for number in range(150)})
    library = build(tmp_path / "lib.jar", {"C7": ["I x"], "Other": []})
    write_class(tmp_path / "folder", "C9", ["I x"])
    (result,) = li.report(app, classpath=[library, tmp_path / "folder"])
    assert [(each.name, each.hidden) for each in result.shadowed] == [("C7", "lib.jar"), ("C9", "folder")]
