"""Advice, changed fields and failures in words, and the letters that stand for VMs in a table."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from layoutinspect.render.words import letters, simple_name, vm_lines

if TYPE_CHECKING:
    from layoutinspect.findings import Findings
    from layoutinspect.reports.advice import Advice
    from layoutinspect.reports.changes import FieldChange

_MOST_FIELDS = 6


def legend(results: Sequence["Findings"]) -> Iterator[str]:
    for letter, result in zip(letters(results), results, strict=True):
        first, *assumed = vm_lines(result)
        yield f"{letter} = {first}" if len(results) > 1 else first
        yield from assumed


def failures_in_words(results: Sequence["Findings"]) -> list[str]:
    """What could not be analysed, once for all VMs and free of this machine's paths."""
    return list(dict.fromkeys(each for result in results for each in result.failures))


def advice_in_words(name: str, advice: Sequence["Advice"]) -> str:
    """`24 bytes if you narrow id to int, or drop one of a and b`."""
    by_size: dict[int, list[str]] = {}
    for each in advice:
        by_size.setdefault(each.size, []).append(_edit(name, each))
    return "; ".join(f"{size:,} bytes if you {', or '.join(edits)}" for size, edits in by_size.items())


def changes_in_words(name: str, changes: Sequence["FieldChange"]) -> str:
    words = [_change(name, each) for each in changes[:_MOST_FIELDS]]
    return "; ".join([*words, f"and {len(changes) - len(words):,} more"] if changes[_MOST_FIELDS:] else words)


def _edit(name: str, advice: "Advice") -> str:
    fields, everything = advice.fields, advice.count == len(advice.fields)
    shown = [each + (f" ({_synthetic(each)})" if each in advice.synthetic else "") for each in fields[:_MOST_FIELDS]]
    if len(fields) > len(shown):
        shown.append(f"{len(fields) - len(shown):,} more")
    listed = f"{', '.join(shown[:-1])} and {shown[-1]}" if shown[1:] else shown[0]
    amount = "" if everything else "one of " if advice.count == 1 else f"any {advice.count} of "
    owner = "" if advice.declared_by == name else f" in {simple_name(advice.declared_by)}"
    return f"{advice.action} {amount}{listed}{f' to {advice.to}' if advice.to else ''}{owner}"


def _synthetic(name: str) -> str:
    if name.startswith(("this$", "$outer")):
        return "synthetic: the outer instance, which a static class does not hold"
    return "synthetic: a captured variable" if name.startswith("val$") else "synthetic"


def _change(name: str, change: "FieldChange") -> str:
    kind, was, owner = simple_name(change.type), simple_name(change.was or ""), simple_name(change.declared_by)
    if change.change == "moved":
        return f"moved {kind} {change.name} from {was} to {owner}"
    remarks = ["synthetic"] if change.synthetic else []
    if change.declared_by != name:
        remarks.append(f"inherited from {owner}")
    suffix = f" ({', '.join(remarks)})" if remarks else ""
    if change.change == "retyped":
        was, kind = (change.was or "", change.type) if was == kind else (was, kind)
        return f"changed {change.name} from {was} to {kind}{suffix}"
    return f"{change.change} {kind} {change.name}{suffix}"
