"""Timing whole processes side by side. Each `bench_*.py` module has `cases(scratch)`, which yields Case records."""

import os
import re
import statistics
import subprocess
import sys
import sysconfig
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from tests.support.outside import ROOT, jar, java_home, javac

JOL = "org.openjdk.jol:jol-core:0.17"
ATTACH_OFF = "-Djol.skipHotspotSAAttach=true"

# A child's peak memory starts at its parent's, so the parent must be small.
_LAUNCHER = """
import os, sys, time
def shares(pid):
    try:
        own = int(open(f"/proc/{pid}/smaps_rollup").read().partition("Pss:")[2].split()[0])
        return own + sum(map(shares, open(f"/proc/{pid}/task/{pid}/children").read().split()))
    except (OSError, IndexError):
        return 0
start, watch, together = time.perf_counter(), int(sys.argv[1]), 0
quiet = [(os.POSIX_SPAWN_OPEN, 2, os.devnull, os.O_WRONLY, 0)]
pid = os.posix_spawn(sys.argv[2], sys.argv[2:], os.environ, file_actions=quiet)
while not (ended := os.wait4(pid, os.WNOHANG if watch else 0))[0]:
    together = max(together, shares(pid))
    time.sleep(0.05)
seconds = time.perf_counter() - start
print(os.waitstatus_to_exitcode(ended[1]), seconds, max(together, ended[2].ru_maxrss), file=sys.stderr)
"""


class Case(NamedTuple):
    job: str
    ours: Sequence[object]
    peer: str = ""
    theirs: Sequence[object] = ()
    target: float | None = None
    """The least acceptable value of their time divided by ours."""
    runs: int = 5
    statuses: Sequence[int] = (0,)
    """The exit statuses that mean our job was done."""
    same_work: Callable[[str, str], bool] | None = None
    """Given what each side printed. A case with a peer must have one, or a quick failure would score."""
    self_timed: bool = False
    """Whether each side prints the seconds that its work took, so that start-up is left out."""


class Measured(NamedTuple):
    seconds: float
    megabytes: float
    """The peak of all its processes together."""


def command(*arguments):
    return [Path(sysconfig.get_path("scripts"), "layoutinspect"), *arguments]


_OURS = command()[0], sys.executable


def api(code):
    """It must print something that shows the work."""
    return [sys.executable, "-c", f"import layoutinspect as li\n{code}"]


def spawning(*arguments):
    """The command as it runs on macOS and Windows."""
    code = "import multiprocessing as m; m.set_start_method('spawn'); from layoutinspect.__main__ import main; main()"
    return [sys.executable, "-c", code, *arguments]


def report_api(*arguments, **keywords):
    call = f"li.report(*{arguments!r}, **{keywords!r})[0]"
    return api(f"""print(*('{{"name":"%s","size":%d' % (each.name, each.size) for each in {call}.classes))""")


def jol(scratch, main, *arguments, options=(ATTACH_OFF,), release=17, libraries=()):
    """Runs `java/<main>.java`, which calls JOL, on a real JVM."""
    classes = scratch / main
    if not classes.exists():
        javac(17, [Path(__file__).parent / "java" / f"{main}.java"], classes, "-cp", jar(JOL))
    classpath = os.pathsep.join(map(str, [classes, jar(JOL), *libraries]))
    return [java_home(release) / "bin" / "java", *options, "-cp", classpath, main, *arguments]


def same_sizes(ours, theirs):
    """We laid out what JOL did, to the same sizes. It misses the fields that the JVM adds, so a few may differ."""
    our, their = (dict(re.findall(r'{"name":"([^"]+)","size":([0-9]+)', each)) for each in (ours, theirs))
    return len(our.items() & their.items()) > 0.95 * len(their) > 0


def both_say(our_words, their_words):
    return lambda ours, theirs: bool(re.search(our_words, ours) and re.search(their_words, theirs))


def same_classes(our_class, their_class, share=0.95):
    """Each pattern finds the names of the classes that its side dealt with."""

    def check(ours, theirs):
        our, their = set(re.findall(our_class, ours)), set(re.findall(their_class, theirs))
        return len(our & their) > share * len(their) > 0

    return check


def measure(case):
    """The medians of both sides, which take turns after one run each that is checked, and warms the file cache.

    Memory is from that first run, since watching our workers takes time. With `runs=0` the time is from it too.
    """
    sides = [(case.ours, case.statuses), (case.theirs, (0,))] if case.theirs else [(case.ours, case.statuses)]
    first = [_once(*side, case.self_timed, watch=side[0][0] in _OURS) for side in sides]
    printed = [output for _, _, output in first]
    assert printed[0], f"{case.job}: nothing was printed"
    assert not case.theirs or case.same_work(*printed), f"{case.job}: the two sides did not do the same work"
    again = [(arguments, [status]) for (arguments, _), (_, status, _) in zip(sides, first, strict=True)]
    rounds = [[_once(*side, case.self_timed)[0] for side in again] for _ in range(case.runs)]
    return [
        checked._replace(seconds=statistics.median([each[side].seconds for each in rounds] or [checked.seconds]))
        for side, (checked, _, _) in enumerate(first)
    ]


def _once(arguments, statuses, self_timed, watch=False):
    words = list(map(str, arguments))
    with tempfile.TemporaryFile("w+", errors="replace") as output:
        done = subprocess.run(
            [sys.executable, "-ISc", _LAUNCHER, str(int(watch)), *words],
            stdout=output,
            stderr=subprocess.PIPE,
            cwd=ROOT,
        )
        output.seek(0)
        printed = output.read()
    status, seconds, kilobytes = map(float, done.stderr.split())
    assert status in statuses, f"exit {status:g}: {' '.join(words)[:2000]}"
    return Measured(float(printed.split()[-1]) if self_timed else seconds, kilobytes / 1024), status, printed
