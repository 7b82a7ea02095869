"""Whatever the policies: objects never overlap, reachable data survives, and freed space comes back."""

import itertools

import pytest
from hypothesis import settings, strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

import layoutinspect as li

ALLOCATORS = ["+bump", "+bump -XX:-UseTLAB", "+free-list", "+free-list -XX:+UseTLAB", "+next-fit", "+best-fit"]
ACCESS_MODES = ["+direct", "+handles"]
HEADERS = [
    *("11", "8 -XX:-UseCompressedOops", "17 -d32", "25 -XX:+UseCompactObjectHeaders", "25 +lilliput2"),
    *("21 -XX:ObjectAlignmentInBytes=32 -XX:HeapBaseMinAddress=5g +mark-32bit", "openj9"),
]
PICK = st.integers(0, 1000)


class Model:
    """What Python remembers of an object."""

    def __init__(self, stamp):
        self.stamp, self.next, self.hash = stamp, None, None


class HeapMachine(RuleBasedStateMachine):
    vm = None

    @initialize()
    def start(self):
        self.heap = li.Heap(self.vm)
        self.heap.collections.verifies = True
        self.heap.new_thread()
        self.held = []
        self.stamps = itertools.count(1)

    @rule(length=st.integers(1, 200), thread=st.integers(0, 1))
    def keep(self, length, thread):
        self.heap.thread = self.heap.threads[thread]
        node, payload, model = self.heap.new("HashMap.Node"), self.heap.new(f"int[{length}]"), Model(next(self.stamps))
        assert (node["hash"], node["next"], payload[length - 1]) == (0, None, 0)
        node["hash"], node["value"], payload[length - 1] = model.stamp, payload, model.stamp
        self.held.append((node, model))

    @rule(length=st.integers(0, 1500), count=st.integers(1, 40))
    def litter(self, length, count):
        for _ in range(count):
            self.heap.new(f"byte[{length + 1}]")[length] = -1

    @precondition(lambda self: self.held)
    @rule(source=PICK, to=PICK)
    def link(self, source, to):
        (node, model), (other, other_model) = self.pick(source), self.pick(to)
        node["next"], model.next = other, other_model

    @precondition(lambda self: self.held)
    @rule(at=PICK)
    def drop(self, at):
        del self.held[at % len(self.held)]

    @precondition(lambda self: self.held)
    @rule(at=PICK, lock=st.booleans())
    def mark(self, at, lock):
        node, model = self.pick(at)
        if lock:
            node.lock()
        else:
            model.hash = model.hash or node.identity_hash()

    @rule()
    def collect(self):
        self.heap.collect(full=True)
        used = sum(size for _, _, size in self.heap.walk())
        assert used == sum(node.size + node["value"].size for node, _ in self.reachable())

    @rule(count=st.integers(1, 6))
    def collect_as_usual(self, count):
        for _ in range(count):
            self.heap.collect()

    @invariant()
    def data_is_intact_and_nothing_overlaps(self):
        extents = []
        for node, model in self.reachable():
            payload = node["value"]
            assert (node["hash"], payload[payload.length - 1]) == (model.stamp, model.stamp)
            assert model.hash is None or node.identity_hash() == model.hash
            extents += [(each.address - self.heap.start, each.size) for each in (node, payload)]
        walked = [(offset, size) for offset, _, size in self.heap.walk()]
        assert set(extents) <= set(walked)
        assert all(first + size <= second for (first, size), (second, _) in itertools.pairwise(walked))

    def teardown(self):
        self.held = []
        share = {"semispace": 0.5, "generational": 0.65, "regions": 0.9}.get(self.heap.collector.name, 1)
        nearly_all = int(share * (self.heap.end - self.heap.start)) - 64
        assert self.heap.new(f"byte[{nearly_all}]").length == nearly_all

    def pick(self, at):
        return self.held[at % len(self.held)]

    def reachable(self):
        seen = {}
        for node, model in self.held:
            while model and model not in seen:
                seen[model] = node
                node, model = node["next"], model.next
        return [(node, model) for model, node in seen.items()]


@pytest.mark.parametrize("parts", list(itertools.product(HEADERS, ALLOCATORS, ACCESS_MODES)), ids=" ".join)
def test_every_combination(parts):
    machine = type("Machine", (HeapMachine,), {"vm": li.resolve_vm(" ".join([*parts, "-Xmx64k"]))})
    run_state_machine_as_test(machine, settings=settings(max_examples=5, stateful_step_count=40))


COLLECTORS = ["+mark-compact", "+mark-sweep", "+semispace", "+generational", "+regions"]
OTHER_PARTS = [
    *("25", "25 +lilliput2 +handles", "openj9 +free-list", "17 +class-first +size-classes", "11 +best-fit +handles"),
    *("25 -XX:-UseCompressedOops +coloured-pointers +lilliput2 +next-fit", "25 +lilliput2 +size-classes"),
]


@pytest.mark.parametrize("parts", list(itertools.product(OTHER_PARTS, COLLECTORS)), ids=" ".join)
def test_every_collector(parts):
    test_every_combination(parts)
