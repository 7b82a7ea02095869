"""`check` as text, Markdown and JSON."""

from collections.abc import Iterator, Sequence

from layoutinspect.analysis.gate.check import Checked, Outcome
from layoutinspect.analysis.gate.isolation import IN_WORDS, Distance
from layoutinspect.analysis.gate.scene import Verdict
from layoutinspect.render import json
from layoutinspect.render.explain import advice_in_words, changes_in_words, failures_in_words
from layoutinspect.render.markdown import COMMENT_BYTES, Page
from layoutinspect.render.words import caveat_lines, count, printable, vm_lines

_MOST_NAMES = 10


def as_json(results: Sequence[Checked]) -> bytes:
    return json.document(
        json.entry(each, passed=each.passed, rules=each.outcomes, gone=each.gone, accepted=each.accepted)
        for each in results
    )


def as_text(results: Sequence[Checked]) -> str:
    blocks = ["\n".join(caveats)] if (caveats := caveat_lines(results)) else []
    for result in results:
        lines = list(vm_lines(result))
        for outcome in result.outcomes:
            lines.append(f"{status(outcome):<5} {title(outcome)} ({count(outcome.checked, 'class', 'classes')})")
            for verdict in outcome.verdicts:
                lines.append(f"      - {headline(verdict)}")
                lines += (f"        {line}" for line in details(verdict))
        lines += history_lines(result)
        blocks.append("\n".join(map(printable, lines)))
    return "\n\n".join([*blocks, summary(results)]) + "\n"


def as_markdown(results: Sequence[Checked]) -> str:
    page = Page(COMMENT_BYTES)
    page.heading("Layout check")
    page.paragraph(summary(results))
    if failures := failures_in_words(results):
        page.heading("Not checked", 4)
        page.items(failures)
    if broken := [
        (
            result.vm.spec,
            f"{outcome.rule}: {outcome.limit}",
            " ".join([headline(verdict), *details(verdict)]),
        )
        for result in results
        for outcome in result.outcomes
        for verdict in outcome.violations
    ]:
        page.heading("Violations", 4)
        page.table(("VM", "RULE", "WHY"), broken, "lll")
    if history := [f"VM {result.vm.spec}: {line}" for result in results for line in history_lines(result)]:
        page.heading("Against the baseline", 4)
        page.items(history)
    page.heading("Rules", 4)
    rules = [
        (status(each), result.vm.spec, title(each), each.checked) for result in results for each in result.outcomes
    ]
    page.table(("RESULT", "VM", "RULE", "CLASSES"), rules, "lllr")
    page.items([line for result in results for line in vm_lines(result)])
    return page.finish()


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
        yield f"Accepted as new: {_some(new)}."
    if result.gone:
        yield f"Gone from the build: {_some(result.gone)}."


def headline(verdict: Verdict) -> str:
    remarks = [f"was {verdict.old_name}" if verdict.old_name else "", "estimated" if verdict.estimated else ""]
    remark = ", ".join(filter(None, remarks))
    return f"{verdict.name}{f' ({remark})' if remark else ''}: {verdict.message}."


def details(verdict: Verdict) -> Iterator[str]:
    if verdict.fields:
        yield f"Since the baseline ({verdict.old_size:,} bytes): {changes_in_words(verdict.name, verdict.fields)}."
    elif verdict.old_size not in (None, verdict.size) and not verdict.call:
        yield f"Since the baseline ({verdict.old_size:,} bytes) no field changed; @Contended or the JDK's classes did."
    if verdict.advice:
        yield f"It would be {advice_in_words(verdict.name, verdict.advice)}."
    yield from map(_distance, verdict.distances)


def summary(results: Sequence[Checked]) -> str:
    if all(result.passed for result in results):
        rules = len({outcome.rule for result in results for outcome in result.outcomes})
        return f"Passed: {count(rules, 'rule')} on {count(len(results), 'VM')}."
    tallies = {
        "violation": sum(len(result.violations) for result in results),
        "error": len(failures_in_words(results)),
    }
    return f"Failed: {' and '.join(count(number, what) for what, number in tallies.items() if number)}."


def _some(names: Sequence[str]) -> str:
    more = f" and {len(names) - _MOST_NAMES:,} more" if names[_MOST_NAMES:] else ""
    return ", ".join(names[:_MOST_NAMES]) + more


def _distance(distance: Distance) -> str:
    first = IN_WORDS.get(distance.first) or f"{distance.first} at {distance.first_offset:,}"
    second = f"{IN_WORDS.get(distance.second, distance.second)} at {distance.second_offset:,}"
    shared = len(distance.shared_at)
    verdict = f"they share a line at {shared} of {distance.starts} start addresses" if shared else "safe"
    return f"From {first} to {second}: {count(distance.gap, 'byte')} between, {distance.needed:,} needed; {verdict}."
