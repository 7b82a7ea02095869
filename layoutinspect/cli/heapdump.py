import sys
from pathlib import Path
from typing import Annotated

import typer

from layoutinspect.cli.command import DOCUMENT_FORMATS, Call, command, new_app
from layoutinspect.cli.console import finish
from layoutinspect.cli.options import ValueOption
from layoutinspect.dumps.advise import dump_advice
from layoutinspect.dumps.duplicates import dump_duplicates
from layoutinspect.dumps.growth import dump_diff
from layoutinspect.dumps.overview import dump_report
from layoutinspect.dumps.retained import dump_retained
from layoutinspect.dumps.weights import dump_estimates, dump_stats
from layoutinspect.errors import InputError
from layoutinspect.render import (
    advice as render_advice,
    growth,
    heapdump as render,
    heapdump_chart,
    overview,
    retained as render_retained,
)
from layoutinspect.render.document import Document

HeapArgument = Annotated[
    Path, typer.Argument(metavar="FILE", help="An .hprof, an .hprof.gz or a class histogram; - is standard input.")
]
DumpArgument = Annotated[Path, typer.Argument(metavar="FILE", help="An .hprof or an .hprof.gz; - is standard input.")]
HistogramOption = Annotated[
    int | None, typer.Option(metavar="N", help="Which histogram of a log: 1 is the first, -1 the last.")
]
OwnVMOption = Annotated[
    list[str] | None,
    typer.Option(
        "--vm",
        metavar="VM",
        show_default=False,
        help='The VM that made the file, such as "17 -Xmx40g". Repeatable. [default: worked out from the file]',
    ),
]
SourceVMOption = Annotated[
    str | None, typer.Option(metavar="VM", help="The VM that made the file. [default: worked out from the file]")
]
ValuesOption = Annotated[bool, typer.Option("--values", help="Print contents too. They may be secrets.")]
TopOption = Annotated[int, typer.Option(min=1, metavar="N", help="Rows in a table; JSON and CSV have every class.")]

_FORMATS = (*DOCUMENT_FORMATS, "csv")
_PROGRESS = ("Reading the dump", 32 << 20)

app = new_app()


@app.callback(no_args_is_help=True)
def _group() -> None:
    """Weigh a heap dump, on its own VM or on others.

    \b
    Examples:
      layoutinspect heapdump report app.hprof -o heap.html
      layoutinspect heapdump stats app.hprof       # made by: jcmd PID GC.heap_dump "$PWD/app.hprof"
      layoutinspect heapdump estimates app.hprof
      layoutinspect heapdump retained app.hprof
    """


@command(app, _FORMATS, progress=_PROGRESS)
def stats(
    call: Call,
    file: HeapArgument,
    vm: OwnVMOption = None,
    top: Annotated[
        int | None,
        typer.Option(min=1, metavar="N", help="Rows; JSON has every class. [default: 30; all in HTML and CSV]"),
    ] = None,
    histogram: HistogramOption = None,
) -> None:
    """Count, bytes and padding by class.

    \b
    Examples:
      layoutinspect heapdump stats app.hprof.gz
      layoutinspect heapdump stats histogram.txt -cp "lib/*" -o stats.csv
    """
    results = dump_stats(file, vm or (), histogram=histogram, **call.options)
    rows = top or (sys.maxsize if call.format == "html" else 30)
    call.emit(
        lambda: Document(f"The heap of {_name(file)}, by class", render.stats_blocks(results, rows)),
        json=lambda: render.stats_json(results),
        csv=lambda: render.stats_csv(results, top),
    )
    finish(results)


@command(app, (*_FORMATS, "svg"), progress=_PROGRESS)
def estimates(
    call: Call,
    file: HeapArgument,
    vm: Annotated[
        list[str] | None,
        typer.Option(
            "--vm",
            metavar="VM",
            show_default=False,
            help='A VM to try, such as 25 or "17 -Xmx40g". Flags alone are added to the VM that made the file.'
            " Repeatable. [default: those that differ from it in one thing]",
        ),
    ] = None,
    source_vm: SourceVMOption = None,
    value: ValueOption = None,
    top: TopOption = 5,
    histogram: HistogramOption = None,
) -> None:
    """What the same heap would weigh on other VMs.

    \b
    Examples:
      layoutinspect heapdump estimates app.hprof -o estimates.html
      layoutinspect heapdump estimates app.hprof --vm -Xmx40g --vm "25 -XX:+UseCompactObjectHeaders"
    """
    result = dump_estimates(
        file, vm or (), source_vm=source_vm, histogram=histogram, **call.options | {"value": value or ()}
    )
    call.emit(
        lambda: Document(
            f"The heap of {_name(file)} on other VMs", render.estimates_blocks(result, top, call.format == "html")
        ),
        json=lambda: render.estimates_json(result),
        csv=lambda: render.stats_csv(result.vms),
        svg=lambda: heapdump_chart.as_svg(result),
    )
    finish([result.source, *result.vms])


@command(app, _FORMATS, progress=_PROGRESS)
def retained(
    call: Call,
    file: DumpArgument,
    vm: Annotated[
        list[str] | None,
        typer.Option(
            "--vm",
            metavar="VM",
            show_default=False,
            help="A VM to weigh the objects on. Repeatable. [default: the one that made the file]",
        ),
    ] = None,
    at: Annotated[
        str | None, typer.Option(metavar="ADDRESS|CLASS|HOLDER", help="Show only what this keeps alive.")
    ] = None,
    top: Annotated[
        int, typer.Option(min=1, metavar="N", help="Rows in a table; JSON has every holder and class.")
    ] = 20,
) -> None:
    """Who holds the memory: retained bytes by holder, class and object.

    \b
    Examples:
      layoutinspect heapdump retained app.hprof
      layoutinspect heapdump retained app.hprof --at com.acme.Cache.entries
    """
    results = dump_retained(file, vm or (), at=at, top=top, **call.options)
    call.emit(
        lambda: render_retained.document(results, _name(file), top),
        json=lambda: render_retained.as_json(results),
        csv=lambda: render_retained.holders_csv(results),
    )
    finish(results)


@command(app, _FORMATS, progress=_PROGRESS)
def duplicates(
    call: Call,
    file: DumpArgument,
    vm: OwnVMOption = None,
    values: ValuesOption = False,
    top: TopOption = 20,
) -> None:
    """What sharing equal objects would save.

    It compares strings, boxes, arrays and instances.

    \b
    Examples:
      layoutinspect heapdump duplicates app.hprof
      layoutinspect heapdump duplicates app.hprof --values --top 50
    """
    if values and call.format == "csv":
        raise InputError("CSV lists classes and not their values; use --values with another format")
    results = dump_duplicates(file, vm or (), top=top, values=values, **call.options)
    call.emit(
        lambda: Document(f"Duplicates in the heap of {_name(file)}", render.duplicates_blocks(results, top)),
        json=lambda: render.duplicates_json(results),
        csv=lambda: render.duplicates_csv(results),
    )
    finish(results)


@command(app, _FORMATS, progress=_PROGRESS)
def advise(
    call: Call,
    file: DumpArgument,
    vm: Annotated[
        list[str] | None,
        typer.Option(
            "--vm",
            metavar="VM",
            show_default=False,
            help="The VM to price the changes on. Flags alone are added to the VM that made the file. Repeatable.",
        ),
    ] = None,
    values: ValuesOption = False,
    top: Annotated[int, typer.Option(min=1, metavar="N", help="Changes to list; JSON and CSV have all.")] = 15,
) -> None:
    """What to change, and the bytes that each change saves.

    \b
    Examples:
      layoutinspect heapdump advise app.hprof
      layoutinspect heapdump advise app.hprof --vm -Xmx8g --values -o advice.html
    """
    results = dump_advice(file, vm or (), values=values, **call.options)
    call.emit(
        lambda: render_advice.document(results, _name(file), top),
        json=lambda: render_advice.as_json(results),
        csv=lambda: render_advice.advice_csv(results),
    )
    finish(results)


@command(app, progress=_PROGRESS)
def report(
    call: Call,
    file: DumpArgument,
    source_vm: SourceVMOption = None,
    values: ValuesOption = False,
    top: Annotated[int, typer.Option(min=1, metavar="N", help="Rows in a table, and branches side by side.")] = 15,
) -> None:
    """One page: what fills the heap, who holds it, what to change, and which VM setting saves most.

    \b
    Examples:
      layoutinspect heapdump report app.hprof -o heap.html
    """
    result = dump_report(file, source_vm=source_vm, top=top, values=values, **call.options)
    call.emit(
        lambda: overview.document(result, _name(file), top, call.format == "html"),
        json=lambda: overview.as_json(result),
    )
    finish([result.retained])


@command(app, _FORMATS, progress=_PROGRESS)
def diff(
    call: Call,
    old: Annotated[Path, typer.Argument(metavar="OLD", help="An .hprof, an .hprof.gz or a class histogram.")],
    new: Annotated[Path, typer.Argument(metavar="NEW", help="A later one.")],
    vm: Annotated[
        str | None, typer.Option("--vm", metavar="VM", help="Weigh both on this. [default: the VM that made each]")
    ] = None,
    top: Annotated[int, typer.Option(min=1, metavar="N", help="Rows in each direction; JSON and CSV have all.")] = 15,
    histogram: Annotated[
        list[int] | None,
        typer.Option(metavar="N", help="Which histogram of a log: 1 is the first, -1 the last. Twice for OLD and NEW."),
    ] = None,
) -> None:
    """What grew between two heaps, by class and by holder.

    \b
    Examples:
      layoutinspect heapdump diff monday.hprof friday.hprof
      layoutinspect heapdump diff gc.log gc.log --histogram 1 --histogram -1
    """
    if histogram and histogram[2:]:
        raise InputError("--histogram is given once for both files, or once for each")
    histograms = (histogram[0], histogram[-1]) if histogram else (None, None)
    result = dump_diff(old, new, vm, histograms=histograms, **call.options)
    call.emit(
        lambda: growth.document(result, _name(old), _name(new), top),
        json=lambda: growth.as_json(result),
        csv=lambda: growth.classes_csv(result),
    )
    finish([result.old, result.new])


def _name(file: Path) -> str:
    return "standard input" if str(file) == "-" else file.name
