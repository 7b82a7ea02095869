"""Small pieces of text that every format needs."""

import re
from collections.abc import Iterator, Sequence, Sized
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from layoutinspect.analysis.findings import Findings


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
    text = no_commands(printable(text))
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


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


def caveat_lines(results: Sequence["Findings"]) -> list[str]:
    """What the results rest on, which every page says before anything else."""
    specs: dict[str, list[str]] = {}
    for result in results:
        for each in result.rests_on:
            specs.setdefault(f"{each.kind.upper()}: {each.text}", []).append(result.vm.spec)
    lines = [line if len(on) == len(results) else f"{line} (On {', '.join(on)}.)" for line, on in specs.items()]
    return [printable(line) for line in sorted(lines, key=lambda line: not line.startswith("PARTIAL"))]


def caveat_kinds(findings: "Findings") -> str:
    """For a cell beside a figure."""
    return " ".join(dict.fromkeys(each.kind for each in findings.rests_on))


def vm_lines(findings: "Findings") -> Iterator[str]:
    """Which VM was resolved and how far it can be trusted; then, indented, the notes that are no caveats."""
    yield printable(f"VM {findings.vm.spec}: {findings.vm.description}")
    yield printable(f"  {findings.jdk}.")
    caveats = {each.text for each in findings.rests_on}
    yield from (printable(f"  {note}") for note in findings.notes if note not in caveats)
