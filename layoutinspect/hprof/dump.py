"""One dump: its classes, which come first in the file, and then passes over its objects."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from contextlib import closing
from functools import cache
from itertools import takewhile
from typing import NamedTuple

from layoutinspect.classfile.descriptors import type_name
from layoutinspect.classpath.parallel import Progress
from layoutinspect.hprof import scanner
from layoutinspect.hprof.catalog import Catalog, value_offsets
from layoutinspect.hprof.census import INLINED_BITS, STACK_CHUNK, STRING, Arrays, Census, Instances, Neighbour, unnamed
from layoutinspect.hprof.finder import Finder, StringFields
from layoutinspect.hprof.reader import Batch, C, Consumer, Cursor, Reader
from layoutinspect.hprof.signature import Signature
from layoutinspect.hprof.tally import Tally, Watch

_VERSION_HOLDERS = ("java.lang.VersionProps", "sun.misc.Version")
"""The system property `java.version` is set from their static field `java_version`."""

_VALUE_SUPPORT = "jdk.internal.value.ValueClass"

_ARCHIVE_REACH = 2 << 20
"""The JDK's archive of shared objects is smaller than this."""


class _Plan(NamedTuple):
    """What must be known of the classes before the objects stream past."""

    watch: Watch
    strings: StringFields
    version_string: int


class _Pass(NamedTuple):
    catalog: Catalog
    tally: Tally
    extras: list[Consumer]

    def take(self, batch: Batch) -> None:
        for consumer in (*self.extras, self.catalog, self.tally):  # the tally is last, as it edits rows
            consumer.take(batch)


class Dump:
    def __init__(self, signature: Signature, progress: Progress | None = None) -> None:
        self.path, self.id_size = signature.path, signature.id_size
        self.kinds: list[tuple[int, int]] = []
        """After a census: each kind and type that has objects."""
        self._reader = Reader(signature)
        self._progress = progress
        self._catalog = Catalog()
        self._first_objects = Cursor()
        with closing(self._reader.batches(Cursor())) as batches:
            for batch in batches:
                self._catalog.take(batch)
                self._first_objects = batch.start
                if len(batch.objects):
                    break
        self._resolve()

    @property
    def inlined_bits(self) -> int:
        """Those of INLINED_BITS, if the JVM had value classes."""
        return self._plan.watch.inlined_bits

    def type_of(self, kind: int, type_: int) -> int | str:
        """An instance's class identifier, or the name of an array's type."""
        if kind == scanner.PRIMITIVE_ARRAY:
            return type_name(scanner.DESCRIPTORS[type_]) + "[]"
        if kind == scanner.OBJECT_ARRAY:
            name = self.names.get(type_) or unnamed(type_)
            return name if name.endswith("[]") else name + "[]"  # some writers give the element's class
        return type_

    def census(self, extra: Callable[[StringFields], C] | None = None, digests: bool = False) -> tuple[Census, list[C]]:
        """Counts the objects. `extra` makes consumers that see them all too, one for each thread."""
        plan, known = self._plan, len(self._catalog)
        finder = Finder([plan.version_string], plan.strings, self.id_size)
        extras: list[C] = []

        def start() -> _Pass:
            mine = [extra(plan.strings)] if extra else []
            extras.extend(mine)
            return _Pass(Catalog(), Tally(plan.watch, self.id_size), [finder, *mine])

        passes = self._reader.read(self._first_objects, start, self._progress, digests)
        for each in passes:
            self._catalog.add(each.catalog)
        if len(self._catalog) > known:  # a writer other than HotSpot may put classes among the objects
            self._resolve()
            if self._plan != plan:
                return self.census(extra, digests)
        if finder.found:
            self._finish(finder)
        self.kinds = sorted({counted[:2] for each in passes for counted in each.tally.counted()})
        census = self._census([each.tally for each in passes], finder.text(plan.version_string) or "")
        return census, extras

    def preface(self, consumer: Consumer) -> None:
        """Gives it the batches before those of a census."""
        with closing(self._reader.batches(Cursor())) as batches:
            for batch in takewhile(lambda batch: batch.start != self._first_objects, batches):
                consumer.take(batch)

    def read(self, consumer: Callable[[], Consumer]) -> None:
        """The batches of a census again, to a consumer for each thread."""
        self._reader.read(self._first_objects, consumer, self._progress)

    def symbol(self, id_: int) -> str:
        return self._catalog.texts({id_}).get(id_, "?")

    def find(self, addresses: Iterable[int]) -> Finder:
        finder = Finder(addresses, self._plan.strings, self.id_size)
        self._finish(finder)
        self._finish(finder)  # for the arrays that come before their strings
        return finder

    def _finish(self, finder: Finder) -> None:
        if finder.missing:
            with closing(self._reader.batches(self._first_objects)) as batches:
                for batch in batches:
                    finder.take(batch)
                    if not finder.missing:
                        break

    def _resolve(self) -> None:
        self.names, self.classes, self.class_records = self._catalog.resolve()
        boot = {each.name: id_ for id_, each in self.classes.items() if each.is_boot}
        self._boot_classes = {name: self.classes[id_] for name, id_ in boot.items()}

        def offset(name: str, field: str) -> int:
            found = value_offsets(self.classes[boot[name]], self.id_size).get(field) if name in boot else None
            return found.start if found and found.stop <= scanner.LARGE else -1

        watch, strings = Watch(), StringFields()
        if (size := offset(STACK_CHUNK, "size")) >= 0:
            watch = watch._replace(chunk_class=boot[STACK_CHUNK], chunk_size_offset=size)
        # If there is an archive, most of these mirrors are in it.
        archived = sorted(id_ for name, id_ in boot.items() if name.startswith("java.lang."))
        if 0 < (middle := archived[len(archived) // 2] if archived else 0) < 1 << 62:
            watch = watch._replace(lowest_address=middle - _ARCHIVE_REACH, highest_address=middle + _ARCHIVE_REACH)
        previews = self._boot_classes.get("jdk.internal.misc.PreviewFeatures")
        if previews and previews.static("ENABLED") and _VALUE_SUPPORT in boot:
            watch = watch._replace(inlined_bits=INLINED_BITS)
        if (value := offset(STRING, "value")) >= 0:
            strings = StringFields(boot[STRING], value, offset(STRING, "coder"))
        versions = (self._boot_classes[name].static("java_version") for name in _VERSION_HOLDERS if name in boot)
        self._plan = _Plan(watch, strings, next(versions, 0) or 0)

    def _census(self, tallies: list[Tally], java_version: str) -> Census:
        instances: dict[int, Instances] = {}
        arrays: dict[str, Arrays] = defaultdict(Arrays)
        total = address_bits = 0
        for tally in tallies:
            address_bits |= tally.address_bits
            for counted in tally.counted():
                total += counted.number
                type_ = self.type_of(counted.kind, counted.type)
                if isinstance(type_, str):
                    arrays[type_].elements += counted.elements
                    arrays[type_].by_residue.update(counted.by_residue)
                    arrays[type_].cut |= (counted.kind, counted.type) in tally.cut_arrays
                else:
                    known = instances.setdefault(type_, Instances(spacing=counted.spacing))
                    known.count += counted.number
                    known.spaced += counted.spaced
                    known.spacing = min(known.spacing, counted.spacing)
        neighbour = cache(lambda kind, type_, length: Neighbour(self.type_of(kind, type_), length))
        neighbours: dict[int, Neighbour] = {}
        for kinds, addresses, types, lengths, _ in (tally.neighbours.T.tolist() for tally in tallies):
            neighbours.update(zip(addresses, map(neighbour, kinds, types, lengths), strict=True))
        return Census(
            id_size=self.id_size,
            names=self.names,
            classes=self.classes,
            boot_classes=self._boot_classes,
            instances=dict(sorted(instances.items())),
            arrays=dict(sorted(arrays.items())),
            stack_words=sum((tally.stack_words for tally in tallies), Counter[int]()),
            address_bits=address_bits,
            in_address_order=sum(tally.descents for tally in tallies) * 100 <= total,
            archive_neighbours=neighbours,
            java_version=java_version,
            has_flat_values=bool(self.inlined_bits),
            fault=self._reader.fault,
        )
