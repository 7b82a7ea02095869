from pathlib import Path
from typing import Annotated, Literal

import typer

from layoutinspect.analysis.gate.check import check
from layoutinspect.analysis.gate.config import DEFAULT_CONFIG, MissingConfigError
from layoutinspect.cli import options
from layoutinspect.cli.console import FAILED, emit, finish, progress_bar, say
from layoutinspect.cli.report import PathsArgument
from layoutinspect.errors import LayoutInspectError
from layoutinspect.render import check as render, check_ci

Format = Literal["text", "json", "markdown", "junit", "github"]

app = options.command_app()


@app.command()
def command(
    paths: PathsArgument,
    config: Annotated[Path, typer.Option(metavar="FILE", help="The rules.")] = Path(DEFAULT_CONFIG),
    update: Annotated[bool, typer.Option("--update", help="Write the baseline first.")] = False,
    vm: Annotated[
        list[str] | None, typer.Option("--vm", metavar="VM", help="In place of the config's vms. Repeatable.")
    ] = None,
    classpath: options.ClasspathOption = None,
    java_home: options.JavaHomeOption = None,
    plugin: options.PluginOption = None,
    format: Annotated[Format | None, options.FORMAT] = None,
    output: options.OutputOption = None,
    junit: Annotated[Path | None, typer.Option(metavar="FILE", help="Also write JUnit XML here.")] = None,
    summary: Annotated[Path | None, typer.Option(metavar="FILE", help="Also write Markdown here.")] = None,
) -> None:
    """Fail a build that grows a class or breaks its padding.

    The exit status is 1 if a rule is broken, and 2 if one could not be checked.

    \b
    Examples:
      layoutinspect check target/classes --update
      layoutinspect check target/classes -cp "lib/*" --junit target/layout.xml
      layoutinspect check target/classes --format github --summary target/layout.md
    """
    implied: Format | None = "junit" if output and output.suffix.lower() == ".xml" else None
    wanted: list[tuple[Format, Path | None]] = [(options.choose_format(format or implied, output, Format), output)]
    wanted += [("junit", junit)] if junit else []
    wanted += [("markdown", summary)] if summary else []
    try:
        with progress_bar() as progress:
            results = check(
                paths,
                config,
                update=update,
                vm=vm or (),
                classpath=classpath or (),
                java_home=java_home,
                plugins=plugin or (),
                progress=progress,
            )
    except LayoutInspectError as error:
        for each, file in wanted:
            if file:  # or the file of an earlier run would go on saying that all is well
                emit(check_ci.refusal(str(error), each), file)
        if not isinstance(error, MissingConfigError):
            raise
        say("error", f"{error}; here is one to start from:")
        typer.echo(f"\n{error.example}", err=True, nl=False)
        raise typer.Exit(FAILED) from None
    for each, file in wanted:
        match each:
            case "json":
                emit(render.as_json(results), file)
            case "junit":
                emit(check_ci.as_junit(results), file)
            case "github":
                emit(check_ci.as_github(results, config).encode(), file)
            case "markdown":
                emit(render.as_markdown(results).encode(), file)
            case "text":
                emit(render.as_text(results), file)
    finish(results, rule_broken=any(result.violations for result in results))
