"""Field placement from JDK 15: each field takes the tightest hole, even one inside a superclass."""

from collections.abc import Sequence
from math import inf

from layoutinspect.hotspot.flattening import atomic_boundary, keeps_null_marker
from layoutinspect.hotspot.releases import facts
from layoutinspect.vm.machine import Machine, align_up
from layoutinspect.vm.policies import FieldPlacement
from layoutinspect.vm.records import EMPTY, ClassLayout, ClassRequest, FieldRequest, PlacedField, Placement

# The JVM numbers every unnamed group 1, so a group named by constant #1 joins the first of them.
_NUMBER_OF_UNNAMED_GROUPS = 1


class FillHoles(FieldPlacement):
    name = "fill-holes"
    summary = "HotSpot from 15: wide fields first, each into the smallest hole that fits, also in superclasses"
    places_values = True

    def __init__(self, machine: Machine) -> None:
        super().__init__(machine)
        self._reuses_holes = bool(machine.flags.get("UseEmptySlotsInSupers", True))
        known = facts(machine.release)
        self._references_follow_references = known.references_follow_references
        self._fills_holes_after_padding = known.fills_holes_after_padding
        self._fills_holes_after_references = known.fills_holes_after_references

    def place(self, request: ClassRequest) -> Placement:
        parent, fields = request.parent, request.fields
        if request.value:
            return self._place_value(request)
        if not (fields or request.contended or parent.contended):
            return Placement((), parent.end)
        space = self._inherited_space(parent, fields)
        plain = []
        groups: list[list[int]] = []
        numbered: dict[int, list[int]] = {}
        for index, field in enumerate(fields):
            if field.group is None:
                plain.append(index)
            elif field.group in numbered:
                numbered[field.group].append(index)
            else:
                groups.append([index])
                numbered.setdefault(field.group or _NUMBER_OF_UNNAMED_GROUPS, groups[-1])

        if request.contended:
            space.pad(self._fills_holes_after_padding)
        last = parent.fields[-1] if parent.fields else None
        follows_reference = self._references_follow_references and last and (last.is_reference or last.flat)
        if follows_reference and self._fills_holes_after_references and any(fields[at].is_reference for at in plain):
            if space.appends_only:  # only the holes behind the first reference count
                space.end = align_up(space.end, self.machine.reference_size)
                space.holes.clear()
            space.appends_only = False
        space.take(plain, references_first=bool(follows_reference))
        for group in groups:
            space.pad(self._fills_holes_after_padding)
            space.take(group)
        if groups or request.contended:
            space.pad()
        return Placement(space.offsets, space.end, tuple(space.padding))

    def explain_gap(self, layout: ClassLayout, offset: int, following: PlacedField) -> str:
        if layout.value and following is layout.fields[0]:
            return "aligns the value, so that it can be copied as one block"
        if align_up(offset, following.alignment or following.size) != following.offset:
            return "end of a superclass, which -XX:-UseEmptySlotsInSupers leaves empty"
        reason = super().explain_gap(layout, offset, following)
        return (
            reason if layout.contended or not self._reuses_holes else f"{reason}; no smaller field is left to fill it"
        )

    def _place_value(self, request: ClassRequest) -> Placement:
        """The fields form a block, which starts on a boundary that suits every flat copy of it."""
        parent, fields, narrow = request.parent, request.fields, self.machine.reference_size
        space = self._inherited_space(parent, fields)
        if parent.fields:
            start = parent.fields[0].offset
        elif fields:
            # The subclasses of an abstract class may add fields of any size.
            widest = max(field.alignment or field.size for field in fields)
            start = space.end = align_up(space.end, widest if request.value == "concrete" else 8)
        else:
            return Placement((), parent.end)
        space.holes = [hole for hole in space.holes if hole[0] > start]
        space.take([at for at, field in enumerate(fields) if field.size >= narrow])
        space.take([at for at, field in enumerate(fields) if field.size < narrow])
        if request.value == "abstract":
            return Placement(space.offsets, space.end)

        flags, size = self.machine.flags, space.end - start
        marker = start if fields and fields[0].name == EMPTY else space.take_first_byte()
        is_marked = keeps_null_marker(flags, request.name, space.end - start)
        marked_size = space.end - start if is_marked else None
        shift = -start % atomic_boundary(flags, size, marked_size)
        offsets, end = [offset + shift for offset in space.offsets], start + shift + (marked_size or size)
        return Placement(offsets, end, null_marker=marker + shift if is_marked else None)

    def _inherited_space(self, parent: ClassLayout, fields: Sequence[FieldRequest]) -> "_Space":
        end = parent.fields[-1].end if parent.fields else parent.header_size
        space = _Space(fields, end, self.machine.contention.width)
        if parent.contended:
            space.padding += (stretch for stretch in parent.padding if stretch[0] < end)
            space.pad()
            space.appends_only = bool(parent.fields)
        if not self._reuses_holes:
            if parent.fields:
                space.appends_only = True
            space.skip_to(self.machine.reference_size)
        elif not parent.contended and parent.waste > parent.size - end:
            position = parent.header_size
            for field in parent.fields:
                if field.offset > position:
                    space.holes.append((position, field.offset - position))
                position = field.offset + field.size
        return space


class _Space:
    """The free bytes of an object: holes, by rising offset, and everything from `end` on."""

    __slots__ = ("_fields", "_width", "appends_only", "end", "holes", "offsets", "padding")

    def __init__(self, fields: Sequence[FieldRequest], end: int, width: int) -> None:
        self._fields = fields
        self._width = width
        self.offsets = [0] * len(fields)
        self.end = end
        self.holes: list[tuple[int, int]] = []
        self.padding: list[tuple[int, int]] = []
        self.appends_only = False

    def take(self, indices: list[int], references_first: bool = False) -> None:
        fields = self._fields
        if len(indices) > 1:
            reference_rank = -inf if references_first else 0
            indices.sort(key=lambda index: reference_rank if fields[index].is_reference else -fields[index].size)
        for index in indices:
            field = fields[index]
            size = field.size
            alignment = field.alignment or size
            offset = self._take_hole(size, alignment) if self.holes and not self.appends_only else None
            if offset is None:
                if self.end % alignment:
                    self.skip_to(alignment)
                offset = self.end
                self.end += size
            self.offsets[index] = offset

    def take_first_byte(self) -> int:
        if self.holes:
            return self.holes[0][0]
        self.end += 1
        return self.end - 1

    def skip_to(self, boundary: int) -> None:
        if skipped := -self.end % boundary:
            self.holes.append((self.end, skipped))
            self.end += skipped

    def pad(self, then_fills_holes: bool = False) -> None:
        """No field that is taken later goes before the padding."""
        self.holes.clear()
        self.appends_only = not (then_fills_holes and self._width)
        if self._width:
            self.padding.append((self.end, self._width))
            self.end += self._width

    def _take_hole(self, size: int, alignment: int) -> int | None:
        best = None
        for at, (start, length) in enumerate(self.holes):
            if -start % alignment + size <= length and (best is None or length <= self.holes[best][1]):
                best = at
        if best is None:
            return None
        start, length = self.holes[best]
        offset = align_up(start, alignment)
        remains = (start, offset - start), (offset + size, start + length - offset - size)
        self.holes[best : best + 1] = (hole for hole in remains if hole[1])
        return offset
