"""Seeded random value classes and holders, and what a real JVM prints of their layouts."""

import os
import random
import re
import struct

from layoutinspect.vm.records import NULL_MARKER
from tests.support.classwriter import CONTENDED, STATIC, Pool, attribute, table
from tests.support.outside import java

PREVIEW = "28 --enable-preview"
UNLOCKED = f"{PREVIEW} -XX:+UnlockDiagnosticVMOptions -XX:+UnlockExperimentalVMOptions"
INTERNALS = "--add-exports=java.base/jdk.internal.misc=ALL-UNNAMED"
SWITCHES = [
    *("UseFieldFlattening", "UseArrayFlattening"),
    *(f"Use{nulls}{kind}ValueFlattening" for nulls in ("Nullable", "NullFree") for kind in ("Atomic", "NonAtomic")),
]
VMS = [
    PREVIEW,
    f"{PREVIEW} -XX:-UseCompactObjectHeaders",
    f"{PREVIEW} -XX:+UseZGC",
    f"{PREVIEW} -XX:-UseCompactObjectHeaders -XX:-UseCompressedOops -XX:ObjectAlignmentInBytes=16",
    f"{PREVIEW} -XX:-UseCompactObjectHeaders -XX:-RestrictContended",
    *(f"{UNLOCKED} -XX:-{switch}" for switch in SWITCHES),
    f"{UNLOCKED} -XX:-UseCompactObjectHeaders -XX:-{SWITCHES[2]} -XX:-{SWITCHES[4]}",
    f"{UNLOCKED} -XX:FlatteningBudget=20 -XX:FlatArrayElementMaxOops=0",
]

FINAL, VOLATILE, STRICT, IDENTITY, ABSTRACT = 0x10, 0x40, 0x800, 0x20, 0x400
NULL_RESTRICTED = "Ljdk/internal/vm/annotation/NullRestricted;"
LOOSELY_CONSISTENT = "Ljdk/internal/vm/annotation/LooselyConsistentValue;"
JDK_VALUES = [
    *(f"java.lang.{name}" for name in ("Integer", "Long", "Double", "Boolean", "Short", "Character", "Number")),
    *(f"java.time.{name}" for name in ("LocalDate", "Instant", "LocalDateTime", "MonthDay", "ZonedDateTime")),
    *("java.util.Optional", "java.util.OptionalInt", "java.util.OptionalLong"),
]


def descriptor(name):
    return f"L{name.replace('.', '/')};"


def preview_class(name, fields, superclass="java.lang.Object", *, flags=FINAL, loadable=(), marks=(), old=False):
    """A value class, unless the flags have IDENTITY. A field is its name, descriptor, flags and any annotations."""
    pool = Pool()

    def annotations(types):
        body = table([struct.pack(">HH", pool.utf8(each), 0) for each in types])
        return [attribute(pool, "RuntimeVisibleAnnotations", body)] if types else []

    members = [
        struct.pack(">HHH", access, pool.utf8(field), pool.utf8(type_)) + table(annotations(types))
        for field, type_, access, *types in fields
    ]
    listed = table([struct.pack(">H", pool.utf8(each)) for each in loadable])
    attributes = annotations(marks) + ([attribute(pool, "LoadableDescriptors", listed)] if loadable else [])
    body = struct.pack(">HHHH", flags, pool.class_(name), pool.class_(superclass), 0)
    body += table(members) + table([]) + table(attributes)
    version = (0, 65) if old else (0xFFFF, 72)
    return struct.pack(">IHHH", 0xCAFEBABE, *version, pool.count) + b"".join(pool.indices) + body


def random_values(seed, count):
    """Class files by name: value classes, abstract ones, records, plain classes, and those compiled for 21."""
    rng = random.Random(seed)
    kinds = rng.choices(["value", "abstract", "record", "class", "old"], [9, 2, 2, 4, 3], k=count)
    names = [f"values.{kind.title()}{number}" for number, kind in enumerate(kinds)]
    classes = {}
    for number, (name, kind) in enumerate(zip(names, kinds, strict=True)):

        def recent(*wanted, ahead=0, number=number):
            return [names[at] for at in range(max(0, number - 25), min(count, number + ahead)) if kinds[at] in wanted]

        is_value = kind in ("value", "abstract")
        parents = recent("abstract") if is_value else [] if kind == "record" else recent("abstract", "class", "old")
        root = "java.lang.Record" if kind == "record" else rng.choice(["java.lang.Object", "java.lang.Number"])
        superclass = rng.choice(parents) if parents and rng.random() < 0.35 else root
        fields = []
        for at in range(rng.choice([0, 1, 1, 1, 2, 2, 2, 3, 3, 4, 7] if is_value else [1, 2, 3, 4, 6, 9])):
            flags = STRICT | FINAL if is_value or kind == "record" else rng.choice([0, 0, 0, FINAL, VOLATILE, STRICT])
            flags = STATIC if rng.random() < 0.08 else flags
            roll, marks = rng.random(), [CONTENDED] if rng.random() < 0.02 else []
            if roll < (0.6 if is_value else 0.35):
                type_ = rng.choice([*"ZBBBCSSIIFJD", "Ljava/lang/Object;", "[I"])
            elif roll < 0.7 or not recent("value"):
                type_ = descriptor(rng.choice(JDK_VALUES))
            elif roll < 0.75:  # these may form cycles
                type_ = descriptor(rng.choice(recent("value", "abstract", ahead=6)))
            else:
                type_ = descriptor(rng.choice(recent("value")))
            fields.append((f"f{at}", type_, flags, *marks))
        if kind != "old" and rng.random() < 0.15:  # no cycle may pass through these
            leaves = [descriptor(each) for each in JDK_VALUES if each != "java.lang.Number"]
            leaves += [descriptor(each) for each in recent("value") if classes[each].count(b"values/") == 1] * 4
            fields.append(("present", rng.choice(leaves), STRICT | (FINAL if kind != "class" else 0), NULL_RESTRICTED))
        is_listed = kind != "old" and rng.random() < 0.95
        classes[name] = preview_class(
            name,
            fields,
            superclass,
            flags={"value": FINAL, "abstract": ABSTRACT, "record": FINAL | IDENTITY}.get(kind, IDENTITY) | 1,
            loadable=[each[1] for each in fields if is_listed and each[1].startswith("Lvalues/")],
            marks=[LOOSELY_CONSISTENT] if is_value and rng.random() < 0.12 else [],
            old=kind == "old",
        )
    return classes


_BLOCK = re.compile(r' @(\d+) (REGULAR|FLAT|INHERITED|NULL_MARKER) (\d+)/\d+ (?:"(.*?)")?')


def real_layouts(vm, printer, path, names):
    """By class or array name: the size, and the offset, size and name of each field, as `ours` gives them."""
    printing = ["-XX:+UnlockDiagnosticVMOptions", "-XX:+PrintFieldLayout", "-Xshare:off", "-Xmx256m", INTERNALS]
    text = java(vm, *printing, "-cp", f"{printer}{os.pathsep}{path}", "PrintLayouts", input="\n".join(names))
    layouts = {}
    for part in text.split("Layout of class ")[1:]:
        blocks = _BLOCK.findall(part.partition("Static fields")[0])
        fields = [(int(offset), int(size), name or NULL_MARKER) for offset, _, size, name in blocks]
        layouts[part.partition("@")[0].replace("/", ".")] = int(re.search(r"Instance size = (\d+)", part)[1]), fields
    for name, size, offset, width in re.findall(r"^array (\S+) (\d+) (\d+) (\d+)$", text, re.MULTILINE):
        layouts[f"{name}[]"] = int(size), [(int(offset), int(width), "[0]")]
    return {name: layouts[name] for each in names for name in (each, f"{each}[]")}


def ours(layouts, names):
    found = {}
    for layout in map(layouts.of, names):
        found[layout.name] = layout.size, [(each.offset, each.size, each.name) for each in layout.fields]
    for name in names:
        array = layouts.array(name, 3)
        found[array.name] = array.size, [(array.elements.offset, array.elements.element_size, "[0]")]
    return found
