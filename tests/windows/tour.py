"""Writes a result of every command into a new folder. tests/support/on-windows compares Linux's with Windows's."""

import gzip
import os
import shutil
import sys
from pathlib import Path

from tests.support.builds import PAIR, build, histogram
from tests.support.classwriter import write_class
from tests.support.cli import cli
from tests.support.hprofwriter import small_heap
from tests.support.outside import SAMPLES, java_home

CONFIG = 'vms = ["8", "25"]\r\nbaseline = "gate/baseline.json"\r\n[[rule]]\r\nclasses = "*"\r\nmax-growth = 0\r\n'
CLASSES, LIBRARIES = Path("my modüle 名", "target", "classes"), Path("lib", "*")


def write(name, *arguments, status=0):
    for suffix in name.partition(".")[2].split(","):
        cli(*arguments, "-o", Path("results", f"{name.partition('.')[0]}.{suffix}"), status=status)


def tour():
    shutil.copytree(SAMPLES / "layout", CLASSES / "layout", copy_function=shutil.copy)  # Wine 8 lacks what copy2 calls
    write_class(CLASSES, "p.Größe名", ["I x"], "a.Base")
    Path(CLASSES, "p", "Z.class").write_bytes(b"damaged")
    build(Path("lib", "Z.jar"), {"a.Base": PAIR})  # it is the first only where capitals sort first
    build(Path("lib", "a.jar"), {"a.Base": ["J other"]})
    build(Path("app-1.0.jar"), {"b.Node": PAIR})
    Path("layoutinspect.toml").write_bytes(CONFIG.encode())
    Path("histogram.txt").write_bytes(histogram(("b.Node", 1000, 24000)).replace("\n", "\r\n").encode("utf-16"))
    Path("heap.hprof.gz").write_bytes(gzip.compress(small_heap().save(Path("heap.hprof")).read_bytes(), mtime=0))
    built, jdk = (CLASSES, "app-1.0.jar", "-cp", LIBRARIES), ("--java-home", java_home(21))

    write("report.txt,json,md,csv,html", "report", *built, status=2)
    Path(CLASSES, "p", "Z.class").unlink()
    Path("lib", "a.jar").unlink()
    write("show.txt,json,svg", "show", "p.Größe名", "-cp", os.pathsep.join(map(str, (CLASSES, LIBRARIES))))
    write("update.txt", "check", *built, "--update")
    write_class(CLASSES, "p.Größe名", ["I x", "J y"], "a.Base")
    write("check.txt,json,md,xml", "check", *built, status=1)
    write("annotations.log", "check", *built, "--format", "github", status=1)
    write("diff.md", "diff", "app-1.0.jar", CLASSES, "-cp", LIBRARIES)
    write("klass.json", "klass", CLASSES / "layout")
    write("escape.json", "escape", SAMPLES / "escape" / "Points.class")
    write("mark.txt", "mark", "0x1")
    write("new.txt", "new", "int[5]", "--vm", "21 -Xmx31g")
    write("run.txt", "run", SAMPLES / "lifecycle" / "ParentFirst.class", *jdk)
    write("footprint.json", "footprint", "lifecycle.ParentFirst$Child", "-cp", SAMPLES, *jdk)
    write("simulate.json", "simulate", "HashMap.Node", "--count", "3000", "--record", Path("results", "trace"))
    write("replay.json", "simulate", "--replay", Path("results", "trace"), "--vm", "17 +handles")
    write("estimates.csv", "heapdump", "estimates", "histogram.txt", "-cp", "app-1.0.jar")
    write("stats.json", "heapdump", "stats", "heap.hprof.gz")
    write("retained.json", "heapdump", "retained", "heap.hprof.gz")
    write("plugins.json", "plugins")


if __name__ == "__main__":
    Path(sys.argv[1]).mkdir(parents=True)
    os.chdir(sys.argv[1])
    tour()
