"""The forms that a dump comes in, and the ways in which it can be broken."""

import gzip
import lzma
import os
import random
import struct
import subprocess
import sys
import tarfile

import pytest

import layoutinspect as li
from tests.support.cli import cli, cli_json, failure
from tests.support.hprofwriter import Hprof, record, small_heap
from tests.support.outside import run

pytest.importorskip("numba", reason="needs the extra [heapdump]")


def counts(path, status=0):
    [entry] = cli_json("heapdump", "stats", path, "--vm", "17", status=status)
    return {each["name"]: (each["count"], each["bytes"]) for each in entry["classes"]}


def saved(tmp_path, data):
    (tmp_path / "app.hprof").write_bytes(data)
    return tmp_path / "app.hprof"


def in_members(data):
    return b"".join(gzip.compress(data[at : at + 100]) for at in range(0, len(data), 100))


@pytest.mark.parametrize("id_size", [4, 8])
@pytest.mark.parametrize("pack", [bytes, gzip.compress, in_members])
@pytest.mark.parametrize("form", [{}, {"per_segment": 1}, {"per_segment": None}, {"classes_last": True}], ids=str)
def test_every_form_gives_the_same_counts(tmp_path, id_size, pack, form):
    found = counts(saved(tmp_path, pack(small_heap(id_size=id_size).bytes(**form))))
    assert (found["a.Node"], found["a.Node[]"], found["int[]"]) == ((10, 320), (1, 56), (1, 32))


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    """Several windows and shares long, with the version's string far behind its array, and the classes last."""
    heap = Hprof(version=None)
    version = heap.array("B", b"11.0.2")
    node = heap.define("a/Node", "J id")
    for at in range(72):
        heap.array("B", bytes([at % 2]) * (1_000_000 + at % 3))
        for _ in range(500):
            heap.instance(node, at)
    heap.define("java/lang/VersionProps", statics=[("L java_version", heap.string("", version))], boot=True)
    return heap.save(tmp_path_factory.mktemp("large") / "large.hprof", per_segment=700, classes_last=True)


@pytest.mark.parametrize("packed", [False, True])
def test_a_dump_of_many_windows(large, tmp_path, packed):
    path = saved(tmp_path, gzip.compress(large.read_bytes(), 1)) if packed else large
    steps = []
    [stats] = li.dump_stats(path, progress=lambda *step: steps.append(step))
    assert stats.complete
    assert stats.vm.spec == "11"
    found = {each.name: (each.count, each.bytes) for each in stats.classes}
    assert found["a.Node"] == (36_000, 36_000 * 24)
    assert found["byte[]"] == (73, 24 + 24 * 1_000_016 + 48 * 1_000_024)
    assert packed or len(steps) > 10
    assert steps[-1] == (path.stat().st_size,) * 2
    [duplicates] = li.dump_duplicates(path)
    assert [(each.name, each.groups, each.duplicates) for each in duplicates.classes] == [
        ("byte[]", 6, 66),
        ("a.Node", 72, 72 * 499),
    ]


def test_one_record_whose_objects_start_in_a_later_window(tmp_path):
    heap = small_heap()
    heap.class_dumps += heap.objects[-1:] * 100_000  # roots
    assert counts(heap.save(tmp_path / "app.hprof", per_segment=None))["a.Node"] == (10, 320)


@pytest.mark.parametrize("per_segment", [3, None])
def test_a_cut_anywhere_is_noticed(tmp_path, per_segment):
    whole, nodes = small_heap().bytes(per_segment), []
    for size in [*range(31, len(whole) - 12, 17), *range(len(whole) - 12, len(whole))]:
        [stats] = li.dump_stats(saved(tmp_path, whole[:size]), "17")
        assert "cut off" in stats.problems[0].cause, size
        nodes.append(sum(each.count for each in stats.classes if each.name == "a.Node"))
    assert nodes == sorted(nodes)
    assert set(nodes) == set(range(11))


@pytest.mark.parametrize("command", ["stats", "estimates", "duplicates"])
def test_a_cut_off_dump_is_reported_and_fails(tmp_path, command):
    result = cli("heapdump", command, saved(tmp_path, small_heap().bytes()[:-20]), status=2)
    assert "This is not the whole heap" in result.stdout
    assert result.stderr.count("app.hprof: it is cut off") == 1


def test_an_array_that_is_cut_off_is_not_counted(tmp_path):
    heap = small_heap()
    heap.array("J", bytes(3_000_000))
    for pack in (bytes, gzip.compress):
        found = counts(saved(tmp_path, pack(heap.bytes()[:-100])), status=2)
        assert "long[]" not in found
        assert found["a.Node"] == (10, 320)


def test_broken_compression(tmp_path):
    heap = small_heap()
    heap.array("B", random.Random(1).randbytes(500_000))
    packed = gzip.compress(heap.bytes())
    assert counts(saved(tmp_path, packed[:-1000]), status=2)["a.Node"] == (10, 320)
    wrong_sum = packed[:-8] + bytes(4) + packed[-4:]
    assert "compressed data is damaged" in failure("heapdump", "stats", saved(tmp_path, wrong_sum))


def test_a_segment_whose_length_was_never_written(tmp_path):
    heap = small_heap()
    head = heap.bytes()[: 31 + len(b"".join(heap.names))]
    path = saved(tmp_path, head + record(0x1C) + b"".join(heap.class_dumps + heap.objects))
    assert counts(path, status=2)["a.Node"] == (10, 320)


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (b"\x21" + struct.pack(">QIQI", 8, 0, 8, 0xFFFFFFFF), "length does not fit"),
        (b"\x22" + struct.pack(">QIIQ", 8, 0, 0xFFFFFFFF, 8), "length does not fit"),
        (b"\x23" + struct.pack(">QIIB", 8, 0, 0x7FFFFFFF, 11), "length does not fit"),
        (b"\x20" + bytes(64) + b"\xff\xff", "length does not fit"),
        (b"\x23" + struct.pack(">QIIB", 8, 0, 0, 99), "no known type"),
        (b"\x77", "no known kind"),
    ],
)
def test_a_corrupt_record_is_located(tmp_path, bad, cause):
    heap = small_heap()
    heap.objects.append(bad)
    path = heap.save(tmp_path / "app.hprof")
    message = failure("heapdump", "stats", path)
    assert f"damaged at byte {path.stat().st_size - 9 - len(bad):,}" in message
    assert cause in message
    assert counts(path, status=2)["a.Node"] == (10, 320)


def test_a_bad_class_does_not_hide_the_rest(tmp_path):
    heap = small_heap()
    heap.instance(0x777)
    heap.instance(heap.define("a/Orphan", superclass=0x999))
    heap.instance(heap.define("a/Loop", superclass=heap.next_address))
    path = heap.save(tmp_path / "app.hprof")
    message = failure("heapdump", "stats", path)
    assert "<class 0x777>: the dump does not describe the class" in message
    assert "a.Orphan: the dump does not describe a superclass" in message
    assert "a.Loop: its superclasses form a cycle" in message
    assert counts(path, status=2)["a.Node"] == (10, 320)


def test_too_many_array_types(tmp_path):
    heap = Hprof()
    for class_id in range(1, 50_002):
        heap.references(class_id, [])
    assert "app.hprof: it has objects of more than" in failure("heapdump", "stats", heap.save(tmp_path / "app.hprof"))


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "not a heap dump"),
        (b"PK\3\4", "it is a zip archive; unpack it, or pipe `unzip -p"),
        (b"\x28\xb5\x2f\xfd", "zstd -dc"),
        (lzma.compress(b"JAVA PROFILE"), "xz -dc"),
        (gzip.compress(tarfile.TarInfo("app.hprof").tobuf(), mtime=0), "it is a tar.gz archive"),
        (b"JAVA PROFILE 1.0", "cut off inside its header"),
        (b"JAVA PROFILE 1.0.3\0" + bytes(12), "Android"),
        (b"JAVA PROFILE 1.0.2\0" + bytes(12), "identifiers have 0 bytes"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_what_is_no_dump(tmp_path, data, cause):
    assert cause in failure("heapdump", "stats", saved(tmp_path, data))


@pytest.mark.parametrize("piece", [b"password=hunter2\0\0\x21", b"password=hunter2\n" * 9, b"1: 2 3 hunter2\nmore"])
def test_a_later_piece_of_a_split_dump_stays_secret(tmp_path, piece):
    (tmp_path / "xab").write_bytes(piece)
    for command in (("heapdump", "stats"), ("heapdump", "duplicates"), ("report", "Object", "--counts")):
        said = cli(*command, tmp_path / "xab", status=2).output
        assert "xab: " in said
        assert "hunter2" not in said


@pytest.mark.parametrize(
    ("command", "data"),
    [
        ("heapdump stats -", small_heap().bytes()),
        ("heapdump estimates --vm -Xmx40g /dev/stdin", gzip.compress(small_heap().bytes())),
        ("report Object --counts -", b"1: 10 320 a.Node\nTotal 10 320\n"),
    ],
    ids=["dump", "gzipped dump", "histogram"],
)
def test_a_pipe(tmp_path, command, data):
    arguments = sys.executable, "-m", "layoutinspect", *command.split()
    done = subprocess.run(arguments, input=data, capture_output=True, env=os.environ | {"TMPDIR": str(tmp_path)})
    assert done.returncode == 0, done.stderr
    assert b"a.Node" in done.stdout
    assert list(tmp_path.iterdir()) == []


def test_a_missing_file_and_a_folder(tmp_path):
    assert "gone.hprof: cannot read it" in failure("heapdump", "stats", tmp_path / "gone.hprof")
    assert "not a regular file" in failure("heapdump", "duplicates", tmp_path)


def test_a_dump_stands_in_for_a_histogram(tmp_path):
    path = small_heap().save(tmp_path / "any name")
    rows = li.rank("Object", counts=path).rows
    assert ("a.Node", 10, (320,)) in [(row.name, row.count, row.bytes) for row in rows]
    assert {row.estimated for row in rows if row.name.endswith("[]")} == {False}


def test_too_many_fields_are_refused(tmp_path):
    heap, above = Hprof(), None
    for at in range(1000):
        above = heap.define(f"a/C{at}", *["I x"] * (0 if at else 20_001), superclass=above)
        heap.fields[above] = []  # which only instances need
    assert "more than 20,000,000 fields" in failure("heapdump", "stats", heap.save(tmp_path / "app.hprof"))


@pytest.mark.parametrize("name", ["[L;", "[", "", "[L[;"])
def test_a_name_that_is_no_type_counts_as_none(tmp_path, name):
    heap = Hprof()
    heap.references(array := heap.define(name), [0])
    [stats] = li.dump_stats(heap.save(tmp_path / "app.hprof"), "28 --enable-preview")
    assert f"<class {array:#x}>[]" in [each.name for each in stats.classes]


def test_a_read_only_install_caches_in_a_private_folder(tmp_path, monkeypatch):
    from layoutinspect.graph.compiled import _cache_folder

    usual, spare = tmp_path / "layoutinspect", tmp_path / f"layoutinspect-{os.geteuid()}"
    monkeypatch.setattr(os, "access", lambda path, _: path.is_relative_to(tmp_path))
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    assert (_cache_folder.__wrapped__(), usual.stat().st_mode & 0o777) == (str(usual), 0o700)
    usual.chmod(0o770)
    assert _cache_folder.__wrapped__() == str(spare)
    spare.rename(tmp_path / "elsewhere")
    spare.symlink_to(tmp_path / "elsewhere")
    with pytest.raises(PermissionError):
        _cache_folder.__wrapped__()


def test_with_nowhere_to_cache_the_compiled_code(tmp_path):
    homeless = os.environ | {
        "NUMBA_CACHE_LOCATOR_CLASSES": "UserProvidedCacheLocator",
        "NUMBA_CACHE_DIR": "/dev/null/x",
    }
    path = small_heap().save(tmp_path / "app.hprof")
    assert "a.Node" in run(sys.executable, "-m", "layoutinspect", "heapdump", "stats", path, env=homeless)


def test_without_the_extra(tmp_path):
    def without(*arguments):
        code = "import sys; sys.modules.update(numba=None, numpy=None, isal=None)\n"
        code += "from layoutinspect import *; from layoutinspect.cli.main import main; main()"
        return subprocess.run([sys.executable, "-c", code, *arguments], capture_output=True, text=True)

    refused = without("heapdump", "stats", small_heap().save(tmp_path / "app.hprof"))
    assert refused.returncode == 2
    assert "pip install numba isal" in refused.stderr
    (tmp_path / "counts.txt").write_text("1: 2 48 java.lang.String\nTotal 2 48\n")
    assert without("heapdump", "estimates", tmp_path / "counts.txt").returncode == 0
    assert "heapdump" in without("--help").stdout
