from typing import Annotated

import typer

from layoutinspect.cli import options
from layoutinspect.cli.command import Call, command, new_app
from layoutinspect.cli.console import finish
from layoutinspect.render import diff as render
from layoutinspect.reports.diff import diff

app = new_app()


@command(app)
def diff_(
    call: Call,
    old: Annotated[str, typer.Argument(metavar="OLD", help='A folder, an archive, "lib/*", or a saved JSON report.')],
    new: Annotated[str, typer.Argument(metavar="NEW", help="The same, after the change.")],
    vm: options.VMOption = None,
    include: options.IncludeOption = None,
    exclude: options.ExcludeOption = None,
    old_classpath: Annotated[list[str] | None, typer.Option(metavar="PATHS", help="As -cp, for OLD alone.")] = None,
    new_classpath: Annotated[list[str] | None, typer.Option(metavar="PATHS", help="As -cp, for NEW alone.")] = None,
) -> None:
    """List the classes that changed between two builds, and the field that did it.

    Without --vm, the VMs are those of a saved report. A change is no failure: `check` is the gate.

    \b
    Examples:
      layoutinspect diff app-1.0.jar app-1.1.jar --vm 17 --vm "25 -XX:+UseCompactObjectHeaders"
      layoutinspect diff main.json target/classes --format markdown
    """
    results = diff(
        old,
        new,
        vm or (),
        include=include or (),
        exclude=exclude or (),
        old_classpath=old_classpath or (),
        new_classpath=new_classpath or (),
        **call.options,
    )
    call.emit(lambda: render.document(results), json=lambda: render.as_json(results))
    finish(results)
