"""What every command has: the options for its inputs and its output, a progress bar, and a choice of format."""

import inspect
import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer
from typer.core import TyperCommand

from layoutinspect.cli.console import emit, progress_bar
from layoutinspect.errors import InputError
from layoutinspect.files import refuse_to_replace
from layoutinspect.render.document import Document

if TYPE_CHECKING:
    from layoutinspect.workspace import Options

DOCUMENT_FORMATS = ("text", "json", "markdown", "html")

_CLASSPATH_HELP = "Where other classes are, as for java; lib/* works."
_INPUTS = {
    "classpath": Annotated[
        list[str] | None, typer.Option("--classpath", "--class-path", "-cp", metavar="PATHS", help=_CLASSPATH_HELP)
    ],
    "java_home": Annotated[
        Path | None,
        typer.Option("--java-home", metavar="DIR", help="Take the JDK's classes from here; without --vm, its VM too."),
    ],
    "plugins": Annotated[
        list[Path] | None, typer.Option("--plugin", metavar="FILE.py", help="Load a plugin that is not installed.")
    ],
}
_OUTPUT = Annotated[Path | None, typer.Option("--output", "-o", metavar="FILE", help="Write the result here.")]
_FORMAT = typer.Option("--format", show_default=False, help="[default: by the suffix of -o, else text]")
_OUTPUTS = ("output", "junit", "summary")
_FILE_FORMATS = ("json", "markdown", "csv", "svg", "html", "png", "jpg", "pdf", "xlsx")
_FORMAT_OF_SUFFIX = {".md": "markdown", ".htm": "html", ".xml": "junit"}

Printer = Callable[[], str | bytes | Iterator[bytes]]


class Call:
    """The shared options as they were given."""

    def __init__(self, options: "Options", format: str, output: Path | None, bar: ExitStack | None = None) -> None:
        self.options, self.format, self.output, self._bar = options, format, output, bar

    def emit(self, document: Callable[[], Document], **printers: Printer) -> None:
        """`printers` are by format. Text, Markdown and HTML come from the document unless they are among them."""
        if self._bar:
            self._bar.close()
        result = printers[self.format]() if self.format in printers else _printed(document(), self.format)
        emit(result.encode() if isinstance(result, str) and self.format != "text" else result, self.output)


def new_app() -> typer.Typer:
    return typer.Typer(add_completion=False, rich_markup_mode=None)


def command(
    app: typer.Typer,
    formats: Sequence[str] = DOCUMENT_FORMATS,
    *,
    inputs: Sequence[str] = tuple(_INPUTS),
    progress: tuple[str, int] = ("Reading classes", 1000),
    takes_any_word: bool = False,
) -> Callable[[Callable[..., None]], None]:
    """Declares a command. Its first parameter is the Call; `progress` is the bar's label and the least work for one."""

    def declare(function: Callable[..., None]) -> None:
        def run(format: str | None = None, output: Path | None = None, **arguments: Any) -> None:
            options: Any = {name: value for name in inputs if (value := arguments.pop(name))}
            with ExitStack() as bar:
                options["progress"] = bar.enter_context(progress_bar(*progress))
                function(Call(options, _chosen(format, output, formats), output, bar), **arguments)

        shared: dict[str, object] = {name: _INPUTS[name] for name in inputs}
        if formats:
            choice: Any = Literal[tuple(formats)]
            shared |= {"format": Annotated[choice | None, _FORMAT], "output": _OUTPUT}
        _, *own = inspect.signature(function).parameters.values()
        added = [
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=shared[name])
            for name in shared
        ]
        vars(run)["__signature__"] = inspect.Signature([*own, *added])
        settings = {"ignore_unknown_options": takes_any_word}  # so that -1 can be an argument
        app.command(
            function.__name__.rstrip("_"), cls=_Command, help=inspect.getdoc(function), context_settings=settings
        )(run)

    return declare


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


def _chosen(given: str | None, output: Path | None, formats: Sequence[str]) -> str:
    suffix = output.suffix.lower() if output else ""
    implied = _FORMAT_OF_SUFFIX.get(suffix, suffix[1:])
    if not given and implied in _FILE_FORMATS and implied not in formats:
        raise InputError(f"{output}: this command cannot write {implied}; its formats are {', '.join(formats)}")
    return given or (implied if implied in formats else "text")


def _printed(document: Document, format: str) -> str | bytes:
    if format == "text":
        from layoutinspect.render.text import as_text

        return as_text(document)
    from layoutinspect.render import html, markdown

    return html.as_html(document) if format == "html" else markdown.as_markdown(document)
