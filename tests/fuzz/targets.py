"""Each parser of ours behind the command that reads with it. Any input must end in a result or in our own error."""

import contextlib
import struct
import zlib
from collections.abc import Callable
from pathlib import Path
from random import Random
from typing import NamedTuple

import layoutinspect as li
from layoutinspect.classpath.jimage import JImage
from layoutinspect.render import bytemap, show
from layoutinspect.render.text import as_text
from tests.fuzz import classes, dumps, traces
from tests.fuzz.mutations import mutated
from tests.support.assembler import method
from tests.support.classwriter import F, Pool, class_file, zip_bytes
from tests.support.outside import SAMPLES

PAIR = SAMPLES / "layout" / "Pair.class"
CONFIG = """vms = ["17"]
baseline = "baseline.json"
[[rule]]
classes = "*"
max-size = 32
max-growth = "5%"
isolate = ["left"]
"""


class Target(NamedTuple):
    read: Callable[[Path], object]
    file: str
    seeds: Callable[[Path], list[bytes]]
    mutate: Callable[[list[bytes], Random], bytes] = lambda seeds, chance: mutated(chance.choice(seeds), chance)
    depths: tuple[str, ...] = ()
    """Functions that only an input which is nearly right gets to."""

    def try_input(self, folder, data):
        """Whether it was accepted."""
        (folder / self.file).write_bytes(data)
        try:
            self.read(folder / self.file)
        except li.LayoutInspectError as error:
            assert "not enough memory" not in str(error) and not isinstance(error, li.PluginError), error
            return False
        return True


def complete(results):
    if not all(each.complete for each in results):
        raise li.InputError("incomplete")
    return results


def read_class(path):
    results = complete(li.show(path, VMS))
    show.as_json(results), as_text(show.document(results)).encode(), bytemap.as_svg(results).encode()
    li.klass(path, VMS), li.escape(path, VMS[0])


def run_class(path):
    jvm = li.Jvm(VMS[0], targets=path, find_jdk=False, max_steps=2000)
    jvm.run_main(jvm.workspace.main_class(jvm.vm))


def link_class(path):
    """Initialising verifies every method. The seeds have no initialiser, so that none of them is run."""
    jvm = li.Jvm(VMS[0], targets=path, find_jdk=False, max_steps=20_000)
    jvm.initialise(jvm.workspace.only_target(jvm.vm))


def verifiable(folder):
    """With stack maps, and as old class files, which have their types inferred."""
    pool = Pool()
    finally_block = method(
        pool, "m", code=bytes.fromhex("033c a80009 b1 4e a80004 b1 4d 840115 a902"), handlers=[(2, 5, 6)]
    )
    modern = samples("objects/Point", "objects/Lists")(folder)
    old = [data[:6] + b"\0\x31" + data[8:] for data in modern]
    return [*modern, *old, class_file("A", version=(48, 0), methods=[finally_block], pool=pool)]


def archives(folder):
    inner = zip_bytes({"b/B.class": class_file("b.B", ["J z"], "a.A")})
    manifest = "Multi-Release: true\nClass-Path: x.jar\nSpring-Boot-Classpath-Index: i\n"
    entries = {
        "META-INF/MANIFEST.MF": manifest,
        "META-INF/versions/9/a/A.class": class_file("a.A"),
        "BOOT-INF/lib/b.jar": inner,
    }
    return [zip_bytes(entries), b"#!/bin/sh\n" + zip_bytes(entries | {"i": '- "BOOT-INF/lib/b.jar"'}, compression=0)]


def images(folder):
    """One class, plain and under zip. With one slot, every hash leads to it."""
    strings, data = b"\0m\0a\0A\0class\0zip\0", class_file("a.A", ["I x"])
    packed = zlib.compress(data)
    made = []
    for content in (data, struct.pack("<IQQIIB", 0xCAFEFAFA, len(packed), len(data), 13, 0, 1) + packed):
        values = {1: 1, 2: 3, 3: 5, 4: 7, 6: 0 if content is data else len(content), 7: len(data)}
        location = b"".join(struct.pack(">BH", kind << 3 | 1, value) for kind, value in values.items()) + b"\0"
        header = struct.pack("<IHHIIIII", 0xCAFEDADA, 0, 1, 0, 1, 1, len(location), len(strings))
        made.append(header + struct.pack("<iI", -1, 0) + location + strings + content)
    return made


def read_image(path):
    image = JImage(path, "modules")
    image.locate("a.A", 17)
    for entry in image.entries(17).values():
        if isinstance(shape := image.shape(entry), str):
            raise li.InputError(shape)


def read_vm(path):
    vm = li.resolve_vm(path.read_text("utf-8", "replace"), REGISTRY)
    li.layout_of("Thread", vm)
    with contextlib.suppress(li.HeapError):
        heap = li.Heap(vm)
        heap.new("int[9]").identity_hash(), heap.new("Object").lock(), heap.collect()


def baselines(folder):
    (folder / "rules.toml").write_text(CONFIG)
    li.check(PAIR, folder / "rules.toml", update=True)
    return [(folder / "baseline.json").read_bytes()]


def configs(folder):
    baselines(folder)
    return [CONFIG.encode()]


def samples(*names):
    return lambda folder: [(SAMPLES / f"{name}.class").read_bytes() for name in names]


REGISTRY = li.Registry()
VMS = [li.resolve_vm("17 -XX:-RestrictContended -Xmx4m"), li.resolve_vm("8")]
TARGETS = {
    "class": Target(
        read_class,
        "A.class",
        lambda folder: [
            class_file("A", [F("x", "I", contended="g"), "J y"], contended=True),
            *samples("objects/Point", "layout/Counter")(folder),
        ],
    ),
    "bytecode": Target(run_class, "A.class", samples("lifecycle/Shared", "lifecycle/Greeting")),
    "linking": Target(link_class, "A.class", verifiable),
    "archive": Target(lambda path: complete(li.report(path, VMS[0])), "a.jar", archives),
    "image": Target(read_image, "modules", images),
    "verifier": Target(
        classes.verify,
        "A.class",
        classes.seed_methods,
        classes.any_methods,
        ("runtime.verifier.checking.check_types", "runtime.verifier.inference.infer_types"),
    ),
    "values": Target(
        classes.read_values,
        "values.jar",
        classes.seed_values,
        classes.any_values,
        ("layout.values.Values.fields", "layout.flat.stored"),
    ),
    "hprof": Target(
        dumps.read_dump,
        "a.hprof",
        dumps.seed_dumps,
        dumps.any_dump,
        (
            "dumps.dumped.DumpedHeap.weigh",
            "graph.dominators.Dominators.retained",
            "graph.advice.ranking.Ranking.suggestions",
            "hprof.equal.find_equal",
        ),
    ),
    "histogram": Target(
        dumps.read_histogram,
        "h.txt",
        lambda folder: dumps.HISTOGRAMS,
        dumps.any_histogram,
        ("dumps.listed.ListedHeap.weigh",),
    ),
    "trace": Target(
        traces.read_trace,
        "a.trace",
        traces.seed_traces,
        traces.any_trace,
        ("simulation.trace.Trace.blocks", "simulation.measures.Meter.finish"),
    ),
    "vm": Target(
        read_vm,
        "vm.txt",
        lambda folder: [
            b"17 -Xmx40g -Xms1g -Xmn80m -XX:ObjectAlignmentInBytes=16 -XX:TLABSize=4k +handles",
            b"8 -XX:HeapBaseMinAddress=3g -XX:SurvivorRatio=2 -XX:MinTLABSize=9 -XX:hashCode=4",
            b"25 -XX:+UseCompactObjectHeaders -XX:MaxRAM=9g -XX:MaxRAMPercentage=7.5 -Dx='y z' +free-list",
            b"openj9-17 -Xmx9g",
        ],
    ),
    "config": Target(lambda path: li.check(PAIR, path), "mutated.toml", configs),
    "baseline": Target(lambda path: complete(li.check(PAIR, path.with_name("rules.toml"))), "baseline.json", baselines),
}
