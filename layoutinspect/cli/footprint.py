from typing import Annotated

import typer

from layoutinspect.cli import options
from layoutinspect.cli.command import DOCUMENT_FORMATS, Call, command, new_app
from layoutinspect.cli.console import finish
from layoutinspect.render import footprint as render
from layoutinspect.runtime.arguments import Typed
from layoutinspect.runtime.jvm import MAX_STEPS
from layoutinspect.simulation.footprint import LIVE_TIMEOUT_SECONDS, footprint

app = new_app()


@command(app, (*DOCUMENT_FORMATS, "svg"), takes_any_word=True)
def footprint_(
    call: Call,
    target: Annotated[
        str, typer.Argument(metavar="CLASS[#NAME]", help="A class, or its static method or field.", show_default=False)
    ] = "",
    arguments: options.JavaArguments = None,
    expression: Annotated[
        str | None,
        typer.Option(
            "--expression", "-e", metavar="JAVA", help="In place of a class: an expression, or statements with return."
        ),
    ] = None,
    live: Annotated[
        bool, typer.Option("--live", help="Run the code on the real JVM, where it can touch this machine.")
    ] = False,
    timeout: Annotated[
        int, typer.Option(min=1, metavar="SECONDS", help="Kill the JVM of --live after so long.")
    ] = LIVE_TIMEOUT_SECONDS,
    retained: Annotated[bool, typer.Option("--retained", help="List what each field alone keeps.")] = False,
    advise: Annotated[bool, typer.Option("--advise", help="Say what to change, and what that saves.")] = False,
    objects: Annotated[
        bool, typer.Option("--objects", help="List each object with its address, size and path.")
    ] = False,
    max_steps: options.MaxStepsOption = MAX_STEPS,
    seed: options.SeedOption = 0,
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
      layoutinspect footprint -e "new HashMap<>(Map.of(1, 2))"
      layoutinspect footprint "com.acme.Catalog#INSTANCE" -cp "target/classes:lib/*" --live --retained --advise
    """
    given, picture = options.java_arguments(arguments), call.format == "svg"
    results = footprint(
        target,
        map(Typed, given),
        vm or (),
        expression=expression,
        live=live,
        timeout=timeout,
        retained=retained,
        advise=advise,
        objects=objects,
        picture=picture,
        max_steps=max_steps,
        seed=seed,
        **call.options | {"value": value or ()},
    )
    call.emit(
        lambda: render.document(results), json=lambda: render.as_json(results), svg=lambda: render.as_svg(results)
    )
    finish(results)
