import sys

from tests.benchmarks.harness import Case, api, both_say, command
from tests.support.outside import run

TIMED = """
import time
start = time.perf_counter()
done = work({count})
print(done, time.perf_counter() - start)
"""
BARE_LOOP = (
    """
import struct
def work(count):
    buffer, pack, at = bytearray(24 * count), struct.Struct("<QI").pack_into, 0
    for _ in range(count):
        pack(buffer, at, 1, 0x101000)
        at += 24
    return at // 24
"""
    + TIMED
)
ALLOCATIONS = (
    """
heap = li.Heap("17 {policy}")
def work(count):
    allocate, klass = heap.allocate, heap.klass("Long")
    for _ in range(count):
        allocate(klass)
    return count if allocate(klass) else 0
"""
    + TIMED
)
POLICIES = (
    "+bump",
    "+free-list",
    "+next-fit",
    "+best-fit",
    "+size-classes",
    "+handles",
    "-XX:-UseCompressedOops +coloured-pointers",
)


def cases(scratch):
    for policy, count in [*((each, 1_000_000) for each in POLICIES), ("+bump", 10_000_000)]:
        bare = [sys.executable, "-c", BARE_LOOP.format(count=count)]
        ours = api(ALLOCATIONS.format(policy=policy, count=count))
        yield Case(
            f"`Heap.allocate()`, {count:,} times, `{policy}` (the loop alone)",
            ours,
            "a bare loop",
            bare,
            1 / 5,
            runs=5 if count == 1_000_000 else 1,
            same_work=both_say(f"^{count} ", f"^{count} "),
            self_timed=True,
        )
    yield Case("`new`", command("new", "objects.Point", "3", "4", "-cp", "samples/classes", "--then", "hash,lock,gc"))
    yield Case("`mark`", command("mark", "0x1"))
    small, large = (
        command("simulate", "HashMap.Node", "byte[100]", "--count", count, "--vm", "17", "--vm", "17 +free-list")
        for count in (100_000, 1_000_000)
    )
    same = both_say("1,000,000 objects", "100,000 objects")
    yield Case("`simulate`, 1,000,000 objects, 2 VMs", large, "a tenth of it", small, 1 / 10, 1, same_work=same)
    yield from replays(scratch)


def replays(scratch):
    """Against making the same objects with the seeded workload."""
    seeded, trace = (
        command("simulate", "HashMap.Node", "byte[100]", "--vm", "17", "--count", 1_000_000),
        scratch / "trace",
    )
    run(*seeded, "--record", trace)
    for collector in ("mark-compact", "mark-sweep", "semispace", "generational", "regions"):
        replay = command("simulate", "--replay", trace, "--vm", f"17 +{collector}")
        job, million = f"`simulate --replay`, 1,000,000 allocations, `+{collector}`", "1,000,000 objects"
        yield Case(job, replay, "`simulate`", seeded, 1, 2, same_work=both_say(million, million))
