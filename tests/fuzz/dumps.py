"""Heap dumps and class histograms with slips in them, and the commands that read them."""

import gzip
import random
import struct
import zlib
from unittest.mock import patch

import layoutinspect as li
from layoutinspect.render import advice, heapdump, overview, retained
from layoutinspect.render.text import as_text
from tests.fuzz.mutations import EDGES, mutated, reworded, shuffled
from tests.support.hprofwriter import CODES, TYPES, Hprof, record
from tests.support.values import PREVIEW

LARGE = 1 << 18
VMS = [(), (), "8", "25 -XX:+UseCompactObjectHeaders", "17 -Xmx2g -XX:+UseG1GC", "11 -d32", PREVIEW]
COLLECTIONS = {
    "java/util/ArrayList": ("L elementData", "I size"),
    "java/util/HashMap": ("L table", "I size", "F loadFactor"),
    "java/util/IdentityHashMap": ("L table", "I size"),
    "java/util/ArrayDeque": ("L elements", "I head", "I tail"),
    "java/util/concurrent/ConcurrentHashMap": ("L table", "J baseCount", "L counterCells"),
    "java/util/concurrent/CopyOnWriteArrayList": ("L array",),
    "java/util/HashSet": ("L map",),
    "java/util/HashMap$Node": ("L key", "I hash", "L next"),
    "java/lang/StringBuilder": ("L value", "I count", "B coder"),
    "jdk/internal/vm/StackChunk": ("L parent", "I size"),
}
NAMES = [
    *COLLECTIONS,
    *(f"java/lang/{each}" for each in ("Object", "String", "Class", "Integer", "Character", "Thread", "Record")),
    *("java/lang/BaseVirtualThread", "java/lang/ref/Reference", "java/lang/ref/PhantomReference", "java/util/Optional"),
    *("jdk/internal/misc/CDS", "jdk/internal/loader/ClassLoaders$App", "jdk/internal/event/Event", "a/Row", "a/Row[]"),
    *("", "[", "[I", "[[La/Row;", "[L;", "[Ljava/lang/Integer;", "int", "void", "a/B$$Lambda+0x1", "\0\n<é>"),
]
FIELD_NAMES = ["value", "size", "name", "referent", "coder", "<class>", "<null marker>", "pad0", "this$0", ""]


class Slipping(Hprof):
    """Its records are well formed, but now and then one says something that no JVM would."""

    def __init__(self, chance, rate):
        self.chance, self.rate, self.made = chance, rate, [0]
        super().__init__(chance.choice([8, 8, 4]), None, chance.choice([24, 64, 64, 4096]))

    def slips(self, weight=1):
        return self.chance.random() < self.rate * weight

    def anything(self):
        return self.chance.choice(self.made)

    def address(self, size=None):
        address = super().address(size)
        if self.slips(0.02):
            address = self.chance.choice([address + 1, address + 4, 2**63 + address, 2**64 - 8, self.anything()])
        self.made.append(address := address % 256**self.id_size)
        return address

    def field(self, field):
        code = self.chance.choice(list(TYPES)) if self.slips() else field[0]
        return f"{code} {self.chance.choice(FIELD_NAMES) if self.slips(0.3) else field[2:]}"

    def define(self, name, *fields, superclass=None, statics=(), boot=True, loader=1):
        fields, statics = list(map(self.field, fields)), [(self.field(each), value) for each, value in statics]
        if self.slips(0.5):
            statics += [(each, 1) for each in fields]
        return super().define(
            self.chance.choice(NAMES) if self.slips() else name,
            *(shuffled(fields, self.chance) if self.slips() else fields),
            superclass=self.chance.choice([*self.fields, self.next_address]) if self.slips(0.5) else superclass,
            statics=[(each, self.fitted(each[0], value)) for each, value in statics],
            boot=boot != self.slips(0.5),
            loader=self.anything() if self.slips() else loader,
        )

    def fitted(self, code, value):
        if self.slips():
            value = self.anything() if code == "L" else self.chance.choice(EDGES)
        if code in "FD":
            return self.chance.choice([float("nan"), float("inf"), -1.0, 0.0]) if self.slips(9) else value
        size = self.id_size if code == "L" else struct.calcsize(CODES[code])
        return int.from_bytes((int(value) % 256**size).to_bytes(size), signed=code in "BSIJ")

    def instance(self, class_id, *values):
        codes = self.fields.get(class_id, [])
        return super().instance(class_id, *map(self.fitted, codes, [*values, *[0] * len(codes)]))

    def array(self, code, items):
        if self.slips(0.1):
            items = bytes(LARGE + self.chance.choice([-8, 0, 8]))
        return super().array(self.chance.choice(list(CODES)) if self.slips() else code, items)

    def references(self, class_id, items):
        items = [self.fitted("L", each) for each in items]
        return super().references(self.anything() if self.slips() else class_id, [] if self.slips() else items)


def application(heap):
    """Small, with something for every kind of root, reference and advice."""
    chance, define, new = heap.chance, heap.define, heap.instance
    version = chance.choice(["17.0.9", "17.0.9", "1.8.0_392", "25", "28", "99", "?"])
    if version.startswith("1.8"):
        heap.string_class = define("java/lang/String", "L value", "I hash")
    define("java/lang/VersionProps", statics=[("L java_version", heap.string(version))])
    if chance.random() < 0.8:
        constants = [("I ARRAY_OBJECT_INDEX_SCALE", 4), ("I ARRAY_BYTE_BASE_OFFSET", 16)]
        define("jdk/internal/misc/Unsafe", statics=constants)
    if version == "28":
        define("jdk/internal/misc/PreviewFeatures", statics=[("Z ENABLED", 1)]), define("jdk/internal/value/ValueClass")
    objects, integer = define("[Ljava/lang/Object;"), define("java/lang/Integer", "I value")
    kept = []
    for name in chance.sample(list(COLLECTIONS), 2):
        kind = define(name, *COLLECTIONS[name])
        for size in (0, 2):
            array = heap.references(objects, [*(new(integer, 5) for _ in range(size)), 0, 0])
            kept.append(new(kind, heap.array("B", bytes(8)) if "String" in name else array, size))
    strength = chance.choice(["Soft", "Weak", "Final"])
    weak = define(f"java/lang/ref/{strength}Reference", superclass=define("java/lang/ref/Reference", "L referent"))
    kept += [new(weak, heap.array("J", bytes(16))), heap.array("C", b"\1\2"), heap.string("Ω"), heap.string("Ω")]
    row, last = define("a/Row", "L item", "L next", chance.choice(["J x", "D x", "C x"]), boot=False), 0
    item = chance.choice([lambda: new(integer, 7), lambda: chance.choice(kept), heap.anything, lambda: kept[0]])
    for at in range(chance.choice([2, 17])):
        last = new(row, item(), last, at // 16)
    define("a/App", statics=[("L all", heap.references(objects, kept)), ("L last", last)], boot=False, loader=0)
    thread = new(define("java/lang/Thread", "L name", "J tid"), heap.string("main"), 1)
    heap.names.append(record(4, heap.values("LLLLII", 9, heap.symbol("run"), 0, 0, 1, 12)))
    heap.names.append(record(5, heap.values("IIIL", 1, 1, 1, 9)))
    heap.objects += [
        b"\x08" + heap.values("LII", heap.fitted("L", thread), 1, 1),
        b"\x03" + heap.values("LII", heap.array("I", bytes(400)), 1, heap.fitted("I", 0)),
        b"\x01" + heap.values("LL", heap.anything(), 0),
        b"\xff" + heap.value("L", heap.anything()),
    ]
    return heap


def seed_dumps(folder):
    return [application(Slipping(random.Random(number), 0)).bytes(9) for number in range(3)]


def any_dump(seeds, chance):
    heap = application(Slipping(chance, chance.choice([0.003, 0.01, 0.03, 0.08])))
    if chance.random() < 0.3:
        records = chance.choice([heap.names, heap.class_dumps, heap.objects])
        if chance.random() < 0.5:
            records[:] = shuffled(records, chance)
        else:
            records[at] = mutated(records[(at := chance.randrange(len(records)))], chance)
    data = heap.bytes(chance.choice([9, 1000, None]), classes_last=chance.random() < 0.1)
    if chance.random() < 0.03:
        data = gzip.compress(data, 1, mtime=0)
    if chance.random() < 0.1:
        data = mutated(data, chance) if chance.random() < 0.8 else data[: chance.randrange(len(data))]
    return data


def _stats(path, vm):
    results = li.dump_stats(path, vm)
    heapdump.stats_json(results), heapdump.stats_blocks(results, 5)
    return results


def _retained(path, vm, at=None):
    results = li.dump_retained(path, vm, at=at, top=3)
    retained.as_json(results)
    return results


def _advise(path, vm):
    results = li.dump_advice(path, vm, values=True)
    advice.as_json(results)
    return results


def _duplicates(path, vm):
    results = li.dump_duplicates(path, vm, values=True)
    heapdump.duplicates_json(results), heapdump.duplicates_blocks(results, 5)
    return results


def _report(path, vm):
    report = li.dump_report(path, values=True)
    as_text(overview.document(report, path.name, 5)).encode("utf-8", "replace")
    return [report.retained]


def _estimates(path, vm):
    result = li.dump_estimates(path, vm)
    heapdump.estimates_json(result), heapdump.estimates_blocks(result, 5)
    return [result.source]


def read_dump(path):
    """With one command, which the contents choose, so that a file that has failed fails again."""
    chance = random.Random(zlib.crc32(path.read_bytes()))
    jobs = {_stats: 20, _retained: 25, lambda *both: _retained(*both, "Row.next"): 5, _advise: 30, _duplicates: 20}
    jobs[_report] = 1
    [job] = chance.choices(list(jobs), list(jobs.values()))
    if chance.random() < 0.9:
        return job(path, chance.choice(VMS))
    with patch.multiple(
        "layoutinspect.hprof.reader", WINDOW=chance.randint(300, 900), SHARE=900
    ):  # as if it were large
        return job(path, chance.choice(VMS))


HISTOGRAMS = [
    b"1:\n num #instances #bytes class name (module)\n---\n 1: 9 216 layout.Pair\n 2: 2 64 [B (java.base@17.0.1)\n"
    b" 3: 2 48 java.lang.String (java.base@17.0.1)\n 4: 1 112 java.lang.Class (java.base@17.0.1)\nTotal 14 440\n",
    b" num #instances #bytes  class name\n---\n 1: 3 96 [C\n 2: 2 48 java.lang.String\n 3: 1 24 [[La.B;\nTotal 6 168\n",
    b"app | [1s][gc] 1: 2 4000 jdk.internal.vm.StackChunk (java.base@25)\napp | [1s][gc] 2: 1 16 java.lang.Object\n"
    b"app | [1s][gc] 3: 1 16 Ljdk.internal.vm.FillerArray; (java.base@25)\napp | [1s][gc] Total 4 4032\n",
    b"num #instances #bytes Class description\n---\n1: 2 32 java.lang.Integer\n2: 1 24 int[]\nTotal : 3 56\n",
]
_WORDS = [
    *(each.replace("/", ".") for each in NAMES),
    *("(java.base@99)", "(java.base@1.7)", "(java.base@28-ea)", "Total", "#instances", "\x1b[1m", "\r", "[]", "[V"),
    *("void[]", "[" * 300 + "I", "a" + "[]" * 300, "[La/0x1;", "java.util.List", "module-info", "..", "/", "\u0663"),
]


def any_histogram(seeds, chance):
    data = chance.choice(seeds)
    if chance.random() < 0.7:  # or its sum would refuse most changes
        data = data[: data.rindex(b"Total")]
    for _ in range(chance.randint(1, 3)):
        data = reworded(data, chance, _WORDS)
    if chance.random() < 0.2:
        data = b"\n".join(shuffled(data.split(b"\n"), chance))
    return mutated(data, chance) if chance.random() < 0.2 else data


def read_histogram(path):
    chance = random.Random(zlib.crc32(path.read_bytes()))
    return chance.choice([_stats, _estimates])(path, chance.choice(VMS[1:]))
