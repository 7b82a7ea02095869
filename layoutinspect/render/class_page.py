"""What a page shows of an opened class: the words and the table of `show`, and a byte map."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from layoutinspect.classfile.descriptors import OBJECT
from layoutinspect.layout.regions import Region, regions as regions_of
from layoutinspect.render.bytemap import ROW_BYTES, labels, rows_of
from layoutinspect.render.comparison import folded
from layoutinspect.render.document import Block, ByteMap, Cell, Lines, Repeated, Totals
from layoutinspect.render.show import layout_table, size_in_words, sum_in_words
from layoutinspect.vm.model import VM
from layoutinspect.vm.records import ClassLayout

_LETTERS_IN_A_BYTE = 5
_OWNER_COLOURS = 4
_KINDS = {"header": "header", "gap": "lost", "tail": "lost", "padding": "padding"}
_MAP_KEY = Lines([" Eight bytes to a row. A colour is a declaring class, and lost bytes are hatched."])


def layout_details(vm: VM, layout: ClassLayout, regions: Sequence[Region]) -> Repeated:
    """A class that adds no field has the table of its superclass."""
    key = vm.spec, layout.size, layout.fields, layout.padding, layout.value, layout.elements
    return Repeated(key, lambda: _blocks(layout, regions))


def _blocks(layout: ClassLayout, regions: Sequence[Region]) -> list[Block]:
    shown = list(folded(regions))
    return [layout_table(layout, shown), _MAP_KEY, ByteMap(list(_cells(layout, shown)))]


def dumped_details(vm: VM, layout: ClassLayout, totals: Sequence[str]) -> list[Block | Repeated]:
    """A dump tells references from primitives, but not their types: those that stand in for them are not shown."""
    fields = (replace(each, type="(reference)") if each.type == OBJECT else each for each in layout.fields)
    layout = replace(layout, fields=tuple(fields))
    covered = regions_of(vm, layout)
    each = f"Each has {size_in_words(layout)}. {sum_in_words(layout, covered)}"
    return [Totals([*totals, each]), layout_details(vm, layout, covered)]


def _cells(layout: ClassLayout, regions: Sequence[Region]) -> Iterator[Cell]:
    """A name that does not fit is left to the table, where its offset finds it."""
    owners: dict[str, int] = {}
    for row in rows_of(regions):
        yield Cell("offset", 1, str(row[0].offset))
        for region, _, size in row:
            width, (label, _) = min(size, ROW_BYTES), labels(region, layout)
            if size > ROW_BYTES:
                label += f": {size:,} bytes"
            owner = owners.setdefault(region.field.declared_by, len(owners)) if region.field else 0
            kind = _KINDS.get(region.kind) or f"owner{owner % _OWNER_COLOURS}"
            yield Cell(kind, width, label if len(label) <= width * _LETTERS_IN_A_BYTE else f"at {region.offset}")
