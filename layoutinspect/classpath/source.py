"""One place that holds classes."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from copy import copy
from functools import partial

from msgspec import Struct
from msgspec.structs import replace

from layoutinspect.classfile.lambdas import capturing_lambdas
from layoutinspect.classfile.reader import ClassFile
from layoutinspect.classfile.shape import ClassShape
from layoutinspect.errors import InputError

NOT_CLASSES = ("module-info.class", "package-info.class")
PREVIEW_FOLDER = "META-INF/preview/"
"""Where a JDK module keeps the variants of its classes that `--enable-preview` puts in their place."""


class Problem(Struct, frozen=True):
    """Something that could not be analysed."""

    source: str
    """The file, free of this machine's folders so that it can be stored; or a class name."""
    cause: str
    path: str = ""
    """The file as the user would find it."""

    def __str__(self) -> str:
        return f"{self.path or self.source}: {self.cause}"


class Source(ABC):
    """Classes are known by their entry, a path inside the source. Each entry is parsed once, for all VMs."""

    separator = "/"
    is_named = True
    """Whether the user gave it, so that code may read its other files."""
    reads_lambdas = False

    def __init__(self, label: str, path: str) -> None:
        self.label = label
        self.path = path
        self.parsed: dict[str, ClassShape | str] = {}
        """The shape of each entry read so far, or why it has none."""

    @abstractmethod
    def entries(self, release: int) -> Mapping[str, str]:
        """Every entry that this Java release sees, by the class name that its path implies."""

    @abstractmethod
    def read(self, entry: str) -> bytes:
        """Raises InputError with the bare cause."""

    def opener(self) -> "Callable[[], Source]":
        """What gives another process, by way of pickle, a source that reads the same entries."""
        return partial(copy, self)

    def locate(self, name: str, release: int) -> str | None:
        return self.entries(release).get(name)

    def locate_resource(self, path: str) -> str | None:
        """The entry of any file, by its path from the root of the packages."""
        return None

    def locate_preview(self, name: str) -> str | None:
        """The entry of the class's preview variant. Only the JDK has any."""
        return None

    def release_pages(self) -> None:  # noqa: B027 (most sources hold none)
        """Gives back the memory that reading took."""

    def shape(self, entry: str) -> ClassShape | str:
        shape = self.parsed.get(entry)
        if shape is None:
            try:
                file = ClassFile(self.read(entry))
                shape = file.shape()
                if self.reads_lambdas and (lambdas := lambdas_in(file)):
                    shape = replace(shape, lambdas=lambdas)
            except InputError as error:
                shape = str(error)
            self.parsed[entry] = shape
        return shape

    def shapes(self, entries: Iterable[str]) -> list[ClassShape | str]:
        shapes = list(map(self.shape, entries))
        self.release_pages()
        return shapes

    def problem(self, entry: str, cause: str) -> Problem:
        return Problem(f"{self.label}{self.separator}{entry}", cause, f"{self.path}{self.separator}{entry}")


def lambdas_in(file: ClassFile) -> tuple[ClassShape, ...] | str:
    """Or why they cannot be read, which leaves the class's own layout as it is."""
    try:
        return capturing_lambdas(file)
    except InputError as error:
        return f"its lambdas cannot be read: {error}"


def class_name_of(entry: str) -> str:
    return entry[: -len(".class")].replace("/", ".")


def entry_of(name: str) -> str:
    return name.replace(".", "/") + ".class"
