"""Small pieces of text that every format needs."""

import re
from collections.abc import Iterable, Iterator, Sequence, Sized
from typing import TYPE_CHECKING

from layoutinspect.classfile.descriptors import method_type, type_name
from layoutinspect.errors import ClassFormatError
from layoutinspect.render.document import Block, Caveats, Lines

if TYPE_CHECKING:
    from layoutinspect.findings import Findings


def printable(text: str) -> str:
    """Control and invisible characters spelt as escapes, so that a name cannot drive a terminal or break a line."""
    if text.isprintable():
        return text
    return "".join(each if each.isprintable() else each.encode("unicode_escape").decode() for each in text)


def no_commands(text: str) -> str:
    """CI servers obey a line that starts with `::`, and these marks wherever in a line they stand."""
    if "::" in text:
        text = re.sub(r"(?m)^([^\S\n]*):(?=:)", r"\1\\:", text)
    return re.sub(r"##(\w*)\[", r"##\1\\[", text)


def markdown_text(text: str) -> str:
    """Text that Markdown shows as it is, also in a table cell, and that GitHub turns into no link or mention."""
    escaped = re.sub(r"[\\`*_\[\]<>|&~$!#]", r"\\\g<0>", printable(text))
    return re.sub(r"(?<=@)|(?<=:)(?=//|\w+:)|(?<=www)(?=\.)", "<!---->", escaped)


def csv_text(text: str) -> str:
    """A spreadsheet would run a name that starts like a formula."""
    text = printable(text)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def as_csv(rows: Iterable[Sequence[object]]) -> bytes:
    import csv
    import io

    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue().encode()


def count(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def letters(items: Sized) -> list[str]:
    """A short name for each of some VMs or layouts."""
    return [chr(ord("A") + at) if at < 26 else str(at + 1) for at in range(len(items))]


def simple_name(name: str) -> str:
    """`java.util.Map$Entry[]` gives `Map$Entry[]`."""
    return name.rpartition(".")[2]


def printed_lines(output: str, most: int = 20) -> Iterator[str]:
    """What inspected code printed, set off from our own words."""
    lines = output.splitlines()
    yield "It printed:"
    yield from (f"  {printable(line)}" for line in lines[:most])
    if len(lines) > most:
        yield f"  and {count(len(lines) - most, 'more line')}"


def caveat_lines(results: Sequence["Findings"], names: Sequence[str] = ()) -> list[str]:
    """What the results rest on, which every page says before anything else. Without `names` they go by their VMs."""
    specs: dict[str, list[str]] = {}
    for result, name in zip(results, names or [each.vm.spec for each in results], strict=True):
        for each in result.rests_on:
            specs.setdefault(f"{each.kind.upper()}: {each.text}", []).append(name)
    lines = [line if len(on) == len(results) else f"{line} (On {', '.join(on)}.)" for line, on in specs.items()]
    return [printable(line) for line in sorted(lines, key=lambda line: not line.startswith("PARTIAL"))]


def opening(results: Sequence["Findings"]) -> list[Block]:
    return [Caveats(caveat_lines(results)), Lines([line for result in results for line in vm_lines(result)])]


def caveat_kinds(findings: "Findings") -> str:
    """For a cell beside a figure."""
    return " ".join(dict.fromkeys(each.kind for each in findings.rests_on))


def vm_lines(findings: "Findings") -> Iterator[str]:
    """Which VM was resolved and how far it can be trusted; then, indented, the notes that are no caveats."""
    yield printable(f"VM {findings.vm.spec}: {findings.vm.description}")
    yield printable(f"  {findings.jdk}.")
    caveats = {each.text for each in findings.rests_on}
    yield from (printable(f"  {note}") for note in findings.notes if note not in caveats)


def marked_if_estimated(text: str, is_estimated: bool) -> str:
    return f"{text} (estimated)" if is_estimated else text


def span(low: int, high: int, signed: bool = False) -> str:
    """One number, or a range if that is all that is known."""
    return " to ".join(f"{each:+,}" if signed and each else f"{each:,}" for each in dict.fromkeys((low, high)))


def row_kinds(findings: "Findings", estimated: bool) -> str:
    """The kinds of caveat for one row, which knows for itself whether it is estimated."""
    kinds = caveat_kinds(findings).split()
    return " ".join(kind for kind in kinds if estimated or kind != "estimated")


def marked(text: str, *remarks: str) -> str:
    said = "; ".join(filter(None, remarks))
    return f"{text} ({said})" if said else text


def method_label(name: str, descriptor: str) -> str:
    """`get(int): Object`. The result is there because a bridge method differs in nothing else."""
    try:
        parameters, returns = method_type(descriptor)
    except ClassFormatError:
        return name + descriptor
    result = "" if returns == "V" else f": {simple_name(type_name(returns))}"
    return f"{name}({', '.join(simple_name(type_name(each)) for each in parameters)}){result}"
