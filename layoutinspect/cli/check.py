from pathlib import Path
from typing import Annotated

import typer

from layoutinspect.cli import options
from layoutinspect.cli.command import DOCUMENT_FORMATS, Call, command, new_app
from layoutinspect.cli.console import FAILED, finish, say
from layoutinspect.errors import LayoutInspectError
from layoutinspect.gate.builds.settings import DEFAULT_CONFIG
from layoutinspect.gate.check import check, config_for
from layoutinspect.gate.config import MissingConfigError
from layoutinspect.render import check as render, check_ci, json
from layoutinspect.render.document import Document, Paragraph
from layoutinspect.render.text import as_text

_ACCEPTABLE = ("max-growth", "strict")

app = new_app()


@command(app, (*DOCUMENT_FORMATS, "junit", "github"))
def check_(
    call: Call,
    paths: options.PathsArgument = None,
    config: Annotated[Path | None, typer.Option(metavar="FILE", help=f"The rules. [default: {DEFAULT_CONFIG}]")] = None,
    update: Annotated[bool, typer.Option("--update", help="Accept the build: write the baseline first.")] = False,
    vm: Annotated[
        list[str] | None, typer.Option("--vm", metavar="VM", help="In place of the config's vms. Repeatable.")
    ] = None,
    junit: Annotated[Path | None, typer.Option(metavar="FILE", help="Also write JUnit XML here.")] = None,
    summary: Annotated[Path | None, typer.Option(metavar="FILE", help="Also write Markdown here.")] = None,
) -> None:
    """Fail a build that grows a class or breaks its padding.

    The exit status is 1 if a rule is broken, and 2 if one could not be checked.

    \b
    Examples:
      layoutinspect check
      layoutinspect check --update
      layoutinspect check target/classes -cp "lib/*" --junit target/layout.xml
      layoutinspect check target/classes --format github --summary target/layout.md
    """
    further = [call.to(format, file, [format]) for format, file in (("junit", junit), ("markdown", summary)) if file]
    rules = config_for(paths or None, config)
    try:
        results = check(paths or None, rules, update=update, vm=vm or (), **call.options)
    except LayoutInspectError as error:
        for each in (call, *further):
            if each.output:  # or the file of an earlier run would go on saying that all is well
                _emit_refusal(each, str(error))
        if not isinstance(error, MissingConfigError):
            raise
        say("error", f"{error}; `layoutinspect init` writes one for Maven or Gradle, or here is one to start from:")
        typer.echo(f"\n{error.example}", err=True, nl=False)
        raise typer.Exit(FAILED) from None
    for each in (call, *further):
        each.emit(
            lambda: render.document(results),
            json=lambda: render.as_json(results),
            junit=lambda: check_ci.as_junit(results),
            github=lambda: check_ci.as_github(results, rules),
        )
    if any(each.violations and each.key in _ACCEPTABLE for result in results for each in result.outcomes):
        accept = "add --update" if paths or config else "run `layoutinspect check --update`"
        say("hint", f"if the change is intended, {accept} and commit the baseline")
    finish(results, rule_broken=any(result.violations for result in results))


def _emit_refusal(call: Call, cause: str) -> None:
    document = Document("Layout check", [Paragraph(f"Layout check: not checked. {cause}")])
    call.emit(
        lambda: document,
        json=lambda: json.document([], error=cause),
        junit=lambda: check_ci.junit_refusal(cause),
        github=lambda: as_text(document),
    )
