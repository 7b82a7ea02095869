"""`check` as a document and as data."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from layoutinspect.errors import some_of
from layoutinspect.gate.check import Checked, Outcome
from layoutinspect.gate.isolation import IN_WORDS, Distance
from layoutinspect.gate.scene import Verdict
from layoutinspect.render import json
from layoutinspect.render.document import COMMENT_BYTES, Block, Caveats, Document, Heading, Lines, Paragraph, Table
from layoutinspect.render.explain import advice_in_words, changes_in_words, failures_in_words
from layoutinspect.render.words import caveat_lines, count, marked, marked_if_estimated, printable, vm_lines

if TYPE_CHECKING:
    from layoutinspect.gate.init import Initialised

_MOST_NAMES = 10


def as_json(results: Sequence[Checked]) -> bytes:
    return json.document(
        json.entry(each, passed=each.passed, rules=each.outcomes, gone=each.gone, accepted=each.accepted)
        for each in results
    )


def document(results: Sequence[Checked]) -> Document:
    return Document("Layout check", _by_vm(results), _verdict_first(results), COMMENT_BYTES)


def _by_vm(results: Sequence[Checked]) -> Iterator[Block]:
    yield Caveats(caveat_lines(results))
    for result in results:
        lines = list(vm_lines(result))
        for outcome in result.outcomes:
            lines.append(f"{status(outcome):<5} {title(outcome)} ({count(outcome.checked, 'class', 'classes')})")
            for verdict in outcome.verdicts:
                lines.append(f"      - {headline(verdict)}")
                lines += (f"        {line}" for line in details(verdict))
        yield Lines([*lines, *history_lines(result)])
    yield Paragraph(summary(results))


def _verdict_first(results: Sequence[Checked]) -> Iterator[Block]:
    yield from (Heading("Layout check"), Paragraph(summary(results)))
    if failures := failures_in_words(results):
        yield from (Heading("Not checked", is_minor=True), Lines(failures))
    outcomes = [(result.vm.spec, outcome) for result in results for outcome in result.outcomes]
    if broken := [
        (spec, f"{outcome.rule}: {outcome.limit}", " ".join([headline(verdict), *details(verdict)]))
        for spec, outcome in outcomes
        for verdict in outcome.violations
    ]:
        yield Table(("VM", "RULE", "WHY"), broken, "lll", "Violations")
    if history := [f"VM {result.vm.spec}: {line}" for result in results for line in history_lines(result)]:
        yield from (Heading("Against the baseline", is_minor=True), Lines(history))
    rules = [(status(each), spec, title(each), each.checked) for spec, each in outcomes]
    yield Table(("RESULT", "VM", "RULE", "CLASSES"), rules, "lllr", "Rules")
    yield Lines([line for result in results for line in vm_lines(result)])


def init_in_words(done: "Initialised") -> str:
    top, width = done.config.parent.resolve(), max(map(len, done.modules))
    lines = [
        f"{name:<{width}}  {', '.join(Path(os.path.relpath(each, top)).as_posix() for each in folders)}"
        for name, folders in done.modules.items()
    ]
    lines += (f"Note: {note}" for note in done.notes)
    if done.baseline:
        classes = count(len({each.name for result in done.results for each in result.accepted}), "class", "classes")
        lines.append(f"Wrote {done.config} and {done.baseline}: {classes} in {count(len(done.modules), 'module')}.")
        lines.append("Commit both, and run `layoutinspect check` after each build.")
    else:
        lines.append(f"Wrote {done.config}, but no baseline. Mend or exclude what fails, then run `check --update`.")
    return "".join(f"{printable(line)}\n" for line in lines)


def status(outcome: Outcome) -> str:
    return "FAIL" if outcome.violations else "ok" if outcome.complete else "ERROR"


def title(outcome: Outcome) -> str:
    return f"rule {outcome.rule}, {' '.join(outcome.classes)}: {outcome.limit}"


def history_lines(result: Checked) -> Iterator[str]:
    """What an update accepted, and the classes that went."""
    for each in result.accepted:
        if each.old_size is not None:
            why = "; ".join(filter(None, (each.note, changes_in_words(each.name, each.fields)))) or "no field changed"
            yield f"Accepted: {each.name}, {each.old_size:,} -> {each.new_size:,} bytes ({each.growth:+,}): {why}."
    if new := list({each.name: None for each in result.accepted if each.old_size is None}):
        yield f"Accepted as new: {some_of(new, _MOST_NAMES)}."
    if result.gone:
        yield f"Gone from the build: {some_of(result.gone, _MOST_NAMES)}."


def headline(verdict: Verdict) -> str:
    name = marked(verdict.name, f"was {verdict.old_name}" if verdict.old_name else "")
    return f"{marked_if_estimated(name, verdict.estimated)}: {verdict.message}."


def details(verdict: Verdict) -> Iterator[str]:
    if verdict.fields:
        yield f"Since the baseline ({verdict.old_size:,} bytes): {changes_in_words(verdict.name, verdict.fields)}."
    elif verdict.old_size not in (None, verdict.size) and not verdict.call:
        yield f"Since the baseline ({verdict.old_size:,} bytes) no field changed; @Contended or the JDK's classes did."
    if verdict.source:
        yield f"At {verdict.source}:{verdict.line}"
    if verdict.advice:
        yield f"It would be {advice_in_words(verdict.name, verdict.advice)}."
    yield from map(_distance, verdict.distances)


def summary(results: Sequence[Checked]) -> str:
    if all(result.passed for result in results):
        rules = len({outcome.rule for result in results for outcome in result.outcomes})
        return f"Passed: {count(rules, 'rule')} on {count(len(results), 'VM')}."
    tallies = {"violation": sum(len(result.violations) for result in results), "error": len(failures_in_words(results))}
    return f"Failed: {' and '.join(count(number, what) for what, number in tallies.items() if number)}."


def _distance(distance: Distance) -> str:
    first = IN_WORDS.get(distance.first) or f"{distance.first} at {distance.first_offset:,}"
    second = f"{IN_WORDS.get(distance.second, distance.second)} at {distance.second_offset:,}"
    shared = len(distance.shared_at)
    verdict = f"they share a line at {shared} of {distance.starts} start addresses" if shared else "safe"
    return f"From {first} to {second}: {count(distance.gap, 'byte')} between, {distance.needed:,} needed; {verdict}."
