"""Figures that show what they rest on."""

from typing import TYPE_CHECKING

from layoutinspect.render.words import caveat_kinds

if TYPE_CHECKING:
    from layoutinspect.analysis.findings import Findings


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
