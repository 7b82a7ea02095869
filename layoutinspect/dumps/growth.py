"""`heapdump diff`."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import Unpack

from layoutinspect.classpath.parallel import Progress
from layoutinspect.dumps.choices import chosen, whole_vms
from layoutinspect.dumps.opening import open_graph
from layoutinspect.dumps.piped import as_regular_file
from layoutinspect.dumps.results import ClassGrowth, DumpDiff, DumpStats
from layoutinspect.dumps.retained import STAGES, retained_on
from layoutinspect.dumps.weights import dump_stats
from layoutinspect.errors import InputError
from layoutinspect.files import PathLike
from layoutinspect.graph.model import RetainedHolder
from layoutinspect.hprof.signature import is_heap_dump
from layoutinspect.vm.model import VM
from layoutinspect.workspace import Options, VMs, Workspace, as_list

_OF_ONE_RUN = re.compile(r"(?<=\$\$Lambda)\$[0-9]+(/[0-9]+)?|[/+]0x[0-9a-fA-F]+")
"""The number and address in a hidden class's name."""


def dump_diff(
    old: PathLike,
    new: PathLike,
    vm: str | VM | None = None,
    *,
    histograms: tuple[int | None, int | None] = (None, None),
    **options: Unpack[Options],
) -> DumpDiff:
    """What grew from one heap dump or class histogram to another: by class, and between two dumps by holder too.

    Each is weighed on the VM that made it, or else on `vm`. `histograms` chooses in each file, as for `dump_stats`.
    """
    if str(old) == str(new) == "-":
        raise InputError("only one of the two files can be standard input")
    vms = as_list(vm or ())
    with as_regular_file(old) as first, as_regular_file(new) as second:
        are_dumps = is_heap_dump(first) and is_heap_dump(second) and histograms == (None, None)
        sides = []
        for half, (file, histogram) in enumerate(zip((first, second), histograms, strict=True)):
            own = options | {"progress": _half_of(options.get("progress"), half)}
            sides.append(
                _held(file, vms, own) if are_dumps else (dump_stats(file, vms, histogram=histogram, **own), [])
            )
        is_mixed = is_heap_dump(first) != is_heap_dump(second)
    (befores, held_before), (afters, held_after) = sides
    if len(afters) > 1:
        raise InputError(f"two heaps are compared on one VM, not on {len(afters)}")
    [before], [after] = befores, afters
    if before.vm.description != after.vm.description:
        after.rest_on("assumed", f'The change includes that from VM "{before.vm.spec}" to VM "{after.vm.spec}".')
    if is_mixed:
        after.rest_on("estimated", "A dump and a histogram of one heap differ a little, in fillers and mirrors.")
    counts = _changes(*([(each.name, each.count) for each in side.classes] for side in (before, after)))
    sizes = _changes(*([(each.name, each.bytes) for each in side.classes] for side in (before, after)))
    classes = [ClassGrowth(name, counts[name], size) for name, size in sizes.most_common() if size or counts[name]]
    retained = _changes(*([(each.holder, each.retained) for each in side] for side in (held_before, held_after)))
    holders = [RetainedHolder(name, size) for name, size in retained.most_common() if size]
    return DumpDiff(before, after, classes, holders if are_dumps else None)


def _held(path: PathLike, vms: VMs, options: Options) -> tuple[list[DumpStats], list[RetainedHolder]]:
    workspace = Workspace((), whole_vms(vms), **options)
    with open_graph(path, workspace, options.get("progress"), later_stages=STAGES) as dumped:
        from layoutinspect.graph.retention import Retained, Retention

        choices = chosen(vms, dumped.heap.source, workspace.registry)
        weighed = Retained(Retention(dumped.graph, dumped.advance), dumped.weights(choices[0].vm))
        retained, stats = retained_on(dumped, weighed, choices[0], 0), [dumped.weigh(*each) for each in choices]
        stats[0].problems = retained.problems
        stats[0].add_caveats(dumped.unseen_stacks)
        if retained.garbage > stats[0].total // 20:
            text = f"Of its bytes, {retained.garbage:,} are garbage. They count for classes, and for no holder."
            stats[0].notes.append(text)
        dumped.advance()
    return stats, retained.holders


def _changes(before: Iterable[tuple[str, int]], after: Iterable[tuple[str, int]]) -> Counter[str]:
    changes: Counter[str] = Counter()
    for sign, figures in ((1, after), (-1, before)):
        for name, figure in figures:
            changes[_OF_ONE_RUN.sub("", name)] += sign * figure
    return changes


def _half_of(progress: Progress | None, half: int) -> Progress | None:
    return (lambda done, total: progress(half * total + done, 2 * total)) if progress else None
