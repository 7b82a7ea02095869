import re

import pytest

from tests.support.cli import cli, cli_json, failure
from tests.support.outside import SAMPLES, java_home


def config(tmp_path, rule, vms='"8", "17"'):
    (tmp_path / "rules.toml").write_text(f"vms = [{vms}]\n[[rule]]\n{rule}\n")
    return ["check", SAMPLES, "--config", tmp_path / "rules.toml"]


def test_it_fails_only_where_the_graph_is_too_large(tmp_path, no_java):
    rule = 'classes = "objects.Point"\narguments = [1, 2]\nmax-footprint = 72'
    verdicts = [entry["rules"][0]["verdicts"][0] for entry in cli_json(*config(tmp_path, rule), status=1)]
    assert [(each["passed"], each["size"]) for each in verdicts] == [(False, 80), (True, 72)]


@pytest.mark.parametrize(
    ("rule", "cause"),
    [
        ('factory = "objects.Lists#linked"\narguments = [3]', "install one"),
        ('classes = "objects.Lists#absent"', "there is no static method objects.Lists.absent"),
        ('classes = "objects.Point"', "does not take ()"),
        ('classes = "objects.Point"\narguments = 3', "arguments must be a list"),
    ],
)
def test_it_never_passes_by_accident(tmp_path, no_java, rule, cause):
    assert cause in failure(*config(tmp_path, f"{rule}\nmax-footprint = 99999"))


def test_an_estimate_never_passes(tmp_path):
    rule = 'classes = "objects.Lists"\nfactory = "array"\narguments = [3]\nmax-footprint = 999'
    done = cli(*config(tmp_path, rule), "--java-home", java_home(17), status=2)
    assert done.stdout.count("objects.Lists: array(3) makes 128") == 1
    assert re.search(r"array\(3\): the deep size is estimated.*\(on 8\)", done.stderr)


def test_every_factory_of_a_list_is_run(tmp_path):
    rule = 'classes = "objects.Lists"\nfactory = ["array", "linked"]\narguments = [3]\nmax-footprint = 130'
    (entry,) = cli_json(*config(tmp_path, rule, '"17"'), "--java-home", java_home(17), status=1)
    assert [(each["call"], each["passed"]) for each in entry["rules"][0]["verdicts"]] == [
        ("array(3)", True),
        ("linked(3)", False),
    ]
