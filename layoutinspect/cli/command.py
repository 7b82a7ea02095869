"""What every command has: the options for its inputs and its output, a progress bar, and a choice of format."""

import inspect
import os
import re
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from copy import copy
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer.core import TyperCommand

from layoutinspect.cli.console import emit, progress_bar
from layoutinspect.errors import InputError, PluginError
from layoutinspect.files import refuse_to_replace
from layoutinspect.render.document import Document
from layoutinspect.render.formats import Printed, Result
from layoutinspect.vm.registry import BUILT_IN, Registered, Registry, crash_in_words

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
_OUTPUTS = ("output", "junit", "summary")
_TARGET_LISTS = {"paths", "targets"}
_OWN_FORMATS = {".csv": "csv", ".svg": "svg", ".xml": "junit"}
"""Those that only some commands have, by suffix."""
_NEVER_TEXT = (".csv", ".svg", ".png", ".jpg", ".pdf", ".xlsx")


class Call:
    """The shared options as they were given."""

    output: Path | None

    def __init__(self, name: str, options: "Options", bar: ExitStack) -> None:
        self.options, self._name, self._bar = options, name, bar
        self.format, self.output = "text", None
        self._offers: dict[str, Registered] = {}

    def to(self, format: str | None, output: Path | None, formats: Sequence[str] = ()) -> "Call":
        """The same call with this output. `formats` are the command's own; plugins load only if they must."""
        call, registry = copy(self), Registry(self.options.get("plugins", ()))
        suffix = output.suffix.lower() if output and not format else ""
        call.output, call._offers = (
            output,
            registry.extensions("format", [format] if format and format not in formats else ()),
        )
        implied = _OWN_FORMATS.get(suffix) if _OWN_FORMATS.get(suffix) in formats else None
        if suffix and not implied:
            implied = _by_suffix(call._offers, suffix)
        if suffix and not implied:
            call._offers = registry.extensions("format")
            implied = _by_suffix(call._offers, suffix)
        call.format, known = format or implied or "text", list(dict.fromkeys([*formats, *call._offers]))
        if call.format not in known:
            raise InputError(
                "; ".join([f"--format {format} is not one of {', '.join(known)}", *map(str, registry.broken)])
            )
        if suffix in _NEVER_TEXT and not implied:
            raise InputError(f"{output}: this command cannot write {suffix[1:]}; its formats are {', '.join(known)}")
        return call

    def emit(self, document: Callable[[], Document], **printers: Callable[[], Printed]) -> None:
        """`printers` are by format, and go before those of the registry."""
        self._bar.close()
        printed = (
            printers[self.format]()
            if self.format in printers
            else self._written(Result(self._name, document, printers))
        )
        emit(printed.encode() if isinstance(printed, str) and self.format != "text" else printed, self.output)

    def _written(self, result: Result) -> Printed:
        offer = self._offers[self.format]
        try:
            printed: Printed = offer.provided().write(result)
            if not isinstance(printed, str | bytes | Iterator):
                raise TypeError(f"write() returned {printed!r}, not text or bytes")
        except Exception as error:
            if offer.origin == BUILT_IN or isinstance(error, InputError):
                raise
            raise PluginError(
                f"the format {offer.name}, from {offer.origin}, raised {crash_in_words(error)}"
            ) from error
        return printed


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
        name = function.__name__.rstrip("_")

        def run(format: str | None = None, output: Path | None = None, **arguments: Any) -> None:
            options: Any = {key: value for key in inputs if (value := arguments.pop(key))} | {"spawn": True}
            with ExitStack() as bar:
                options["progress"] = bar.enter_context(progress_bar(*progress))
                function(Call(name, options, bar).to(format, output, formats), **arguments)

        shared: dict[str, object] = {name: _INPUTS[name] for name in inputs}
        if formats:
            described = f"{', '.join(formats)}, or one from a plugin. [default: by the suffix of -o, else text]"
            option = typer.Option("--format", metavar="FORMAT", help=described, autocompletion=lambda: list(formats))
            shared |= {"format": Annotated[str | None, option], "output": _OUTPUT}
        _, *own = inspect.signature(function).parameters.values()
        added = [
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=shared[name])
            for name in shared
        ]
        vars(run)["__signature__"] = inspect.Signature([*own, *added])
        settings = {"ignore_unknown_options": takes_any_word}  # so that -1 can be an argument
        app.command(name, cls=_Command, help=inspect.getdoc(function), context_settings=settings)(run)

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
        if sys.platform == "win32" and not ctx.params.get("program"):  # with one, `simulate` passes its words on
            for name in ctx.params.keys() & _TARGET_LISTS:
                ctx.params[name] = [path for word in ctx.params[name] or () for path in _matching(word)]
        outputs = [Path(ctx.params[name]) for name in _OUTPUTS if ctx.params.get(name) not in (None, "-")]
        values = (value for name, value in ctx.params.items() if name not in _OUTPUTS)
        texts = [str(each) for value in values for each in (value if isinstance(value, list | tuple) else [value])]
        inputs = {*texts, *(word for text in texts for word in re.split(f"[{os.pathsep}@= ]", text))}
        for at, output in enumerate(outputs):
            refuse_to_replace(output, inputs)
            if output.resolve() in map(Path.resolve, outputs[:at]) and not output.is_char_device():
                raise InputError(f"{output}: it is named for two outputs, and one would be lost")
        return super().invoke(ctx)


def _matching(word: str) -> list[str]:
    """No Windows shell expands `libs/*.jar`. A last part of just `*` keeps the meaning that it has for Java."""
    from glob import escape, glob

    if "*" not in word or Path(word).name == "*":
        return [word]
    return sorted(glob("*".join(map(escape, word.split("*"))))) or [word]  # noqa: PTH207 (takes any anchor)


def _by_suffix(offers: Mapping[str, Registered], suffix: str) -> str | None:
    return next((name for name, offer in offers.items() if suffix in offer.provided.suffixes), None)
