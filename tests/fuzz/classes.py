"""Value classes that hold and extend each other in any way, and methods with changed instructions."""

import random
import zlib
from contextlib import suppress
from functools import cache

import layoutinspect as li
from layoutinspect.render import show
from layoutinspect.workspace import Workspace
from tests.fuzz.mutations import mutated
from tests.support import values, verifying
from tests.support.classwriter import CONTENDED, STATIC, zip_bytes
from tests.support.values import ABSTRACT, FINAL, IDENTITY, STRICT, VOLATILE, descriptor, preview_class

_NAMES = ["A", "B", "C"]
_TYPES = [*"ZBSIJ", "[LA;", "LMissing;", *map(descriptor, _NAMES * 4 + values.JDK_VALUES[::3])]


def value_jar(chance, rate):
    def usually(value, *others):
        return chance.choice(others) if chance.random() < rate else value

    def field(at):
        flags = usually(STRICT | FINAL, 0, STATIC, FINAL, STRICT, VOLATILE, STRICT | VOLATILE, STRICT | STATIC)
        marks = [*usually([], [CONTENDED]), *usually([], [values.NULL_RESTRICTED])]
        return usually(f"f{at}", f"f{at}", "f0", "<null marker>", "<empty>"), chance.choice(_TYPES), flags, *marks

    files = {}
    for name, flags in zip(_NAMES, (FINAL, chance.choice([FINAL, ABSTRACT]), IDENTITY), strict=True):
        fields = list(map(field, range(chance.choice([0, 1, 1, 2, 3]))))
        files[f"{name}.class"] = preview_class(
            name,
            fields,
            usually("java.lang.Object", *_NAMES, "B", "java.lang.Number", "java.lang.Record", "java.lang.Integer"),
            flags=usually(flags, FINAL, FINAL, ABSTRACT, IDENTITY, 0, ABSTRACT | IDENTITY, ABSTRACT | 0x200),
            loadable=usually(["LA;", "LB;"], [], _TYPES),
            marks=usually([], [values.LOOSELY_CONSISTENT], [CONTENDED]),
            old=usually(False, False, True),
        )
    if chance.random() < rate:
        name = chance.choice(list(files))
        files[name] = mutated(files[name], chance)
    return zip_bytes(files, compression=0)


def seed_values(folder):
    return [value_jar(random.Random(number), 0) for number in range(3)]


def any_values(seeds, chance):
    return value_jar(chance, chance.choice([0.05, 0.15, 0.3]))


def read_values(path):
    chance = random.Random(zlib.crc32(path.read_bytes()))
    vm = chance.choice([values.PREVIEW, chance.choice(values.VMS)])
    declared = ["C"] if chance.random() < 0.05 else []
    if chance.random() < 0.15:  # it also tries edits of each class, which takes far longer
        results = li.show([path, "A[3]"], vm, value=declared)
        return show.as_json(results), show.document(results)
    workspace = Workspace(path, vm, value=declared)
    layouts = workspace.layouts(workspace.only_vm)
    for name in chance.sample(_NAMES, 2):
        with suppress(li.InputError):
            layouts.array(name, 3), layouts.of(name)
    return list(map(layouts.of, _NAMES)), layouts.caveats()


@cache
def _library():
    return verifying.Library()


def seed_methods(folder):
    """Small classes of the JDK, with stack maps and as old class files, which have their types inferred."""
    classes = _library().classes
    names = sorted(name for name in classes.jdk_names() if name.startswith("java.util."))[::3]
    files = (classes.find(name).class_file() for name in names)
    small = [each.data for each in files if len(each.data) < 2000 and b"StackMapTable" in each.data]
    aged = [data[:7] + version + data[8:] for data in small for version in (b"\x31", b"\x32")]
    return [data for data in small + aged if _library().verdict(data, "its own") == "ok"]


def any_methods(seeds, chance):
    data = chance.choice(seeds)
    for _ in range(chance.choice([1, 1, 2, 3])):
        with suppress(li.InputError):  # an earlier change has spoilt what this one must decode
            data = verifying.mutated(data, chance) or data
    return mutated(data, chance) if chance.random() < 0.2 else data


def verify(path):
    if (verdict := _library().verdict(path.read_bytes(), "its own")) != "ok":
        raise li.InputError(verdict)
