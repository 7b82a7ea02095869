"""The script steps of action.yml, run as a GitHub runner runs them."""

import os
import re
import subprocess
import sys
import textwrap
from pathlib import Path

from tests.support.builds import PAIR, build
from tests.support.outside import ROOT, program
from tests.support.projects import write

SCRIPTS = re.findall(r"run: \|\n((?: {8}.*\n)+)", (ROOT / "action.yml").read_text())


def test_no_input_is_spliced_into_a_script():
    assert len(SCRIPTS) == (ROOT / "action.yml").read_text().count("run:")
    assert not any("${{" in script for script in SCRIPTS)


def test_it_installs_checks_and_annotates(tmp_path, monkeypatch):
    bash = program("bash")
    monkeypatch.chdir(tmp_path)
    write("my rules.toml", '[[rule]]\nclasses = "a.*"\nmax-size = 16')
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"} | {
        "RUNNER_TEMP": str(tmp_path / "runner temp"),
        "GITHUB_ACTION_PATH": str(ROOT),
        "GITHUB_WORKSPACE": str(tmp_path),
        "GITHUB_STEP_SUMMARY": str(tmp_path / "summary"),
        "PYTHON": sys.executable,
        "PIP_NO_COMPILE": "0",  # pip reads it as the value of --compile
        "ARGUMENTS": "$my app.jar\n--config\nmy rules.toml\n",
    }

    def step(number):
        command = [bash, "--noprofile", "--norc", "-eo", "pipefail", "-c", textwrap.dedent(SCRIPTS[number])]
        return subprocess.run(command, env=environment, capture_output=True, text=True)

    assert (done := step(0)).returncode == 0, done.stderr
    build(Path("$my app.jar"), {"a.Pair": []})
    assert (done := step(1)).returncode == 0, done.stderr
    build(Path("$my app.jar"), {"a.Pair": PAIR})
    assert (done := step(1)).returncode == 1, done.stderr
    assert "::error file=my rules.toml" in done.stdout
    assert "Failed: 1 violation" in Path("summary").read_text()
