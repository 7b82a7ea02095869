"""Needs 6 GB of memory, and 3 GB of disk in the temporary folder.

Two peers are used if they are on the PATH: `cargo install --locked hprof-slurp@0.10.0 hprof-analyzer@0.3.2`.
"""

import shutil
from operator import eq

from tests.benchmarks.harness import ATTACH_OFF, Case, api, both_say, command
from tests.support.heaps import compile_shop, running
from tests.support.outside import jar, java_home

JOL_CLI = "org.openjdk.jol:jol-cli:0.17:full"
ORDERS_PER_GB = 2_800_000
WEIGHED = both_say(r"[0-9]{2},[0-9]{3},[0-9]{3} objects", r"Shop\$Order|Total object size: [0-9]{9}")


def jol_cli(*arguments):
    return [java_home(17) / "bin" / "java", ATTACH_OFF, "-jar", jar(JOL_CLI), *arguments]


def beside(job, ours, peer, arguments, target, same_work, runs):
    """A peer that takes long to build is left out where it is missing."""
    found = shutil.which(peer)
    return (
        Case(job, ours, peer, [found, *arguments], target, runs=runs, same_work=same_work)
        if found
        else Case(job, ours, runs=runs)
    )


def make_dumps(scratch, orders, *names):
    with running("17 -Xmx5g -XX:+UseParallelGC", compile_shop(scratch / "shop"), "Shop", orders) as jcmd:
        for name in names:
            jcmd("GC.heap_dump", *["-gz=1"] * name.endswith(".gz"), scratch / name)
    return [scratch / name for name in names]


def first_runs(scratch):
    """Each is given an empty cache, and is set beside itself with a full one."""
    [dump] = make_dumps(scratch, 1000, "small.hprof")
    empty = [shutil.which("sh"), "-c", 'NUMBA_CACHE_DIR=$(mktemp -d "$0/cache.XXXXXX") exec "$@"', scratch]
    for name in ("stats", "duplicates", "retained", "advise", "report"):
        later = command("heapdump", name, dump)
        yield Case(f"`heapdump {name}`, first run", [*empty, *later], "a later run", later, runs=1, same_work=eq)


def cases(scratch):
    yield from first_runs(scratch)
    dump, packed = make_dumps(scratch, ORDERS_PER_GB, "1.hprof", "1.hprof.gz")
    stats, estimates = command("heapdump", "stats", dump), command("heapdump", "estimates", dump, "--vm", "all")
    yield Case("`heapdump stats`, 1 GB", stats, "JOL", jol_cli("heapdumpstats", dump), 1, runs=3, same_work=WEIGHED)
    theirs = jol_cli("heapdump-estimates", dump)
    yield Case("`heapdump estimates`, 1 GB", estimates, "JOL", theirs, 1, runs=1, same_work=WEIGHED)
    yield Case("`dump_stats()`, 1 GB", api(f"print(li.dump_stats({str(dump)!r})[0].total)"), runs=3)
    # No peer: JOL 0.17 fails on the gzip that HotSpot writes, which has many members.
    yield Case("`heapdump stats`, 1 GB gzipped", command("heapdump", "stats", packed), runs=1)
    yield beside("`heapdump stats`, 1 GB", stats, "hprof-slurp", [dump], 1.2, WEIGHED, runs=3)
    written = scratch / "analysed.json"

    def analysed(ours, _):
        return "Shop$Order.lines" in ours and "Shop$Order" in written.read_text()

    retained = command("heapdump", "retained", dump)
    yield beside("`heapdump retained`, 1 GB", retained, "hprof-analyzer", [dump, written], 3, analysed, runs=1)
    # No peer: `hprof-analyzer --collections` does not end on this dump within five minutes.
    for name in ("advise", "report", "duplicates"):
        yield Case(f"`heapdump {name}`, 1 GB", command("heapdump", name, dump), runs=1)
