import os
import subprocess
from pathlib import Path

import pytest
from hypothesis import settings

from tests.support.outside import WINDOWS, java_home

collect_ignore = [] if WINDOWS else ["windows"]  # tests/support/on-windows runs those

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """CI installs everything, so a skip there means that something was not tested."""
    report = yield
    if report.skipped and os.environ.get("LAYOUTINSPECT_NO_SKIPS"):
        report.outcome = "failed"
    return report


@pytest.fixture
def no_java(monkeypatch):
    monkeypatch.delenv("JAVA_HOME", raising=False)
    monkeypatch.setenv("PATH", "")


@pytest.fixture(scope="session")
def sizer():
    """The size of the class that JDK 21 loads, by its name and its class path."""
    command = [java_home(21) / "bin" / "java", "-Xint", Path(__file__).parent / "support" / "Sizer.java"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as jvm:

        def size(name, classpath):
            print(name, *classpath, sep="\t", file=jvm.stdin, flush=True)
            return int(jvm.stdout.readline())

        yield size
