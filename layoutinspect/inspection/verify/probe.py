"""Asking a real JVM how it laid classes out. `Probe.java`, beside this file, is the other end."""

import re
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

import msgspec
from msgspec import Struct

from layoutinspect.classfile.text import decode_name
from layoutinspect.classpath.jdk import JavaHome
from layoutinspect.classpath.tools import class_path_option, run_tool
from layoutinspect.errors import InputError
from layoutinspect.hotspot.releases import facts

_TIMEOUT_SECONDS = 600
# Agents, system properties and options that name files or commands could run code; none of them moves a field.
_PASSED_ON = re.compile(
    r"-XX:[+-]\w+|-XX:\w+=[-+.]?[0-9][-+0-9a-fA-Fx.]*[kmgtKMGT]?|-X?m[xsn]\w+|-Xbootclasspath/a:.*"
    r"|-X(int|mixed|(no)?concgc)"
)
# These would only make the JVM slow to start, wait, listen, or write files.
_HELD_BACK = re.compile(r"-XX:\+(AlwaysPreTouch|ManagementServer|PauseAt\w+|ShowMessageBoxOnError|\w*Dump\w*|Log\w+)")


class ObservedField(Struct, frozen=True, array_like=True):
    name: str
    offset: int
    is_static: bool


class Observed(Struct, frozen=True, omit_defaults=True):
    """What the JVM says of one class or array class."""

    size: int = 0
    fields: tuple[ObservedField, ...] = ()
    """Its own, with those that the VM added."""
    mirror_size: int = 0
    vtable_length: int = 0
    itable_length: int = 0
    secondary_supers: int = 0
    references: tuple[tuple[int, int], ...] = ()
    """The offset and the count of each block of its reference map."""
    array_base: int = 0
    element_size: int = 0
    error: str = ""
    """Why it would not load the class."""


def observe(
    home: JavaHome, flags: Sequence[str], class_files: Mapping[str, bytes], names: Sequence[str]
) -> dict[str, Observed]:
    """`names` are as for `Class.forName`; whatever they need beyond the JDK must be in `class_files`."""
    if home.launcher is None:
        raise InputError(f"{home.root}: it has no bin/java to start")
    with tempfile.TemporaryDirectory(prefix="layoutinspect-") as folder:
        request, answer = Path(folder, "request"), Path(folder, "answer")
        with request.open("wb") as stream:
            stream.write(len(class_files).to_bytes(4))
            stream.writelines(_block(name.encode()) + _block(data) for name, data in class_files.items())
            stream.write(len(names).to_bytes(4))
            stream.writelines(_block(name.encode()) for name in names)
        command = [str(home.launcher.absolute()), *_options(home, flags), f"-XX:ErrorFile={Path(folder, 'crash')}"]
        command += class_path_option([str(Path(__file__).parent)], Path(folder))
        _run([*command, "Probe", str(request), str(answer)])
        observed = msgspec.json.Decoder(Observed).decode_lines(answer.read_bytes())
    return dict(zip(names, map(_decoded, observed), strict=True))


def _block(data: bytes) -> bytes:
    return len(data).to_bytes(4) + data


def _options(home: JavaHome, flags: Sequence[str]) -> list[str]:
    # The model takes every boot path as appended, which also keeps its classes from running in place of the JDK's.
    flags = [re.sub(r"^-Xbootclasspath(/p)?:", "-Xbootclasspath/a:", flag) for flag in flags]
    options = [flag for flag in flags if _PASSED_ON.fullmatch(flag) and not _HELD_BACK.fullmatch(flag)]
    options.append("-Xshare:off")  # archived classes keep the layout of the flags they were archived with
    if home.modules:
        options.append("--add-modules=" + ",".join(home.modules))
        options += (f"--add-opens=java.base/{package}=ALL-UNNAMED" for package in ("java.lang", "jdk.internal.misc"))
    # It lets preview class files load, and is harmless until it brings value classes.
    if home.has_previews and ("--enable-preview" in flags or not facts(home.release).previews_value_classes):
        options.append("--enable-preview")
    return options


def _run(command: list[str]) -> None:
    done = run_tool(command, _TIMEOUT_SECONDS)
    if done.returncode:
        lines = [line.strip("# ") for line in done.stdout.splitlines() if not line.startswith(("WARNING", "\tat "))]
        raise InputError(f"{command[0]} failed: {' '.join([line for line in lines if line][:4])}")


def _decoded(observed: Observed) -> Observed:
    """The probe sends text as raw bytes, one to a character."""
    fields = [
        ObservedField(decode_name(field.name.encode("latin-1")), field.offset, field.is_static)
        for field in observed.fields
    ]
    error = observed.error.encode("latin-1").decode()
    return msgspec.structs.replace(observed, fields=tuple(fields), error=error)
