import random
import tracemalloc

import pytest

import layoutinspect as li
from tests.support.cli import cli, cli_json, failure


@pytest.mark.parametrize(
    ("vm", "shift", "has_base"),
    [("17", 0, False), ("17 -Xmx8g", 3, False), ("17 -Xmx31g", 3, True), ("17 -Xmx40g", 0, False)],
)
def test_references_are_encoded_as_the_oop_mode_says(vm, shift, has_base):
    heap = li.Heap(vm)
    holder, held = heap.new("Object[1]"), heap.new("Object")
    holder[0] = held
    stored = int.from_bytes(holder.read()[16:][: heap.vm.machine.reference_size], "little")
    assert stored == held.reference == held.address - heap.settings.reference_base >> shift
    assert bool(heap.settings.reference_base) == has_base


def test_fields_are_real_bytes():
    boxed = li.Heap("8").new("Long")
    assert boxed.read()[:8] + boxed.read()[12:] == b"\1" + bytes(19)
    boxed["value"] = -2
    assert (boxed.read()[16:].hex(), boxed["value"]) == ("feffffffffffffff", -2)
    with pytest.raises(li.InputError, match="does not fit"):
        boxed["value"] = 2**63


@pytest.mark.parametrize(
    ("target", "error"),
    [
        ("java.util.AbstractList", "InstantiationError: java.util.AbstractList"),
        ("Runnable", "InstantiationError"),
        ("int[-1]", "NegativeArraySizeException: -1"),
        ("byte[2147483647]", "exceeds VM limit"),
        ("long[1000000]", "OutOfMemoryError: Java heap space"),
    ],
)
def test_what_a_jvm_refuses(target, error):
    with pytest.raises(li.HeapError, match=error):
        li.Heap("17 -Xmx2m").new(target)


def test_only_the_owner_unlocks():
    heap = li.Heap()
    subject, other = heap.new("Object"), heap.new_thread()
    assert (subject.lock(), subject.lock(other)) == (True, False)
    with pytest.raises(li.HeapError, match="IllegalMonitorState"):
        subject.unlock(other)
    subject.unlock()
    subject.unlock(other)


def test_the_23rd_hash_is_that_of_a_real_jvm():
    heap = li.Heap("8")
    assert [heap.new("Object").identity_hash() for _ in range(23)][-1] == 0x15DB9742


@pytest.mark.parametrize(("vm", "is_rewritten"), [("17", True), ("17 +handles", False)])
def test_a_move_rewrites_references_unless_they_are_handles(vm, is_rewritten):
    heap = li.Heap(vm)
    heap.new("int[100]")
    subject = heap.new("Object")
    address, reference = subject.address, subject.reference
    heap.collect()
    assert (subject.address < address, subject.reference != reference) == (True, is_rewritten)


@pytest.mark.parametrize(("policy", "hole"), [("free-list", 0), ("best-fit", 1), ("next-fit", None)])
def test_which_hole_is_taken(policy, hole):
    heap = li.Heap(f"17 +{policy}")
    made = [heap.new(target) for target in ("int[40]", "Object", "int[2]", "Object")]
    holes, end = [made[0].address, made[2].address], made[3].address + 16
    del made[::2]
    heap.collect()
    assert heap.new("Object").address == (end if hole is None else holes[hole])


@pytest.mark.parametrize("policy", ["free-list", "best-fit", "next-fit"])
def test_on_a_fragmented_heap_each_policy_finds_what_a_walk_would(policy):
    heap, chance, kept, rover = li.Heap(f"17 +{policy} -Xmx1m"), random.Random(1), [], 0
    for step in range(1500):
        if step % 250 == 249:
            kept = chance.sample(kept, len(kept) // 2)
            heap.collect()
        blocks, steps = heap.ledger.free(), heap.allocator.search_steps
        if policy == "next-fit":
            blocks.sort(key=lambda block: block[1] < rover)
        kept.append(made := heap.new(f"long[{chance.choice([0, 0, 0, 1, 2, 5, 20])}]"))
        fitting = [(end - start, at) for at, (start, end) in enumerate(blocks) if end - start >= made.size]
        room, at = min(fitting) if policy == "best-fit" else fitting[0]
        walked = len(blocks) if policy == "best-fit" and room > made.size else at + 1
        assert (made.address, heap.allocator.search_steps - steps) == (blocks[at][0], walked)
        rover = blocks[at][1]


@pytest.mark.parametrize("vm", ["17", "17 +free-list", "17 +handles"])
def test_python_memory_does_not_grow_with_each_object(vm):
    heap = li.Heap(vm + " -Xmx32g")
    klass = heap.klass("Long")
    tracemalloc.start()
    for _ in range(20_000):
        heap.allocate(klass)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10_000


@pytest.mark.parametrize(
    ("word", "vm", "expected"),
    [
        ("0x0000004617c26401", "17", {"state": "unlocked", "hash": 0x4617C264, "age": 0}),
        ("0x11910250801 (hash: 0x232204a1; age: 0)", "25", {"hash": 0x232204A1}),
        ("05 00 00 00 00 00 00 00", "11", {"state": "biasable"}),
        ("00007f3a`5400b805", "8", {"state": "biased", "thread": 0x7F3A5400B800}),
        ("17", "21", {"age": 2}),
        ("0x0", "25", {"state": "fast-locked"}),
        ("0x7f3a5400b802", "21", {"state": "inflated", "monitor": 0x7F3A5400B800}),
        ("0x0017280000000001", "25 -XX:+UseCompactObjectHeaders", {"class": 0x5CA}),
        ("-127", "17 -d32", {"hash": 2**25 - 1}),
        ("0x5", "21", {"state": None}),
    ],
)
def test_mark(word, vm, expected):
    assert expected.items() <= cli_json("mark", word, "--vm", vm)[0].items()


def test_mark_messages():
    assert "another --vm" in cli("mark", "0x4617c26401", "--vm", "25").stdout
    assert "hex or decimal" in failure("mark", "10000001")
    assert "not a mark word" in failure("mark", "banana")
    assert "32-bit" in failure("mark", "0x100000000", "--vm", "17 -d32")


def test_simulate_compares_policies():
    arguments = ["simulate", "HashMap.Node", "byte[200]", "--count", "30000", "--threads", "8"]
    arguments += ["--vm", "17", "--vm", "17 +free-list", "--vm", "17 +handles", "--vm", "17 -XX:-UseTLAB"]
    bump, free_list, handles, shared = entries = cli_json(*arguments)
    assert len({(each["live_objects"], each["live_bytes"], each["heap_size"]) for each in entries}) == 1
    assert [each["loads_per_access"] for each in entries] == [1, 1, 2, 1]
    assert bump["references_rewritten"] > 0 == handles["references_rewritten"] == free_list["objects_moved"]
    assert handles["footprint"] == bump["footprint"] + 16 * bump["live_objects"]
    assert free_list["fragmentation"] > 0.5 > bump["fragmentation"] == 0
    assert bump["tlab_waste"] > 0 == shared["tlab_waste"]
    assert shared["cas_retries"] > 10 * bump["cas_retries"]
    assert cli_json(*arguments) == entries != cli_json(*arguments, "--seed", "1")


def test_simulate_out_of_memory_on_one_vm():
    result = cli(
        "simulate", "int[999]", "--count", "2000", "--survival", "1", "--vm", "17 -Xmx2m", "--vm", "17", status=2
    )
    assert "OutOfMemoryError" in result.stderr
    assert "8,032,000" in result.stdout


@pytest.mark.parametrize(
    ("vm", "collector", "allocator"),
    [
        ("17", "mark-compact", "bump"),
        ("17 -XX:+UseZGC", "mark-compact", "bump"),
        ("17 +free-list", "mark-sweep", "free-list"),
        ("17 +mark-sweep", "mark-sweep", "free-list"),
        ("17 +mark-compact +best-fit", "mark-compact", "best-fit"),
        ("17 -XX:+UseSerialGC", "generational", "bump"),
        ("8 -XX:+UseG1GC +free-list", "regions", "free-list"),
        ("17 -XX:+UseG1GC +mark-sweep", "mark-sweep", "free-list"),
    ],
)
def test_what_chooses_the_collector(vm, collector, allocator):
    heap = li.Heap(vm)
    assert (heap.collector.name, heap.allocator.name, heap.has_barrier) == (collector, allocator, "Serial" in vm)


@pytest.mark.parametrize(("target", "before", "after"), [("Integer", 8, 16), ("Object", 8, 8), ("byte[5]", 16, 24)])
def test_a_hashed_object_grows_when_it_moves(target, before, after):
    heap = li.Heap("25 +lilliput2")
    first, garbage, subject, plain = (heap.new(target) for _ in range(4))
    first.identity_hash()
    hash_code = subject.identity_hash()
    del garbage
    heap.collect()
    assert (first.size, subject.size, plain.size) == (before, after, before)
    assert (subject.identity_hash(), subject.mark.values["hashed"]) == (hash_code, 3)
    assert hash_code.to_bytes(4, "little") in subject.read()
    assert plain.address == subject.address + after


def test_a_header_with_the_class_first():
    made = li.Heap("17 +class-first").new("Integer")
    mark = 1 | made.identity_hash() << 7
    assert made.read(8) == made.klass.word.to_bytes(4, "little") + mark.to_bytes(4, "little")


def test_pointers_change_colour():
    heap = li.Heap("17 -XX:+UseZGC +coloured-pointers")
    array, colours = heap.new("Object[1]"), []
    array[0] = array
    for _ in range(4):
        colours.append((array[0].reference ^ array.address) >> 60)
        assert array[0] == array
        heap.collect()
    assert colours == [4, 1, 2, 1]
