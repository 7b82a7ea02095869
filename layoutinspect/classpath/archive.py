"""Jars and their relatives: multi-release, Spring Boot, war, ear, aar and jmod."""

from collections.abc import Callable, Collection, Iterable, Iterator
from functools import lru_cache, partial
from pathlib import Path

from layoutinspect.classfile.reader import MAX_CLASS_BYTES
from layoutinspect.classpath.folder import label_of
from layoutinspect.classpath.source import PREVIEW_FOLDER, Problem, Source, entry_of
from layoutinspect.classpath.tree import Tree
from layoutinspect.classpath.zipreader import Buffer, ZipReader, map_file
from layoutinspect.errors import InputError

SUFFIXES = (".jar", ".war", ".ear", ".aar", ".jmod", ".zip")
MAX_NESTING = 4
MAX_NESTED_BYTES = 1 << 30
# What a file may unpack to, with all that is nested in it. Real jars stay under a ratio of 10.
MAX_UNPACK_RATIO = 100
UNPACK_ALLOWANCE = 64 << 20

_JMOD_FOLDER = "classes/"
_CLASS_FOLDERS = ("BOOT-INF/classes/", "WEB-INF/classes/")
_LIBRARY_FOLDERS = ("BOOT-INF/lib/", "WEB-INF/lib/", "WEB-INF/lib-provided/")


class Archive(Tree):
    separator = "!/"

    def __init__(self, data: Buffer, label: str, path: str, file: Path) -> None:
        """`file` is the outermost archive."""
        super().__init__(label, path)
        self._file = file
        self.zip = ZipReader(data)
        self.class_folders = (_JMOD_FOLDER,) if data[:2] == b"JM" else _CLASS_FOLDERS

    @property
    def files(self) -> Collection[str]:
        return self.zip.entries

    def read(self, entry: str) -> bytes:
        return self.zip.read(entry, MAX_CLASS_BYTES)

    def opener(self) -> Callable[[], Source]:
        return partial(_reopened, self._file, self.path)

    def locate_preview(self, name: str) -> str | None:
        entry = _JMOD_FOLDER + PREVIEW_FOLDER + entry_of(name)
        return entry if _JMOD_FOLDER in self.class_folders and entry in self.files else None

    def release_pages(self) -> None:
        self.zip.release_pages()

    def nested_entries(self) -> list[str]:
        """The archives that a container would put on the class path, in its order."""
        names = [name for name in self.files if name.endswith(SUFFIXES) and not name.startswith("__MACOSX/")]
        if not self.label.lower().endswith((".ear", ".aar", ".zip")):  # in a jar, any other is just a resource
            names = [name for name in names if name.startswith(_LIBRARY_FOLDERS)]
        return self.in_class_path_order(names)

    def _text(self, entry: str) -> str:
        text = super()._text(entry)
        self.release_pages()
        return text

    def _class_files(self) -> Iterable[str]:
        """Java falls back on an entry that is named like a folder."""
        entries = self.zip.entries
        return (
            name
            for name, at in entries.items()
            if name.endswith(".class") or (name.endswith(".class/") and at[0] and name[:-1] not in entries)
        )


def open_archive(path: Path) -> Iterator[Archive | Problem]:
    """The archive, then those nested in it. One that cannot be read comes as a problem and hides no other."""
    label = label_of(path)
    try:
        data = map_file(path)
        yield from _Unpacker(path, len(data)).open(data, label, str(path), depth=0)
    except InputError as error:
        yield Problem(label, str(error), str(path))


def _reopened(file: Path, path: str) -> Archive:
    if path not in _archives_in(file):
        raise InputError(f"{path}: it changed while it was read")
    return _archives_in(file)[path]


@lru_cache(maxsize=1)
def _archives_in(file: Path) -> dict[str, Archive]:
    return {each.path: each for each in open_archive(file) if isinstance(each, Archive)}


class _ZipBombError(InputError):
    pass


class _Unpacker:
    def __init__(self, file: Path, file_size: int) -> None:
        self._file = file
        self._limit = UNPACK_ALLOWANCE + MAX_UNPACK_RATIO * file_size
        self._unpacked = 0

    def open(self, data: Buffer, label: str, path: str, depth: int) -> Iterator[Archive | Problem]:
        archive = Archive(data, label, path, self._file)
        sizes = archive.zip.entries
        # An oversized class is refused by itself when it is read.
        self._spend(sum(at[0] for name, at in sizes.items() if at[0] <= MAX_CLASS_BYTES and ".class" in name))
        yield archive
        for entry in archive.nested_entries():
            try:
                if depth == MAX_NESTING:
                    raise InputError(f"archives are nested more than {MAX_NESTING} deep")
                self._spend(sizes[entry][0])
                nested = archive.zip.read(entry, MAX_NESTED_BYTES)
                yield from self.open(nested, f"{label}!/{entry}", f"{path}!/{entry}", depth + 1)
            except _ZipBombError:
                raise
            except InputError as error:
                yield archive.problem(entry, str(error))

    def _spend(self, size: int) -> None:
        self._unpacked += size
        if self._unpacked > self._limit:
            raise _ZipBombError(f"it unpacks to more than {MAX_UNPACK_RATIO} times its size; is it a zip bomb?")
