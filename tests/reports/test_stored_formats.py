"""What a release wrote must open in every later one. These files are never regenerated; a new schema adds a folder."""

import shutil

import pytest

from tests.support.classwriter import write_class
from tests.support.cli import cli_json
from tests.support.outside import ROOT

SCHEMAS = sorted((ROOT / "tests" / "recorded").glob("schema-*"))


@pytest.fixture
def grown(tmp_path):
    """The stored files were made of this build, before Base had `mask`."""
    write_class(tmp_path / "classes", "a.Base", ["Ljava/lang/Object; left", "I mask"])
    write_class(tmp_path / "classes", "a.Leaf", ["Ljava/lang/Object; right"], "a.Base")
    return tmp_path / "classes"


@pytest.mark.parametrize("stored", SCHEMAS, ids=lambda path: path.name)
def test_a_stored_report(stored, grown):
    _, compact = cli_json("diff", stored / "report.json", grown)
    leaf = next(each for each in compact["changed"] if each["name"] == "a.Leaf")
    assert (leaf["old_size"], leaf["new_size"], leaf["fields"][0]["name"]) == (16, 24, "mask")


@pytest.mark.parametrize("stored", SCHEMAS, ids=lambda path: path.name)
def test_a_stored_baseline(stored, grown, tmp_path):
    shutil.copytree(stored, tmp_path / "stored")
    _, compact = cli_json("check", grown, "--config", tmp_path / "stored" / "layoutinspect.toml", status=1)
    (leaf,) = compact["rules"][0]["verdicts"]
    assert (leaf["old_size"], leaf["size"], leaf["fields"][0]["name"]) == (16, 24, "mask")
