"""`heapdump diff`."""

import pytest

import layoutinspect as li
from tests.support.cli import cli, cli_json, failure
from tests.support.hprofwriter import NODE, Nodes


def chains(path, cache, queue):
    pytest.importorskip("numba", reason="needs the extra [heapdump]")
    heap = Nodes()
    heap.statics(cache=0, queue=cache)
    ends = (cache - 1, cache + queue - 1)
    return heap.nodes(*([] if at in ends else [at + 1] for at in range(cache + queue))).save(path)


def histogram(strings, run):
    return f"""
   1:  {strings}  {24 * strings}  java.lang.String (java.base@21.0.2)
   2:  10  160  a.App$$Lambda/0x00007f00000{run}a000
Total  {strings + 10}  {24 * strings + 160}
"""


def test_dumps_tell_the_holder_that_grew(tmp_path):
    old, new = chains(tmp_path / "old.hprof", 10, 30), chains(tmp_path / "new.hprof", 110, 20)
    [entry] = cli_json("heapdump", "diff", old, new)
    assert entry["change"] == 90 * NODE
    assert entry["classes"] == [{"name": "a.Node", "count": 90, "bytes": 90 * NODE}]
    assert entry["holders"][0] == {"holder": "a.App.cache", "retained": 100 * NODE}
    assert entry["holders"][-1] == {"holder": "a.App.queue", "retained": -10 * NODE}
    assert "The heap shrank by 2,160 bytes" in cli("heapdump", "diff", new, old).stdout
    assert li.dump_diff(old, new, "17 -Xmx40g").change == 90 * 40


def test_histograms_of_two_runs_differ_only_in_what_grew(tmp_path):
    (log := tmp_path / "gc.log").write_text(histogram(100, 1) + histogram(350, 2))
    [entry] = cli_json("heapdump", "diff", log, log, "--histogram", "1", "--histogram", "-1")
    assert (entry["change"], entry["holders"]) == (6000, None)
    assert entry["classes"] == [{"name": "java.lang.String", "count": 250, "bytes": 6000}]
    assert "--histogram" in failure("heapdump", "diff", log, log)


def test_a_change_of_vm_is_said_beside_the_change(tmp_path):
    (old := tmp_path / "old.txt").write_text(histogram(100, 1))
    diff = li.dump_diff(old, chains(tmp_path / "new.hprof", 5, 5))
    assert diff.holders is None
    assert li.Caveat("assumed", 'The change includes that from VM "21" to VM "17".') in diff.rests_on


def test_a_cut_dump_gives_no_change(tmp_path):
    old, new = chains(tmp_path / "old.hprof", 10, 30), chains(tmp_path / "new.hprof", 110, 20)
    new.write_bytes(new.read_bytes()[:-300])
    assert "new.hprof" in failure("heapdump", "diff", old, new)
