"""The contracts of gate limits and output formats, which `testing` offers."""

from collections.abc import Iterator

from layoutinspect.errors import InputError
from layoutinspect.gate.limits import Limit
from layoutinspect.gate.scene import Scene, Verdict
from layoutinspect.inspection.show import show
from layoutinspect.render import show as render
from layoutinspect.render.formats import OutputFormat, Result
from layoutinspect.workspace import Workspace

_VMS = ("8", "17 -d32", "25", "25 -XX:+UseCompactObjectHeaders")
_CLASSES = ("java.lang.Object", "java.lang.Long", "java.util.HashMap", "java.util.concurrent.ForkJoinPool")


def limit_faults(kind: type[Limit]) -> Iterator[str]:
    if kind.example is None:
        yield "it needs an `example` of its value"
        return
    try:
        kind({kind.name: {"no such": "value"}})
        yield "it takes any value, so a slip in a config would pass; raise InputError"
    except InputError:
        pass
    limit, workspace = kind({kind.name: kind.example}), Workspace((), _VMS)
    for scene in (Scene(workspace, vm) for vm in workspace.vms):
        for layout in map(scene.layouts.of, _CLASSES):
            try:
                verdicts, again = (list(limit.judge(layout, scene)) for _ in range(2))
            except InputError:
                continue
            if not all(isinstance(each, Verdict) and each.name == layout.name for each in verdicts):
                yield f"for {layout.name} it gave something that is no Verdict on that class"
            if verdicts != again:
                yield f"it judged {layout.name} in two ways"


def format_faults(kind: type[OutputFormat]) -> Iterator[str]:
    results = show(["Long", "int[3]"], _VMS[-2:])
    results[0].notes.append("A name can hold \x1b[2J anything.")

    def written() -> object:
        printed = kind().write(
            Result("show", lambda: render.document(results), {"json": lambda: render.as_json(results)})
        )
        return (
            printed.encode()
            if isinstance(printed, str)
            else b"".join(printed)
            if isinstance(printed, Iterator)
            else printed
        )

    try:
        first, second = written(), written()
    except InputError:
        return  # it is for other commands
    if not isinstance(first, bytes) or not first:
        yield "it wrote neither text nor bytes"
    elif first != second:
        yield "it wrote one result in two ways"
    elif b"\x1b[2J" in first:
        yield "it lets a control character through, which can drive a terminal"
