"""What a dump holds, in terms that do not depend on a VM."""

import re
from collections import Counter
from typing import NamedTuple

from msgspec import Struct, field

from layoutinspect.classfile.shape import Field
from layoutinspect.classpath.jdk import Version

PERIOD = 256
"""Arrays whose lengths differ by a multiple of this have the same padding under every alignment up to it."""

INLINED_BITS = 7
"""A flat value is dumped as an object of its own, with one of these bits set in a made-up address."""

STRING = "java.lang.String"
STACK_CHUNK = "jdk.internal.vm.StackChunk"


class DumpedClass(Struct, frozen=True, gc=False):
    name: str
    superclass: int
    """Classes are known by their identifiers, as names repeat across loaders. 0 is none."""
    is_boot: bool
    fields: tuple[Field, ...]
    """In the order of an instance's values. The type of a reference is not recorded."""
    statics: tuple[Field, ...]
    static_values: tuple[int, ...]

    def static(self, name: str) -> int | None:
        return next(
            (value for each, value in zip(self.statics, self.static_values, strict=True) if each.name == name), None
        )


class Instances(Struct):
    count: int = 0
    spacing: int = 0
    """The least distance from one of them to the next object in the dump, which is never less than their size."""
    spaced: int = 0
    """How many such distances were seen."""


class Arrays(Struct):
    elements: int = 0
    by_residue: Counter[int] = field(default_factory=Counter)
    """How many have each length, modulo PERIOD."""
    cut: bool = False
    """Whether one is as long as a record can be, which is where HotSpot cuts those that are longer."""


class Neighbour(NamedTuple):
    type: int | str
    """A class's identifier, or the name of an array's type."""
    length: int
    """An array's elements, or the words of a stack chunk."""


class Census(Struct, kw_only=True):
    id_size: int
    names: dict[int, str]
    """Of the classes that the dump names, whether or not it describes them."""
    classes: dict[int, DumpedClass]
    boot_classes: dict[str, DumpedClass]
    instances: dict[int, Instances]
    arrays: dict[str, Arrays]
    """By the array's type, such as `int[]`."""
    stack_words: Counter[int]
    """How many stack chunks of virtual threads have each size."""
    address_bits: int
    """Every bit that is set in some object's address."""
    in_address_order: bool
    archive_neighbours: dict[int, Neighbour]
    """The objects among which the JDK's archive of shared objects would be, by address."""
    java_version: str
    has_flat_values: bool
    """Whether the JVM ran with value classes."""
    fault: str
    """Why a part of the file could not be read."""


def unnamed(class_id: int) -> str:
    return f"<class {class_id % 2**64:#x}>"


def parse_version(text: str) -> Version | None:
    match = re.match(r"(?:1\.)?([0-9]{1,4}(?:[._][0-9]{1,4}){0,4})", text)
    return tuple(map(int, re.split("[._]", match[1]))) if match else None
