"""Reading the text that people save; writing files whole or not at all, and never over what would be lost."""

import os
import re
import stat
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from json import detect_encoding
from pathlib import Path

from layoutinspect.errors import InputError

PathLike = str | os.PathLike[str]

_DESCRIPTOR = re.compile(r"/(?:dev|proc/self)/fd/([0-9]{1,6})")
_NEVER_RESULTS = re.compile(r"\.(?:java|kts?|scala|groovy|gradle|py|sh|toml|ya?ml|properties|options|args|conf)$")
_LOOKED_AT = 4096
_OUR_MARKUP = """name="layoutinspect"|content="default-src 'none'; style-src|<pattern id="waste\""""
_OTHER_KINDS = {
    "no text": r"(?s).*[\x00-\x08]",
    "a class histogram": r"(?s).*num +#instances +#bytes",
    "a baseline": r'\{\s*"schema":\s*[0-9]+,\s*"vms":\s*\[\s*\{\s*"vm":\s*"[^\n]*"\s*\}[^\]]*\],\s*"classes":\s*\{',
    "other JSON": r'(?!\{\s*"schema":)(?:\{\s*"|\[\s*[{"])',
    "other XML or HTML": rf"(?s)(?!.*(?:{_OUR_MARKUP}))<[?!a-z]",
    "a document": r"# ",
    "a script": r"#!",
}


def read_text(path: PathLike, what: str, most_mebibytes: int) -> str:
    """UTF-8, or the UTF-16 that a PowerShell redirect writes. `what` completes "the limit for ..."."""
    file, limit = Path(path), most_mebibytes << 20
    try:
        size = file.stat().st_size if file.is_file() else limit  # a pipe does not tell
        with file.open("rb") as stream:
            data = stream.read(size + 1) if size <= limit else b""
    except OSError as error:
        raise InputError(f"{path}: cannot read it: {error.strerror}") from None
    if max(size, len(data)) > limit:
        raise InputError(f"{path}: it is over {most_mebibytes:,} MiB, the limit for {what}")
    return data.decode(detect_encoding(data), "replace")


def refuse_to_replace(path: PathLike, inputs: Iterable[PathLike] = ()) -> None:
    """A result may take the place of an earlier one, or of plain text, unless that is one of its inputs."""
    target = Path(path)
    if not os.path.isfile(target):  # noqa: PTH113 (never raises)
        return
    if any(_is_same(target, each) for each in inputs):
        raise InputError(f"{path}: cannot write it: it is an input of this command")
    if _descriptor(target) is None and not _is_job_summary(target) and (kind := _other_kind(target)):
        raise InputError(f"{path}: cannot write it: it holds {kind}, which would be lost; name another file")


def write_atomically(path: PathLike, data: bytes | Iterable[bytes]) -> None:
    pieces = [data] if isinstance(data, bytes) else data
    target = Path(path)
    try:
        if (descriptor := _descriptor(target)) is not None:
            with open(descriptor, "wb", closefd=False) as stream:
                stream.writelines(pieces)
        elif _is_job_summary(target) or (target.exists() and not target.is_file()):  # a device or a pipe
            with target.open("ab") as stream:
                stream.writelines(pieces)
        else:
            _replace(Path(os.path.realpath(target)), pieces)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(f"{path}: cannot write it: {error.strerror}") from error


@contextmanager
def locked_folder(file: Path) -> Iterator[None]:
    """Holds other processes of ours off while a file is read and written anew."""
    if sys.platform == "win32":  # it cannot lock a folder, so one file of the user's stands for them all
        import msvcrt
        import tempfile

        with Path(tempfile.gettempdir(), "layoutinspect.lock").open("ab") as lock:
            _patiently(lambda: msvcrt.locking(lock.fileno(), msvcrt.LK_NBLCK, 1), seconds=600)
            try:
                yield
            finally:
                msvcrt.locking(lock.fileno(), msvcrt.LK_UNLCK, 1)
        return
    import fcntl

    descriptor = os.open(next(each for each in file.resolve().parents if each.is_dir()), os.O_RDONLY)
    try:
        with suppress(OSError):  # some network file systems have no locks
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


def _other_kind(file: Path) -> str | None:
    with file.open("rb") as stream:
        head = stream.read(_LOOKED_AT)
    if head and _NEVER_RESULTS.search(file.name):
        return "source code or settings"
    encoding = detect_encoding(head) if head.startswith((b"\xff\xfe", b"\xfe\xff")) else "utf-8-sig"
    text = head.decode(encoding, "replace").lstrip()
    return next((kind for kind, start in _OTHER_KINDS.items() if re.match(start, text)), None)


def _descriptor(path: Path) -> int | None:
    """What the shell has opened for us is written as it was opened, which may be to append."""
    if named := _DESCRIPTOR.fullmatch(path.as_posix()):
        return int(named[1])
    return next((each for each in (1, 2) if _is_same(path, each)), None)


def _is_job_summary(path: Path) -> bool:
    """Every command of a GitHub step adds to that one file."""
    return _is_same(path, os.environ.get("GITHUB_STEP_SUMMARY", ""))


def _is_same(path: Path, other: PathLike | int) -> bool:
    try:
        one, another = path.stat(), os.stat(other)  # noqa: PTH116 (takes a descriptor too)
    except (OSError, ValueError):
        return False
    if one.st_ino:
        return os.path.samestat(one, another)
    # Windows gives no number to NUL, to pipes, or to the files of some network drives.
    return not isinstance(other, int) and path.resolve() == Path(other).resolve()


def _patiently(action: Callable[[], object], seconds: float) -> None:
    """Windows refuses what touches a file that another process holds, if only a virus scanner for a moment."""
    deadline = time.monotonic() + seconds
    while sys.platform == "win32" and time.monotonic() < deadline:
        with suppress(PermissionError):
            action()
            return
        time.sleep(0.05)
    action()


def _replace(target: Path, pieces: Iterable[bytes]) -> None:
    if target.exists() and not target.stat().st_mode & stat.S_IWUSR:
        raise PermissionError(0, "it is read-only")
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".{os.urandom(8).hex()}.tmp")
    try:
        with draft.open("xb") as stream:
            stream.writelines(pieces)
            stream.flush()
            os.fsync(stream.fileno())
        if target.exists():
            draft.chmod(stat.S_IMODE(target.stat().st_mode))
        _patiently(lambda: draft.replace(target), seconds=2)
    finally:
        draft.unlink(missing_ok=True)
