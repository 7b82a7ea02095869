"""`heapdump advise` on dumps assembled in code."""

import gc
import random
import subprocess
import sys

import pytest

import layoutinspect as li
from tests.support.cli import cli, cli_json, failure
from tests.support.hprofwriter import Hprof
from tests.support.outside import SAMPLES

pytest.importorskip("numba", reason="needs the extra [heapdump]")

N = 500
WIDE = 1 << 40


class App(Hprof):
    def __init__(self):
        super().__init__(step=64)
        self.array_class = self.define("[Ljava/lang/Object;", boot=True)

    def keeping(self, tmp_path, objects):
        self.define("a/App", statics=[("L all", self.references(self.array_class, objects))])
        return self.save(tmp_path / "app.hprof")


def rows(tmp_path, fields, values, heap=None):
    """A dump of instances of `a.Row`, which differ in a field that is added."""
    heap = heap or App()
    row = heap.define("a/Row", "J id", *fields)
    return heap.keeping(tmp_path, [heap.instance(row, WIDE + at, *values(at)) for at in range(N)])


def advice(dump, **options):
    [result] = li.dump_advice(dump, **options)
    return {(each.kind, each.holder): each.saving for each in result.advice if each.kind != "vm-flag"}


def test_an_edit_that_frees_no_bytes_is_no_advice(tmp_path):
    assert advice(rows(tmp_path, ["I count"], lambda at: [at])) == {}


def test_edits_that_only_together_free_bytes_are_one_item(tmp_path):
    [entry] = cli_json("heapdump", "advise", rows(tmp_path, ["I x", "I y"], lambda at: [at, -at]))
    [item] = [each for each in entry["advice"] if each["holder"]]
    assert (item["kind"], item["holder"], item["saving"]) == ("narrow-field", "a.Row.x", 8 * N)
    assert item["together_with"] == [{"kind": "narrow-field", "holder": "a.Row.y"}]
    assert "a.Row.y" in item["text"]


def test_an_edit_that_makes_room_for_another_is_offered_with_it(tmp_path):
    heap = App()
    long = heap.define("java/lang/Long", "J value", boot=True)
    dump = rows(tmp_path, ["L box", "J x"], lambda at: [heap.instance(long, at), at % 9], heap)
    [result] = li.dump_advice(dump, "17")
    found = [(each.kind, each.saving, each.together_with) for each in result.advice if each.holder]
    assert found == [("narrow-field", 24 * N, (li.Companion("boxed", "a.Row.box"),)), ("boxed", 16 * N, ())]
    assert result.saving_in_code == 24 * N


def test_edits_that_free_the_same_bytes_count_once(tmp_path):
    [result] = li.dump_advice(rows(tmp_path, ["I x", "I y"], lambda at: [0, 7]))
    assert [each.saving for each in result.advice if each.holder] == [8 * N, 8 * N]
    assert result.saving_in_code == 8 * N


@pytest.mark.parametrize(
    ("field", "ends", "narrowest"),
    [
        ("J x", (-128, 127), "byte"),
        ("J x", (-129, 0), "short"),
        ("J x", (1, 32768), "int"),
        ("J x", (1, 1 << 31), None),
        ("D x", (0.5, float("inf")), "float"),
        ("D x", (0.5, 0.1), None),
        ("D x", (0.5, 2.0**200), None),
    ],
)
def test_the_narrowest_type(tmp_path, field, ends, narrowest):
    [result] = li.dump_advice(rows(tmp_path, [field], lambda at: [ends[at % 2]]))
    told = [each.text.partition("Declare it ")[2].partition(",")[0] for each in result.advice if each.holder]
    assert told == ([narrowest] if narrowest else [])


def test_garbage_tells_nothing_about_a_field(tmp_path):
    heap = App()
    row = heap.define("a/Row", "J id", "J x")
    heap.instance(row, 0, WIDE)
    dump = heap.keeping(tmp_path, [heap.instance(row, WIDE + at, 5) for at in range(N)])
    assert advice(dump) == {("constant-field", "a.Row.x"): 8 * N}


@pytest.mark.parametrize("names", [[f"p{at}" for at in range(7)], ["pad0", "_padding"]])
def test_padding_is_left_alone(tmp_path, names):
    [result] = li.dump_advice(rows(tmp_path, [f"J {each}" for each in names], lambda at: [0] * len(names)))
    assert result.saving_in_code == 0
    assert any("a.Row" in each and "padded" in each for each in result.notes)


def test_a_copy_that_something_else_keeps_is_not_freed(tmp_path):
    heap = App()
    arrays = [heap.array("I", [1, 2]) for _ in range(N)]
    heap.objects += [b"\xff" + heap.value("L", each) for each in arrays[-100:]]
    dump = rows(tmp_path, ["L data"], lambda at: [arrays[at]], heap)
    assert advice(dump) == {("duplicate", "a.Row.data"): 24 * (N - 100)}


def test_an_object_that_is_known_by_its_identity_is_not_shared(tmp_path):
    heap = App()
    reference = heap.define("java/lang/ref/Reference", "L referent", boot=True)
    weak = heap.define("java/lang/ref/WeakReference", superclass=reference, boot=True)
    owner = heap.define("a/Owner", "L key")
    keys = [heap.array("I", [1]) for _ in range(N)]
    owners = [heap.instance(owner, each) for each in keys]
    assert advice(heap.keeping(tmp_path, owners + [heap.instance(weak, each) for each in keys])) == {}


@pytest.mark.parametrize("seed", range(4))
def test_sharing_frees_what_brute_force_does(tmp_path, seed):
    chance, heap = random.Random(seed), App()
    pair, children, shapes = heap.define("a/Pair", "L left", "L right"), {}, {0: None}
    for _ in range(4 * N):
        earlier = [0] * (len(children) // 2 + 1) + list(children)
        both = chance.choice(earlier), chance.choice(earlier)
        made = heap.instance(pair, *both)
        children[made], shapes[made] = both, tuple(shapes[each] for each in both)
    roots = chance.sample(sorted(children), 2 * N)

    def reached(starts):
        found = set(starts) - {0}
        return found and found | reached(each for parent in found for each in children[parent])

    [result] = li.dump_advice(heap.keeping(tmp_path, roots))
    live = reached(roots)
    # Each of the three holders keeps its own one of each value, so up to three copies of one stay.
    most = 24 * (len(live) - len({shapes[each] for each in live}))
    twice = len({shapes[each] for each in live if sum(shapes[other] == shapes[each] for other in live) > 1})
    assert most - 2 * 24 * twice <= result.saving_in_code <= most
    assert result.saving_in_code > most / 2


def test_what_cannot_change_is_priced_apart_from_what_can(tmp_path):
    heap = App()
    long, cell = heap.define("java/lang/Long", "J value", boot=True), heap.define("a/Cell", "I value")
    made = [heap.instance(*each) for _ in range(N) for each in ((long, WIDE), (cell, 7))]
    [result] = li.dump_advice(heap.keeping(tmp_path, made))
    [item] = [each for each in result.advice if each.kind == "duplicate"]
    assert item.saving == (24 + 16) * (N - 1)
    assert f"must first make a copy. Sharing only the strings and boxes saves {24 * (N - 1):,} bytes." in item.text


def test_a_cycle_and_a_long_chain(tmp_path):
    heap = App()
    link, first = heap.define("a/Link", "L next"), heap.next_address
    for at in range(50_000):
        heap.instance(link, first + (at + 1) % 50_000 * heap.step)
    assert advice(heap.keeping(tmp_path, [first])) == {}


@pytest.mark.parametrize("format", ["text", "json", "csv", "markdown", "html"])
def test_contents_are_printed_only_if_asked_for(tmp_path, format):
    heap = App()
    fields = ["L name", "J pin", "J code", "I other"]
    dump = rows(tmp_path, fields, lambda at: [heap.string("hunter2"), 987654321, 731 + at % 2, at << 20], heap)
    quiet, told = (cli("heapdump", "advise", dump, "--format", format, *more).stdout for more in ([], ["--values"]))
    assert "a.Row.pin" in quiet
    assert [(each in quiet, each in told) for each in ("hunter2", "987654321", "731 to 732")] == [(False, True)] * 3


def test_a_sanitised_dump(tmp_path):
    heap = App()
    [result] = li.dump_advice(rows(tmp_path, ["L name"], lambda at: [heap.string("\0" * (at % 30))], heap))
    assert (result.saving_in_code, result.rests_on[0].kind) == (0, "partial")
    heap = App()
    integer = heap.define("java/lang/Integer", "I value", boot=True)
    assert "sanitised" in failure(
        "heapdump", "advise", heap.keeping(tmp_path, [heap.instance(integer) for _ in range(N)])
    )


def test_a_cut_dump_is_refused(tmp_path):
    dump = rows(tmp_path, ["J x"], lambda at: [0])
    dump.write_bytes(dump.read_bytes()[:-500])
    assert "app.hprof" in failure("heapdump", "advise", dump)


def test_a_collection_with_other_fields_is_passed_over(tmp_path):
    heap = App()
    odd = heap.define("java/util/ArrayList", "L array", "I size", boot=True)
    [result] = li.dump_advice(heap.keeping(tmp_path, [heap.instance(odd)]))
    assert any("java.util.ArrayList has no reference field elementData" in each for each in result.notes)


def test_progress_reaches_its_end(tmp_path):
    calls = []
    li.dump_advice(rows(tmp_path, [], lambda at: []), progress=lambda *call: calls.append(call))
    assert calls == sorted(calls)
    assert calls[-1][0] == calls[-1][1]


def plugin(*classes):
    class Plugin:
        @li.hookimpl
        def layoutinspect_advisers(self):
            return classes

    return [Plugin()]


def test_a_plugin_adds_a_collection_and_a_kind(tmp_path):
    class Bag(li.CollectionModel):
        classes, size, array = ("a.Row",), "used", "items"

    class NoIds(li.Adviser):
        name = "no-ids"

        def propose(self, survey, vm):
            return [li.Proposal(survey.fields[0].member, "It is an id.", "Drop it.", becomes="")]

    heap = App()
    dump = rows(tmp_path, ["I used", "L items"], lambda at: [2, heap.array("J", [at] * 10)], heap)
    found = advice(dump, plugins=plugin(Bag, NoIds))
    assert (found["oversized-collection", "a.App.all"], found["no-ids", "a.Row.id"]) == (64 * N, 8 * N)


def test_a_faulty_adviser_is_named(tmp_path):
    import numpy as np

    class Wild(li.Adviser):
        name = "wild"

        def propose(self, survey, vm):
            yield li.Proposal(None, "", "", redirects=[li.Redirect(np.array([1 << 30]), np.array([0]))])

    with pytest.raises(li.PluginError, match="the plugin Plugin raised IndexError"):
        advice(rows(tmp_path, [], lambda at: []), plugins=plugin(Wild))


@pytest.mark.parametrize(
    ("arguments", "unwanted"), [(["show", SAMPLES / "layout" / "Order.class"], "advice.kinds"), (["plugins"], "numba")]
)
def test_other_commands_do_not_pay_for_advice(arguments, unwanted):
    code = "import atexit, sys; atexit.register(lambda: print(*sys.modules)); "
    code += "from layoutinspect.cli.main import main; main()"
    modules = subprocess.run(
        [sys.executable, "-c", code, *arguments], capture_output=True, text=True, check=True
    ).stdout
    assert ("layoutinspect.cli.main" in modules, unwanted in modules) == (True, False)


def test_nothing_of_a_dump_outlives_its_results(tmp_path):
    def censuses():
        gc.collect()
        return sum(type(each).__name__ == "Census" for each in gc.get_objects())

    before = censuses()
    li.dump_report(rows(tmp_path, [], lambda at: []))
    assert censuses() == before
