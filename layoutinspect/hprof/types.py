"""The types of a dump's graph."""

from collections.abc import Iterator
from functools import cache
from itertools import accumulate

from msgspec.structs import replace

from layoutinspect.classfile.descriptors import PRIMITIVE_SIZES
from layoutinspect.errors import InputError
from layoutinspect.graph.model import Member, Strength, Type
from layoutinspect.hprof import scanner
from layoutinspect.hprof.census import DumpedClass, unnamed
from layoutinspect.hprof.dump import Dump
from layoutinspect.layout.engine import MAX_DEPTH

REFERENCE = scanner.DESCRIPTORS[scanner.REFERENCE]
_MIRROR = "java.lang.Class"
CLASS, ARRAY_CLASS = (Member(_MIRROR, name, REFERENCE) for name in ("<class>", "<array class>"))
"""A dump implies these references, so they have no offset."""
_OF_A_CLASS = tuple(
    Member(_MIRROR, name, REFERENCE) for name in ("<superclass>", "<loader>", "<signers>", "<protection domain>")
)
"""In the order of a class dump."""

_STRENGTHS = {
    "java.lang.ref.SoftReference": Strength.SOFT,
    "java.lang.ref.WeakReference": Strength.WEAK,
    "java.lang.ref.FinalReference": Strength.FINALIZER,
    "java.lang.ref.PhantomReference": Strength.PHANTOM,
}


class Types:
    """The root's, then one for each kind and class that has objects, then one for the mirror of each class."""

    def __init__(self, dump: Dump, unloadable: set[int]) -> None:
        """The objects of an `unloadable` class keep it alive."""
        self._dump, self._unloadable = dump, unloadable
        self._declared = cache(_declared)
        self.all = [Type(0, "<roots>", "root", element=REFERENCE)]
        self.implied: dict[int, int] = {}
        """By type: the address that its last member refers to, if that is CLASS or ARRAY_CLASS."""
        for kind, key in dump.kinds:
            self.all.append(self._instance(key) if kind == scanner.INSTANCE else self._array(kind, key))
        records = dump.class_records
        self._named = {(each.name, records[key].loader): key for key, each in dump.classes.items() if key in unloadable}
        for key, dumped in dump.classes.items():
            self.all.append(self._mirror(key, dumped))

    def _instance(self, key: int) -> Type:
        lineage = list(_lineage(self._dump, key))
        names = tuple(each.name for each in lineage)
        members = with_strength([member for each in lineage for member in self._declared(each)], names)
        *offsets, _ = accumulate(
            (PRIMITIVE_SIZES.get(each.descriptor, self._dump.id_size) for each in members), initial=0
        )
        own = self._imply(CLASS, key)
        return Type(len(self.all), names[0], "instance", (*members, *own), (*offsets, *[-1] * len(own)), "", names, key)

    def _array(self, kind: int, key: int) -> Type:
        name = str(self._dump.type_of(kind, key))
        if kind == scanner.PRIMITIVE_ARRAY:
            return Type(len(self.all), name, "array", element=scanner.DESCRIPTORS[key])
        own = self._imply(CLASS, key)
        return Type(len(self.all), name, "array", own, (-1,) * len(own), REFERENCE, key=key)

    def _mirror(self, key: int, dumped: DumpedClass) -> Type:
        record, id_size = self._dump.class_records[key], self._dump.id_size
        own = self._imply(ARRAY_CLASS, self._named.get((dumped.name + "[]", record.loader), 0))
        members = (*(Member(dumped.name, name, type_, True) for name, type_, _ in record.statics), *_OF_A_CLASS, *own)
        of_a_class = (5 + (at + 1) * id_size for at in range(len(_OF_A_CLASS)))
        offsets = (*(offset for _, _, offset in record.statics), *of_a_class, *[-1] * len(own))
        return Type(len(self.all), _MIRROR, "class", members, offsets, lineage=(dumped.name,), key=key)

    def _imply(self, member: Member, key: int) -> tuple[Member, ...]:
        if key not in self._unloadable:
            return ()
        self.implied[len(self.all)] = key
        return (member,)


def with_strength(members: list[Member], lineage: tuple[str, ...]) -> list[Member]:
    """The referent of a soft, weak or phantom reference is marked as such."""
    strength = next((_STRENGTHS[name] for name in lineage if name in _STRENGTHS), None)
    return [
        replace(each, strength=strength)
        if strength and each.is_reference and str(each) == "java.lang.ref.Reference.referent"
        else each
        for each in members
    ]


def record_sizes(dump: Dump) -> list[int]:
    """By type, up to the mirrors: the bytes of an instance's values in the dump; 0 for an array."""

    def size(key: int) -> int:
        fields = (field for dumped in _lineage(dump, key) for field in dumped.fields)
        return sum(PRIMITIVE_SIZES.get(each.descriptor, dump.id_size) for each in fields)

    return [0, *(size(key) if kind == scanner.INSTANCE else 0 for kind, key in dump.kinds)]


def _lineage(dump: Dump, key: int) -> Iterator[DumpedClass]:
    name = dump.names.get(key) or unnamed(key)
    for _ in range(MAX_DEPTH + 1):
        if (dumped := dump.classes.get(key)) is None:
            raise InputError(f"it has objects of {name}, but does not describe that class and all above it")
        yield dumped
        if not (key := dumped.superclass):
            return
    raise InputError(f"the superclasses of {name} have no end, or are more than {MAX_DEPTH:,}")


def _declared(dumped: DumpedClass) -> list[Member]:
    return [Member(dumped.name, field.name, field.descriptor) for field in dumped.fields]
