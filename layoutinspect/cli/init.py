from pathlib import Path
from typing import Annotated

import typer

from layoutinspect.cli.command import Call, command, new_app
from layoutinspect.cli.console import emit, finish
from layoutinspect.gate.init import init
from layoutinspect.render.check import init_in_words

app = new_app()


@command(app, (), inputs=("java_home",))
def init_(
    call: Call,
    folder: Annotated[Path, typer.Argument(metavar="[FOLDER]", help="The top of the build.")] = Path(),
    build: Annotated[str | None, typer.Option(metavar="TOOL", help="maven or gradle, if the folder has both.")] = None,
    build_arg: Annotated[
        list[str] | None, typer.Option(metavar="ARG", help="For the build tool, such as -Pextras. Repeatable.")
    ] = None,
    exclude_module: Annotated[
        list[str] | None, typer.Option(metavar="GLOB", help="Not these modules, by name or folder. Repeatable.")
    ] = None,
    sourceless: Annotated[
        list[str] | None, typer.Option(metavar="GLOB", help="Classes that the build copies in. Repeatable.")
    ] = None,
) -> None:
    """Give a Maven or Gradle build a size gate.

    Compile it first. This asks the build tool for the modules, and writes layoutinspect.toml and the baseline. After
    that, check, report and show need no path.

    \b
    Examples:
      layoutinspect init
      layoutinspect init server --build-arg=-Pextras --exclude-module "examples/*"
    """
    done = init(
        folder,
        build=build,
        build_args=build_arg or (),
        exclude_modules=exclude_module or (),
        sourceless=sourceless or (),
        **call.options,
    )
    emit(init_in_words(done), None)
    finish(done.results)
