"""Gate limits and output formats from plugins."""

from pathlib import Path
from types import ModuleType

import pytest

import layoutinspect as li
from layoutinspect.testing import check_plugin
from tests.support.builds import PAIR, build
from tests.support.cli import cli, cli_json, failure

PLUGIN = """
import layoutinspect as li

class Demand(li.Limit):
    name = "demand"
    example = 1
    def __init__(self, table):
        super().__init__(table)
        if {refuses}:
            raise li.InputError("demand must be a number")
    def judge(self, layout, scene):
        {judge}

class Format(li.OutputFormat):
    name = "{name}"
    suffixes = (".tsv",)
    def write(self, result):
        return {write}

layoutinspect_rules = li.hookimpl(lambda: [Demand])
layoutinspect_formats = li.hookimpl(lambda: [Format])
"""
GOOD = {
    "refuses": "type(self.value) is not int",
    "judge": "yield from ()",
    "name": "tsv",
    "write": r"'\n'.join('\t'.join(row) for row in result.tables[0])",
}


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    build(Path("app.jar"), {"Pair": PAIR, "Table": {"superclass": "java.util.HashMap"}})
    Path("layoutinspect.toml").write_text('[[rule]]\nclasses = "*"\ndemand = 1\n')


def plugin(**changes):
    Path("mine.py").write_text(PLUGIN.format(**GOOD | changes))
    return "--plugin", "mine.py"


def test_a_format_is_chosen_by_its_suffix_in_any_command():
    cli("report", "app.jar", "-o", "out.tsv", *plugin())
    assert Path("out.tsv").read_text().startswith("SIZE\tLOST\tFIELDS\tCLASS\n48\t")
    assert "\tage\t" in cli("mark", "1", "--format", "tsv", *plugin()).stdout
    assert "--format tsv is not one of text, json" in failure("mark", "1", "--format", "tsv")


def test_built_in_and_added_ones_are_listed():
    text = cli("plugins", *plugin()).stdout
    assert all(word in text for word in ("max-growth", "demand", "markdown", "tsv"))


def test_a_limit_from_a_plugin_passes_no_estimate_and_is_never_passed_over():
    assert cli_json("check", "app.jar", *plugin())[0]["rules"][0]["checked"] == 2
    assert "--java-home" in failure("check", "app.jar", "--vm", "14", *plugin())
    assert "unknown key demand" in failure("check", "app.jar")
    assert "mine.py is broken: the name json is taken" in failure("check", "app.jar", *plugin(name="json"))


@pytest.mark.parametrize(
    ("changes", "call", "cause"),
    [
        ({"judge": "yield 1 / 0"}, [], "the limit demand raised ZeroDivisionError"),
        ({"judge": "yield False"}, [], "no Verdict"),
        ({"refuses": "table['absent']"}, [], "the limit demand raised KeyError"),
        ({"write": "None"}, ["--format", "tsv"], "the format tsv, from mine.py, raised TypeError"),
    ],
)
def test_a_fault_names_the_plugin(changes, call, cause):
    assert cause in failure("check", "app.jar", *call, *plugin(**changes))


@pytest.mark.parametrize(
    ("changes", "fault"),
    [
        ({"refuses": "False"}, "the rule demand: it takes any value"),
        ({"judge": "yield li.Verdict('Other', False, 0, '')"}, "no Verdict on that class"),
        ({"judge": "self.value += 1; yield scene.failure(layout, str(self.value))"}, "in two ways"),
        ({"write": "' '.join(result.data['vms'][0]['notes'])"}, "the format tsv: it lets a control character through"),
    ],
)
def test_the_contract_suite(changes, fault):
    good, bad = ModuleType("good"), ModuleType("bad")
    exec(PLUGIN.format(**GOOD), vars(good))
    exec(PLUGIN.format(**GOOD | changes), vars(bad))
    check_plugin(good)
    with pytest.raises(li.PluginError, match=fault):
        check_plugin(bad)
