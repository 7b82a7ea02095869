"""The verifier over whole libraries, and against a real JVM on mutated methods.

`python -m tests.support.verifying COUNT [SEED]` does all of it, for JDK 21 and the jars below.
"""

import os
import random
import struct
import sys
import tempfile
from collections import Counter
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from zipfile import ZipFile

import layoutinspect as li
from layoutinspect.classfile.code import code_of
from layoutinspect.classfile.instructions import JUMPS, decode
from layoutinspect.classfile.reader import ClassFile
from layoutinspect.classfile.shape import ACC_INTERFACE
from layoutinspect.errors import ClassFormatError
from layoutinspect.runtime.verifier import LimitExceeded, VerifyError, verify
from layoutinspect.workspace import Workspace
from tests.support.outside import jar, java, java_home

JARS = [
    "com.google.guava:guava:33.4.0-jre",
    "com.google.guava:failureaccess:1.0.2",
    "com.h2database:h2:2.2.224",
    "io.netty:netty-common:4.1.115.Final",
    "org.jetbrains.kotlin:kotlin-stdlib:2.1.0",
    "org.scala-lang:scala-library:2.13.15",
    "org.apache.groovy:groovy:4.0.15",
    "org.clojure:clojure:1.11.1",
    "junit:junit:3.8.1",
    "commons-collections:commons-collections:3.1",
    "log4j:log4j:1.2.17",
    "ant:ant:1.6.5",
]


class Missing(Exception):
    pass


class Loaded:
    """What the verifier needs of a class, with no heap behind it."""

    def __init__(self, library, file, loader=None):
        self.file, self.shape, self.is_interface = file, file.shape(), bool(file.flags & ACC_INTERFACE)
        self.package = file.name.rpartition(".")[0], loader
        self.interfaces = [library.load(name) for name in file.interfaces]
        self.superclass = file.superclass and library.load(file.superclass)

    @cached_property
    def methods(self):
        return {method[:2]: method for method in self.file.methods}


class Library:
    def __init__(self, jars=()):
        self.jars, self.loaded = list(jars), {}
        workspace = Workspace((), "21", classpath=self.jars, java_home=java_home(21))
        self.classes = workspace.classes(li.resolve_vm("21"))

    def load(self, name):
        if name not in self.loaded:
            if (found := self.classes.find(name)) is None:
                raise Missing(name)
            self.loaded[name] = Loaded(self, found.class_file())
        return self.loaded[name]

    def verdict(self, data, loader=None):
        """`ok`, or the error as Java names it. With a `loader`, the class is apart from the library's own copy."""
        try:
            file = ClassFile(data)
            is_own = loader or not self.classes.find(file.name)
            verify(file, Loaded(self, file, loader) if is_own else self.load(file.name), self.load)
        except ClassFormatError as error:
            return f"ClassFormatError: {error}"
        except (VerifyError, LimitExceeded) as error:
            return f"{type(error).__name__}: {error}"
        except Missing as error:
            return f"NoClassDefFoundError: {error}"
        return "ok"

    def real_verdicts(self, classes, folder):
        """From one JVM, which defines each class in a loader of its own."""
        (folder / "classes").write_bytes(b"".join(struct.pack(">I", len(data)) + data for data in classes))
        path = ["-cp", os.pathsep.join(map(str, self.jars))] if self.jars else []
        output = java("21", "-Xmx1g", *path, Path(__file__).with_name("Link.java"), folder / "classes")
        return [line.removeprefix("java.lang.") for line in output.splitlines()]

    def jdk_classes(self, step=1):
        names = sorted(self.classes.jdk_names())[::step]
        return (self.classes.find(name).class_file().data for name in names)


def classes_in(path):
    with ZipFile(path) as archive:
        names = [name for name in archive.namelist() if name.endswith(".class") and "-info" not in name]
        return [archive.read(name) for name in sorted(names)]


class Mutation:
    """One change to a method's Code attribute. Most keep its instructions whole, so that the types must decide."""

    def __init__(self, file, method, chance):
        self.file, self.chance, self.code = file, chance, code_of(file, method)
        self.data = bytearray(file.data)
        self.start = file.data.index(file.attribute("Code", method), method.attributes_at)
        self.code_at = self.start + 8
        self.instructions = decode(self.code)
        bounds = [self.code_at + each.bci for each in self.instructions] + [self.code_at + len(self.code.bytecode)]
        self.spans = list(map(slice, bounds, bounds[1:]))

    def pick(self, wanted=lambda instruction: True):
        """The offset of an instruction in the file, and the instruction. Raises IndexError if there is none."""
        instruction = self.chance.choice(list(filter(wanted, self.instructions)))
        return self.code_at + instruction.bci, instruction

    def nudge(self, at, *steps):
        self.data[at] = self.data[at] + self.chance.choice(steps) & 255

    def any_byte(self):
        self.data[self.code_at + self.chance.randrange(len(self.code.bytecode))] = self.chance.randrange(203)

    def opcode(self):
        self.nudge(self.pick()[0], -4, -2, -1, -1, 1, 1, 2, 4)

    def copy(self):
        span = self.chance.choice(self.spans)
        alike = [each for each in self.spans if each.stop - each.start == span.stop - span.start]
        self.data[span] = self.data[self.chance.choice(alike)]

    def swap(self):
        first, second = self.chance.choice(list(pairwise(self.spans)))
        self.data[first.start : second.stop] = self.data[second] + self.data[first]

    def erase(self):
        span = self.chance.choice(self.spans)
        self.data[span] = bytes(span.stop - span.start)

    def constant(self):
        at, instruction = self.pick(lambda each: each.op.startswith(("invoke", "get", "put", "checkcast", "anew")))
        pool = self.file.pool
        alike = [index for index in range(len(pool)) if pool.tag(index) == pool.tag(instruction.operand)]
        self.data[at + 1 : at + 3] = self.chance.choice(alike).to_bytes(2)

    def variable(self):
        at, instruction = self.pick(lambda each: each.op[1:] in ("load", "store") or each.op in ("ret", "iinc"))
        self.nudge(at + 1 if instruction.operand > 3 or instruction.op in ("ret", "iinc") else at, -1, 1)

    def jump(self):
        at, _ = self.pick(lambda each: each.op in JUMPS)
        _, other = self.pick(lambda each: each.op in JUMPS)
        target = self.chance.choice([self.code_at + other.operand, self.pick()[0]])
        self.data[at + 1 : at + 3] = (target - at).to_bytes(2, signed=True)

    def limit(self):
        self.nudge(self.start + self.chance.choice([1, 1, 3]), -1)

    def handler(self):
        row = self.spans[-1].stop + 2 + 8 * self.chance.choice(range(len(self.code.handlers)))
        at = row + self.chance.choice([0, 2, 4])
        self.data[at : at + 2] = self.pick()[1].bci.to_bytes(2)

    def stack_map(self):
        spans = [span for name, *span in self.code._attributes if self.file.pool.name(name) == "StackMapTable"]
        self.nudge(self.start + self.chance.randrange(*spans[0]), -2, -1, 1, 2)

    KINDS = (any_byte, opcode, copy, swap, erase, constant, variable, jump, limit, handler, stack_map)


def mutated(data, chance):
    """None if the change that was drawn does not apply."""
    file = ClassFile(data)
    sizes = {method: len(body) for method in file.methods if (body := file.attribute("Code", method))}
    try:
        mutation = Mutation(file, chance.choices(list(sizes), sizes.values())[0], chance)
        chance.choice(Mutation.KINDS)(mutation)
    except IndexError:
        return None
    return None if mutation.data == data else bytes(mutation.data)


def compare_mutations(library, count, seed, folder):
    """Ours and the real JVM's verdict on each, for classes that it links alone in a loader before they are changed."""
    chance = random.Random(seed)
    pools = [[data for data in classes_in(path) if 1500 < len(data) < 20_000] for path in library.jars]
    originals = [chance.choice(chance.choice([pool for pool in pools if pool])) for _ in range(count * 3)]
    pairs = [(data, change) for data in originals if (change := mutated(data, chance))]
    real = library.real_verdicts([data for pair in pairs for data in pair], folder)
    usable = [
        (pair[1], after) for pair, before, after in zip(pairs, real[::2], real[1::2], strict=True) if before == "ok"
    ]
    return [(library.verdict(data, loader="its own"), theirs) for data, theirs in usable[:count]]


def kind_of(verdict):
    return verdict.partition(":")[0]


def main(count, seed="0"):
    library = Library(map(jar, JARS))
    with tempfile.TemporaryDirectory() as folder:
        verdicts = compare_mutations(library, int(count), seed, Path(folder))
    print(Counter((kind_of(ours), kind_of(theirs)) for ours, theirs in verdicts))
    for ours, theirs in verdicts:
        if kind_of(ours) != kind_of(theirs):
            print(f"ours: {ours[:300]}\n  real: {theirs[:300]}")
    if seed == "0":
        for name, classes in [
            *((path.name, classes_in(path)) for path in library.jars),
            ("JDK", library.jdk_classes()),
        ]:
            found = list(map(library.verdict, classes))
            print(name, Counter(map(kind_of, found)), *(each for each in found if each[:2] not in "okNo"), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
