import random
import re
import sys

import pytest

from tests.fuzz.targets import TARGETS
from tests.support.outside import ROOT, run


@pytest.mark.parametrize("name", [name for name in TARGETS if name != "hprof"])
def test_mutated_input_gives_a_result_or_our_own_error(tmp_path, name):
    target, chance = TARGETS[name], random.Random(name)
    seeds = target.seeds(tmp_path)
    assert all(target.try_input(tmp_path, seed) for seed in seeds)
    accepted = [target.try_input(tmp_path, target.mutate(seeds, chance)) for _ in range(200)]
    assert set(accepted) == {True, False}


def test_kernels_stay_in_bounds(tmp_path):
    pytest.importorskip("numba", reason="needs the extra [heapdump]")
    summary = run(sys.executable, "-m", "tests.fuzz", "hprof", "--runs", 150, "--folder", tmp_path, cwd=ROOT)
    assert re.fullmatch(r"hprof: 150 runs .*; (\S+ [1-9][0-9]%[,;] )+faults: 0\n", summary)
