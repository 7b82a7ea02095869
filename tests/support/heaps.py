"""Heap dumps and class histograms of real JVMs that run Shop.java."""

import subprocess
from contextlib import contextmanager
from pathlib import Path

from layoutinspect.dumps.histogram import MAX_MEBIBYTES, parse_histogram
from layoutinspect.files import read_text
from tests.support.outside import home_for, java_home, javac, jvm_flags, run


def compile_shop(folder):
    return javac(8, [Path(__file__).with_name("Shop.java")], folder)


@contextmanager
def running(vm, classes, *arguments):
    """Yields a function that runs jcmd on a JVM, once its program has printed "ready"."""
    command = [home_for(vm) / "bin" / "java", *jvm_flags(vm), "-cp", classes, *arguments]
    with subprocess.Popen(list(map(str, command)), stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        assert "ready\n" in process.stdout
        yield lambda *words: run(java_home(17) / "bin" / "jcmd", process.pid, *words)


def snapshot(vm, classes, stem, *arguments, dump_options=()):
    """Writes `<stem>.hprof` and `<stem>.txt`: a dump and a histogram of the same heap."""
    dump, histogram = Path(f"{stem}.hprof"), Path(f"{stem}.txt")
    with running(vm, classes, *arguments) as jcmd:
        jcmd("GC.class_histogram")  # its collection lets the cleaners run
        jcmd("GC.heap_dump", *dump_options, dump)
        histogram.write_text(jcmd("GC.class_histogram"), "utf-8")
    return dump, histogram


def read_histogram(path):
    return parse_histogram(read_text(path, "a class histogram", MAX_MEBIBYTES))
