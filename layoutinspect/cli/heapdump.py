import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Literal

import typer

from layoutinspect.analysis.heapdump.duplicates import dump_duplicates
from layoutinspect.analysis.heapdump.weights import dump_estimates, dump_stats
from layoutinspect.cli import options
from layoutinspect.cli.console import emit, finish, progress_bar
from layoutinspect.errors import InputError
from layoutinspect.render import document, heapdump as render, heapdump_chart
from layoutinspect.workspace import Options

Format = Literal["text", "json", "markdown", "csv", "html"]
EstimatesFormat = Literal[Format, "svg"]

HeapArgument = Annotated[
    Path, typer.Argument(metavar="FILE", help="An .hprof, an .hprof.gz or a class histogram; - is standard input.")
]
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
TopOption = Annotated[int, typer.Option(min=1, metavar="N", help="Rows in a table; JSON and CSV have every class.")]

_WORTH_A_BAR = 32 << 20

app = options.command_app()


@app.callback(no_args_is_help=True)
def _group() -> None:
    """Weigh a heap dump, on its own VM or on others.

    \b
    Examples:
      layoutinspect heapdump stats app.hprof       # made by: jcmd PID GC.heap_dump "$PWD/app.hprof"
      layoutinspect heapdump estimates app.hprof
    """


@app.command()
def stats(
    file: HeapArgument,
    vm: OwnVMOption = None,
    top: Annotated[
        int | None,
        typer.Option(min=1, metavar="N", help="Rows; JSON has every class. [default: 30; all in HTML and CSV]"),
    ] = None,
    histogram: HistogramOption = None,
    classpath: options.ClasspathOption = None,
    java_home: options.JavaHomeOption = None,
    plugin: options.PluginOption = None,
    format: Annotated[Format | None, options.FORMAT] = None,
    output: options.OutputOption = None,
) -> None:
    """Count, bytes and padding by class.

    \b
    Examples:
      layoutinspect heapdump stats app.hprof.gz
      layoutinspect heapdump stats histogram.txt -cp "lib/*" -o stats.csv
    """
    with _reading(classpath, java_home, plugin) as keywords:
        results = dump_stats(file, vm or (), histogram=histogram, **keywords)
    match options.choose_format(format, output, Format):
        case "json":
            emit(render.stats_json(results), output)
        case "csv":
            emit(render.stats_csv(results, top), output)
        case other:
            rows = top or (sys.maxsize if other == "html" else 30)
            _emit_document(other, "The heap by class", render.stats_blocks(results, rows), output)
    finish(results)


@app.command()
def estimates(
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
    source_vm: Annotated[
        str | None, typer.Option(metavar="VM", help="The VM that made the file. [default: worked out from the file]")
    ] = None,
    top: TopOption = 5,
    histogram: HistogramOption = None,
    classpath: options.ClasspathOption = None,
    java_home: options.JavaHomeOption = None,
    plugin: options.PluginOption = None,
    format: Annotated[EstimatesFormat | None, options.FORMAT] = None,
    output: options.OutputOption = None,
) -> None:
    """What the same heap would weigh on other VMs.

    \b
    Examples:
      layoutinspect heapdump estimates app.hprof -o estimates.html
      layoutinspect heapdump estimates app.hprof --vm -Xmx40g --vm "25 -XX:+UseCompactObjectHeaders"
    """
    with _reading(classpath, java_home, plugin) as keywords:
        result = dump_estimates(file, vm or (), source_vm=source_vm, histogram=histogram, **keywords)
    match options.choose_format(format, output, EstimatesFormat):
        case "json":
            emit(render.estimates_json(result), output)
        case "csv":
            emit(render.stats_csv(result.vms), output)
        case "svg":
            emit(heapdump_chart.as_svg(result).encode(), output)
        case other:
            _emit_document(other, "The heap on other VMs", render.estimates_blocks(result, top), output)
    finish([result.source, *result.vms])


@app.command()
def duplicates(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="An .hprof or an .hprof.gz; - is standard input.")],
    vm: OwnVMOption = None,
    values: Annotated[bool, typer.Option("--values", help="Print contents too. They may be secrets.")] = False,
    top: TopOption = 20,
    classpath: options.ClasspathOption = None,
    java_home: options.JavaHomeOption = None,
    plugin: options.PluginOption = None,
    format: Annotated[Format | None, options.FORMAT] = None,
    output: options.OutputOption = None,
) -> None:
    """What sharing equal objects would save.

    It compares strings, boxes, arrays and instances.

    \b
    Examples:
      layoutinspect heapdump duplicates app.hprof
      layoutinspect heapdump duplicates app.hprof --values --top 50
    """
    if values and options.choose_format(format, output, Format) == "csv":
        raise InputError("CSV lists classes and not their values; use --values with another format")
    with _reading(classpath, java_home, plugin) as keywords:
        results = dump_duplicates(file, vm or (), top=top, values=values, **keywords)
    match options.choose_format(format, output, Format):
        case "json":
            emit(render.duplicates_json(results), output)
        case "csv":
            emit(render.duplicates_csv(results), output)
        case other:
            _emit_document(other, "Duplicates in the heap", render.duplicates_blocks(results, top), output)
    finish(results)


@contextmanager
def _reading(classpath: list[str] | None, java_home: Path | None, plugins: list[Path] | None) -> Iterator[Options]:
    with progress_bar("Reading the dump", _WORTH_A_BAR) as progress:
        yield Options(classpath=classpath or (), java_home=java_home, plugins=plugins or (), progress=progress)


def _emit_document(format: str, title: str, blocks: Iterable[document.Block], output: Path | None) -> None:
    if format == "html":
        emit(document.as_html(title, blocks), output)
    else:
        emit(document.as_markdown(blocks).encode() if format == "markdown" else document.as_text(blocks), output)
