"""Needs 6 GB of memory, and as much disk in the temporary folder.

Two peers are used if they are on the PATH: `cargo install --locked hprof-slurp@0.10.0 hprof-analyzer@0.3.2`.
"""

import shutil

from tests.benchmarks.harness import ATTACH_OFF, Case, api, both_say, command
from tests.support.heaps import compile_shop, running
from tests.support.outside import jar, java_home

JOL_CLI = "org.openjdk.jol:jol-cli:0.17:full"
ORDERS_PER_GB = 2_800_000
WEIGHED = both_say(r"[0-9]{2},[0-9]{3},[0-9]{3} objects", r"Shop\$Order|Total object size: [0-9]{9}")


def jol_cli(*arguments):
    return [java_home(17) / "bin" / "java", ATTACH_OFF, "-jar", jar(JOL_CLI), *arguments]


def beside(job, ours, peer, arguments, target, same_work):
    """A peer that takes long to build is left out where it is missing."""
    found = shutil.which(peer)
    return (
        Case(job, ours, peer, [found, *arguments], target, runs=3, same_work=same_work)
        if found
        else Case(job, ours, runs=3)
    )


def make_dumps(scratch, gigabytes, *names):
    with running(
        "17 -Xmx5g -XX:+UseParallelGC", compile_shop(scratch / "shop"), "Shop", gigabytes * ORDERS_PER_GB
    ) as jcmd:
        for name in names:
            jcmd("GC.heap_dump", *["-gz=1"] * name.endswith(".gz"), scratch / name)
    return [scratch / name for name in names]


def cases(scratch):
    dump, packed = make_dumps(scratch, 1, "1.hprof", "1.hprof.gz")
    theirs = jol_cli("heapdumpstats", dump)
    yield Case(
        "`heapdump stats`, 1 GB", command("heapdump", "stats", dump), "JOL", theirs, 1, runs=3, same_work=WEIGHED
    )
    theirs = jol_cli("heapdump-estimates", dump)
    yield Case(
        "`heapdump estimates`, 1 GB",
        command("heapdump", "estimates", dump, "--vm", "all"),
        "JOL",
        theirs,
        1,
        runs=3,
        same_work=WEIGHED,
    )
    yield Case("`dump_stats()`, 1 GB", api(f"print(li.dump_stats({str(dump)!r})[0].total)"), runs=3)
    # No peer: JOL 0.17 fails on the gzip that HotSpot writes, which has many members.
    yield Case("`heapdump stats`, 1 GB gzipped", command("heapdump", "stats", packed), runs=3)
    yield beside("`heapdump stats`, 1 GB", command("heapdump", "stats", dump), "hprof-slurp", [dump], 1.2, WEIGHED)
    written = scratch / "analysed.json"

    def analysed(ours, _):
        return "Shop$Order.lines" in ours and "Shop$Order" in written.read_text()

    retained = command("heapdump", "retained", dump)
    yield beside("`heapdump retained`, 1 GB", retained, "hprof-analyzer", [dump, written], 3, analysed)
    # No peer: `hprof-analyzer --collections` does not end on this dump within five minutes.
    yield Case("`heapdump advise`, 1 GB", command("heapdump", "advise", dump), runs=1)
    yield Case("`heapdump report`, 1 GB", command("heapdump", "report", dump), runs=1)
    yield Case("`heapdump duplicates`, 1 GB", command("heapdump", "duplicates", dump), runs=3)
    dump.unlink()
    [dump] = make_dumps(scratch, 4, "4.hprof")
    theirs = jol_cli("heapdumpstats", dump)
    yield Case(
        "`heapdump stats`, 4 GB", command("heapdump", "stats", dump), "JOL", theirs, 2, runs=1, same_work=WEIGHED
    )
    yield beside("`heapdump stats`, 4 GB", command("heapdump", "stats", dump), "hprof-slurp", [dump], 2, WEIGHED)
    yield Case("`heapdump retained`, 4 GB", command("heapdump", "retained", dump), runs=1)
    yield Case("`heapdump estimates`, 4 GB", command("heapdump", "estimates", dump, "--vm", "all"), runs=3)
