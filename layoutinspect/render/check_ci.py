"""`check` for CI servers: JUnit XML and GitHub annotations."""

import os
from collections.abc import Sequence
from itertools import zip_longest
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from layoutinspect.gate.check import Checked
from layoutinspect.gate.scene import Verdict
from layoutinspect.render.check import details, document, headline, title
from layoutinspect.render.explain import failures_in_words
from layoutinspect.render.text import as_text
from layoutinspect.render.words import no_commands, printable, vm_lines

_MOST_ANNOTATIONS = 10  # all that GitHub shows for one step
_LONGEST_ANNOTATION = 4000


def as_junit(results: Sequence[Checked]) -> bytes:
    """A suite for each VM. A limit that holds is one test; one that does not is a test for each class that fails."""
    root = Element("testsuites", name="layoutinspect")
    for result in results:
        name = printable(f"layoutinspect, VM {result.vm.spec}")
        suite = SubElement(root, "testsuite", name=name)
        for outcome in result.outcomes:
            for verdict in outcome.violations:
                case = SubElement(
                    suite, "testcase", classname=name, name=printable(f"{title(outcome)}, for {verdict.name}")
                )
                _add(case, "failure", [headline(verdict), *details(verdict)], type=outcome.key)
            if not (outcome.violations and outcome.complete):
                case = SubElement(suite, "testcase", classname=name, name=printable(title(outcome)))
                if not outcome.complete:
                    _add(case, "error", ["It could not be checked in full; the test called inputs has the cause."])
        inputs = SubElement(suite, "testcase", classname=name, name="inputs")
        if failures := failures_in_words([result]):
            _add(inputs, "error", failures)
        SubElement(suite, "system-out").text = "\n".join(vm_lines(result))
    return _totalled(root)


def junit_refusal(cause: str) -> bytes:
    """What stands in the file when the check could not even start."""
    root = Element("testsuites", name="layoutinspect")
    suite = SubElement(root, "testsuite", name="layoutinspect")
    _add(SubElement(suite, "testcase", classname="layoutinspect", name="inputs"), "error", [cause])
    return _totalled(root)


def _totalled(root: Element) -> bytes:
    for element in (*root, root):
        for total, tag in (("tests", "testcase"), ("failures", "failure"), ("errors", "error")):
            element.set(total, str(len(element.findall(f".//{tag}"))))
    indent(root)
    return b'<?xml version="1.0" encoding="UTF-8"?>\n' + tostring(root, "unicode").encode() + b"\n"


def as_github(results: Sequence[Checked], config: Path) -> bytes:
    """The text report, then workflow commands. An annotation is at the class's source, or else at the config."""
    failures, violations = failures_in_words(results), _violations(results)
    total = len(failures) + len(violations)
    room = total if total <= _MOST_ANNOTATIONS else _MOST_ANNOTATIONS - 1
    commands = [_command(config, None, "layoutinspect", [failure]) for failure in failures[:room]]
    for heading, verdict in violations[: room - len(commands)]:
        file = config.parent / verdict.source if verdict.source else config
        commands.append(_command(file, verdict.line, heading, [headline(verdict), *details(verdict)]))
    if total > room:
        commands.append(_command(config, None, "layoutinspect", [f"And {total - room:,} more; the log lists them."]))
    return "".join([no_commands(as_text(document(results))), *commands]).encode()


def _add(case: Element, tag: str, lines: Sequence[str], **attributes: str) -> None:
    SubElement(case, tag, attributes, message=printable(lines[0])).text = "\n".join(map(printable, lines))


def _violations(results: Sequence[Checked]) -> list[tuple[str, Verdict]]:
    """From each VM in turn."""
    columns = (
        [(f"{each.key} on VM {result.vm.spec}", verdict) for each in result.outcomes for verdict in each.violations]
        for result in results
    )
    return [each for row in zip_longest(*columns) for each in row if each]


def _command(file: Path, line: int | None, heading: str, lines: Sequence[str]) -> str:
    path, checkout = file.resolve(), Path(os.environ.get("GITHUB_WORKSPACE", ".")).resolve()
    place = {"file": path.relative_to(checkout).as_posix(), "line": line} if path.is_relative_to(checkout) else {}
    properties = ",".join(
        f"{key}={_escaped(str(value)).replace(':', '%3A').replace(',', '%2C')}"
        for key, value in (place | {"title": heading}).items()
        if value
    )
    return f"::error {properties}::{'%0A'.join(_escaped(each[:_LONGEST_ANNOTATION]) for each in lines)}\n"


def _escaped(text: str) -> str:
    return printable(text).replace("%", "%25").replace("##[", "##\\[")
