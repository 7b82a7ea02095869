import re

from tests.benchmarks.harness import ATTACH_OFF, JOL, Case, api, command
from tests.support.outside import ROOT, jar, java_home, javac

SOURCES = ROOT / "tests" / "runtime" / "java"


def same_total(ours, theirs):
    total = int(re.search(r"([0-9,]+) bytes in", ours)[1].replace(",", ""))
    return total == sum(int(line.split()[3]) for line in theirs.splitlines() if line.startswith("= "))


def cases(scratch):
    home = java_home(17)
    sources = [*(SOURCES / "8").glob("*.java"), SOURCES / "jol" / "JolFootprint.java"]
    classes = javac(17, sources, scratch / "classes", "-cp", jar(JOL))
    java = home / "bin" / "java"

    def jol(size, *options):
        return [java, *options, "-cp", f"{classes}:{jar(JOL)}", "JolFootprint", "Factories", f"map:{size}"]

    def footprint(size):
        return command("footprint", "Factories#map", size, "-cp", classes, "--java-home", home)

    yield Case("`footprint`, a HashMap of 10", footprint(10), "JOL, default", jol(10), 1, runs=9, same_work=same_total)
    yield Case("`footprint`, a HashMap of 10", footprint(10), "JOL", jol(10, ATTACH_OFF), runs=9, same_work=same_total)
    yield Case(
        "`footprint`, a HashMap of 100,000",
        footprint(100_000),
        "JOL, default",
        jol(100_000),
        0.5,
        runs=3,
        same_work=same_total,
    )
    call = f"li.footprint('Factories#map', [100_000], classpath={str(classes)!r}, java_home={str(home)!r})"
    code = f"print({call}[0].total, 'bytes in')"
    yield Case(
        "`footprint()`, a HashMap of 100,000", api(code), "JOL", jol(100_000, ATTACH_OFF), runs=3, same_work=same_total
    )
    yield Case(
        "`footprint`, a HashMap of 1,000,000",
        footprint(1_000_000),
        "JOL, default",
        jol(1_000_000),
        runs=1,
        same_work=same_total,
    )
    run = command("run", "Streams", "-cp", classes, "--java-home", home)
    yield Case(
        "`run`, a small program with streams", run, "`java`", [java, "-cp", classes, "Streams"], same_work=str.__eq__
    )
