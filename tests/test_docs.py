"""Runs the examples in the README and the docs, page by page, in a folder that holds a copy of `samples/`.

A `console` block has `$ ` commands and what they print, with `...` for anything. A `pycon` block is a doctest. A block
with `title="name"` is saved as that file. `$JAVA_HOME` is a JDK 25, and a page that uses it is skipped without one.
"""

import doctest
import os
import re
import shutil
import subprocess
import sysconfig

import pytest

import layoutinspect as li
from tests.support.outside import ROOT, java_home, run

PAGES = [ROOT / "README.md", ROOT / "samples" / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r'^```(\w*)(?: title="(.+?)")?\n(.*?)^```', re.MULTILINE | re.DOTALL)
LENIENT = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


def has_examples(page):
    return any(language in ("console", "pycon") for language, _, _ in BLOCK.findall(page.read_text("utf-8")))


@pytest.mark.parametrize("page", list(filter(has_examples, PAGES)), ids=lambda page: str(page.relative_to(ROOT)))
def test_examples(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "samples", tmp_path / "samples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts"), prepend=os.pathsep)
    names = {}
    for language, title, body in BLOCK.findall(page.read_text("utf-8")):
        if language in ("console", "pycon") and "JAVA_HOME" in body:
            monkeypatch.setenv("JAVA_HOME", str(java_home(25)))
        if title:
            (tmp_path / title).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / title).write_text(body, "utf-8")
        elif language == "console":
            for example in re.split(r"^\$ ", body, flags=re.MULTILINE)[1:]:
                check_command(*re.split(r"(?<!\\)\n", example, maxsplit=1))
        elif language == "pycon":
            test = doctest.DocTestParser().get_doctest(body, names, page.name, str(page), 0)
            assert not doctest.DocTestRunner(optionflags=LENIENT).run(test, clear_globs=False).failed
            names = test.globs
    for made in tmp_path.glob("*.svg"):
        if (shown := ROOT / "docs" / "images" / made.name).exists():
            assert made.read_bytes() == shown.read_bytes(), f"{shown} is out of date"


def without_rules(text):
    return re.sub(r"-{3,}", "---", text)


def check_command(command, expected):
    """A command may fail only if the page shows what it says."""
    done = subprocess.run(command, shell=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, encoding="utf-8")
    if expected.strip():
        assert doctest.OutputChecker().check_output(*map(without_rules, (expected, done.stdout)), LENIENT), (
            f"$ {command}\n{done.stdout}"
        )
    else:
        assert done.returncode == 0, f"$ {command}\n{done.stdout}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:|#)([^)#]+)", BLOCK.sub("", page.read_text("utf-8")))
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_the_compiled_samples_are_current(tmp_path):
    shutil.copytree(ROOT / "samples", tmp_path / "samples")
    run(tmp_path / "samples" / "build", env=os.environ | {"JAVA_HOME": str(java_home(11))})
    fresh, committed = (
        {path.relative_to(root): path.read_bytes() for path in root.rglob("*.class") if "target" not in path.parts}
        for root in (tmp_path / "samples", ROOT / "samples")
    )
    assert fresh == committed


def test_every_public_name_is_documented_and_can_be_imported():
    text = "".join(page.read_text("utf-8") for page in PAGES)
    assert [name for name in li.__all__ if not re.search(rf"(`|li\.){name}\b", text)] == []
    assert all(getattr(li, name).__module__ for name in li.__all__)
    assert [name for name in re.findall(r"\bli\.(\w+)", text) if not hasattr(li, name)] == []
