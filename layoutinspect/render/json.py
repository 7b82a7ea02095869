"""The JSON envelope that all commands share."""

from collections.abc import Iterable, Iterator
from itertools import chain

import msgspec

from layoutinspect.findings import Findings
from layoutinspect.vm.model import VM

SCHEMA = 1
_ITEMS_AT_ONCE = 500


def document(entries: Iterable[dict[str, object]], **extra: object) -> bytes:
    """Compact, because a report can have a million fields; `jq .` indents it."""
    return b"".join(streamed(entries, **extra))


def streamed(entries: Iterable[dict[str, object]], **extra: object) -> Iterator[bytes]:
    """The same in pieces, because the text of a large report outweighs all that it is made from."""
    return chain(_pieces({"schema": SCHEMA, "vms": list(entries), **extra}, levels=3), [b"\n"])


def _pieces(value: object, levels: int) -> Iterator[bytes]:
    encode = msgspec.json.encode
    if isinstance(value, dict) and value and levels:
        for at, (key, item) in enumerate(value.items()):
            yield (b"," if at else b"{") + encode(key) + b":"
            yield from _pieces(item, levels - 1)
        yield b"}"
    elif isinstance(value, list) and value:
        step = 1 if levels else _ITEMS_AT_ONCE
        for at in range(0, len(value), step):
            yield b"," if at else b"["
            yield from _pieces(value[at], levels - 1) if levels else [encode(value[at : at + step])[1:-1]]
        yield b"]"
    else:
        yield encode(value)


def vm_entry(vm: VM, **results: object) -> dict[str, object]:
    return {"vm": vm.spec, "description": vm.description, "confidence": vm.confidence, **results}


def entry(findings: Findings, **results: object) -> dict[str, object]:
    return vm_entry(
        findings.vm,
        rests_on=findings.rests_on,
        jdk=findings.jdk,
        notes=findings.notes,
        **results,
        unresolved=findings.unresolved,
        errors=[{"source": problem.source, "cause": problem.cause} for problem in findings.problems],
        shadowed=findings.shadowed,
    )
