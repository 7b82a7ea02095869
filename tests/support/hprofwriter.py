"""Heap dumps assembled in code, for what needs no JVM and for what no JVM would write."""

import struct

TYPES = {"L": 2, "Z": 4, "C": 5, "F": 6, "D": 7, "B": 8, "S": 9, "I": 10, "J": 11}
CODES = {"Z": "?", "C": "H", "F": "f", "D": "d", "B": "b", "S": "h", "I": "i", "J": "q"}


class Hprof:
    """Fields are written `"I x"`, and static fields `("I x", value)`. Addresses rise by `step` unless one is given."""

    def __init__(self, id_size=8, version="17.0.9", step=4096):
        self.id_size, self.step = id_size, step
        self.names, self.class_dumps, self.objects = [], [], []
        self.symbols, self.fields, self.next_address = {}, {0: []}, 0x10000008
        self.object = self.define("java/lang/Object", superclass=0, boot=True)
        self.string_class = self.define("java/lang/String", "L value", "B coder", "I hash", boot=True)
        if version:
            self.define("java/lang/VersionProps", statics=[("L java_version", self.string(version))], boot=True)

    def value(self, code, value):
        return value.to_bytes(self.id_size) if code == "L" else struct.pack(">" + CODES[code], value)

    def values(self, codes, *values):
        return b"".join(self.value(*pair) for pair in zip(codes, values, strict=True))

    def symbol(self, text):
        if text not in self.symbols:
            self.symbols[text] = len(self.symbols) + 1
            self.names.append(record(1, self.value("L", self.symbols[text]) + text.encode()))
        return self.symbols[text]

    def address(self, size=None):
        address = self.next_address
        self.next_address += size or self.step
        return address

    def define(self, name, *fields, superclass=None, statics=(), boot=False, loader=1):
        this, superclass = self.address(), self.object if superclass is None else superclass
        self.fields[this] = [field[0] for field in fields] + self.fields.get(superclass, [])
        symbol = self.symbol(name)
        self.names.append(record(2, self.values("ILIL", 1, this, 0, symbol)))
        dump = b"\x20" + self.values(
            "LILLLLLLICC", this, 0, superclass, 0 if boot else loader, 0, 0, 0, 0, 0, 0, len(statics)
        )
        dump += b"".join(self.member(field) + self.value(field[0], value) for field, value in statics)
        self.class_dumps.append(dump + self.value("C", len(fields)) + b"".join(map(self.member, fields)))
        return this

    def member(self, field):
        return self.values("LB", self.symbol(field[2:]), TYPES[field[0]])

    def add(self, tag, body, size=None):
        address = self.address(size)
        self.objects.append(bytes([tag]) + self.values("LI", address, 0) + body)
        return address

    def instance(self, class_id, *values, size=None):
        codes = self.fields.get(class_id, [])
        data = self.values(codes, *(values or [0] * len(codes)))
        return self.add(0x21, self.values("LI", class_id, len(data)) + data, size)

    def array(self, code, items):
        data = items if isinstance(items, bytes) else self.values(code * len(items), *items)
        return self.add(0x23, self.values("IB", len(data) // struct.calcsize(CODES[code]), TYPES[code]) + data)

    def references(self, class_id, items):
        return self.add(0x22, self.values("IL" + "L" * len(items), len(items), class_id, *items))

    def string(self, text, array=None):
        is_wide = max(text, default="") > "\xff"
        array = array or self.array("B", text.encode("utf-16-le" if is_wide else "latin-1"))
        return self.instance(self.string_class, array, is_wide, 0)

    def bytes(self, per_segment=1000, classes_last=False):
        """With `per_segment=None`, as one record with no end mark, which is how JDK 8 writes a small heap."""
        records = self.objects + self.class_dumps if classes_last else self.class_dumps + self.objects
        head = b"JAVA PROFILE 1.0.2\0" + struct.pack(">IQ", self.id_size, 0) + b"".join(self.names)
        if per_segment is None:
            return head + record(0x0C, b"".join(records))
        starts = range(0, len(records), per_segment)
        return b"".join(
            [head, *(record(0x1C, b"".join(records[at : at + per_segment])) for at in starts), record(0x2C)]
        )

    def save(self, path, **options):
        path.write_bytes(self.bytes(**options))
        return path


def record(tag, body=b""):
    return struct.pack(">BII", tag, 0, len(body)) + body


def small_heap(**options):
    """Ten `a.Node`s, and one array of each kind."""
    heap = Hprof(**options)
    node = heap.define("a/Node", "I x", "L next", superclass=heap.define("a/Base", "J id", "B flag"))
    heap.references(heap.define("[La/Node;"), [heap.instance(node, at, 0, at, 0) for at in range(10)])
    heap.array("I", [1, 2, 3])
    heap.objects += [b"\xff" + heap.value("L", node), b"\x03" + heap.values("LII", node, 1, 2)]  # roots
    return heap


NODE = 24
"""The bytes of an `a.Node`."""


class Nodes(Hprof):
    """Nodes are numbered from 0, and made last, so that anything may refer to them."""

    def __init__(self, **options):
        super().__init__(step=64, **options)
        self.node = self.define("a/Node", "L left", "L right", "L other")
        self.first = self.next_address + (1 << 20)

    def at(self, number):
        return 0 if number is None else self.first + number * self.step

    def statics(self, **numbers):
        self.define("a/App", statics=[(f"L {name}", self.at(number)) for name, number in numbers.items()])

    def nodes(self, *targets):
        self.next_address = self.first
        for each in targets:
            self.instance(self.node, *map(self.at, [*each, None, None, None][:3]))
        return self
