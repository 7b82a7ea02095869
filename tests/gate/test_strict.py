import json
from pathlib import Path

import pytest

import layoutinspect as li
from tests.support.builds import PAIR, build
from tests.support.outside import javac
from tests.support.projects import write


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write("layoutinspect.toml", 'strict = true\nbaseline = "base.json"\n[[rule]]\nclasses = "a.*"\nmax-size = 99')


def violations(path):
    (result,) = li.check(path)
    assert result.complete
    return [each.name for each in result.violations]


@pytest.mark.parametrize(
    ("classes", "expected"),
    [
        ({"a.Pair": PAIR, "b.Uncovered": []}, []),
        ({"a.Pair": PAIR, "a.New": []}, ["a.New"]),
        ({}, ["a.Pair"]),
        ({"a.Renamed": PAIR}, ["a.Renamed"]),
        ({"b.Pair": PAIR}, ["a.Pair"]),
    ],
)
def test_the_covered_classes_are_those_of_the_baseline(classes, expected):
    li.check(build(Path("app.jar"), {"a.Pair": PAIR, "a.Stays": ["I x"]}), update=True)
    assert violations(build(Path("app.jar"), {"a.Stays": ["I x"], **classes})) == expected
    assert li.check("app.jar", update=True)[0].passed
    assert violations("app.jar") == []


def test_lambdas_count_only_if_the_baseline_knows_them():
    li.check(build(Path("app.jar"), {"a.Host": []}), update=True)
    write("Host.java", "package a; class Host { Runnable task(int n) { return () -> task(n); } }")
    javac(17, ["Host.java"], "out")
    assert ["$$Lambda" in name for name in violations("out")] == [True]
    write("base.json", json.dumps(json.loads(Path("base.json").read_text()) | {"lambdas": False}))
    assert violations("out") == []
