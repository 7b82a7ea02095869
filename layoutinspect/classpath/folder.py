"""Class files on disk."""

import os
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cached_property, partial
from pathlib import Path

from layoutinspect.classfile.reader import MAX_CLASS_BYTES, ClassFile
from layoutinspect.classpath.source import Problem, Source, entry_of
from layoutinspect.classpath.tree import Tree
from layoutinspect.errors import InputError


def label_of(path: Path) -> str:
    return os.fsencode(Path(os.path.abspath(path)).name).decode("utf-8", "replace")  # noqa: PTH100 (keeps links)


class Folder(Tree):
    """A package tree. A look-up by name goes straight to the file; only a listing walks the tree."""

    def __init__(self, root: Path) -> None:
        super().__init__(label_of(root), str(root))
        self.root = root
        self.unreadable: list[Problem] = []

    @cached_property
    def files(self) -> Collection[str]:
        """Every file below the root, sorted. Links are followed, each folder once; hidden folders are left out."""
        found: list[str] = []
        seen = set()
        for folder, subfolders, names in os.walk(self.root, onerror=self._note_unreadable, followlinks=True):
            real = os.path.realpath(folder)
            if real in seen:
                subfolders.clear()
                continue
            seen.add(real)
            subfolders[:] = sorted(name for name in subfolders if name[0] != "." and name != "__MACOSX")
            prefix = "".join(part + "/" for part in Path(folder).relative_to(self.root).parts)
            found += (prefix + name for name in names if not name.startswith("._"))
        return dict.fromkeys(sorted(found))

    def locate(self, name: str, release: int) -> str | None:
        entry = entry_of(name)
        # A name from a class file must not lead out of the folder.
        if entry[0] == "/" or "\\" in entry or ":" in entry:
            return None
        return entry if os.path.isfile(f"{self.path}/{entry}") else None  # noqa: PTH113 (never raises)

    def locate_resource(self, path: str) -> str | None:
        """Neither `..` nor a link leads out of the folder."""
        file = f"{self.path}/{path}"
        is_file = not path.startswith("/") and os.path.isfile(file)  # noqa: PTH113 (never raises)
        return path if is_file and Path(file).resolve().is_relative_to(self.root.resolve()) else None

    def read(self, entry: str) -> bytes:
        path = self.root / entry
        try:
            size = path.stat().st_size
            if size > MAX_CLASS_BYTES:
                raise InputError(f"it has {size:,} bytes, over the limit of {MAX_CLASS_BYTES:,} for a class file")
            return path.read_bytes() if size else b""  # a pipe has no size, and reading it could block
        except OSError as error:
            raise InputError(f"cannot read it: {error.strerror}") from None

    def opener(self) -> Callable[[], Source]:
        return partial(Folder, self.root)

    def problem(self, entry: str, cause: str) -> Problem:
        return Problem(f"{self.label}/{os.fsencode(entry).decode('utf-8', 'replace')}", cause, str(self.root / entry))

    def _honours_versions(self, root: str) -> bool | None:
        """As the jar that is made of it will. Build tools write the manifest into that jar alone."""
        return None if self.manifest(root) is None else super()._honours_versions(root)

    def _note_unreadable(self, error: OSError) -> None:
        self.unreadable.append(
            Problem(label_of(Path(error.filename)), f"cannot read it: {error.strerror}", error.filename)
        )


class SingleFile(Folder):
    """One class file, whatever it is called."""

    def __init__(self, file: Path) -> None:
        super().__init__(file.parent)
        self.label = label_of(file)
        self._file = file

    def entries(self, release: int) -> Mapping[str, str]:
        return {"": self._file.name}

    def locate(self, name: str, release: int) -> str | None:
        return None

    def locate_resource(self, path: str) -> str | None:
        return None

    def problem(self, entry: str, cause: str) -> Problem:
        return Problem(self.label, cause, str(self._file))


class Compiled(Folder):
    """What javac made of some .java files. It goes by their names, because its folder is temporary."""

    def __init__(self, root: Path, java_files: Sequence[Path]) -> None:
        super().__init__(root)
        self.label = ", ".join(map(label_of, java_files))
        self.java_files = java_files

    def problem(self, entry: str, cause: str) -> Problem:
        from layoutinspect.classfile.code import source_file

        stem = Path(source_file(ClassFile(self.read(entry))) or "").stem
        file = next((each for each in self.java_files if each.stem == stem), self.java_files[0])
        return Problem(label_of(file), cause, str(file))

    def principal(self, release: int) -> str | None:
        """The class that the first file is named after, or else the only top-level one."""
        names = [name for name in self.entries(release) if "$" not in name]
        names = [name for name in names if name.rpartition(".")[2] == self.java_files[0].stem] or names
        return names[0] if len(names) == 1 else None

    def with_main(self, release: int) -> list[str]:
        files = (ClassFile(self.read(entry)) for entry in self.entries(release).values())
        return [file.name for file in files if any(name == "main" for name, _, _ in file.signatures)]


class Unlisted(Folder):
    """A folder that gives a class by its whole name only."""

    def entries(self, release: int) -> Mapping[str, str]:
        return {}


class Siblings(Unlisted):
    """Class files that were copied into one folder without their packages."""

    def locate(self, name: str, release: int) -> str | None:
        entry = super().locate(name.rpartition(".")[2], release)
        shape = entry and self.shape(entry)
        return entry if shape and (isinstance(shape, str) or shape.name == name) else None
