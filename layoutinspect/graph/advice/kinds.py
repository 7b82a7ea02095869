"""The built-in kinds of advice. They register through the same hook as a plugin's."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from layoutinspect.classfile.descriptors import PRIMITIVE_NAMES, PRIMITIVE_SIZES
from layoutinspect.graph.advice import containers
from layoutinspect.graph.advice.containers import CollectionModel, Instances
from layoutinspect.graph.advice.library import BOXES, STRING, is_editable
from layoutinspect.graph.advice.proposals import Adviser, Proposal, Redirect, Resize, array_sizes
from layoutinspect.graph.advice.spelling import amount, primitive, share, short, spelt, tally
from layoutinspect.graph.columns import stretches
from layoutinspect.graph.model import INTEGERS, OBJECTS, Member
from layoutinspect.hotspot.humongous import in_regions
from layoutinspect.hotspot.regions import REGION_SIZES, occupied
from layoutinspect.vm.hooks import hookimpl
from layoutinspect.vm.model import VM

if TYPE_CHECKING:  # listing the plugins must not load the kernels
    from layoutinspect.graph.advice.references import Held
    from layoutinspect.graph.advice.survey import Survey
    from layoutinspect.graph.advice.values import FieldValues
    from layoutinspect.graph.compiled import Indexes, Numbers

_DROP_UNSET = "Drop it, unless the program sets it at other times."
_LARGE_POOL = 1000
_DEDUPLICATION = (
    "-XX:+UseStringDeduplication frees the arrays of equal strings with no change to code; it is not priced."
)


def _unset(member: Member) -> str:
    return "null" if member.is_reference else "false" if member.descriptor == "Z" else "0"


def _to_null(slots: Indexes) -> Redirect:
    return Redirect(slots, np.zeros(len(slots), np.uint32))


class ConstantField(Adviser):
    name = "constant-field"
    summary = "drop a field that has one value in every instance"

    def propose(self, survey: Survey, vm: VM) -> Iterator[Proposal]:
        for field in survey.fields:
            member, instances = field.member, f"in all {amount(field.count)} instances."
            if not field.set:
                yield Proposal(member, f"It is {_unset(member)} {instances}", _DROP_UNSET, becomes="")
            elif field.is_constant:
                if member.is_reference:
                    told = spelt(survey.graph, field.least)
                else:
                    [value] = survey.graph.values(survey.live(field.types[0])[:1], member)
                    told = primitive(value, member.descriptor)
                is_outer = member.name.startswith("this$")
                change = "Make the inner class static." if is_outer else "Drop it, or make it static."
                yield Proposal(member, f"It has one value {instances}", change, f"That is {told}.", becomes="")


class RareField(Adviser):
    name = "rare-field"
    summary = "move a field that is nearly always null or zero to a subclass"
    most_set = 0.1

    def propose(self, survey: Survey, vm: VM) -> Iterator[Proposal]:
        for field in survey.fields:
            if 0 < field.set <= self.most_set * field.count:
                member, objects = field.member, survey.having(field)
                values = survey.graph.values(objects, member)
                yield Proposal(
                    member,
                    f"It is {_unset(member)} in {share(field.count - field.set, field.count)} instances.",
                    f"Move it to a subclass for the other {amount(field.set)}.",
                    becomes="",
                    kept_by=objects[values.view(f"u{values.itemsize}") != 0],
                )


class Boxed(Adviser):
    name = "boxed"
    summary = "hold the primitive in place of its box"

    def propose(self, survey: Survey, vm: VM) -> Iterator[Proposal]:
        types = survey.graph.types
        self._survey, self._graph = survey, survey.graph
        self._is_box = np.array([each.name in BOXES for each in types])
        self._is_array = np.array([each.kind == "array" and each.has_reference_elements for each in types])
        self._is_list = np.array([each.name == "java.util.ArrayList" for each in types])
        fields = {each.member: each for each in survey.fields}
        for held in survey.held:
            if self._is_box[self._graph.type_of[held.objects]].any():
                if held.holder in fields:
                    yield from self._field(fields[held.holder], held)
                yield from self._sequences(held)

    def _only_box(self, objects: Indexes) -> str | None:
        name, *others = self._survey.types_among(objects) or [""]
        return name if name in BOXES and not others else None

    def _field(self, field: FieldValues, held: Held) -> Iterator[Proposal]:
        if box := self._only_box(held.objects):
            nulls = field.count - field.set
            seen = f"It holds a boxed {short(box)} in {share(field.set, field.count)} instances"
            yield Proposal(
                field.member,
                f"{seen}, and null in the rest." if nulls else f"{seen}.",
                f"Declare it {PRIMITIVE_NAMES[BOXES[box]]}{', with a spare value for null' if nulls else ''}.",
                becomes=BOXES[box],
                redirects=[_to_null(held.slots)],
            )

    def _may_change(self, held: Held, objects: Indexes, arrays: Indexes) -> Indexes:
        """The rows of those that start with a box or nothing. What is static is often in a local variable too."""
        graph, is_static = self._graph, not held.holder or held.holder.is_static
        firsts = np.where(graph.length[arrays] > 0, graph.targets.take(graph.starts[arrays], mode="clip"), 0)
        is_own = (self._survey.references.counts[objects] == 1) | is_static
        return np.flatnonzero(is_own & (self._is_box[graph.type_of[firsts]] | (firsts == 0))).astype(np.uint32)

    def _sequences(self, held: Held) -> Iterator[Proposal]:
        """Arrays and ArrayLists of one kind of box, if nothing else refers to them."""
        graph = self._graph
        types = graph.type_of[held.objects]
        arrays, lists = (np.unique(held.objects[is_kind[types]]) for is_kind in (self._is_array, self._is_list))
        arrays = arrays[self._may_change(held, arrays, arrays)]
        lists = lists[self._may_change(held, lists, graph.values(lists, "elementData", OBJECTS))]
        contents = graph.elements(np.concatenate([arrays, graph.values(lists, "elementData", OBJECTS)]))
        sizes = np.concatenate([graph.length[arrays], graph.values(lists, "size", INTEGERS)]).astype(np.int64)
        boxes = contents[contents != 0]
        if len(boxes) == sizes.sum() and (box := self._only_box(boxes)):
            objects = np.concatenate([arrays, lists])
            spans = np.concatenate([graph.length[arrays], np.ones(len(lists))]).astype(np.int64)
            slots = np.repeat(graph.starts[objects] - (np.cumsum(spans) - spans), spans) + np.arange(spans.sum())
            yield Proposal(
                held.holder,
                f"It holds {amount(len(boxes))} boxed {short(box)} in {tally(self._survey.types_among(objects))}.",
                f"Hold each as a {PRIMITIVE_NAMES[BOXES[box]]}[] of its size.".replace(" a int", " an int"),
                redirects=[_to_null(slots.astype(np.uint32))],
                resizes=[Resize(objects, BOXES[box], sizes)],
            )


class NarrowField(Adviser):
    name = "narrow-field"
    summary = "give a field the narrowest type that holds every value seen"
    bits = (("B", 8), ("S", 16), ("I", 32), ("J", 64))

    def propose(self, survey: Survey, vm: VM) -> Iterator[Proposal]:
        for field in survey.fields:
            old = field.member.descriptor
            if not field.is_constant and (new := self._narrowest(field)) != old:
                name = PRIMITIVE_NAMES[new]
                yield Proposal(
                    field.member,
                    f"In all {amount(field.count)} instances, this {PRIMITIVE_NAMES[old]} fits the type {name}.",
                    f"Declare it {name}, if no other value can occur.",
                    "" if old == "D" else f"It runs from {field.least:,} to {field.most:,}.",
                    becomes=new,
                )

    def _narrowest(self, field: FieldValues) -> str:
        old = field.member.descriptor
        if old in ("S", "I", "J"):
            return next(new for new, bits in self.bits if max(field.most, ~field.least).bit_length() < bits)
        if old == "C" and field.least >= 0 and field.most < 128:
            return "B"
        return "F" if old == "D" and field.fits_float else old


class EmptyCollection(Adviser):
    name = "empty-collection"
    summary = "share one empty collection or array"

    def propose(self, survey: Survey, vm: VM) -> Iterator[Proposal]:
        for held in survey.held:
            rows = np.flatnonzero(survey.is_empty[held.objects])
            if len(rows) > 1:
                empties, kept = held.objects[rows], np.zeros(len(survey.graph.types), np.uint32)
                types = survey.graph.type_of[empties]
                kept[types] = empties
                alike = int(np.count_nonzero(kept[survey.graph.type_of[held.objects]]))
                yield Proposal(
                    held.holder,
                    f"It holds {tally(survey.types_among(empties))} with nothing in them: {share(len(rows), alike)}.",
                    "Share one empty instance, and make another at the first write.",
                    redirects=[Redirect(held.slots[rows], kept[types])],
                )


class OversizedCollection(Adviser):
    name = "oversized-collection"
    summary = "give a collection the smallest capacity that holds its contents"

    def propose(self, survey: Survey, vm: VM) -> Iterator[Proposal]:
        by_holder = defaultdict(list)
        for model, instances in survey.collections:
            for label, part in self._parts(survey, model, instances) if model.array else ():
                by_holder[label].append(part)
        for label, parts in by_holder.items():
            holder = survey.graph.members[label] if label else None
            if holder is None or is_editable(holder):
                parts.sort(key=lambda part: -part[0])
                _, seen, remedies, redirects, resizes = zip(*parts, strict=True)
                change = f"Make each no larger than it needs to be: {'; '.join(dict.fromkeys(remedies[:3]))}."
                yield Proposal(holder, " ".join(seen[:3]), change, redirects=redirects, resizes=resizes)

    def _parts(
        self, survey: Survey, model: CollectionModel, instances: Instances
    ) -> Iterator[tuple[int, tuple[int, str, str, Redirect, Resize]]]:
        """For each holder: the spare elements, what was seen, the remedy, and the edits."""
        graph, type_ = survey.graph, instances.type
        arrays, sizes = instances.references(str(model.array)), model.sizes(instances)
        is_bare = (sizes == 0) & model.is_lazy
        needed: Numbers = np.where(is_bare, 0, model.lengths(instances, sizes))
        lengths = graph.length[arrays].astype(np.int64)
        oversized = np.flatnonzero((needed < lengths) & (needed >= 0) & (survey.references.counts[arrays] == 1))
        labels = survey.reach.holders[instances.objects[oversized]]
        order = np.argsort(labels, kind="stable")
        found, firsts = np.unique(labels[order], return_index=True)
        member = next(each for each in reversed(type_.members) if each.name == model.array)
        for label, rows in zip(found.tolist(), np.split(oversized[order], firsts[1:]), strict=False):
            room, enough = int(lengths[rows].sum()), int(needed[rows].sum())
            each = "its array has" if len(rows) == 1 else "on average their arrays have"
            seen = (
                f"In {amount(len(rows))} {short(type_.name)}, {each} {room / len(rows):,.0f} elements"
                f" where {enough / len(rows):,.1f} would do."
            ).replace(".0 would", " would")
            bare = survey.slots(type_, instances.objects[rows[is_bare[rows]]], member)
            resize = Resize(arrays[rows], graph.type(arrays[rows[0]]).element, needed[rows])
            yield label, (room - enough, seen, model.remedy, _to_null(bare), resize)


class Duplicate(Adviser):
    name = "duplicate"
    summary = "share objects that are equal all the way down"

    def propose(self, survey: Survey, vm: VM) -> Iterator[Proposal]:
        is_immutable = np.array([each.name == STRING or each.name in BOXES for each in survey.graph.types])
        for held in survey.held:
            if len(held.objects) < 2:
                continue
            kept = survey.equality.sharing(held.objects, survey.references.counts)
            rows = np.flatnonzero(kept != held.objects)
            rows = rows[~survey.is_empty[kept[rows]]]
            if len(rows):
                slots, kept = held.slots[rows], kept[rows]
                is_safe = is_immutable[survey.graph.type_of[kept]]
                proposal = self._sharing(survey, held.holder, held.objects[rows], Redirect(slots, kept), is_safe.all())
                if is_safe.any() and not is_safe.all():
                    safe, change = Redirect(slots[is_safe], kept[is_safe]), "Sharing only the strings and boxes"
                    proposal.lesser = Proposal(held.holder, "", change, redirects=[safe])
                yield proposal

    def _sharing(
        self, survey: Survey, holder: Member | None, copies: Indexes, redirect: Redirect, are_immutable: np.bool_
    ) -> Proposal:
        if survey.references.counts[copies].max() > 1:
            copies = np.unique(copies)
        originals, repeats = np.unique(redirect.targets, return_counts=True)
        values, types = (
            "one value" if len(originals) == 1 else f"{amount(len(originals))} values",
            survey.types_among(copies),
        )
        change = "Share one of each value, if nothing locks them or compares them with ==."
        if not are_immutable:
            change += " If the program changes them, it must first make a copy."
        if len(originals) > _LARGE_POOL:
            change += " A pool that stays alive has a cost of its own, which is not counted."
        if types.get(STRING, 0) > _LARGE_POOL and _DEDUPLICATION not in survey.notes:
            survey.notes.append(_DEDUPLICATION)
        commonest = f"The commonest is {spelt(survey.graph, int(originals[repeats.argmax()]))}."
        return Proposal(
            holder, f"It holds {tally(types)} that only repeat {values}.", change, commonest, redirects=[redirect]
        )


class Humongous(Adviser):
    name = "humongous"
    summary = "size arrays to fit G1's regions"

    def propose(self, survey: Survey, vm: VM) -> Iterator[Proposal]:
        graph, least = survey.graph, REGION_SIZES[0] // 32  # no shorter array fills half a region
        long = [np.flatnonzero(graph.length[rows] > least) + rows.start for rows in stretches(len(graph))]
        if not (region := survey.origin.region_size(vm, survey.reach.live(np.concatenate(long).astype(np.uint32)))):
            return
        for held in survey.held:
            arrays = np.unique(held.objects[graph.length[held.objects] > least]).tolist()
            sizes = {each: int(array_sizes(vm, graph.type(each).element, graph.length[each])) for each in arrays}
            unused = {each: occupied(size, region) - size for each, size in sizes.items() if size > region // 2}
            if sum(unused.values()) >= 0.9 * region:  # less wins no region back
                humongous, worst = np.array(list(unused), np.uint32), max(unused, key=unused.__getitem__)
                width = PRIMITIVE_SIZES.get(graph.type(worst).element, vm.machine.reference_size)
                example = in_regions(sizes[worst], vm.header.array_base(width), width, region)
                yield Proposal(
                    held.holder,
                    f"It holds {tally(survey.types_among(humongous))} over half of a region."
                    f" One of {graph.length[worst]:,} elements {example}",
                    "Size each to fill its regions, or to stay within half of one. This frees heap, though the objects"
                    " weigh the same.",
                    between_objects=sum(unused.values()),
                )


class VMFlag(Adviser):
    name = "vm-flag"
    summary = "run with another flag or release"

    def propose(self, survey: Survey, vm: VM) -> Iterator[Proposal]:
        """Each single step, and where the best steps lead one after another."""
        found = steps = list(survey.origin.leaner_vms(vm))
        while steps and (further := list(survey.origin.leaner_vms(steps[0]))):
            steps = further
        for other in {(each.machine.release, _traits(each)): each for each in [*steps[:1], *found][::-1]}.values():
            pairs = zip(_traits(vm), _traits(other), strict=True)
            changes = " and ".join(f"{new} in place of {old}" for old, new in pairs if old != new)
            change = f'Run on "{other.spec}".'
            if other.machine.release != vm.machine.release:
                change = f"Move to JDK {other.machine.release}. {change}"
            if other.machine.reference_size < vm.machine.reference_size:
                change += " That needs a collector other than ZGC, and a heap that such references reach."
            seen = (
                f"Objects would have {changes}." if changes else "Another release stores the same data in fewer bytes."
            )
            yield Proposal(None, seen, change, vm=other)


def _traits(vm: VM) -> tuple[str, ...]:
    machine = vm.machine
    return (
        f"{vm.header.size}-byte headers",
        f"{machine.reference_size}-byte references",
        f"{machine.alignment}-byte alignment",
    )


@hookimpl
def layoutinspect_advisers() -> list[type[Adviser] | type[CollectionModel]]:
    kinds = [ConstantField, RareField, Boxed, NarrowField, EmptyCollection, OversizedCollection, Duplicate, Humongous]
    return [*kinds, VMFlag, *containers.of_the_jdk()]
