from typing import Annotated, Literal

import typer

from layoutinspect.analysis.diff import diff
from layoutinspect.cli import options
from layoutinspect.cli.console import emit, finish, progress_bar
from layoutinspect.cli.report import ExcludeOption, IncludeOption
from layoutinspect.render import diff as render

Format = Literal["text", "json", "markdown"]

app = options.command_app()


@app.command()
def command(
    old: Annotated[str, typer.Argument(metavar="OLD", help='A folder, an archive, "lib/*", or a saved JSON report.')],
    new: Annotated[str, typer.Argument(metavar="NEW", help="The same, after the change.")],
    vm: options.VMOption = None,
    include: IncludeOption = None,
    exclude: ExcludeOption = None,
    classpath: options.ClasspathOption = None,
    old_classpath: Annotated[list[str] | None, typer.Option(metavar="PATHS", help="As -cp, for OLD alone.")] = None,
    new_classpath: Annotated[list[str] | None, typer.Option(metavar="PATHS", help="As -cp, for NEW alone.")] = None,
    java_home: options.JavaHomeOption = None,
    plugin: options.PluginOption = None,
    format: Annotated[Format | None, options.FORMAT] = None,
    output: options.OutputOption = None,
) -> None:
    """List the classes that changed between two builds, and the field that did it.

    Without --vm, the VMs are those of a saved report. A change is no failure: `check` is the gate.

    \b
    Examples:
      layoutinspect diff app-1.0.jar app-1.1.jar --vm 17 --vm "25 -XX:+UseCompactObjectHeaders"
      layoutinspect diff main.json target/classes --format markdown
    """
    with progress_bar() as progress:
        results = diff(
            old,
            new,
            vm or (),
            include=include or (),
            exclude=exclude or (),
            old_classpath=old_classpath or (),
            new_classpath=new_classpath or (),
            classpath=classpath or (),
            java_home=java_home,
            plugins=plugin or (),
            progress=progress,
        )
    match options.choose_format(format, output, Format):
        case "json":
            emit(render.as_json(results), output)
        case "markdown":
            emit(render.as_markdown(results).encode(), output)
        case "text":
            emit(render.as_text(results), output)
    finish(results)
