import pytest
from layoutinspect_plugins import colours, free_list, handles, marks, openj9, semispace, size_classes

import layoutinspect as li
from layoutinspect.hotspot.garbage_first import Regions
from layoutinspect.hotspot.generational import Generational
from layoutinspect.testing import check_plugin, check_policy
from tests.support.cli import cli, cli_json, failure
from tests.support.outside import ROOT


@pytest.mark.parametrize("plugin", [colours, free_list, handles, marks, openj9, semispace, size_classes])
def test_our_plugins_keep_the_contract(plugin):
    check_plugin(plugin)
    assert plugin.__name__ in cli("plugins").stdout


@pytest.mark.parametrize("collector", [Generational, Regions])
def test_hotspots_collectors_keep_it_too(collector):
    assert len(check_policy(collector)) == 9


class Rootless(semispace.Semispace):
    name = "rootless"

    def collect(self, full):
        self.space.compact(self.heap.trace(self.heap.roots()[1:]))


class Shallow(semispace.Semispace):
    name = "shallow"

    def collect(self, full):
        self.heap.trace(roots := self.heap.roots())
        self.space.compact(roots)


class Barrierless(Generational):
    name = "barrierless"

    def write_barrier(self, holder, slot):
        pass


class HeaderCards(Generational):
    """Right for fields, and wrong for the far end of an array."""

    name = "header-cards"

    def write_barrier(self, holder, slot):
        super().write_barrier(holder, holder if slot - holder > 512 else slot)


class Scribbling(semispace.Semispace):
    """Takes the header's third byte for its mark bits."""

    name = "scribbling"

    def collect(self, full):
        for address in self.heap.trace(self.heap.roots()):
            self.heap.memory.store(address + 2, 1, 0xFF)
        super().collect(full)


class Guessing(semispace.Semispace):
    name = "guessing"

    def collect(self, full):
        self.space.compact(self.heap.trace([self.heap.start + 8]))


class Greedy(semispace.Semispace):
    name = "greedy"

    def overflow(self, size):
        return self.space.start


class Wordy(semispace.Semispace):
    name = "wordy"

    def metrics(self):
        return {"pause": "short"}


class Unmarked(marks.Lilliput2Mark):
    name = "unmarked"

    def states(self):
        return {"unlocked": li.WordLayout(1, 1, (li.Bits("class", 13, 19),))}


class Overlapping(free_list.FirstFit):
    name = "overlapping"

    def allocate(self, size):
        return super().allocate(size - 8 if size > 16 else size)


class Misaligned(free_list.FirstFit):
    name = "misaligned"

    def allocate(self, size):
        return super().allocate(size + 8) + 4


class Outside(free_list.FirstFit):
    name = "outside"

    def allocate(self, size):
        return 64


class Leaking(free_list.FirstFit):
    name = "leaking"

    def free(self, address, size):
        super().free(address, size // 16 * 8 or size)


class Forgetful(handles.Handles):
    name = "forgetful"

    def relocate(self, pointer, address):
        return pointer


class Crowded(li.MarkFormat):
    name = "crowded"

    def states(self):
        return {"unlocked": li.WordLayout(1, 1, (li.Bits("hash", 4, 31), li.Bits("age", 3, 4)))}


class Fussy(li.HotSpotMark):
    name = "fussy"

    def check(self, vm):
        raise li.VMError("it is too fussy")


class Inventive(free_list.FirstFit):
    name = "inventive"
    kind = "anything"


@pytest.mark.parametrize(
    ("policy", "fault"),
    [
        (Overlapping, "allocator policy overlapping.*overlaps memory in use"),
        (Misaligned, "not aligned to 8"),
        (Outside, "outside the heap"),
        (Leaking, "freed space does not come back"),
        (Forgetful, "access policy forgetful.*lost an object"),
        (Rootless, "collector policy rootless.*still reachable: it lost a root"),
        (Shallow, "collector policy shallow.*neither kept nor moved"),
        (Barrierless, "collector policy barrierless.*write barrier"),
        (HeaderCards, "collector policy header-cards.*write barrier"),
        (Scribbling, "scribbling.*identity hash changed"),
        (Guessing, "collector policy guessing.*has not given it"),
        (Greedy, "collector policy greedy.*overlaps memory in use"),
        (Wordy, "collector policy wordy.*must be a name and a number"),
        (Unmarked, "mark policy unmarked.*two bits called hashed"),
        (Crowded, "overlaps another"),
        (Fussy, "works on none.*too fussy"),
        (Inventive, "must extend one of .* keep its `kind`"),
    ],
)
def test_the_suite_finds_faults(policy, fault):
    with pytest.raises(li.PluginError, match=fault):
        check_policy(policy)


@pytest.mark.parametrize(
    ("base", "method"),
    [
        *((free_list.FirstFit, method) for method in ("__init__", "check", "allocate", "free")),
        *((handles.Handles, method) for method in ("__init__", "relocate")),
        *((openj9.OpenJ9, method) for method in ("accepts", "machine")),
        *((openj9.OpenJ9Placement, method) for method in ("place", "explain_gap")),
        *((Generational, method) for method in ("attach", "collect", "overflow", "write_barrier", "metrics")),
        (openj9.OpenJ9Header, "parts"),
        (li.HotSpotMark, "states"),
    ],
)
def test_a_crash_anywhere_is_a_plugin_error(base, method):
    def crash(*arguments):
        raise KeyError("oops")

    members = {"name": "crashing", "accepts": lambda self, base: base == "crashing", method: crash}
    with pytest.raises(li.PluginError, match="KeyError"):
        check_policy(type("Crashing", (base,), members))


@pytest.mark.parametrize(
    ("vm", "reason"),
    [
        ("17 -d32 +mark-biased", "8-byte word does not fit the 4-byte mark"),
        ("25 -XX:+UseCompactObjectHeaders +mark-biased", "no bits for one"),
        ("25 +lilliput2 +compact-mark", "does not fit"),
        ("17 +mark-sweep +bump", "cannot reuse the holes"),
        ("17 +size-classes -XX:+UseTLAB", "a TLAB holds objects of all sizes"),
        ("17 +coloured-pointers", "only references of 8 bytes"),
        ("17 +bump +free-list", "choose one"),
    ],
)
def test_impossible_combinations(vm, reason):
    assert reason in failure("show", "Object", "--vm", vm)


def test_other_headers_and_vms():
    entries = cli_json("show", "Integer", "byte[0]", "Boolean", "--vm", "25 +lilliput2", "--vm", "openj9")
    assert [[each["size"] for each in entry["classes"]] for entry in entries] == [[8, 8, 8], [16, 8, 16]]
    assert {entry["confidence"] for entry in entries} == {"unverified"}
    assert li.Heap("25 +mark-biased").new("Object").mark.word == 5


def test_a_plugin_from_a_file(tmp_path):
    sample = ROOT / "samples" / "plugin" / "source_order.py"
    assert "+source-order" in cli("show", "String", "--plugin", sample, "--vm", "17 +source-order").stdout
    (tmp_path / "bad.py").write_text("def oops(:")
    both = "--plugin", tmp_path / "bad.py", "--plugin", sample
    assert "bad.py is broken: SyntaxError" in cli("show", "String", *both, "--vm", "17 +source-order").stderr
    assert "bad.py is broken" in failure("show", "String", *both, "--vm", "17 +its-policy")
    assert "+source-order" in cli("plugins", *both, status=2).stdout
    assert "not a Python file" in failure("show", "String", "--plugin", tmp_path / "gone.py")
