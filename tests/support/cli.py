"""Calling the command as a user does."""

import gc
import json

from typer.testing import CliRunner

from layoutinspect.cli.main import app
from tests.support.outside import WINDOWS


def cli(*arguments, status=0):
    """The result has `stdout` and `stderr`. An exception that would have been a traceback fails the test."""
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    if WINDOWS:  # a process would have ended, and let go of the jars that a test may now replace
        result.exception = result.exc_info = None
        gc.collect()
    assert result.exit_code == status, result.output
    return result


def cli_json(*arguments, status=0):
    """The document's entries, one for each VM."""
    document = json.loads(cli(*arguments, "--format", "json", status=status).stdout)
    assert document["schema"] == 1
    return document["vms"]


def failure(*arguments):
    """The message of a call that must exit with 2."""
    return cli(*arguments, status=2).stderr
