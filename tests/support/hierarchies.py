"""Seeded random class hierarchies, and the VMs on which they are held against real JVMs.

`python -m tests.support.hierarchies` records the JVMs' answers again, for the tests that run without Java.
"""

import gzip
import hashlib
import random

import msgspec

from layoutinspect.classfile.descriptors import OBJECT
from layoutinspect.classpath.jdk import JavaHome
from layoutinspect.inspection.verify.compare import ARRAY_CLASSES
from layoutinspect.inspection.verify.probe import Observed, observe
from tests.support.assembler import method
from tests.support.classwriter import ABSTRACT, INTERFACE, PUBLIC_SUPER, STATIC, F, Pool, class_file, entry, write_jar
from tests.support.outside import ROOT, SAMPLES, home_for, jvm_flags

RECORDING = ROOT / "tests" / "recorded" / "layouts.json.gz"

FREE = "-XX:-RestrictContended"
VMS = [
    *("8", "11", "17", "21", "25", "17 -d32"),
    *(f"{base} {FREE}" for base in ("8", "11", "17", "21", "25", "17 -d32")),
    *(f"{base} -XX:-UseCompressedOops {FREE}" for base in ("8", "11", "17", "25")),
    *(f"{base} -XX:-UseCompressedClassPointers {FREE}" for base in ("8", "17", "25")),
    "21 -XX:-UseCompressedOops -XX:-UseCompressedClassPointers",
    "8 -XX:FieldsAllocationStyle=0 " + FREE,
    "8 -XX:FieldsAllocationStyle=2 " + FREE,
    "11 -XX:FieldsAllocationStyle=2 -XX:-UseCompressedOops",
    "11 -XX:FieldsAllocationStyle=0 -XX:-CompactFields",
    "8 -XX:-CompactFields -XX:ContendedPaddingWidth=8 " + FREE,
    "11 -XX:ObjectAlignmentInBytes=32 -XX:ContendedPaddingWidth=0 " + FREE,
    "11 -XX:+UnlockExperimentalVMOptions -XX:+UseZGC -Xmx256m",
    "17 -XX:-UseEmptySlotsInSupers " + FREE,
    "17 -XX:-UseEmptySlotsInSupers -XX:-UseCompressedOops " + FREE,
    "17 -d32 -XX:-UseEmptySlotsInSupers -XX:ContendedPaddingWidth=24 " + FREE,
    "17 -Xmx40g -XX:ObjectAlignmentInBytes=16",
    "17 -Xmx32g",
    "21 -XX:ContendedPaddingWidth=0 " + FREE,
    "21 -XX:-EnableContended " + FREE,
    "21 -XX:+UseZGC -Xmx256m",
    "25 -XX:+UseCompactObjectHeaders",
    "25 -XX:+UseCompactObjectHeaders -XX:ContendedPaddingWidth=64 " + FREE,
    "25 -XX:+UseCompactObjectHeaders -XX:-UseCompressedOops -XX:ObjectAlignmentInBytes=16 " + FREE,
    "25 -XX:+UseCompactObjectHeaders -XX:-UseCompressedClassPointers",
    "25 -XX:ObjectAlignmentInBytes=256",
    *(f"{base} {FREE}" for base in ("26", "27", "28")),
    "27 -XX:-UseCompactObjectHeaders -XX:ContendedPaddingWidth=0 " + FREE,
    "28 -XX:-UseCompactObjectHeaders -XX:ContendedPaddingWidth=8 " + FREE,
    "28 -XX:+UseZGC -Xmx256m -XX:ObjectAlignmentInBytes=16",
]
VMS_WITHOUT_INDEX = [
    *(f"{base} {FREE}" for base in ("9", "10", "20", "22", "23", "24")),
    *(f"{base} -XX:-UseCompressedClassPointers" for base in ("22", "23")),
    "24 -XX:+UnlockExperimentalVMOptions -XX:+UseCompactObjectHeaders " + FREE,
    "24 -XX:-UseEmptySlotsInSupers",
]

_ROOTS = ["java.lang.Thread", "java.lang.ClassLoader", "java.lang.InternalError", "java.util.HashMap", "jdk.jfr.Event"]
_DESCRIPTORS = [*"ZBBCSIFJJD", "Ljava/lang/Object;", "Lno/Such;", "[I"]
_CLASS_METHOD_FLAGS = [0x1, 0x1, 0x1, 0x4, 0x0, 0x0, 0x2, 0x401, 0x9]
_INTERFACE_METHOD_FLAGS = [0x401, 0x401, 0x401, 0x1, 0x1, 0x2, 0x9]
_EVENT_FIELDS = [F("startTime", "J"), F("duration", "J"), F("duration", "I"), F("startTime", "J", STATIC)]


def random_classes(seed, count, events=True):
    """Class files by name."""
    rng = random.Random(seed)
    classes = {}
    for number in range(count):
        roll = rng.random()
        if classes and roll < 0.7:
            superclass = rng.choice(list(classes)[-12:])
        else:
            superclass = rng.choice(_ROOTS if events else _ROOTS[:-1]) if roll > 0.92 else "java.lang.Object"
        annotated = rng.random() < 0.15
        fields = [
            F(
                f"f{at}",
                rng.choice(_DESCRIPTORS),
                STATIC if rng.random() < 0.15 else 0,
                rng.choice(["", "", "b", "a", "c"]) if annotated and rng.random() < 0.4 else None,
            )
            for at in range(rng.choice([0, 1, 1, 2, 2, 3, 4, 6, 9, 14]))
        ]
        if rng.random() < 0.1:
            fields.append(rng.choice(_EVENT_FIELDS))
        pool = Pool()
        pool.utf8(rng.choice("abx"))  # a group named by constant #1 is a special case
        flags = ABSTRACT if rng.random() < 0.2 else PUBLIC_SUPER
        name = f"random.C{number}"
        classes[name] = class_file(name, fields, superclass, flags=flags, contended=rng.random() < 0.04, pool=pool)
    return classes


def random_dispatch(seed, count):
    """Classes and interfaces in two packages that share a few method names, with every kind of access."""
    rng = random.Random(seed)
    types, classes, interfaces = {}, [], []
    for number in range(count):
        if number % 25 == 0:  # families stay small, or every type would soon have every method
            classes, interfaces = [], []
        name, pool, is_interface = f"dispatch{rng.choice('ab')}.T{number}", Pool(), rng.random() < 0.4
        choices = _INTERFACE_METHOD_FLAGS if is_interface else _CLASS_METHOD_FLAGS
        declared = {each: rng.choice(choices) for each in rng.sample("pqrstuv", rng.choice([0, 0, 1, 2, 3]))}
        methods = [
            method(pool, each, "()V", flags, None if flags & 0x400 else b"\xb1") for each, flags in declared.items()
        ]
        superclass = rng.choice(classes[-4:]) if classes and not is_interface and rng.random() < 0.8 else OBJECT
        types[name] = class_file(
            name,
            superclass=superclass,
            flags=INTERFACE if is_interface else ABSTRACT,
            version=(52 if is_interface or rng.random() < 0.8 else 50, 0),
            interfaces=rng.sample(interfaces, min(len(interfaces), rng.choice([0, 1, 1, 2, 3]))),
            methods=methods,
            pool=pool,
        )
        (interfaces if is_interface else classes).append(name)
    return types


def recorded_classes():
    samples = {f"layout.{path.stem}": path.read_bytes() for path in sorted((SAMPLES / "layout").glob("*.class"))}
    return samples | random_classes(seed=1, count=200) | random_dispatch(seed=1, count=200)


def as_jar(path, classes):
    return write_jar(path, {entry(name): data for name, data in classes.items()})


def digest(classes):
    return hashlib.sha256(b"".join(classes.values())).hexdigest()


class Recording(msgspec.Struct):
    digest: str
    answers: dict[str, dict[str, Observed]]


def read_recording():
    return msgspec.json.decode(gzip.decompress(RECORDING.read_bytes()), type=Recording)


if __name__ == "__main__":
    files = recorded_classes()
    answers = {vm: observe(JavaHome(home_for(vm)), jvm_flags(vm), files, [*files, *ARRAY_CLASSES]) for vm in VMS}
    RECORDING.write_bytes(gzip.compress(msgspec.json.encode(Recording(digest(files), answers)), mtime=0))
