from typing import Annotated

import typer

from layoutinspect.cli import options
from layoutinspect.cli.command import Call, command, new_app
from layoutinspect.cli.console import finish
from layoutinspect.escapes.sites import escape
from layoutinspect.escapes.verdicts import State
from layoutinspect.render import escape as render

app = new_app()


@command(app)
def escape_(
    call: Call,
    targets: Annotated[
        list[str], typer.Argument(metavar="TARGET...", help="A class file, a class name, an archive or a folder.")
    ],
    vm: options.VMOption = None,
    state: Annotated[State | None, typer.Option(help="List only the sites in this state.")] = None,
) -> None:
    """Tell which allocations escape, and which the JIT may remove.

    Calls into the JDK count as escapes unless --java-home supplies its bytecode.

    \b
    Examples:
      layoutinspect escape target/classes/com/acme/Foo.class
      layoutinspect escape app.jar -cp "lib/*" --java-home "$JAVA_HOME" --state none
      layoutinspect escape com.acme.Foo -cp target/classes --vm "21 -XX:-EliminateLocks"
    """
    results = escape(targets, vm or (), **call.options)
    call.emit(lambda: render.document(results, state), json=lambda: render.as_json(results, state))
    finish(results)
