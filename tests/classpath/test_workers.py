"""Worker processes change nothing but the time."""

import json
import subprocess
import sys

import pytest

from tests.support import hierarchies
from tests.support.classwriter import entry, write_jar, zip_bytes
from tests.support.cli import cli_json
from tests.support.outside import SAMPLES

SCRIPT = """
import multiprocessing, sys
from layoutinspect.classpath import parallel
parallel._WORTH_WORKERS = dict(fork=1, spawn=1)
parallel._worker_count = lambda: 2
in_workers = parallel._in_workers
parallel._in_workers = lambda *given: (print("by", given[-1], file=sys.stderr), in_workers(*given))[1]
multiprocessing.set_start_method(sys.argv.pop(1))
"""


def python(code, *arguments):
    return subprocess.run([sys.executable, "-c", SCRIPT + code, *map(str, arguments)], capture_output=True)


@pytest.mark.parametrize("method", ["fork", "spawn"] if sys.platform == "linux" else ["spawn"])
def test_the_report_is_the_same(tmp_path, method):
    classes = hierarchies.random_classes(2, 700) | {"Bad": b"bad"}
    inner = zip_bytes({entry(name): data for name, data in classes.items()})
    write_jar(tmp_path / "app.jar", {"BOOT-INF/lib/many.jar": inner})
    arguments = "report", tmp_path / "app.jar", SAMPLES
    done = python("from layoutinspect.__main__ import main; main()", method, *arguments, "--format", "json")
    assert f"by {method}".encode() in done.stderr
    assert b"$$Lambda$" in done.stdout
    assert (done.returncode, json.loads(done.stdout)["vms"]) == (2, cli_json(*arguments, status=2))


@pytest.mark.skipif(sys.platform != "linux", reason="it needs fork")
def test_escape_is_the_same():
    code = "import layoutinspect.escapes.sites as s; s._BATCH_SIZE = 5; from layoutinspect.__main__ import main; main()"
    done = python(code, "fork", "escape", SAMPLES, "--format", "json")
    assert done.stderr.count(b"by fork") == 2
    assert json.loads(done.stdout)["vms"] == cli_json("escape", SAMPLES, status=done.returncode)


@pytest.mark.parametrize("spawn", [False, True])
def test_the_api_spawns_only_if_it_may(spawn):
    done = python(
        f"import layoutinspect as li; assert li.report(sys.argv[1], spawn={spawn})[0].classes", "spawn", SAMPLES
    )
    assert (done.returncode, done.stderr.split()) == (0, [b"by", b"spawn"] if spawn else [])


def test_the_api_leaves_the_garbage_collector_as_it_was():
    code = (
        "import gc, layoutinspect as li; gc.set_threshold(9, 8, 7); li.report(sys.argv[1]); print(gc.get_threshold())"
    )
    assert python(code, "spawn", SAMPLES).stdout.strip() == b"(9, 8, 7)"
