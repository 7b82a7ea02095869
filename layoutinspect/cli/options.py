"""The options that commands share."""

import os
import re
from pathlib import Path
from typing import Annotated, Any, TypeVar, cast, get_args

import typer
from typer.core import TyperCommand

from layoutinspect.errors import InputError
from layoutinspect.files import refuse_to_replace

F = TypeVar("F", bound=str)

VMOption = Annotated[
    list[str] | None,
    typer.Option(
        "--vm",
        metavar="VM",
        show_default=False,
        autocompletion=lambda: ["8", "11", "17", "21", "25", "all", "openj9"],
        help='A release with JVM flags and +policies, such as 8, "17 -Xmx40g" or all. Repeatable. [default: 25]',
    ),
]
ClasspathOption = Annotated[
    list[str] | None,
    typer.Option(
        "--classpath", "--class-path", "-cp", metavar="PATHS", help="Where other classes are, as for java; lib/* works."
    ),
]
JavaHomeOption = Annotated[
    Path | None,
    typer.Option("--java-home", metavar="DIR", help="Take the JDK's classes from here; without --vm, its VM too."),
]
PluginOption = Annotated[
    list[Path] | None, typer.Option("--plugin", metavar="FILE.py", help="Load a plugin that is not installed.")
]
OneVMOption = Annotated[
    str, typer.Option("--vm", metavar="VM", show_default=False, help="A release with JVM flags and +policies.")
]
MaxStepsOption = Annotated[int, typer.Option(min=1, help="Stop after so many calls and loop iterations.")]
JavaArguments = Annotated[
    list[str] | None,
    typer.Argument(metavar="[ARG]...", help="Numbers, true, false, null or text, as the parameters need."),
]
TAKES_JAVA_ARGUMENTS = {"ignore_unknown_options": True}  # so that -1 can be an argument
OutputOption = Annotated[Path | None, typer.Option("--output", "-o", metavar="FILE", help="Write the result here.")]
FORMAT = typer.Option("--format", show_default=False, help="[default: by the suffix of -o, else text]")

_OUTPUTS = ("output", "junit", "summary")
_FILE_FORMATS = ("json", "markdown", "csv", "svg", "html", "png", "jpg", "pdf", "xlsx")
_FORMAT_OF_SUFFIX = {".md": "markdown", ".htm": "html"}


class _Command(TyperCommand):
    """Refuses, before any work, a call that would drop one of its own words or lose a file."""

    def parse_args(self, ctx: Any, args: list[str]) -> Any:
        if not ctx.resilient_parsing:
            _, _, given = self.make_parser(ctx).parse_args(list(args))
            for each in set(given):
                if given.count(each) > 1 and not (each.multiple or getattr(each, "is_flag", False)):
                    ctx.fail(f"Option {each.opts[0]!r} can be given only once.")
        return super().parse_args(ctx, args)

    def invoke(self, ctx: Any) -> Any:
        outputs = [Path(ctx.params[name]) for name in _OUTPUTS if ctx.params.get(name) not in (None, "-")]
        values = (value for name, value in ctx.params.items() if name not in _OUTPUTS)
        texts = [str(each) for value in values for each in (value if isinstance(value, list | tuple) else [value])]
        inputs = {*texts, *(word for text in texts for word in re.split(f"[{os.pathsep}@= ]", text))}
        for at, output in enumerate(outputs):
            refuse_to_replace(output, inputs)
            if output.resolve() in map(Path.resolve, outputs[:at]) and not output.is_char_device():
                raise InputError(f"{output}: it is named for two outputs, and one would be lost")
        return super().invoke(ctx)


class _App(typer.Typer):
    def command(self, *arguments: Any, **settings: Any) -> Any:
        return super().command(*arguments, cls=_Command, **settings)


def command_app(**settings: Any) -> typer.Typer:
    return _App(add_completion=False, rich_markup_mode=None, **settings)


def without_options(arguments: list[str] | None) -> list[str]:
    """A misspelt option would otherwise pass for an argument."""
    for argument in arguments or ():
        if argument.startswith("--"):
            raise typer.BadParameter(f"no such option: {argument}")
    return arguments or []


def choose_format(given: F | None, output: Path | None, formats: object) -> F:
    """`formats` is the command's Literal type, with its default first."""
    known = get_args(formats)
    suffix = output.suffix.lower() if output else ""
    implied = _FORMAT_OF_SUFFIX.get(suffix, suffix[1:])
    if not given and implied in _FILE_FORMATS and implied not in known:
        raise InputError(f"{output}: this command cannot write {implied}; its formats are {', '.join(known)}")
    return given or cast(F, implied if implied in known else known[0])
