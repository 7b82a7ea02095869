"""The command as a process, in unkind surroundings."""

import os
import re
import signal
import subprocess
import sys

import pytest

from layoutinspect.cli.main import COMMANDS
from tests.support import hierarchies
from tests.support.classwriter import class_file, write_class, write_jar
from tests.support.cli import cli, cli_json
from tests.support.outside import SAMPLES, run

COMMAND = [sys.executable, "-m", "layoutinspect"]
pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and limits")


@pytest.fixture(scope="module")
def large_jar(tmp_path_factory):
    return hierarchies.as_jar(tmp_path_factory.mktemp("large") / "large.jar", hierarchies.random_classes(4, 5000))


def process(*arguments, **options):
    return subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, **options)


def test_a_closed_pipe(large_jar):
    with subprocess.Popen([*COMMAND, "report", large_jar, "--format", "json"], stdout=-1, stderr=-1) as running:
        running.stdout.close()
        assert (running.stderr.read(), running.wait()) == (b"", 141)


def test_ctrl_c_during_parallel_work(large_jar):
    interrupted = f"""
import os, signal, sys
from layoutinspect.classpath import parallel
from layoutinspect.cli.main import main
parallel._worker_count = lambda: 2
parse = parallel._parse
def interrupt(source, batch):
    if batch.entries[0].endswith("C1000.class"):
        os.killpg(0, signal.SIGINT)
    return parse(source, batch)
parallel._parse = interrupt
sys.argv[1:] = ["report", {str(large_jar)!r}]
signal.signal(signal.SIGINT, signal.default_int_handler)
main()
"""
    with subprocess.Popen([sys.executable, "-c", interrupted], stdout=-1, stderr=-1, start_new_session=True) as running:
        assert (*running.communicate(timeout=120), running.returncode) == (b"", b"", 128 + signal.SIGINT)
    with pytest.raises(ProcessLookupError):  # no worker is left
        os.killpg(running.pid, 0)


@pytest.mark.parametrize(("number", "status"), [(signal.SIGTERM, 143), (signal.SIGKILL, -9)])
def test_workers_end_with_their_parent(large_jar, number, status):
    script = f"""
import os, sys, time
from layoutinspect.classpath import parallel
from layoutinspect.cli.main import main
parallel._worker_count = lambda: 2
parent = os.getpid()
def parse(source, batch):
    if batch.entries[0].endswith("C0.class"):
        os.kill(parent, {int(number)})
    time.sleep(1)
    return []
parallel._parse = parse
sys.argv[1:] = ["report", {str(large_jar)!r}]
main()
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=120)  # until the pipes close
    assert (done.returncode, done.stderr) == (status, b"")


def test_ctrl_c_during_start_up():
    script = """
import runpy, sys
class Interrupting:
    def find_spec(self, name, *_):
        if name == "typer":
            raise KeyboardInterrupt
sys.meta_path.insert(0, Interrupting())
runpy.run_module("layoutinspect", run_name="__main__")
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True)
    assert (done.returncode, done.stderr) == (130, b"")


@pytest.mark.parametrize("device", ["/dev/stdout", "/dev/fd/1", "log"])
def test_an_open_log_is_appended_to(tmp_path, device):
    (tmp_path / "log").write_text("earlier\n")
    run("sh", "-c", f'{{ "$@" -o {device}; echo later; }} >> log', "sh", *COMMAND, "show", "Object", cwd=tmp_path)
    assert re.fullmatch(r"(?s)earlier\nVM 25.*Object: 16 bytes.*later\n", (tmp_path / "log").read_text())


@pytest.mark.parametrize("command", ["show", "report"])
def test_markdown_is_utf8_in_any_locale(tmp_path, command):
    write_class(tmp_path, "p.Größe名", ["I x"])
    done = process(command, tmp_path, "--format", "markdown", env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert "Größe名".encode() in done.stdout


def test_more_jars_than_the_usual_limit_of_open_files(tmp_path):
    import resource

    for number in range(300):
        write_jar(tmp_path / f"{number}.jar", {f"C{number}.class": class_file(f"C{number}")})
    few = lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (256, 1024))  # noqa: E731
    assert process("report", tmp_path, preexec_fn=few).returncode == 0


def test_a_script_that_spawns_its_own_processes_needs_no_main_guard(large_jar, tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        "import multiprocessing, sys, layoutinspect\n"
        "multiprocessing.set_start_method('spawn')\n"
        "print(len(layoutinspect.report(sys.argv[1])[0].classes))\n"
    )
    assert run(sys.executable, script, large_jar) == "5000\n"


def test_a_full_disk_keeps_the_old_baseline(tmp_path):
    import resource

    (tmp_path / "layoutinspect.toml").write_text('baseline = "b.json"\n[[rule]]\nclasses = "*"\nmax-growth = 0\n')
    (tmp_path / "b.json").write_text('{"schema": 1, "vms": [], "classes": {}}')
    full = lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))  # noqa: E731
    quiet = os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}
    done = process("check", SAMPLES / "layout", "--update", cwd=tmp_path, preexec_fn=full, env=quiet)
    assert (done.returncode, b"b.json: cannot write it: File too large" in done.stderr) == (2, True)
    assert {path.name: path.read_text()[:3] for path in tmp_path.iterdir()} == {
        "b.json": '{"s',
        "layoutinspect.toml": "bas",
    }


def test_no_home_an_ascii_terminal_and_an_odd_path(tmp_path):
    write_class(tmp_path / "my büild", "p.名前", ["I größe"])
    plain = {"HOME": "/dev/null/none", "PYTHONIOENCODING": "ascii", "LC_ALL": "C.UTF-8"}
    assert rb"\u540d\u524d.gr\xf6\xdfe" in process("show", tmp_path / "my büild", env=plain).stdout
    assert "größe".encode() in process("show", tmp_path / "my büild", "--format", "json", env=plain).stdout
    assert b"not valid UTF-8" in process("show", "Long", "--vm", "17 -D\udcff", "--format", "json").stderr


def test_the_most_fields_that_a_class_can_have(tmp_path):
    wide = class_file("Wide", [f"{'BSIJF'[at // 13200]} f{at % 13200}" for at in range(65535)])
    children = {f"C{at}.class": class_file(f"C{at}", [], "Wide") for at in range(400)}
    path = write_jar(tmp_path / "wide.jar", {"Wide.class": wide, **children})
    assert len(cli_json("show", "Wide", "-cp", path)[0]["classes"][0]["fields"]) == 65535
    assert cli("report", path, status=2).stderr.count("more than 20,000,000 fields") == 1


@pytest.mark.parametrize("name", [*COMMANDS, "heapdump stats", "heapdump estimates", "heapdump duplicates"])
def test_every_help_has_an_example(name):
    assert re.search(rf"Examples?:\n +layoutinspect {name}", cli(*name.split(), "--help").stdout)


def test_shell_completion():
    asking = os.environ | {
        "_LAYOUTINSPECT_COMPLETE": "complete_bash",
        "COMP_WORDS": "layoutinspect show --for",
        "COMP_CWORD": "2",
    }
    assert process(env=asking).stdout.split() == [b"--format"]
