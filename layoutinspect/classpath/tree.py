"""What an archive and an unpacked one have in common: a manifest, versioned classes and nested libraries."""

import re
from abc import abstractmethod
from collections.abc import Collection, Iterable, Mapping
from functools import cached_property

from layoutinspect.classpath.source import NOT_CLASSES, PREVIEW_FOLDER, Source
from layoutinspect.errors import InputError

VERSIONS = re.compile(r"META-INF/versions/([0-9]+)/")
APPLICATION = re.compile(r"(?:BOOT|WEB)-INF/")
"""What follows the root of a war or a Spring Boot jar."""

_MANIFEST = "META-INF/MANIFEST.MF"
_OLDEST_VERSION, _FIRST_MULTI_RELEASE = 8, 9
_MOST_VERSION_DIGITS = 4


class Tree(Source):
    class_folders: tuple[str, ...] = ()
    """Where packages start, besides at the root."""

    def __init__(self, label: str, path: str) -> None:
        super().__init__(label, path)
        self._manifests: dict[str, dict[str, str] | None] = {}
        self._views: dict[int, dict[str, str]] = {}

    @property
    @abstractmethod
    def files(self) -> Collection[str]: ...

    def manifest(self, root: str = "") -> dict[str, str] | None:
        """The main section, with keys in lower case."""
        if root not in self._manifests:
            wanted = root + _MANIFEST
            alike = (each for each in self.files if each.upper() == wanted.upper())
            entry = wanted if wanted in self.files else next(alike, None)
            self._manifests[root] = None if entry is None else _main_section(self._text(entry))
        return self._manifests[root]

    def entries(self, release: int) -> Mapping[str, str]:
        base, versioned = self._classes
        if not versioned or release < _FIRST_MULTI_RELEASE:
            return base
        if release not in self._views:
            self._views[release] = base | {name: entry for version, name, entry in versioned if version <= release}
        return self._views[release]

    def in_class_path_order(self, libraries: Iterable[str]) -> list[str]:
        """Spring Boot lists its libraries in an index."""
        ordered = list(libraries)
        order: dict[str, int] = {}
        applications = {(each[: found.start()], found[0]) for each in ordered if (found := APPLICATION.search(each))}
        for root, folder in applications:
            index = (self.manifest(root) or {}).get("spring-boot-classpath-index", f"{folder}classpath.idx")
            for position, listed in enumerate(re.findall(r'"(.+)"', self._text(root + index.strip()))):
                order[root + (listed if "/" in listed else f"{folder}lib/{listed}")] = position
        return sorted(ordered, key=lambda entry: order.get(entry, len(order)))

    def _class_files(self) -> Iterable[str]:
        return (entry for entry in self.files if entry.endswith(".class"))

    def _honours_versions(self, root: str) -> bool | None:
        """None where that is not decided yet."""
        return (self.manifest(root) or {}).get("multi-release", "").lower() == "true"

    @cached_property
    def _classes(self) -> tuple[dict[str, str], list[tuple[int, str, str]]]:
        """Plain entries by class name, and versioned ones from the oldest up."""
        base: dict[str, str] = {}
        versioned = []
        for entry in self._class_files():
            path = entry.removesuffix("/")
            if path.endswith(NOT_CLASSES) or path.startswith("__MACOSX/"):
                continue
            if path.startswith(self.class_folders):
                path = next(path.removeprefix(folder) for folder in self.class_folders if path.startswith(folder))
            if path.startswith(PREVIEW_FOLDER):
                continue
            if "META-INF/versions/" not in path:
                name = path[:-6].replace("/", ".")
                base[entry if name in base else name] = entry  # a second copy must not vanish
            elif (found := VERSIONS.search(path)) and (version := _version(found[1])):
                root = path[: found.start()]
                honoured = self._honours_versions(re.sub(f"{APPLICATION.pattern}classes/$", "", root))
                if honoured:
                    versioned.append((version, (root + path[found.end() : -6]).replace("/", "."), entry))
                elif honoured is None:
                    versioned.append((version, entry, entry))
        return base, sorted(versioned)

    def _text(self, entry: str) -> str:
        try:
            return self.read(entry).decode("utf-8-sig", "replace") if entry in self.files else ""
        except InputError:
            return ""


def _version(digits: str) -> int | None:
    is_plain = digits[0] != "0" and len(digits) <= _MOST_VERSION_DIGITS
    return int(digits) if is_plain and int(digits) >= _OLDEST_VERSION else None


def _main_section(manifest: str) -> dict[str, str]:
    """As Java reads it: spaces are part of a value, and a last line with no line end is not there."""
    main = (re.sub(r"\r\n?", "\n", manifest).rpartition("\n")[0] + "\n").partition("\n\n")[0].replace("\n ", "")
    return {key.lower(): value for key, _, value in (line.partition(": ") for line in main.split("\n"))}
