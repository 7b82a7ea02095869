"""Regenerates the embedded indexes from a Java home of each indexed release.

Usage: python -m layoutinspect.classpath.build_index JAVA_HOME...
"""

import lzma
import sys
import zipfile
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from io import BytesIO

import msgspec
from msgspec.structs import astuple, replace

from layoutinspect.classfile.shape import ACC_STATIC
from layoutinspect.classpath.jdk import INDEXED_RELEASES, SHAPES, JavaHome
from layoutinspect.classpath.linkage import LINKAGES, Linkages, major_version_of
from layoutinspect.classpath.loader import ClassPath, Found
from layoutinspect.classpath.shared_table import RUNS, Rows
from layoutinspect.classpath.source import PREVIEW_FOLDER
from layoutinspect.files import write_atomically

# Longer runs compress better, and a look-up unpacks a whole one.
_SHAPE_RUN_BYTES, _LINKAGE_RUN_BYTES = 60_000, 400_000

_Table = dict[str, dict[bytes, list[int]]]
"""For each key, its rows and the releases that have each."""


def rows_of(home: JavaHome) -> Iterator[tuple[str, bytes, bytes]]:
    """The key, the shape and the linkage of each class and of each preview variant."""
    classes = ClassPath(home, home.release)
    with_previews = ClassPath(home, home.release, previews=True)
    linkages = Linkages(classes)

    def row(key: str, found: Found) -> tuple[str, bytes, bytes]:
        linkage = linkages.of(found)
        virtual = [method for method in linkage.methods if method[0] != "<init>" and not method[2] & ACC_STATIC]
        version = 0 if linkage.major_version == major_version_of(home.release) else linkage.major_version
        linkage = replace(linkage, major_version=version, methods=virtual)
        *shape, _lambdas = astuple(replace(found.shape, release=0))
        return key, msgspec.json.encode(shape), msgspec.json.encode(linkage)

    for name in sorted(set(classes.jdk_names())):
        plain, variant = classes.find(name), with_previews.find(name)
        assert plain is not None
        assert variant is not None
        yield row(name, plain)
        if variant.entry != plain.entry:
            yield row(PREVIEW_FOLDER + name, variant)


def build(homes: Sequence[JavaHome]) -> None:
    shapes: _Table = defaultdict(dict)
    linkages: _Table = defaultdict(dict)
    lists = {}
    for home in homes:
        names = []
        for key, shape, linkage in rows_of(home):
            shapes[key].setdefault(shape, []).append(home.release)
            linkages[key].setdefault(linkage, []).append(home.release)
            if not key.startswith(PREVIEW_FOLDER):
                names.append(key)
        lists[f"{home.release}/version.json"] = msgspec.json.encode(home.version)
        lists[f"{home.release}/names.txt"] = "\n".join(names).encode()
        print(f"indexed the {home.description}")
    write_atomically(SHAPES.path, _zipped(lists | _runs(shapes, _SHAPE_RUN_BYTES), zipfile.ZIP_DEFLATED))
    packed = {name: lzma.compress(run) for name, run in _runs(linkages, _LINKAGE_RUN_BYTES).items()}
    write_atomically(LINKAGES.path, _zipped(packed, zipfile.ZIP_STORED))


def _runs(table: _Table, run_bytes: int) -> dict[str, bytes]:
    runs: list[dict[str, Rows]] = []
    room = 0
    for key in sorted(table):
        if room <= 0:
            runs.append({})
            room = run_bytes
        runs[-1][key] = [(releases, msgspec.Raw(row)) for row, releases in table[key].items()]
        room -= len(key) + sum(map(len, table[key]))
    return {RUNS + next(iter(run)): msgspec.json.encode(run) for run in runs}


def _zipped(members: Mapping[str, bytes], method: int) -> bytes:
    packed = BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content, method, compresslevel=9)  # undated
    return packed.getvalue()


if __name__ == "__main__":
    java_homes = sorted(map(JavaHome, sys.argv[1:]), key=lambda home: home.release)
    if tuple(home.release for home in java_homes) != INDEXED_RELEASES:
        sys.exit(f"give one Java home for each of {INDEXED_RELEASES}")
    build(java_homes)
