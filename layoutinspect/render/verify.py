"""`verify` as text and JSON."""

from collections.abc import Sequence

from layoutinspect.analysis.verify.compare import Verification
from layoutinspect.render import json
from layoutinspect.render.tables import text_table
from layoutinspect.render.words import caveat_lines, count, vm_lines


def as_json(results: Sequence[Verification]) -> bytes:
    return json.document(json.entry(each, checked=each.checked, mismatches=each.mismatches) for each in results)


def as_text(results: Sequence[Verification]) -> str:
    blocks = []
    for result in results:
        blocks.append("\n".join([*caveat_lines([result]), *vm_lines(result)]))
        if result.mismatches:
            rows = [
                (each.name, each.what, *("none" if value is None else value for value in (each.predicted, each.actual)))
                for each in result.mismatches
            ]
            blocks.append(text_table(("CLASS", "WHAT", "PREDICTED", "JVM"), rows, "llrr"))
        unchecked = len(result.unresolved) + len(result.problems)
        blocks.append(
            f"{count(result.checked, 'class', 'classes')} and the array types checked against the real JVM: "
            f"{count(len(result.mismatches), 'mismatch', 'mismatches')}."
            + (f" {unchecked:,} could not be checked." if unchecked else "")
        )
    return "\n\n".join(blocks) + "\n"
