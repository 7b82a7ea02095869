"""`verify` as a document and as data."""

from collections.abc import Sequence

from layoutinspect.inspection.verify.compare import Verification
from layoutinspect.render import json
from layoutinspect.render.document import Block, Document, Paragraph, Table
from layoutinspect.render.words import count, opening


def as_json(results: Sequence[Verification]) -> bytes:
    return json.document(json.entry(each, checked=each.checked, mismatches=each.mismatches) for each in results)


def document(results: Sequence[Verification]) -> Document:
    blocks: list[Block] = []
    for result in results:
        blocks += opening([result])
        if result.mismatches:
            rows = [
                (each.name, each.what, *("none" if value is None else value for value in (each.predicted, each.actual)))
                for each in result.mismatches
            ]
            blocks.append(Table(("CLASS", "WHAT", "PREDICTED", "JVM"), rows, "llrr"))
        checked, mismatches = (
            count(result.checked, "class", "classes"),
            count(len(result.mismatches), "mismatch", "mismatches"),
        )
        unchecked = f" {len(result.failures):,} could not be checked." if result.failures else ""
        blocks.append(
            Paragraph(f"{checked} and the array types checked against the real JVM: {mismatches}.{unchecked}")
        )
    return Document("Against a real JVM", blocks)
