from pathlib import Path
from typing import Annotated

import typer

from layoutinspect.cli import options
from layoutinspect.cli.command import Call, command, new_app
from layoutinspect.cli.console import finish
from layoutinspect.inspection.verify.compare import verify
from layoutinspect.render import verify as render

app = new_app()


@command(app, inputs=["classpath"])
def verify_(
    call: Call,
    java_home: Annotated[Path, typer.Option(metavar="DIR", help="The JDK or JRE to start.")],
    paths: Annotated[
        list[str] | None, typer.Argument(metavar="[PATH]...", help="What to check. [default: the JDK's own classes]")
    ] = None,
    vm: options.VMOption = None,
) -> None:
    """Hold every size, offset and table length against a real JVM.

    The JVM is started with the flags of --vm, and loads the classes without running any of their code. The exit
    status is 1 if it disagrees with us.

    \b
    Examples:
      layoutinspect verify app.jar --java-home "$JAVA_HOME"
      layoutinspect verify --java-home "$JAVA_HOME" --vm "25 -XX:+UseCompactObjectHeaders"
    """
    call.options["java_home"] = java_home
    results = verify(paths or (), vm or (), **call.options)
    call.emit(lambda: render.document(results), json=lambda: render.as_json(results))
    finish(results, rule_broken=any(result.mismatches for result in results))
