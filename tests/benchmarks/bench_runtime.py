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

    def jol(factory, size, *options):
        return [java, *options, "-cp", f"{classes}:{jar(JOL)}", "JolFootprint", "Factories", f"{factory}:{size}"]

    def footprint(factory, size):
        return command("footprint", f"Factories#{factory}", size, "-cp", classes, "--java-home", home)

    def beside_jol(job, ours, factory, size, target, runs):
        return Case(job, ours, "JOL", jol(factory, size, ATTACH_OFF), target, runs, same_work=same_total)

    small = "`footprint`, a HashMap of 10"
    yield Case(small, footprint("map", 10), "JOL, default", jol("map", 10), 1, same_work=same_total)
    yield beside_jol(small, footprint("map", 10), "map", 10, None, 9)
    yield beside_jol("`footprint`, a HashMap of 100,000", footprint("map", 100_000), "map", 100_000, 2, 3)
    call = f"li.footprint('Factories#map', [100_000], classpath={str(classes)!r}, java_home={str(home)!r})"
    code = api(f"print({call}[0].total, 'bytes in')")
    yield beside_jol("`footprint()`, a HashMap of 100,000", code, "map", 100_000, 2, 3)
    yield beside_jol("`footprint`, a HashMap of 1,000,000", footprint("map", 1_000_000), "map", 1_000_000, 2, 1)
    for factory, what in (("tree", "a TreeMap of 100,000"), ("strings", "a list of 100,000 strings")):
        yield beside_jol(f"`footprint`, {what}", footprint(factory, 100_000), factory, 100_000, None, 1)
    run = command("run", "Streams", "-cp", classes, "--java-home", home)
    yield Case(
        "`run`, a small program with streams", run, "`java`", [java, "-cp", classes, "Streams"], same_work=str.__eq__
    )
