from pathlib import Path
from typing import Annotated

import typer

from layoutinspect.cli import options
from layoutinspect.cli.command import DOCUMENT_FORMATS, Call, command, new_app
from layoutinspect.cli.console import finish
from layoutinspect.cli.project import whole_build
from layoutinspect.errors import InputError
from layoutinspect.gate.builds.settings import nearest_config
from layoutinspect.render import report as render
from layoutinspect.render.words import as_csv
from layoutinspect.reports.ranking import Grouping, Sort, rank

app = new_app()


@command(app, (*DOCUMENT_FORMATS, "csv"))
def report_(
    call: Call,
    paths: options.PathsArgument = None,
    vm: options.VMOption = None,
    sort: Annotated[
        Sort | None,
        typer.Option(show_default=False, help="saving is what a later --vm saves over the first. [default: size]"),
    ] = None,
    top: Annotated[int | None, typer.Option(metavar="N", help="List only the first N.")] = None,
    include: options.IncludeOption = None,
    exclude: options.ExcludeOption = None,
    group_by: Annotated[Grouping | None, typer.Option(help="Add the classes up.")] = None,
    counts: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Weigh by instances, from a class histogram or a heap dump.")
    ] = None,
    histogram: Annotated[
        int | None, typer.Option(metavar="N", help="Which histogram of --counts: 1 is the first, -1 the last.")
    ] = None,
    value: options.ValueOption = None,
    advice: Annotated[
        bool | None,
        typer.Option(
            "--advice/--no-advice",
            show_default=False,
            help="Say what takes each class to the next size down. [default: for ten in text, for all in HTML]",
        ),
    ] = None,
) -> None:
    """Rank every class of a build by size, waste, or what another VM would save.

    \b
    Examples:
      layoutinspect report --top 20
      layoutinspect report target/classes -cp "lib/*" --top 20
      layoutinspect report app.jar --vm 25 --vm "25 -XX:+UseCompactObjectHeaders" --sort saving
      layoutinspect report app.jar --counts histogram.txt --sort waste
      layoutinspect report app.jar --value "com.acme.*"
      layoutinspect report app.jar --vm all -o sizes.html
    """

    def page() -> bytes:
        from layoutinspect.render.report_page import as_html

        return as_html(ranking, paths or [nearest_config().resolve().parent.name], advice is not False)

    if advice and group_by and call.format == "csv":
        raise InputError("--advice is for classes, and with --group-by a CSV has only groups")
    targets, inputs = (paths, call.options) if paths else whole_build(call.options)
    ranking = rank(
        targets,
        vm or (),
        sort=sort,
        include=include or (),
        exclude=exclude or (),
        group_by=group_by,
        top=top,
        counts=counts,
        histogram=histogram,
        **inputs | {"value": value or ()},
    )
    call.emit(
        lambda: render.document(ranking, advice),
        json=lambda: render.as_json(ranking, bool(advice)),
        csv=lambda: as_csv(render.csv_rows(ranking, bool(advice))),
        html=page,
    )
    finish(ranking.reports)
