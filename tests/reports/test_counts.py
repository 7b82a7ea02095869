"""`report --counts`."""

import gzip
import re
import subprocess

import pytest

import layoutinspect as li
from tests.support.builds import COMPACT, PAIR, SAVED_FORMS, build, histogram
from tests.support.cli import cli, cli_json, failure
from tests.support.heaps import read_histogram
from tests.support.outside import home_for, javac, jvm_flags, run

ROWS = [
    ("[B (java.base@17.0.9)", 1000, 64_000),
    ("a.Pair", 2000, 48_000),
    ("java.lang.String (java.base@17.0.9)", 1000, 24_000),
    ("a.Big", 10, 320),
    ("[[La.Pair;", 1, 24),
    ("a.Big$$Lambda$1/0x0001", 1, 16),
]
PROGRAM = """
public class Hoard {
    static final class Item { Object left, right; }
    static Object[] kept = new Object[5000];
    public static void main(String[] arguments) throws Exception {
        for (int at = 0; at < kept.length; at++) kept[at] = new Item();
        System.out.println("ready");
        System.in.read();
    }
}
"""


@pytest.fixture
def app(tmp_path):
    return build(tmp_path / "app.jar", {"a.Big": ["J x", "J y", "I z"], "a.Pair": PAIR, "a.Unused": []})


def saved(tmp_path, data):
    path = tmp_path / "histogram.txt"
    path.write_bytes(data if isinstance(data, bytes) else data.encode())
    return path


def test_real_bytes_decide_the_order(tmp_path, app):
    ranking = li.rank(app, ["17", COMPACT], counts=saved(tmp_path, histogram(*ROWS)))
    assert [(row.name, row.count, row.bytes, row.waste[0], row.estimated) for row in ranking.rows] == [
        ("byte[]", 1000, (64_000, 60_000), None, True),
        ("a.Pair", 2000, (48_000, 32_000), 8000, False),
        ("java.lang.String", 1000, (24_000, 24_000), 1000, False),
        ("a.Big", 10, (320, 320), 0, False),
        ("a.Pair[][]", 1, (24, 16), None, True),
        ("a.Big$$Lambda$1/0x0001", 1, (16, 16), None, True),
        ("a.Unused", 0, (0, 0), 0, False),
    ]


def test_every_format_gives_projected_arrays_a_range(tmp_path, app):
    arguments = "report", app, "--counts", saved(tmp_path, histogram(*ROWS))
    text = cli(*arguments).stdout
    assert "estimated" not in text.lower()
    assert "a.Pair: from 24 to 16 bytes if you drop one of left and right. That saves 16,000 bytes in all." in text
    arguments += "--vm", COMPACT
    assert re.search(r"56,000 to 64,000 +- +byte\[\] \(estimated\)", cli(*arguments).stdout)
    assert r"56,000 to 64,000 | - | byte\[\] (estimated)" in cli(*arguments, "--format", "markdown").stdout
    assert ",1000,60000,,0,true,verified,56000,64000,estimated assumed\n" in cli(*arguments, "--format", "csv").stdout
    (entry,) = cli_json(*arguments)
    assert entry["others"][0] == {
        "name": "byte[]",
        "count": 1000,
        "total_bytes": 60_000,
        "total_waste": None,
        "range": [56_000, 64_000],
        "estimated": True,
    }
    assert entry["range"][0] < entry["total"] < entry["range"][1]
    assert [entry["classes"][0][key] for key in ("name", "size", "total_bytes")] == ["a.Pair", 16, 32_000]


def test_a_missing_superclass_matters_only_with_instances(tmp_path):
    app = build(tmp_path / "app.jar", {"a.Pair": PAIR, "a.Orphan": {"superclass": "Gone"}})
    text = cli("report", app, "--counts", saved(tmp_path, histogram(*ROWS))).stdout
    assert "A superclass is missing for a.Orphan, but no instance was counted." in text
    assert "PARTIAL" not in text
    for unsafe in (histogram(*ROWS, ("a.Orphan", 1, 16)), histogram(*ROWS, total=False)):
        assert "Gone is not on the class path" in failure("report", app, "--counts", saved(tmp_path, unsafe))


def test_a_histogram_of_another_vm_and_build(tmp_path, app):
    rows = ("[La.Pair;", 1, 8016), ("a.Pair", 10, 320), ("java.lang.String", 10, 320), ("java.lang.Integer", 1, 16)
    ranking = li.rank(app, "17", counts=saved(tmp_path, histogram(*rows, ("a.Big", 1, 400))))
    assert [(row.name, row.bytes[0]) for row in ranking.rows[:2]] == [("a.Pair[]", 4016), ("a.Pair", 240)]
    assert "-XX:-UseCompressedOops" in ranking.notes[0]
    assert "Other sizes were counted for a.Big:" in ranking.notes[1]


@pytest.mark.parametrize("form", SAVED_FORMS)
def test_as_people_save_them(tmp_path, form):
    clean = read_histogram(saved(tmp_path, histogram(*ROWS)))
    assert (len(clean.rows), clean.cut_off) == (6, False)
    assert read_histogram(saved(tmp_path, SAVED_FORMS[form](histogram(*ROWS)))) == clean


@pytest.mark.parametrize(
    "text",
    [
        "$ jmap -histo 7\n num #instances #bytes class name\n---\n 1: 2 48 [C\n 2: 1 16 A\n 3: 1 16 A\nTotal 4 80\n$ ",
        "Object Histogram:\n1:\t\t2\t48\tchar[]\n2:\t\t2\t32\tA\nTotal : \t4\t80\nHeap traversal took 0.1 seconds.\n",
        "[0.1s][trace][gc]    1: 2 48 [C (java.base@11)\n[0.1s][trace][gc]    2: 2 32 A\n[0.1s][trace][gc] Total 4 80",
    ],
    ids=["pasted, with two loaders", "jhsdb", "GC log"],
)
def test_other_tools(tmp_path, text):
    found = read_histogram(saved(tmp_path, text))
    assert (found.rows, found.cut_off) == ([("char[]", 2, 48), ("A", 2, 32)], False)


@pytest.mark.parametrize(
    "prefix",
    [
        "[2024-05-01T10:00:00.123+0000][0.512s][trace][gc,classhisto] GC(0) ",
        "2024-05-01T10:00:00.123456789Z ",
        "[pod/shop-7d9f/app] 2024-05-01T10:00:00.123456789Z ",
        "\x1b[36mshop-1  |\x1b[0m ",
        "May 01 10:00:00 host java[4711]: ",
    ],
    ids=["GC log", "kubectl --timestamps", "kubectl --prefix", "docker compose", "journal"],
)
def test_a_log_may_put_anything_in_front(tmp_path, prefix):
    lines = ["started 3 workers", *histogram(*ROWS).splitlines(), "stopping"]
    lines.insert(6, "GET /orders 200")
    logged = read_histogram(saved(tmp_path, "".join(f"{prefix}{line}\n" for line in lines)))
    assert logged == read_histogram(saved(tmp_path, histogram(*ROWS)))


def test_one_of_several_histograms(tmp_path, app):
    both = zip(*(histogram(("a.Pair", count, 24 * count), ROWS[2]).splitlines() for count in (1, 2)), strict=True)
    path = saved(tmp_path, "".join(f"a-1  | {one}\nb-1  | {other}\n" for one, other in both))
    for number, count in ((1, 1), (2, 2), (-1, 2)):
        (entry,) = cli_json("report", app, "--counts", path, "--histogram", number)
        assert entry["classes"][0]["count"] == count
    for number in (0, 3):
        assert "it holds 2 histograms" in failure("heapdump", "stats", path, "--histogram", number)
    assert "--counts, which is not given" in failure("report", app, "--histogram", 1)


@pytest.mark.parametrize("ending", ["", "   3:     10", "   3:  10  240  [Ljava.la", "...\nTotal 9000 200000\n"])
def test_a_cut_off_list_leaves_other_counts_unknown(tmp_path, app, ending):
    ranking = li.rank(app, "17", counts=saved(tmp_path, histogram(*ROWS[:2], total=False) + ending))
    assert {row.name: row.count for row in ranking.rows} == {
        "byte[]": 1000,
        "a.Pair": 2000,
        "a.Big": None,
        "a.Unused": None,
    }
    assert "cut off" in ranking.notes[-1]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "it is empty"),
        ("4711:\njava.io.IOException: No such process\n", "it starts with 'java.io.IOException"),
        (histogram(*ROWS) * 2, "it holds 2 histograms; choose with --histogram N"),
        (histogram(*ROWS).replace("2000", "2,000"), "line 5 is not a row"),
    ],
    ids=["empty", "failed jcmd", "two in one", "edited"],
)
def test_what_is_no_histogram(tmp_path, app, text, cause):
    message = failure("report", app, "--counts", saved(tmp_path, text))
    assert "histogram.txt: " in message
    assert cause in message


@pytest.mark.parametrize("vm", ["8", "11", "17", COMPACT])
def test_counts_from_a_running_jvm(tmp_path, vm):
    (tmp_path / "Hoard.java").write_text(PROGRAM)
    classes, tools, dump = (
        javac(8, [tmp_path / "Hoard.java"], tmp_path / "out"),
        home_for(vm) / "bin",
        tmp_path / "x.hprof",
    )
    command = [tools / "java", *jvm_flags(vm), "-cp", classes, "Hoard"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as jvm:
        jvm.stdout.readline()
        texts = run(tools / "jcmd", jvm.pid, "GC.class_histogram"), run(tools / "jmap", "-histo:live", jvm.pid)
        run(tools / "jcmd", jvm.pid, "GC.heap_dump", dump)
    for text in texts:
        ranking = li.rank(classes, vm, counts=saved(tmp_path, text))
        assert ranking.total.bytes == (int(text.split()[-1]),)
        assert len(ranking.notes) == 1
    packed = tmp_path / "x.hprof.gz"
    packed.write_bytes(gzip.compress(dump.read_bytes(), 1))
    for counts in (tmp_path / "histogram.txt", dump, packed):
        item = li.rank(classes, vm, counts=counts, include="Hoard*").rows[0]
        assert (item.name, item.count, item.bytes) == ("Hoard$Item", 5000, (80_000 if vm == COMPACT else 120_000,))
