"""Names from class files stay text, and damaged files get a message."""

import csv
import io
import random
from pathlib import Path
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

import layoutinspect as li
from tests.support.builds import HOSTILE_NAMES, PAIR, build, histogram
from tests.support.classwriter import F
from tests.support.cli import cli

CONFIG = 'vms = ["17"]\nbaseline = "base.json"\n[[rule]]\nclasses = "*"\nmax-growth = "5%"\nmax-waste = 9\n'
COMMANDS = [("report", "new.jar", "--advice"), ("diff", "old.jar", "new.jar"), ("check", "new.jar")]


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    build(Path("old.jar"), {name: [] for name in HOSTILE_NAMES})
    build(Path("new.jar"), {name: [F(name, "J")] for name in HOSTILE_NAMES})
    Path("layoutinspect.toml").write_text(CONFIG)
    cli("check", "old.jar", "--update")


def output(command, format):
    return cli(*command, "--format", format, status=int(command[0] == "check")).stdout


def spelt(name):
    return name.replace("\n", "\\n").replace("\r", "\\r").replace("\x1b", "\\x1b").replace("\u202e", "\\u202e")


@pytest.mark.parametrize("command", COMMANDS, ids=lambda command: command[0])
def test_text_and_markdown(command):
    text = output(command, "text")
    assert text.replace("\n", "").isprintable()
    assert not any(line.lstrip().startswith("::") for line in text.splitlines())
    tokens = MarkdownIt("js-default", {"html": True}).parse(output(command, "markdown"))
    inline = [child for token in tokens for child in token.children or () if child.content != "<!---->"]
    assert {child.type for child in inline} == {"text"}
    assert not any("@octocat" in child.content for child in inline)
    for name in HOSTILE_NAMES:
        assert spelt(name).replace("##[", "##\\[") in text
        assert spelt(name) in "".join(child.content for child in inline)


def test_csv():
    rows = list(csv.reader(io.StringIO(output(COMMANDS[0], "csv"))))
    assert not any(cell.startswith(("=", "+", "@", "-")) for row in rows for cell in row)
    assert {row[1].removeprefix("'") for row in rows[1:]} == set(map(spelt, HOSTILE_NAMES))


def test_junit_and_annotations():
    failures = ElementTree.fromstring(output(COMMANDS[2], "junit")).iter("failure")
    assert {each.get("message").partition(": it grew")[0] for each in failures} == set(map(spelt, HOSTILE_NAMES))
    text = output(COMMANDS[2], "github")
    commands = [line.lstrip() for line in text.splitlines() if line.lstrip().startswith("::")]
    assert len(commands) == len(HOSTILE_NAMES)
    assert all(line.startswith("::error file=layoutinspect.toml,title=max-growth on VM 17::") for line in commands)
    assert "100%250A" in "".join(commands)
    assert "##[" not in text


def test_names_come_back_from_the_baseline():
    cli("check", "new.jar", "--update")
    build(Path("newer.jar"), {name: [F(name, "J"), "J extra"] for name in HOSTILE_NAMES})
    violations = li.check("newer.jar")[0].violations
    assert [[field.name for field in each.fields] for each in violations] == [["extra"]] * len(HOSTILE_NAMES)


@pytest.mark.parametrize("name", ["layoutinspect.toml", "base.json", "saved.json", "counts.txt"])
def test_damaged_files_raise_only_our_errors(name):
    app = build(Path("app.jar"), {"a.Pair": PAIR})
    cli("check", app, "--update")
    cli("report", app, "-o", "saved.json")
    Path("counts.txt").write_text(histogram(("[B", 9, 800), ("a.Pair", 2, 48), ("[La.Pair;", 1, 24)))
    jobs = {
        "saved.json": lambda: li.diff("saved.json", app),
        "counts.txt": lambda: li.rank(app, counts="counts.txt").rows,
    }
    job, good, chance = jobs.get(name, lambda: li.check(app)), Path(name).read_bytes(), random.Random(name)
    refused = 0
    for _ in range(120):
        at = chance.randrange(len(good))
        junk = chance.choice([b"", b"[", b'"', b"\0", b"\xff", b"-1", b"9" * 30, b"\n", b"null", b"{"])
        Path(name).write_bytes(good[:at] + junk + good[at + chance.randrange(4) :])
        try:
            refused += not all(getattr(each, "complete", True) for each in job())
        except li.LayoutInspectError:
            refused += 1
    assert 0 < refused < 120
