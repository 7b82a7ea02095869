"""A dumped heap: the VM that it came from, and its weight on any VM."""

from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from layoutinspect.caveats import SHARED_VALUES, Caveat
from layoutinspect.classfile.descriptors import OBJECT
from layoutinspect.classpath.jdk import INDEXED_RELEASES, Version, embedded_jdk
from layoutinspect.classpath.loader import ClassPath
from layoutinspect.classpath.source import Problem
from layoutinspect.dumps import origin, spacing
from layoutinspect.dumps.choices import Source
from layoutinspect.dumps.results import Basis, ClassWeight, DumpStats, ranked
from layoutinspect.dumps.sizes import DumpedShapes, Sizes, array_size, stack_chunk_size
from layoutinspect.dumps.typed import Held, TypedShapes, records_matching
from layoutinspect.errors import InputError, VMError, some_of
from layoutinspect.files import PathLike
from layoutinspect.hprof.census import PERIOD, STACK_CHUNK, STRING, Arrays, Census, parse_version, unnamed
from layoutinspect.layout.statics import MIRROR_CLASS
from layoutinspect.vm.model import VM
from layoutinspect.vm.policies import ARRAY_LENGTH_SIZE
from layoutinspect.vm.spec import resolve_vm
from layoutinspect.workspace import Workspace

_UNSAFES = ("jdk.internal.misc.Unsafe", "sun.misc.Unsafe")


class DumpedHeap:
    def __init__(
        self,
        path: PathLike,
        census: Census,
        workspace: Workspace,
        stated: VM | None = None,
        held: Held | None = None,
    ) -> None:
        """The workspace's first VM gives the release if nothing in the dump does. `stated` overrules the dump.

        Whoever gives `held` has read the references, and projects the census that it has weighed.
        """
        self._path, self._census, self._workspace, self._held = path, census, workspace, held
        self._notes: list[str] = []
        self._doubts: list[Caveat] = []
        """About the VM that made the dump."""
        version = self._version()
        self._release = origin.modelled(version[0])
        known = workspace.classes(resolve_vm(str(self._release), workspace.registry))
        if known.jdk.release != self._release:
            self._notes.append(f"Which JDK fields are @Contended is taken from JDK {known.jdk.release}.")
        self._shapes = DumpedShapes(census, known, version)
        matches = {glob: records_matching(glob, census, known) for glob in workspace.value_globs}
        self._value_records = frozenset(name for names in matches.values() for name in names)
        if self._value_records:  # the workspace knows only class files
            self._workspace = workspace.with_values([glob for glob, names in matches.items() if not names])
        self.sizes = cache(self._sizes_on)
        self._spacing_fits = False
        evident = self._own_vm()
        self.vm = stated or evident
        if stated:
            self._doubts = [] if self._doubts else origin.contradictions(stated, evident)
            self._spacing_fits &= origin.geometry(stated) == origin.geometry(evident)
        self.source = Source(self.vm, stated is not None, self._doubts)
        own = self.sizes(self.vm)
        self._dormant = spacing.dormant_mirrors(census, own)
        in_order = spacing.spaced(census, own) if census.in_address_order and self._spacing_fits else ()
        self._padded = {each.class_id: each.spacing for each in in_order if each.is_padded}

    def weigh(self, vm: VM, caveats: Sequence[Caveat] = (), projected: Census | None = None) -> DumpStats:
        census = projected or self._census
        if PERIOD % vm.machine.alignment:
            raise VMError(f'--vm "{vm.spec}": a heap dump needs an alignment that divides {PERIOD}')
        stats = DumpStats(**self.findings(vm, caveats), classes=[])
        sizes, weights, varying = self.sizes(vm), [], {MIRROR_CLASS, STACK_CHUNK}
        for class_id, instances in census.instances.items():
            try:
                weights.append(self._instances(sizes, class_id, instances.count))
                layout = sizes.instance(class_id)
                if stats.layouts.setdefault(layout.name, layout) != layout or class_id in self._padded:
                    varying.add(layout.name)
            except InputError as error:
                stats.record_failure(self._census.names.get(class_id) or unnamed(class_id), error)
        weights += (_arrays(sizes, name, arrays) for name, arrays in census.arrays.items())
        try:
            weights += self._mirrors(sizes)
        except InputError as error:
            stats.record_failure(MIRROR_CLASS, error)
        stats.classes = ranked(weights)
        stats.layouts = {name: layout for name, layout in stats.layouts.items() if name not in varying}
        stats.add_caveats(sizes.typed.caveats() if sizes.typed else ())
        if self._dormant.number:
            stats.rest_on(
                "estimated",
                f"{MIRROR_CLASS} includes the mirrors of about {self._dormant.number:,} shared classes that were never"
                f" loaded. The dump leaves them out, but their {self._dormant.bytes:,} bytes show between addresses.",
            )
        if self._census.stack_words and not self._is_like_own(vm):
            stats.rest_on("estimated", "The stacks of virtual threads are taken to keep their number of words.")
        return stats

    def needs_references(self, vm: VM) -> bool:
        """Whether some objects would be others on the VM, and the dump is whole enough to tell which."""
        is_whole = not self._census.fault and self._census.instances.keys() <= self._census.classes.keys()
        return is_whole and (vm.machine.has_value_classes or self.compacts_strings(vm))

    def compacts_strings(self, vm: VM) -> bool:
        """Whether the VM's strings are compact, and the dump's are not."""
        dumped = self._census.boot_classes.get(STRING)
        if dumped is None or any(each.name == "coder" for each in dumped.fields):
            return False
        theirs = self.sizes(vm).in_library(STRING)
        return theirs is not None and any(each.name == "coder" for each in theirs.fields)

    def dormant_mirrors(self, vm: VM) -> ClassWeight:
        if not (count := self._dormant.number):
            return ClassWeight(MIRROR_CLASS, 0, 0, 0)
        bare = self.sizes(vm).bare_mirror()
        growth = bare.size - self.sizes(self.vm).bare_mirror().size
        return ClassWeight(MIRROR_CLASS, count, self._dormant.bytes + count * growth, count * bare.waste, "estimated")

    def instance_size(self, vm: VM, class_id: int) -> int:
        measured = self._padded.get(class_id) if self._is_like_own(vm) else None
        return measured or self.sizes(vm).instance(class_id).size

    def is_shareable(self, class_id: int) -> bool:
        """A plain Object has nothing but its identity, and the dump does not show what the VM's own fields hold."""
        layout = self.sizes(self.vm).instance(class_id)
        return layout.name == STRING or (layout.name != OBJECT and not any(field.injected for field in layout.fields))

    @property
    def has_blank_fields(self) -> bool:
        """Whether a sanitiser has zeroed primitive fields: no VM has references of 0 bytes."""
        unsafes = (self._census.boot_classes.get(name) for name in _UNSAFES)
        return {unsafe.static("ARRAY_OBJECT_INDEX_SCALE") for unsafe in unsafes if unsafe} - {None} == {0}

    def findings(self, vm: VM, caveats: Sequence[Caveat]) -> dict[str, Any]:
        """The keywords with which a result for the VM starts."""
        notes, caveats = (
            [*self._workspace.notes(vm), *self._notes],
            [*caveats, *origin.same_objects(self.vm, vm, bool(self._held))],
        )
        if vm.machine.has_value_classes and (self._workspace.value_globs or self._value_records):
            caveats = list(dict.fromkeys([*caveats, SHARED_VALUES]))
        if self._takes_own_library(vm):
            caveats += self._workspace.caveats(vm)
        elif vm.machine.release != self._release:
            notes.append(f"JDK classes keep the fields that they have in JDK {self._release}, which made the dump.")
        if self._padded:
            names = some_of(sorted(self._census.classes[class_id].name for class_id in self._padded), 3)
            text = (
                f"By their addresses, instances of {names} are padded as by @Contended. That is counted on the dump's"
                " own VM; for any other, give their class files with -cp."
            )
            caveats.append(Caveat("estimated", text))
        if cut := [name for name, arrays in self._census.arrays.items() if arrays.cut]:
            text = (
                f"HotSpot cuts an array at 4 GiB of dump, and has cut {some_of(cut, 3)}. The elements beyond are not"
                " counted; a class histogram has the true bytes."
            )
            caveats.append(Caveat("partial", text))
        jdk = self._shapes.classes.jdk.description
        if self._takes_own_library(vm):
            jdk = self._workspace.jdk(vm).description
        elif not parse_version(self._census.java_version):
            jdk = f"JDK {self._release} classes from the heap dump; the update is unknown"
        fault = self._census.fault and f"{self._census.fault}; only what could be read is counted"
        return {
            "vm": vm,
            "jdk": jdk,
            "caveats": caveats,
            "notes": notes,
            "problems": [self.problem(fault)] if fault else [],
            "warnings": self._workspace.warnings,
        }

    def problem(self, cause: str) -> Problem:
        return Problem(Path(self._path).name, cause, str(self._path))

    def _is_like_own(self, vm: VM) -> bool:
        """Whether what was measured on the dump's own VM holds on this one."""
        one, other = (
            (each.machine.release, each.machine.contention, each.placement.name, origin.geometry(each))
            for each in (vm, self.vm)
        )
        return one == other

    def _sizes_on(self, vm: VM) -> Sizes:
        library = self._workspace.layouts(vm) if self._takes_own_library(vm) else None
        if not (library and vm.machine.has_value_classes):
            return Sizes(vm, self._shapes, library)
        typed = TypedShapes(self._census, library, self._held, self._value_records)
        return Sizes(vm, self._shapes, library, typed)

    def _takes_own_library(self, vm: VM) -> bool:
        """Whether the JDK classes at hand for the VM serve better than the dump's, whose fields have no types."""
        release = vm.machine.release
        is_nearer = abs(self._workspace.jdk(vm).release - release) < abs(self._release - release)
        return is_nearer or vm.machine.has_value_classes

    def _instances(self, sizes: Sizes, class_id: int, count: int) -> ClassWeight:
        layout = sizes.instance(class_id)
        extra = (self.instance_size(sizes.vm, class_id) - layout.size) * count
        total = layout.size * count + extra
        basis: Basis = "estimated" if class_id in self._padded else "exact"
        if layout.name == STACK_CHUNK and (stacks := self._census.stack_words):
            total = sum(stack_chunk_size(sizes.vm, layout, words) * number for words, number in stacks.items())
            basis = "exact" if self._is_like_own(sizes.vm) else "estimated"  # frames keep their words
        return ClassWeight(layout.name, count, total, layout.waste * count + extra, basis)

    def _mirrors(self, sizes: Sizes) -> Iterator[ClassWeight]:
        """Only those of the primitive types are dumped as instances."""
        if not self._census.classes:
            return
        bare = sizes.bare_mirror()
        totals, statics = map(sum, zip(*map(sizes.mirror, self._census.classes.values()), strict=True))
        count = len(self._census.classes)
        yield ClassWeight(MIRROR_CLASS, count, totals, totals - statics - count * (bare.size - bare.waste))
        if self._dormant.number:
            yield self.dormant_mirrors(sizes.vm)

    def _version(self) -> Version:
        if version := parse_version(self._census.java_version):
            self._doubts += origin.stand_ins(version[0])
            return version
        usual = self._workspace.vms[0].machine.release
        likeness = {release: self._likeness(release) for release in (usual, *reversed(INDEXED_RELEASES))}
        release = max(likeness, key=likeness.__getitem__)
        why = "the fields of its JDK classes suggest" if likeness[release] > min(likeness.values()) else "this assumes"
        self._doubts.append(Caveat("assumed", f"No java.version was found in the dump: {why} JDK {release}."))
        library = embedded_jdk(release)
        return library.version if library.release == release else (release,)

    def _likeness(self, release: int) -> int:
        library = ClassPath(embedded_jdk(release), release)
        return sum(
            {field.name for field in found.shape.fields} == {field.name for field in dumped.fields + dumped.statics}
            for name, dumped in self._census.boot_classes.items()
            if name.startswith("java.lang.") and (found := library.find(name))
        )

    @property
    def _unsafe_constants(self) -> tuple[int, int] | None:
        """The size of a reference and the offset of a byte[]'s elements, as the VM told them to the JDK."""
        for name in _UNSAFES:
            if unsafe := self._census.boot_classes.get(name):
                scale, base = unsafe.static("ARRAY_OBJECT_INDEX_SCALE"), unsafe.static("ARRAY_BYTE_BASE_OFFSET")
                if scale and base:
                    return scale, base
        return None

    def _own_vm(self) -> VM:
        census, registry = self._census, self._workspace.registry
        lowest_bit = census.address_bits & -census.address_bits
        alignment = lowest_bit if lowest_bit in origin.ALIGNMENTS else origin.ALIGNMENTS[0]
        vms = origin.candidates(self._release, [census.id_size], alignment, registry, census.has_flat_values)
        told = [vm for vm in vms if (vm.machine.reference_size, vm.header.array_base(1)) == self._unsafe_constants]

        def fit(vm: VM) -> float:
            classes = list(spacing.spaced(census, self.sizes(vm)))
            return sum(each.size == each.spacing for each in classes) / max(len(classes), 1)

        vm = max(told or vms, key=fit)
        self._spacing_fits = fit(vm) > 0.5
        if not told and not self._spacing_fits:
            vm = origin.candidates(self._release, [census.id_size], origin.ALIGNMENTS[0], registry)[0]
            text = f'Nothing in the dump tells the flags, so the defaults are assumed: VM "{vm.spec}".'
            self._doubts.append(Caveat("assumed", text))
            return vm
        has_rival = not told and sum(fit(each) == fit(vm) for each in vms) > 1
        if self._spacing_fits:
            vm = origin.with_placement_flags(vm, lambda vm: spacing.misfits(census, self.sizes(vm)), registry)
        if has_rival or lowest_bit not in origin.ALIGNMENTS:
            self._doubts.append(Caveat("assumed", f'The dump does not settle its flags; VM "{vm.spec}" fits it.'))
        elif not self._doubts:
            clues = "java.version, Unsafe's constants, addresses" if told else "java.version, addresses"
            self._notes.append(f'VM "{vm.spec}" made the dump, to judge by its {clues}.')
        return vm


def _arrays(sizes: Sizes, name: str, arrays: Arrays) -> ClassWeight:
    vm, elements, count = sizes.vm, sizes.elements(name), arrays.by_residue.total()
    in_whole_periods = arrays.elements - sum(residue * number for residue, number in arrays.by_residue.items())
    total = in_whole_periods * elements.element_size + sum(
        array_size(vm, elements, residue) * number for residue, number in arrays.by_residue.items()
    )
    used = count * (vm.header.size + ARRAY_LENGTH_SIZE) + arrays.elements * elements.element_size
    return ClassWeight(name, count, total, total - used, "estimated" if arrays.cut else "exact")
