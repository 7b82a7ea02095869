"""The first bytes of a dump."""

import gzip
import zlib
from pathlib import Path
from typing import NamedTuple

from layoutinspect.errors import InputError
from layoutinspect.files import PathLike

HEADER_SIZE = 31
"""The format's name and a NUL, the size of an identifier, and a time."""

_MAGIC = b"JAVA PROFILE "
_GZIP_MAGIC = b"\x1f\x8b"
DUMP_STARTS = (_MAGIC, _GZIP_MAGIC)

_PACKED_FORMS = {
    b"PK\3\4": ("a zip archive", "unzip -p FILE MEMBER"),
    b"\x28\xb5\x2f\xfd": ("compressed with zstd", "zstd -dc FILE"),
    b"\x50\x2a\x4d\x18": ("compressed with zstd", "zstd -dc FILE"),  # as pzstd starts it
    b"\xfd7zXZ\0": ("compressed with xz", "xz -dc FILE"),
    b"BZh": ("compressed with bzip2", "bzip2 -dc FILE"),
    b"\x04\x22\x4d\x18": ("compressed with lz4", "lz4 -dc FILE"),
    b"7z\xbc\xaf\x27\x1c": ("a 7z archive", "7z x -so FILE MEMBER"),
}
_TAR_MAGIC, _TAR_MAGIC_AT = b"ustar", 257
_TELLING_BYTES = 512


class Signature(NamedTuple):
    path: PathLike
    gzipped: bool
    id_size: int


def is_heap_dump(path: PathLike) -> bool:
    """By its contents, whatever it is called. Raises InputError for a file that must be unpacked first."""
    return _head(path)[1].startswith(_MAGIC)


def read_signature(path: PathLike) -> Signature:
    gzipped, head = _head(path)
    if not head.startswith(_MAGIC):
        raise InputError(
            f"{path}: not a heap dump; make one with `jcmd PID GC.heap_dump FILE`, or join a split one with cat"
        )
    if len(head) < HEADER_SIZE:
        raise InputError(f"{path}: it is cut off inside its header")
    version, id_size = head[len(_MAGIC) : 19], int.from_bytes(head[19:23])
    if version == b"1.0.3\0":
        raise InputError(f"{path}: it is a dump of Android's runtime, and only HotSpot's are supported")
    if version not in (b"1.0.1\0", b"1.0.2\0"):
        raise InputError(f"{path}: its format is neither HPROF 1.0.1 nor 1.0.2")
    if id_size not in (4, 8):
        raise InputError(f"{path}: it is damaged: its identifiers have {id_size:,} bytes, not 4 or 8")
    return Signature(path, gzipped, id_size)


def _head(path: PathLike) -> tuple[bool, bytes]:
    """Whether it is gzipped, and how its contents start."""
    if Path(path).is_dir():
        raise InputError(f"{path}: not a heap dump: it is not a regular file")
    try:
        with Path(path).open("rb") as file:
            head = file.read(_TELLING_BYTES)
            if gzipped := head.startswith(_GZIP_MAGIC):
                file.seek(0)
                head = gzip.GzipFile(fileobj=file).read1(_TELLING_BYTES)
    except (EOFError, gzip.BadGzipFile, zlib.error):
        raise InputError(f"{path}: its compressed data is damaged or cut off") from None
    except OSError as error:
        raise InputError(f"{path}: cannot read it: {error.strerror}") from None
    if not head.startswith(_MAGIC) and (packed := _packed_form(gzipped, head)):
        raise InputError(f"{path}: it is {packed[0]}; unpack it, or pipe `{packed[1]}` in and give - as the file")
    return gzipped, head


def _packed_form(gzipped: bool, head: bytes) -> tuple[str, str] | None:
    """What it is, and the command that unpacks it."""
    if head.startswith(_TAR_MAGIC, _TAR_MAGIC_AT):
        return "a tar.gz archive" if gzipped else "a tar archive", "tar -xOf FILE MEMBER"
    if gzipped:
        return "compressed with gzip, and not a heap dump", "gzip -dc FILE"
    return next((form for magic, form in _PACKED_FORMS.items() if head.startswith(magic)), None)
