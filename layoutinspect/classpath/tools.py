"""Starting a JDK's `java` and `javac`."""

import os
import subprocess

from layoutinspect.errors import InputError

_ENVIRONMENT_OPTIONS = ("JAVA_TOOL_OPTIONS", "_JAVA_OPTIONS", "JDK_JAVA_OPTIONS", "JDK_JAVAC_OPTIONS")


def tool_environment() -> dict[str, str]:
    """For `java` and `javac`: ours, without the variables that add options."""
    return {name: value for name, value in os.environ.items() if name not in _ENVIRONMENT_OPTIONS}


def run_tool(command: list[str], seconds: int) -> subprocess.CompletedProcess[str]:
    try:
        return subprocess.run(
            command,
            env=tool_environment(),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
            timeout=seconds,
        )
    except OSError as error:
        raise InputError(f"{command[0]}: cannot start it: {error.strerror}") from None
    except subprocess.TimeoutExpired:
        raise InputError(f"{command[0]}: no answer after {seconds} seconds") from None
