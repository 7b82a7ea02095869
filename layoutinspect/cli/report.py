from pathlib import Path
from typing import Annotated, Literal

import typer

from layoutinspect.analysis.ranking import Grouping, Sort, rank
from layoutinspect.cli import options
from layoutinspect.cli.console import emit, finish, progress_bar
from layoutinspect.errors import InputError
from layoutinspect.render import report as render

Format = Literal["text", "json", "markdown", "csv", "html"]
PathsArgument = Annotated[
    list[str], typer.Argument(metavar="PATH...", help="Folders, archives, class files or a Java home.")
]
IncludeOption = Annotated[
    list[str] | None, typer.Option(metavar="GLOB", help='Only these classes, such as "com.acme.*". Repeatable.')
]
ExcludeOption = Annotated[list[str] | None, typer.Option(metavar="GLOB", help="Not these classes. Repeatable.")]

app = options.command_app()


@app.command()
def command(
    paths: PathsArgument,
    vm: options.VMOption = None,
    sort: Annotated[
        Sort | None,
        typer.Option(show_default=False, help="saving is what a later --vm saves over the first. [default: size]"),
    ] = None,
    top: Annotated[int | None, typer.Option(metavar="N", help="List only the first N.")] = None,
    include: IncludeOption = None,
    exclude: ExcludeOption = None,
    group_by: Annotated[Grouping | None, typer.Option(help="Add the classes up.")] = None,
    counts: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Weigh by instances, from a class histogram or a heap dump.")
    ] = None,
    histogram: Annotated[
        int | None, typer.Option(metavar="N", help="Which histogram of --counts: 1 is the first, -1 the last.")
    ] = None,
    advice: Annotated[
        bool | None,
        typer.Option(
            "--advice/--no-advice",
            show_default=False,
            help="Say what takes each class to the next size down. [default: for ten in text, for all in HTML]",
        ),
    ] = None,
    classpath: options.ClasspathOption = None,
    java_home: options.JavaHomeOption = None,
    plugin: options.PluginOption = None,
    format: Annotated[Format | None, options.FORMAT] = None,
    output: options.OutputOption = None,
) -> None:
    """Rank every class of a build by size, waste, or what another VM would save.

    \b
    Examples:
      layoutinspect report target/classes -cp "lib/*" --top 20
      layoutinspect report app.jar --vm 25 --vm "25 -XX:+UseCompactObjectHeaders" --sort saving
      layoutinspect report app.jar --counts histogram.txt --sort waste
      layoutinspect report app.jar --vm all -o sizes.html
    """
    if advice and group_by and options.choose_format(format, output, Format) == "csv":
        raise InputError("--advice is for classes, and with --group-by a CSV has only groups")
    with progress_bar() as progress:
        ranking = rank(
            paths,
            vm or (),
            sort=sort,
            include=include or (),
            exclude=exclude or (),
            group_by=group_by,
            top=top,
            counts=counts,
            histogram=histogram,
            classpath=classpath or (),
            java_home=java_home,
            plugins=plugin or (),
            progress=progress,
        )
    match options.choose_format(format, output, Format):
        case "json":
            emit(render.as_json(ranking, bool(advice)), output)
        case "csv":
            emit(render.as_csv(ranking, bool(advice)), output)
        case "html":
            from layoutinspect.render.report_page import as_html

            emit(as_html(ranking, advice is not False), output)
        case "markdown":
            emit(render.as_markdown(ranking, advice).encode(), output)
        case "text":
            emit(render.as_text(ranking, advice), output)
    finish(ranking.reports)
