from typing import Annotated

import typer

from layoutinspect.cli import options
from layoutinspect.cli.command import DOCUMENT_FORMATS, Call, command, new_app
from layoutinspect.cli.console import finish
from layoutinspect.render import footprint as render
from layoutinspect.runtime.arguments import Typed
from layoutinspect.runtime.jvm import MAX_STEPS
from layoutinspect.simulation.footprint import footprint

app = new_app()


@command(app, (*DOCUMENT_FORMATS, "svg"), takes_any_word=True)
def footprint_(
    call: Call,
    target: Annotated[str, typer.Argument(metavar="CLASS[#METHOD]", help="A class, or a static factory method.")],
    arguments: options.JavaArguments = None,
    objects: Annotated[
        bool, typer.Option("--objects", help="List each object with its address, size and path.")
    ] = False,
    max_steps: options.MaxStepsOption = MAX_STEPS,
    vm: options.VMOption = None,
    value: options.ValueOption = None,
) -> None:
    """Give the deep size of what a constructor or a factory returns.

    JDK code comes from --java-home, JAVA_HOME or the java on the PATH, and without --vm the VM is then that JDK's.

    \b
    Examples:
      layoutinspect footprint java.util.ArrayList 100
      layoutinspect footprint "com.acme.Caches#filled" 1000 -cp target/classes --vm 25 --vm "25 -Xmx40g"
      layoutinspect footprint "List#of" a b --objects
    """
    given, picture = options.java_arguments(arguments), call.format == "svg"
    results = footprint(
        target,
        map(Typed, given),
        vm or (),
        objects=objects,
        picture=picture,
        max_steps=max_steps,
        **call.options | {"value": value or ()},
    )
    call.emit(
        lambda: render.document(results), json=lambda: render.as_json(results), svg=lambda: render.as_svg(results)
    )
    finish(results)
