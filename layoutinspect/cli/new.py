from typing import Annotated

import typer

from layoutinspect.cli import options
from layoutinspect.cli.command import DOCUMENT_FORMATS, Call, command, new_app
from layoutinspect.cli.console import finish
from layoutinspect.render import new as render
from layoutinspect.runtime.arguments import Typed
from layoutinspect.runtime.jvm import MAX_STEPS
from layoutinspect.simulation.new import ACTIONS, instantiate

app = new_app()


@command(app, (*DOCUMENT_FORMATS, "svg"), takes_any_word=True)
def new_(
    call: Call,
    target: Annotated[str, typer.Argument(metavar="TARGET", help="A class file, a class name or an array.")],
    arguments: options.JavaArguments = None,
    count: Annotated[int, typer.Option(help="How many to make.")] = 1,
    then: Annotated[
        str,
        typer.Option(
            metavar="STEPS", autocompletion=lambda: ACTIONS, help=f"What happens next, from: {','.join(ACTIONS)}."
        ),
    ] = "",
    constructor: Annotated[bool, typer.Option(help="Run the class's initialiser and a constructor.")] = True,
    max_steps: options.MaxStepsOption = MAX_STEPS,
    vm: options.VMOption = None,
) -> None:
    """Make an object on the simulated heap, step by step, down to the bytes.

    \b
    Examples:
      layoutinspect new Object --vm 11 --then lock,unlock,hash,gc
      layoutinspect new com.acme.Point 3 4 -cp target/classes
      layoutinspect new "int[3]" --count 5 --vm "17 +handles"
    """
    given = list(map(Typed, options.java_arguments(arguments)))
    results = instantiate(
        target, given, vm or (), count=count, then=then, constructor=constructor, max_steps=max_steps, **call.options
    )
    call.emit(
        lambda: render.document(results), json=lambda: render.as_json(results), svg=lambda: render.as_svg(results)
    )
    finish(results)
