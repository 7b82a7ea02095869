"""`python -m tests.fuzz TARGET --runs N [--first M]`. Run M is always the same, so a later call can go on from there.

A fault is any exception but our own, an index out of bounds in a kernel, a slow run, or much memory.
Its input is kept. A run that hangs ends the process, and leaves its input as the target's file.
"""

import argparse
import faulthandler
import os
import random
import resource
import sys
import tempfile
import time
import traceback
import warnings
from collections import Counter
from functools import cache, lru_cache
from pathlib import Path
from pkgutil import resolve_name

SLOW_SECONDS, HUNG_SECONDS = 2, 60
MOST_MEMORY, MOST_ADDRESSES = 1 << 30, 6 << 30


def replace_everywhere(name, wrap):
    """Also in the modules that have imported it."""
    owner, _, attribute = name.rpartition(".")
    old = getattr(owner := resolve_name(f"layoutinspect.{owner}"), attribute)
    new = wrap(old)
    for each in [owner, *(module for name, module in sys.modules.items() if name.startswith("layoutinspect"))]:
        if vars(each).get(attribute) is old:
            setattr(each, attribute, new)


def load_once():
    """What no input changes, and would take most of a run."""
    registry = resolve_name("layoutinspect.Registry")()
    resolve_name("layoutinspect.workspace").Registry = lambda plugins: registry
    for name in ("classpath.jdk.embedded_jdk", "vm.spec.resolve_vm", "layout.arrays.array_layout"):
        replace_everywhere(name, lru_cache(2000))

    def remembered(candidates):
        known = cache(candidates)
        return lambda release, word_sizes, *rest: known(release, tuple(word_sizes), *rest)

    replace_everywhere("dumps.origin.candidates", remembered)


def check_bounds():
    """A kernel that gets its buffer whole could read what an earlier window left there, and stay in bounds."""
    replace_everywhere("hprof.scanner.scan", lambda scan: lambda data, at, end, *rest: scan(data[:end], at, end, *rest))
    numpy, scanner = resolve_name("numpy"), resolve_name("layoutinspect.hprof.scanner")
    rows = numpy.zeros((9, scanner.COLUMNS), "i8")
    try:
        scanner.scan(numpy.ones(8, "u1"), 0, 9, 0, 8, rows, rows)  # a record's header has one byte more
    except IndexError:
        return
    sys.exit("the kernels do not check their bounds")


def noting(name, reached):
    def wrap(function):
        def noted(*arguments, **keywords):
            reached.add(name)
            return function(*arguments, **keywords)

        return noted

    replace_everywhere(name, wrap)


def fuzz(name, numbers, folder):
    from tests.fuzz.targets import TARGETS

    target, reached, totals, faults = TARGETS[name], set(), Counter(), Counter()
    if name == "hprof":
        check_bounds()
    if target.depths:
        load_once()
    for depth in target.depths:
        noting(depth, reached)
    seeds = target.seeds(folder)
    assert all(target.try_input(folder, seed) for seed in seeds), "a seed must be valid"
    warnings.simplefilter("error", RuntimeWarning)  # numpy would print it
    started, memory = time.process_time(), MOST_MEMORY
    for number in numbers:
        data = target.mutate(seeds, random.Random(number))
        reached.clear()
        faulthandler.dump_traceback_later(HUNG_SECONDS, exit=True)
        try:
            before = resource.getrusage(resource.RUSAGE_SELF).ru_utime
            totals["accepted"] += target.try_input(folder, data)
            used = resource.getrusage(resource.RUSAGE_SELF)
            assert used.ru_utime - before < SLOW_SECONDS or number - numbers.start < 100, "slow"  # or compiling
            if memory < (memory := max(memory, used.ru_maxrss << 10)):
                raise MemoryError(f"{memory:,} bytes")
        except Exception as error:
            place = [each for each in traceback.extract_tb(error.__traceback__) if "site-packages" not in each.filename]
            kind = f"{type(error).__name__} at {Path(place[-1].filename).name}:{place[-1].lineno}"
            faults[kind] += 1
            if faults[kind] == 1:
                (kept := folder / f"{number}-{target.file}").write_bytes(data)
                print(f"{kept}: {kind}", *traceback.format_exception(error, limit=-4), sep="\n", flush=True)
        totals.update(reached)
        if (done := number + 1 - numbers.start) % 2000 == 0 or done == len(numbers):
            shares = ", ".join(f"{each} {totals[each] / done:.0%}" for each in (*target.depths, "accepted"))
            seconds = time.process_time() - started
            print(f"{name}: {done:,} runs in {seconds:.0f} s; {shares}; faults: {dict(faults) or 0}", flush=True)
    return bool(faults)


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.fuzz", description=__doc__)
    parser.add_argument("target")
    parser.add_argument("--runs", type=int, default=1000)
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--folder", type=Path, help="for inputs and compiled kernels; by default a new one")
    options = parser.parse_args()
    folder = options.folder or Path(tempfile.mkdtemp(prefix="fuzz-"))
    folder.mkdir(parents=True, exist_ok=True)
    # A kernel from the usual cache would ignore the setting.
    os.environ.update(NUMBA_BOUNDSCHECK="1", NUMBA_CACHE_DIR=str(folder / "kernels"))
    os.environ.update(NUMPY_MADVISE_HUGEPAGE="0", OPENBLAS_NUM_THREADS="1")
    resource.setrlimit(resource.RLIMIT_AS, (MOST_ADDRESSES, MOST_ADDRESSES))
    resource.setrlimit(resource.RLIMIT_FSIZE, (MOST_MEMORY, MOST_MEMORY))
    return fuzz(options.target, range(options.first, options.first + options.runs), folder)


if __name__ == "__main__":
    sys.exit(main())
