"""Traces whose checksums are right, and whose header or events are not."""

import json
import random
import zlib
from array import array

import layoutinspect as li
from layoutinspect.render import simulate
from layoutinspect.simulation.trace import COLLECT, HASH, MAGIC, THREAD
from tests.fuzz.mutations import EDGES, mutated, mutated_json, shuffled

VMS = [
    *(
        f"17 -Xmx2m {each}"
        for each in ("", "+handles", "+mark-sweep", "+mark-compact", "+semispace", "+generational", "+regions -Xmx8m")
    ),
    "8 -d32 -Xmx2m",
    "25 -Xmx2m -XX:+UseCompactObjectHeaders -XX:-RestrictContended",
    "21",
]
_OBJECT = [["java.lang.Object", None], True]
_NODE = ["a.Node", "java.lang.Object", 1, [["next", "La/Node;", 0, [], False], ["x", "J"], ["all", "[I", 8]], 17]
_PADDED = ["a.Padded", "a.Node", 1, [["item", "La/Node;", 0, [["Ljdk/internal/vm/annotation/Contended;", 1]]]]]
HEADER = {
    "source": "a seed",
    "jdk_version": [17, 0, 9],
    "heap_size": 2 << 20,
    "allocations": 6,
    "classes": [
        {"lineage": [_OBJECT, [_NODE, False]]},
        {"element_type": "a.Node"},
        {"element_type": "long"},
        {"lineage": [_OBJECT, [_NODE, False], [_PADDED, True]]},
        {"lineage": [_OBJECT, [["java.lang.Class", "java.lang.Object"], True]], "mirrored": _NODE},
    ],
}
EVENTS = [
    *((5, 9, 0), (1, 0, 99), (3, 3, 12), (4, 2, 1), (0, THREAD, 1), (7, 0, 9), (9, 0, 99), (10, 1, 2), (2, 0, 5)),
    *((0, HASH, 1), (0, COLLECT, 0), (12, 0, 2), (4, 0, 6), (5, 9, 0), (5, 9, 0), (0, COLLECT, 0), (2, 0, 0)),
]
_WORDS = [
    *("", "L", "V", "I", "Z", "[", "[]", "II", "L;", "La/Node;", "int", "void", "int[]", "a.Node", "a" + "[]" * 300),
    *(f"java.lang.{each}" for each in ("Object", "Class", "String", "Thread", "ref.Reference", "ref.WeakReference")),
    *("jdk.internal.vm.StackChunk", "jdk.internal.event.Event", "referent", "next", "<é>\n\0"),
]


def trace(header, events):
    pieces = json.dumps(header).encode(), array("I", [number % 2**32 for event in events for number in event])
    blocks = (zlib.compress(each, 1) for each in pieces)
    return MAGIC + b"".join(array("I", [len(each), zlib.crc32(each)]).tobytes() + each for each in blocks)


def seed_traces(folder):
    return [trace(HEADER | {"events": len(EVENTS)}, EVENTS)]


def any_trace(seeds, chance):
    events = list(EVENTS)
    for _ in range(chance.choice([0, 0, 1, 1, 2])):
        at = chance.randrange(len(events))
        event = list(events[at])
        event[chance.randrange(3)] = chance.choice(chance.choice([EDGES, range(14), range(4)]))
        events[at] = event
    if chance.random() < 0.1:
        events = shuffled(events, chance)
    header = HEADER | {"events": len(events)}
    for _ in range(chance.choice([0, 1, 1, 2])):
        header = mutated_json(header, chance, _WORDS)
    data = trace(header, events)
    return mutated(data, chance) if chance.random() < 0.05 else data


def read_trace(path):
    chance = random.Random(zlib.crc32(path.read_bytes()))
    results = li.simulate_replay(path, chance.choice(VMS), maps=chance.random() < 0.02)
    simulate.as_json(results)
    return results
