"""`heapdump retained`."""

import re
from collections.abc import Iterable
from typing import TYPE_CHECKING, Unpack

from layoutinspect.classpath.globs import no_match
from layoutinspect.dumps.choices import Choice, chosen, whole_vms
from layoutinspect.dumps.opening import open_graph
from layoutinspect.dumps.results import DumpRetained, Selected
from layoutinspect.errors import InputError
from layoutinspect.files import PathLike
from layoutinspect.graph.model import RetainedClass, Strength
from layoutinspect.layout.statics import MIRROR_CLASS
from layoutinspect.workspace import Options, VMs, Workspace, as_list

if TYPE_CHECKING:
    from layoutinspect.dumps.graphed import GraphedHeap
    from layoutinspect.graph.compiled import Indexes
    from layoutinspect.graph.retention import Retained, Retention

STAGES = 4
"""Three of `Retention`, and the weighing."""
_ADDRESS = re.compile(r"0[xX][0-9a-fA-F]{1,16}|[1-9][0-9]{0,19}")


def dump_retained(
    path: PathLike, vm: VMs = (), *, at: str | int | None = None, top: int = 20, **options: Unpack[Options]
) -> list[DumpRetained]:
    """Who holds the live bytes of a heap dump: by holder, by class, and the `top` objects with their paths.

    `at` is an address, a class or a holder, and narrows the three lists to what that keeps alive.
    """
    vm = as_list(vm)
    workspace = Workspace((), whole_vms(vm), **options)
    with open_graph(path, workspace, options.get("progress"), later_stages=STAGES) as dumped:
        from layoutinspect.graph.retention import Retained, Retention

        choices = chosen(vm, dumped.heap.source, workspace.registry)
        retention = Retention(dumped.graph, dumped.advance)
        target = None if at is None else f"{at:#x}" if isinstance(at, int) else at.strip()
        name, objects = (None, None) if target is None else _select(retention, target)
        results = []
        for choice in choices:
            retained = Retained(retention, dumped.weights(choice.vm), objects)
            selected = Selected(name, len(objects), retained.bytes) if name and objects is not None else None
            results.append(retained_on(dumped, retained, choice, top, selected))
        dumped.advance()
    return results


def retained_on(
    dumped: "GraphedHeap", retained: "Retained", choice: Choice, top: int, selected: Selected | None = None
) -> DumpRetained:
    vm, stats = choice.vm, dumped.weigh(*choice)
    by_strength, classes = dict(retained.by_strength), retained.classes(*dumped.classes(vm))
    dormant = dumped.heap.dormant_mirrors(vm)
    if dormant.count and not selected:
        classes = sorted(_with_mirrors(classes, dormant.count, dormant.bytes), key=lambda each: -each.retained)
    garbage = by_strength.pop(Strength.GARBAGE)
    return DumpRetained(
        **dumped.findings(vm, [*stats.caveats, *dumped.unseen_stacks]),
        total=sum(by_strength.values()) + dormant.bytes,
        garbage=garbage,
        kept_only_by={each.name.lower(): total for each, total in by_strength.items() if each != Strength.STRONG},
        holders=retained.holders(),
        classes=classes,
        objects=retained.objects(top),
        at=selected,
    )


def _with_mirrors(classes: list[RetainedClass], count: int, size: int) -> Iterable[RetainedClass]:
    for each in classes:
        if each.name == MIRROR_CLASS:
            yield RetainedClass(each.name, each.count + count, each.bytes + size, each.retained + size)
        else:
            yield each


def _select(retention: "Retention", target: str) -> "tuple[str, Indexes]":
    """Its full name, and the live objects that it stands for."""
    graph = retention.graph
    if _ADDRESS.fullmatch(target):
        found = graph.at(int(target, 0))
        if not len(found):
            raise InputError(f"--at {target}: no object has this address")
        if not len(retention.reach.live(found)):
            raise InputError(f"--at {target}: no root reaches this {graph.type(found[0]).name}, so it is garbage")
        return f"{int(target, 0):#x}", found
    classes = {each.lineage[0] if each.kind == "class" else each.name for each in graph.types[1:]}
    holders = {str(each) for each in graph.members[1:]}
    names = classes | holders
    matches = (
        [target] if target in names else sorted(name for name in names if name.endswith((f".{target}", f"${target}")))
    )
    if not matches:
        raise InputError(f"--at {no_match(target, names).replace('no class', 'no class or reference field')}")
    if matches[1:]:
        raise InputError(f"--at {target}: it may be {', '.join(matches[:5])}{', ...' if matches[5:] else ''}")
    [name] = matches
    if name not in classes:
        return name, retention.held_by(name)
    instances = retention.reach.live(graph.instances(name))
    return name, instances if len(instances) else retention.reach.live(graph.mirrors(name))
