"""Counts and values in words."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from layoutinspect.graph.advice.library import BOXES, STRING
from layoutinspect.graph.model import OBJECTS

if TYPE_CHECKING:
    from layoutinspect.graph.objects import Graph

_MOST_CHARACTERS, _MOST_ITEMS, _MOST_CLASSES = 60, 8, 3


def amount(number: int) -> str:
    return f"{number / 1e6:,.1f} million" if number >= 1e6 else f"{number:,}"


def share(part: int, whole: int) -> str:
    """Rounded down, so that only all is 100%."""
    return f"{part * 1000 // whole / 10:g}% of {amount(whole)}"


def short(name: str) -> str:
    return name.rpartition(".")[2]


def tally(counts: Mapping[str, int]) -> str:
    told = [f"{amount(count)} {short(name)}" for name, count in counts.items()]
    if told[_MOST_CLASSES + 1 :]:
        told[_MOST_CLASSES:] = [f"{amount(sum(list(counts.values())[_MOST_CLASSES:]))} others"]
    return " and ".join(filter(None, (", ".join(told[:-1]), told[-1])))


def primitive(value: Any, descriptor: str) -> str:
    return ascii(chr(value)) if descriptor == "C" else str(bool(value)).lower() if descriptor == "Z" else str(value)


def spelt(graph: Graph, object_: int) -> str:
    """The contents of a string, a box or a primitive array; of anything else, where it is."""
    type_, one = graph.type(object_), np.array([object_])
    if type_.name in BOXES:
        return primitive(graph.values(one, "value", BOXES[type_.name])[0], BOXES[type_.name])
    if type_.name == STRING and (array := int(graph.values(one, "value", OBJECTS)[0])):
        is_wide = type_.member("coder") and graph.values(one, "coder")[0]
        encoding = "utf-16-be" if graph.type(array).element == "C" else "utf-16-le" if is_wide else "latin-1"
        text = graph.contents(array)[: 2 * _MOST_CHARACTERS + 2].tobytes().decode(encoding, "replace")
        return json.dumps(text[:_MOST_CHARACTERS], ensure_ascii=False) + ("..." if text[_MOST_CHARACTERS:] else "")
    if type_.kind == "array" and not type_.has_reference_elements:
        items = [primitive(each, type_.element) for each in graph.contents(object_)[: _MOST_ITEMS + 1]]
        return "{" + ", ".join([*items[:_MOST_ITEMS], "..."] if items[_MOST_ITEMS:] else items) + "}"
    return f"the {short(type_.name)} at {int(graph.address[object_]) % 2**64:#x}"
