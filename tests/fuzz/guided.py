"""`python -m tests.fuzz.guided TARGET [libFuzzer options]`, after `pip install atheris`; try `-max_total_time=60`."""

import importlib
import sys
import tempfile
from pathlib import Path

import atheris

name, *options = sys.argv[1:]
if name == "hprof":  # numba compiles the scanner from its bytecode, which must stay as it is
    importlib.import_module("layoutinspect.hprof.dump")

with atheris.instrument_imports(include=["layoutinspect"]), tempfile.TemporaryDirectory() as scratch:
    from tests.fuzz.targets import TARGETS

    target, folder, corpus = TARGETS[name], Path(scratch), Path(scratch, "corpus")
    corpus.mkdir()
    for number, seed in enumerate(target.seeds(folder)):
        (corpus / str(number)).write_bytes(seed)
        assert target.try_input(folder, seed), "a seed must be valid"
    atheris.Setup([sys.argv[0], str(corpus), "-timeout=20", *options], lambda data: target.try_input(folder, data))
    atheris.Fuzz()
