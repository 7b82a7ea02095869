"""Mark words with their bits labelled."""

from collections.abc import Iterator, Sequence

from layoutinspect.findings import Findings
from layoutinspect.render import json, svg
from layoutinspect.render.document import Block, Caveats, Document, Paragraph, Table, Verbatim
from layoutinspect.render.words import caveat_lines, printable
from layoutinspect.vm.marks import POINTER_FIELDS, Bits, Mark
from layoutinspect.vm.model import VM

_STATES = {
    "unlocked": "unlocked",
    "biasable": "unlocked, and biased to no thread yet",
    "biased": "biased to a thread; the word does not say whether it holds the lock now",
    "stack-locked": "locked; the old word is in a lock record on the owner's stack",
    "fast-locked": "locked; the owner has it on its lock stack",
    "inflated": "inflated; a monitor knows the owner, if there is one",
    "inflating": "being inflated at this moment",
    "forwarded": "marked or forwarded by the collector",
    None: "in no state that this VM has; is it from another --vm?",
}
_FILLS = {"tag": svg.PALETTE[2], "unused": "#f1f3f5", "hash": svg.PALETTE[0], "age": svg.PALETTE[1]}


def hex_word(mark: Mark) -> str:
    return f"0x{mark.word:0{2 * mark.size}x}"


def summary(mark: Mark) -> str:
    """Such as `unlocked, hash 0x4617c264, age 0`."""
    shown = [
        field for field in mark.fields if field.name in mark.values and (field.name == "age" or _bits(mark, field))
    ]
    return ", ".join([mark.state or "unknown", *(f"{field.name} {_value(mark, field)}" for field in shown)])


def bit_lines(mark: Mark) -> list[str]:
    """The bits in groups, and under each group its name."""
    groups = [(f"{_bits(mark, field):0{field.width}b}", printable(field.name)) for field in mark.fields]
    groups = [(bits, "-" if name == "unused" and len(bits) < len(name) else name) for bits, name in groups]
    widths = [max(map(len, group)) for group in groups]
    return [
        " ".join(group[line].ljust(width) for group, width in zip(groups, widths, strict=True)).rstrip()
        for line in (0, 1)
    ]


def json_value(mark: Mark) -> dict[str, object]:
    fields = [{**field._asdict(), "value": mark.values.get(field.name, _bits(mark, field))} for field in mark.fields]
    return {"word": hex_word(mark), "state": mark.state, **mark.values, "fields": fields}


def as_json(decoded: Sequence[tuple[VM, Mark]]) -> bytes:
    return json.document(json.vm_entry(vm, rests_on=_findings(vm).rests_on, **json_value(mark)) for vm, mark in decoded)


def document(decoded: Sequence[tuple[VM, Mark]]) -> Document:
    blocks: list[Block] = [Caveats(caveat_lines([_findings(vm) for vm, _ in decoded]))]
    for vm, mark in decoded:
        rows = [(_range(field), field.name, _value(mark, field)) for field in mark.fields]
        blocks += [
            Paragraph(f"VM {vm.spec}: {vm.description}"),
            Verbatim([f"{hex_word(mark)}: {_STATES.get(mark.state, mark.state)}", *bit_lines(mark)]),
            Table(("BITS", "FIELD", "VALUE"), rows, "rll"),
        ]
        if any(field.name == "unused" and _bits(mark, field) for field in mark.fields):
            blocks.append(Paragraph("Some bits that this VM leaves unused are set; is the word from another --vm?"))
    return Document("A mark word", blocks)


def drawn(mark: Mark, x: float, y: float, width: float) -> Iterator[str]:
    """A strip 58 high. Narrow fields get more than their share of the width, to have room for their labels."""
    shares = [max(field.width, 2 if field.name == "unused" else 5) for field in mark.fields]
    for field, share in zip(mark.fields, shares, strict=True):
        size = width * share / sum(shares)
        yield svg.box(x, y, size - 2, 42, _FILLS.get(field.name, svg.PALETTE[3]), f"{field.name}: bits {_range(field)}")
        if field.name != "unused":
            for line, words, font in ((17, field.name, 14), (34, _value(mark, field), 13)):
                yield svg.text(x + size / 2, y + line, *svg.fitted(words, size - 4, font), "middle", bold=line == 17)
        yield svg.text(x + size / 2, y + 55, _range(field), 10, "middle", svg.FAINT_INK)
        x += size


def _findings(vm: VM) -> Findings:
    """A word rests on nothing but its VM."""
    return Findings(vm=vm, jdk="")


def _bits(mark: Mark, field: Bits) -> int:
    return (mark.word & field.mask) >> field.low


def _range(field: Bits) -> str:
    return str(field.low) if field.width == 1 else f"{field.low + field.width - 1}-{field.low}"


def _value(mark: Mark, field: Bits) -> str:
    value = mark.values.get(field.name, _bits(mark, field))
    if field.name == "tag":
        return f"{value:0{field.width}b}"
    if field.name == "hash" and not value:
        return "none yet"
    return f"{value:#x}" if value and (field.width > 8 or field.name in POINTER_FIELDS) else str(value)
