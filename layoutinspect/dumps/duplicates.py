"""`heapdump duplicates`."""

from typing import Unpack

from msgspec.structs import replace

from layoutinspect.dumps.choices import chosen, whole_vms
from layoutinspect.dumps.dumped import DumpedHeap
from layoutinspect.dumps.opening import open_dump
from layoutinspect.dumps.piped import as_regular_file
from layoutinspect.dumps.results import DumpDuplicates
from layoutinspect.dumps.weights import scales
from layoutinspect.files import PathLike
from layoutinspect.workspace import Options, VMs, Workspace, as_list


def dump_duplicates(
    path: PathLike, vm: VMs = (), *, top: int = 20, values: bool = False, **options: Unpack[Options]
) -> list[DumpDuplicates]:
    """Equal strings, boxes, arrays and instances, and the bytes that sharing them would save.

    `top` is the number of groups to name. Their contents may be secrets, so they are read only if `values` is true.
    """
    vm = as_list(vm)
    workspace = Workspace((), whole_vms(vm), **options)
    with as_regular_file(path) as file, open_dump(file, options.get("progress")) as dump:
        from layoutinspect.dumps.savings import Savings
        from layoutinspect.hprof.equal import Digests, find_equal
        from layoutinspect.hprof.sanitised import comparable
        from layoutinspect.hprof.values import spelt

        census, digests = dump.census(lambda strings: Digests(strings, dump.id_size, dump.inlined_bits), digests=True)
        heap = DumpedHeap(file, census, workspace)
        strings, others, left_out = comparable(find_equal(digests), census, heap.has_blank_fields)
        savings = Savings(dump, heap, strings, others)
        results = []
        choices = chosen(vm, heap.source, workspace.registry)
        with scales(file, heap, choices if census.has_flat_values else [], workspace, None) as weigh:
            totals = [weigh(each.vm, []) for each in choices]
        for (each, caveats), stats in zip(choices, totals, strict=True):
            classes, groups = savings.on(each, max(top, 0))
            found = heap.findings(each, [*left_out, *caveats])
            found["problems"] = stats.problems
            results.append(DumpDuplicates(**found, total=stats.total, classes=classes, groups=groups))
        if values:
            finder = dump.find(group.address for result in results for group in result.groups)
            for result in results:
                result.groups = [
                    replace(group, value=spelt(finder, group.address, census.classes, dump.id_size))
                    for group in result.groups
                ]
    return results
