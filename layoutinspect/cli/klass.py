from typing import Annotated

import typer

from layoutinspect.cli import options
from layoutinspect.cli.command import Call, command, new_app
from layoutinspect.cli.console import finish
from layoutinspect.inspection.klass.describe import klass
from layoutinspect.render import klass as render

app = new_app()


@command(app)
def klass_(
    call: Call,
    targets: options.TargetsArgument,
    vm: options.VMOption = None,
    tables: Annotated[
        bool | None,
        typer.Option(show_default=False, help="List every vtable and itable slot. [default: for single classes]"),
    ] = None,
) -> None:
    """Show a class's metadata: statics, vtable, itable, supers and loader.

    \b
    Examples:
      layoutinspect klass java.util.ArrayList --vm 17
      layoutinspect klass app.jar -cp "lib/*" --format json
    """
    results = klass(targets, vm or (), tables=tables, **call.options)
    call.emit(lambda: render.document(results), json=lambda: render.as_json(results))
    finish(results)
