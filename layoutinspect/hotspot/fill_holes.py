"""Field placement from JDK 15: each field takes the tightest hole, even one inside a superclass."""

from collections.abc import Sequence

from layoutinspect.hotspot.releases import facts
from layoutinspect.vm.machine import Machine, align_up
from layoutinspect.vm.policies import FieldPlacement
from layoutinspect.vm.records import ClassLayout, ClassRequest, FieldRequest, PlacedField, Placement

# The JVM numbers every unnamed group 1, so a group named by constant #1 joins the first of them.
_NUMBER_OF_UNNAMED_GROUPS = 1


class FillHoles(FieldPlacement):
    name = "fill-holes"
    summary = "HotSpot from 15: wide fields first, each into the smallest hole that fits, also in superclasses"

    def __init__(self, machine: Machine) -> None:
        super().__init__(machine)
        self._reuses_holes = bool(machine.flags.get("UseEmptySlotsInSupers", True))
        known = facts(machine.release)
        self._references_follow_references = known.references_follow_references
        self._fills_holes_after_padding = known.fills_holes_after_padding
        self._fills_holes_after_references = known.fills_holes_after_references

    def place(self, request: ClassRequest) -> Placement:
        parent, fields = request.parent, request.fields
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
        follows_reference = self._references_follow_references and parent.fields and parent.fields[-1].is_reference
        if follows_reference and self._fills_holes_after_references and any(fields[at].is_reference for at in plain):
            space.appends_only = False
        space.take(plain, references_first=bool(follows_reference))
        for group in groups:
            space.pad(self._fills_holes_after_padding)
            space.take(group)
        if groups or request.contended:
            space.pad()
        return Placement(space.offsets, space.end, tuple(space.padding))

    def explain_gap(self, layout: ClassLayout, offset: int, following: PlacedField) -> str:
        if align_up(offset, following.size) != following.offset:
            return "end of a superclass, which -XX:-UseEmptySlotsInSupers leaves empty"
        reason = super().explain_gap(layout, offset, following)
        return (
            reason if layout.contended or not self._reuses_holes else f"{reason}; no smaller field is left to fill it"
        )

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
            reference_rank = -9 if references_first else 0
            indices.sort(key=lambda index: reference_rank if fields[index].is_reference else -fields[index].size)
        for index in indices:
            size = fields[index].size
            offset = self._take_hole(size) if self.holes and not self.appends_only else None
            if offset is None:
                if self.end % size:
                    self.skip_to(size)
                offset = self.end
                self.end += size
            self.offsets[index] = offset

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

    def _take_hole(self, size: int) -> int | None:
        best = None
        for at, (start, length) in enumerate(self.holes):
            if -start % size + size <= length and (best is None or length <= self.holes[best][1]):
                best = at
        if best is None:
            return None
        start, length = self.holes[best]
        offset = align_up(start, size)
        remains = (start, offset - start), (offset + size, start + length - offset - size)
        self.holes[best : best + 1] = (hole for hole in remains if hole[1])
        return offset
