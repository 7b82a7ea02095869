"""`heapdump retained` on dumps assembled in code."""

import gzip
import os
import random
import struct
import tempfile

import pytest

import layoutinspect as li
from layoutinspect.workspace import Workspace
from tests.support.cli import cli, cli_json, failure
from tests.support.hprofwriter import NODE, TYPES, Hprof, Nodes, record, small_heap

pytest.importorskip("numba", reason="needs the extra [heapdump]")


def reached(edges, roots, without=None):
    seen = {each for each in roots if each != without}
    queue = list(seen)
    for source in queue:
        new = set(edges[source]) - seen - {None, without}
        seen |= new
        queue += new
    return seen


def by_holder(result):
    return {each.holder: each.retained for each in result.holders if each.holder.startswith("a.")}


@pytest.mark.parametrize("seed", range(12))
def test_retained_sizes_are_those_of_brute_force(tmp_path, seed):
    from layoutinspect.dumps.opening import open_graph
    from layoutinspect.graph.retention import Retention

    chance = random.Random(seed)
    count, reach, filled = 300, chance.choice([3, 20, 300]), chance.uniform(0.45, 0.8)

    def target(source):
        return (source + chance.randint(-reach // 2, reach)) % count if chance.random() < filled else None

    edges = [[target(source) for _ in range(3)] for source in range(count)]
    roots = {f"root{number}": chance.randrange(count) for number in range(4)}
    heap = Nodes(id_size=chance.choice([4, 8]))
    heap.statics(**roots)
    chance.shuffle(heap.nodes(*edges).objects)
    path = heap.save(tmp_path / "a.hprof", per_segment=17, classes_last=seed % 3 == 0)
    live = reached(edges, roots.values())
    expected = {heap.at(each): NODE * len(live - reached(edges, roots.values(), each)) for each in live}

    with open_graph(path, Workspace()) as dumped:
        retention, vm = Retention(dumped.graph), Workspace((), "17").only_vm
        nodes = retention.reach.live(dumped.graph.instances("a.Node"))
        sizes = retention.tree.retained(dumped.weights(vm))[retention.tree.place[nodes]]
        assert dict(zip(dumped.graph.address[nodes].tolist(), sizes.tolist(), strict=True)) == expected

    [result] = li.dump_retained(path, "17", top=1000)
    assert result.garbage == NODE * (count - len(live))
    assert {(each.address, each.retained) for each in result.objects if each.name == "a.Node"} <= expected.items()
    for name in roots:
        others = [target for other, target in roots.items() if other != name]
        assert by_holder(result).get(f"a.App.{name}", 0) == NODE * len(live - reached(edges, others))
    for at, name in enumerate(["left", "right", "other"]):
        cut = [each[:at] + each[at + 1 :] for each in edges]
        assert by_holder(result).get(f"a.Node.{name}", 0) <= NODE * len(live - reached(cut, roots.values()))


def test_a_chain_is_counted_once_and_its_path_is_short(tmp_path):
    heap = Nodes()
    heap.statics(head=0)
    path = heap.nodes(*([number + 1] for number in range(999)), []).save(tmp_path / "a.hprof")
    [result] = li.dump_retained(path, "17")
    assert by_holder(result) == {"a.App.head": 1000 * NODE, "a.Node.left": 999 * NODE}
    assert li.RetainedClass("a.Node", 1000, 1000 * NODE, 1000 * NODE) in result.classes
    [last] = li.dump_retained(path, "17", at=heap.at(999))[0].objects
    assert (last.retained, last.path) == (NODE, "a.App.head > a.Node.left x 999")


def test_the_internals_of_a_collection_are_folded(tmp_path):
    heap = Hprof()
    item = heap.define("a/Item", "L payload")
    items = [heap.instance(item, heap.array("B", bytes(1008))) for _ in range(3)]
    array = heap.references(heap.define("[Ljava/lang/Object;", boot=True), items)
    items = heap.instance(heap.define("java/util/ArrayList", "L elementData", boot=True), array)
    heap.define("a/App", statics=[("L items", items)])
    path = heap.save(tmp_path / "a.hprof")
    [result] = li.dump_retained(path, "17")
    assert by_holder(result) == {"a.App.items": 16 + 32 + 3 * 1040, "a.Item.payload": 3 * 1024}
    assert not [each for each in result.holders if each.holder.startswith("java.util")]
    paths = {each.name: each.path for each in result.objects if each.retained > 1000}
    assert paths == {
        "java.lang.Class": "class a.App",
        "java.util.ArrayList": "a.App.items",
        "a.Item": "a.App.items[*]",
        "byte[]": "a.App.items[*] > a.Item.payload",
    }
    for at, objects, retained, names in [
        ("a.Item.payload", 3, 3072, {"byte[]"}),
        ("Item", 3, 3120, {"a.Item", "byte[]"}),
        (hex(array), 1, 3152, {"java.lang.Object[]", "a.Item", "byte[]"}),
    ]:
        [below] = li.dump_retained(path, "17", at=at)
        assert (below.at.objects, below.at.retained, below.total) == (objects, retained, result.total)
        assert {each.name for each in below.classes} == {each.name for each in below.objects} == names
    for at, message in [("a.Items", 'did you mean "a.Item"'), ("0x10", "no object has this address")]:
        with pytest.raises(li.InputError, match=message):
            li.dump_retained(path, at=at)


def test_a_weaker_reference_counts_only_where_no_stronger_one_leads(tmp_path):
    heap = Nodes()
    base = heap.define("java/lang/ref/Reference", "L referent", boot=True)
    kinds = {
        name: heap.define(f"java/lang/ref/{name}Reference", superclass=base, boot=True)
        for name in ("Soft", "Weak", "Final")
    }
    held = [("Weak", 0), ("Soft", 1), ("Weak", 1), ("Weak", 3), ("Final", 4)]
    statics = [(f"L r{at}", heap.instance(kinds[kind], heap.at(node))) for at, (kind, node) in enumerate(held)]
    heap.define("a/App", statics=[("L strong", heap.at(0)), *statics])
    [result] = li.dump_retained(heap.nodes([], [2, 0], [], [], [3], [0]).save(tmp_path / "a.hprof"), "17")
    assert result.kept_only_by == {"soft": 2 * NODE, "weak": NODE, "finalizer": NODE, "phantom": 0}
    assert result.garbage == NODE
    assert (by_holder(result)["a.App.strong"], by_holder(result)["a.App.r1"]) == (NODE, 16 + 2 * NODE)
    assert "a.App.r1 > (soft reference)" in [each.path for each in result.objects]


def test_an_object_keeps_the_loader_of_its_class(tmp_path):
    heap = Hprof()
    loader = heap.instance(heap.define("a/Loader", "L bytes"), heap.array("B", bytes(50_000)))
    plugin = heap.instance(heap.define("b/Plugin", loader=loader))
    heap.define("a/App", statics=[("L plugin", plugin)])
    [result] = li.dump_retained(heap.save(tmp_path / "a.hprof"), "17")
    assert by_holder(result)["a.App.plugin"] > 50_000
    assert "a.App.plugin > <class> > <loader> > a.Loader.bytes" in [each.path for each in result.objects]


def test_sizes_beyond_four_gigabytes(tmp_path):
    heap, path, size = Hprof(), tmp_path / "a.hprof", 3 << 30
    arrays = [heap.address(), heap.address()]
    heap.define("a/App", statics=[("L arrays", heap.references(heap.define("[[J"), arrays))])
    with path.open("wb") as file:  # sparse
        file.write(heap.bytes().removesuffix(record(0x2C)))
        for address in arrays:
            head = b"\x23" + heap.values("LIIB", address, 0, size // 8, TYPES["J"])
            file.write(struct.pack(">BII", 0x1C, 0, len(head) + size) + head)
            file.seek(size, os.SEEK_CUR)
        file.write(record(0x2C))
    assert by_holder(li.dump_retained(path, "17")[0]) == {"a.App.arrays": 24 + 2 * (16 + size)}


def test_a_dangling_reference_makes_the_result_partial(tmp_path):
    heap = Nodes()
    heap.statics(head=0)
    [result] = li.dump_retained(heap.nodes([7]).save(tmp_path / "a.hprof"))
    assert not result.complete
    assert "dangling references (1), such as a.Node.left of the a.Node" in result.rests_on[0].text


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_cut_dump_is_refused(tmp_path, pack):
    path, whole = tmp_path / "a.hprof", pack(small_heap().bytes())
    path.write_bytes(whole)
    steps = []
    assert li.dump_retained(path, progress=lambda done, total: steps.append(done / total))[0].complete
    assert steps == sorted(steps)
    assert steps.index(1) == len(steps) - 1 > 5
    path.write_bytes(whole[:-12])
    with pytest.raises(li.InputError, match=r"a\.hprof: it is cut off"):
        li.dump_retained(path)


def test_a_damaged_dump_is_weighed_or_refused(tmp_path):
    chance, path, whole, refused = random.Random(1), tmp_path / "a.hprof", small_heap().bytes(), 0
    for _ in range(150):
        damaged = bytearray(whole)
        for _ in range(chance.randint(1, 3)):
            damaged[chance.randrange(31, len(whole))] = chance.choice(
                [0, 1, 2, 8, 0x21, 0x22, 0xFF, chance.randrange(256)]
            )
        path.write_bytes(damaged)
        try:
            li.dump_retained(path, "17")
        except li.InputError:
            refused += 1
    assert 10 < refused < 140


def test_large_columns_are_files_that_leave_nothing_behind(tmp_path, monkeypatch):
    from layoutinspect.graph import columns

    path, folder = small_heap().save(tmp_path / "a.hprof"), tmp_path / "scratch"
    [in_memory] = li.dump_retained(path)
    monkeypatch.setattr(columns, "LARGE", 1)
    monkeypatch.setattr(columns, "STRETCH", 3)
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    with pytest.raises(li.InputError, match=r"not enough memory or room in .*scratch"):
        li.dump_retained(path)
    folder.mkdir()
    [mapped] = li.dump_retained(path)
    assert (mapped.holders, mapped.classes, mapped.objects) == (in_memory.holders, in_memory.classes, in_memory.objects)
    assert not list(folder.iterdir())


def test_the_command(tmp_path):
    heap = Nodes()
    heap.statics(head=0)
    path = heap.nodes([1], [], []).save(tmp_path / "a.hprof")
    narrow, wide = cli_json("heapdump", "retained", path, "--vm", "17", "--vm", "17 -Xmx40g", "--at", "App.head")
    assert narrow["holders"] == [{"holder": "a.App.head", "retained": 48}, {"holder": "a.Node.left", "retained": 24}]
    assert wide["classes"] == [{"name": "a.Node", "count": 2, "bytes": 80, "retained": 80}]
    first = {"class": "a.Node", "address": heap.at(0), "bytes": 24, "retained": 48, "path": "a.App.head"}
    assert (narrow["objects"][0], narrow["garbage"]) == (first, 24)
    for format in ("text", "markdown", "html", "csv"):
        assert "a.App.head" in cli("heapdump", "retained", path, "--format", format).stdout
    assert "it is garbage" in failure("heapdump", "retained", path, "--at", hex(heap.at(2)))
