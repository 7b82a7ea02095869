"""Running the user's code on a real JVM. `FootprintLauncher.java`, beside this file, is the other end."""

import os
import re
import signal
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import takewhile
from pathlib import Path

from layoutinspect.classpath.jdk import JavaHome
from layoutinspect.classpath.tools import class_path_option, tool_environment
from layoutinspect.errors import InputError
from layoutinspect.runtime.failures import ExecutionError, JavaError, LimitError
from layoutinspect.simulation.live.request import Request

LAUNCHER = "FootprintLauncher"
_MOST_OUTPUT_MEBIBYTES = 16
_SHOWN_LINES = 40
_POLL_SECONDS = 0.1
_SET_QUOTA_AND_TERMINATE = 0x101
# The serial collector keeps little garbage, and leaves objects in the order of their addresses.
_OPTIONS = ("-XX:+UseSerialGC", "-XX:-UsePerfData", "-XX:+IgnoreUnrecognizedVMOptions", "-XX:-CreateCoredumpOnCrash")
_UTF8_OUTPUT = [f"-D{stream}.encoding=UTF-8" for stream in ("stdout", "stderr", "sun.stdout", "sun.stderr")]
_OUR_FRAME = re.compile(rf"\tat ({LAUNCHER}\.|(java\.base/)?(sun|jdk\.internal|java\.lang)\.(reflect|invoke)\.)")


def launch(
    home: JavaHome, flags: Sequence[str], class_path: Sequence[str], request: Request, folder: Path, timeout: float
) -> tuple[Path, str]:
    """The heap dump, which is in `folder`, and what the code printed."""
    if home.launcher is None:
        raise InputError(f"{home.root}: it has no bin/java to start")
    (folder / "request").write_bytes(request.encode())
    command = [str(home.launcher.absolute()), *_OPTIONS, *_UTF8_OUTPUT, f"-XX:ErrorFile={folder / 'crash'}", *flags]
    if (owner := request.owner) and owner.in_jdk and home.modules:
        command.append(f"--add-opens={owner.entry.partition('/')[0]}/{owner.shape.name.rpartition('.')[0]}=ALL-UNNAMED")
    command += [*class_path_option([str(Path(__file__).parent), *class_path], folder), LAUNCHER, str(folder)]
    status = _run(command, folder / "output", timeout)
    output, answer = _read(folder / "output"), _read(folder / "answer")
    ending, *lines = answer.splitlines() or [""]
    if ending == "made":
        return folder / "heap.hprof", output
    error: ExecutionError
    if ending == "null":
        raise InputError(f"{request.owner and request.owner.shape.name}#{request.name} returned no object")
    if ending == "thrown":
        error = JavaError(lines[0], lines[1])
        lines = [line for line in lines[2:] if not _OUR_FRAME.match(line)]
    elif ending == "exit":
        error, lines = ExecutionError(f"the code called System.exit({status})"), []
    elif crash := _read(folder / "crash"):
        error = ExecutionError("the JVM crashed")
        lines = [line for line in takewhile(bool, crash.splitlines()) if line.strip("# ")]
    else:
        how = f"was killed by signal {-status}" if status < 0 else f"ended with status {status}"
        error, lines = ExecutionError(f"the JVM {how} before there was a result"), output.splitlines()[-_SHOWN_LINES:]
    error.stack = lines[:_SHOWN_LINES]
    raise error


def _run(command: list[str], output: Path, timeout: float) -> int:
    """The launcher ends when the pipe to its input closes, and so even if we are killed."""
    with output.open("wb") as stream:
        try:
            child = subprocess.Popen(
                command,
                env=tool_environment(),
                stdin=subprocess.PIPE,
                stdout=stream,
                stderr=stream,
                start_new_session=True,
            )
        except OSError as error:
            raise InputError(f"{command[0]}: cannot start it: {error.strerror}") from None
    deadline = time.monotonic() + timeout
    with child, _ending_family(child.pid):
        while time.monotonic() < deadline:
            with suppress(subprocess.TimeoutExpired):
                child.wait(_POLL_SECONDS)
            if output.stat().st_size > _MOST_OUTPUT_MEBIBYTES << 20:
                raise LimitError(f"the code printed more than {_MOST_OUTPUT_MEBIBYTES} MiB, and was stopped")
            if child.returncode is not None:
                return child.returncode
        raise LimitError(f"there was no result within the timeout of {timeout:g} seconds, so the JVM was killed")


@contextmanager
def _ending_family(process_id: int) -> Iterator[None]:
    """Afterwards kills the process, and those that it started."""
    if sys.platform == "win32":
        from ctypes import windll

        kernel = windll.kernel32
        job, process = kernel.CreateJobObjectW(None, None), kernel.OpenProcess(_SET_QUOTA_AND_TERMINATE, 0, process_id)
        try:
            kernel.AssignProcessToJobObject(job, process)
            yield
        finally:
            kernel.TerminateJobObject(job, 1)
            kernel.TerminateProcess(process, 1)  # in case the job would not take it
            kernel.CloseHandle(process)
            kernel.CloseHandle(job)
        return
    try:
        yield
    finally:
        with suppress(OSError):
            os.killpg(process_id, signal.SIGKILL)


def _read(file: Path) -> str:
    return file.read_text("utf-8", "replace") if file.exists() else ""
