"""`heapdump report` on dumps assembled in code."""

import random

import pytest

import layoutinspect as li
from tests.support.cli import cli, cli_json
from tests.support.hprofwriter import NODE, Hprof, Nodes

pytest.importorskip("numba", reason="needs the extra [heapdump]")


def outline(branches):
    return {
        each.name: (each.objects, each.retained // NODE, outline(each.branches))
        for each in branches
        if each.name.startswith("a.")
    }


def test_the_tree_merges_the_objects_of_a_holder(tmp_path):
    heap = Nodes()
    heap.statics(head=0, one=5, other=5)
    path = heap.nodes([1], [2, 3], [None, 4], [], [], [None, None, 6], []).save(tmp_path / "a.hprof")
    assert outline(li.dump_report(path).tree) == {
        "a.App.head": (1, 5, {"a.Node.left": (1, 4, {"a.Node.right": (2, 2, {})})}),
        "a.Node": (1, 2, {"a.Node.other": (1, 1, {})}),
    }


@pytest.mark.parametrize("seed", range(5))
def test_branches_side_by_side_share_no_byte(tmp_path, seed):
    chance, heap = random.Random(seed), Nodes()
    heap.statics(first=0, second=150)
    edges = [[chance.choice([None, min(at + chance.randint(1, 9), 299)]) for _ in range(3)] for at in range(300)]
    edges[0], edges[150] = [1, 2, 3], [151, 152, 153]
    report = li.dump_report(heap.nodes(*edges).save(tmp_path / "a.hprof"))
    holders = {each.holder: each.retained for each in report.retained.holders}

    def check(branches, room):
        assert sum(each.retained for each in branches) <= room
        for each in branches:
            assert not each.is_holder or each.retained <= holders[each.name]
            check(each.branches, each.retained)

    assert outline(report.tree)
    check(report.tree, report.retained.total)


def secrets(tmp_path):
    heap = Hprof()
    item = heap.define("a/<img src=x>", "L payload")
    items = [heap.instance(item, heap.string("hunter2" * 40)) for _ in range(50)]
    array = heap.references(heap.define("[Ljava/lang/Object;", boot=True), items)
    heap.define("a/App", statics=[("L items", array)])
    return heap.save(tmp_path / "a.hprof")


def test_the_page_has_four_answers_and_no_contents_unless_asked(tmp_path):
    path = secrets(tmp_path)
    page = cli("heapdump", "report", path, "--format", "html").stdout
    for heading in ("What fills it", "Who holds it", "What to change", "Which VM setting saves most"):
        assert f"<h2>{heading}</h2>" in page
    assert "<details open><summary>" in page
    assert "a.&lt;img src=x&gt;.payload (50 objects)" in page
    assert "<img" not in page
    assert "hunter2" not in page
    assert "hunter2" in cli("heapdump", "report", path, "--format", "html", "--values").stdout


def test_its_figures_are_those_of_the_other_commands(tmp_path):
    path = secrets(tmp_path)
    [report], [stats], [retained], [advice] = (
        cli_json("heapdump", command, path) for command in ("report", "stats", "retained", "advise")
    )
    assert (report["classes"], report["total"]) == (stats["classes"], retained["total"])
    assert (report["saving"], report["advice"]) == (advice["saving"], advice["advice"])
    estimates = cli_json("heapdump", "estimates", path)
    assert [each["change"] for each in report["estimates"]] == [each["change"] for each in estimates]
