"""The `layoutinspect` command. Each subcommand is the `app` of the module of its name, imported when it runs."""

import gc
import importlib
import io
import os
import signal
import sys
from contextlib import suppress
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from layoutinspect.cli.console import FAILED, say, say_stack
from layoutinspect.errors import LayoutInspectError
from layoutinspect.pauses import few_collections
from layoutinspect.render.words import printable

COMMANDS = (
    *("show", "report", "diff", "init", "check", "verify"),
    *("new", "simulate", "mark", "run", "footprint"),
    *("klass", "escape", "heapdump", "plugins"),
)
_FROM_JOL = {
    "internals": "show",
    "estimates": "show --vm all",
    "internals-estimates": "show --vm all",
    "externals": "footprint --objects",
    **{f"heapdump-{name}": f"heapdump {name}" for name in ("stats", "estimates", "duplicates")},
    **{f"heapdump-{name}": "heapdump duplicates" for name in ("boxes", "strings")},
}
_PIPE_CLOSED = 141  # as a shell reports SIGPIPE; click would give 1, which means a broken rule


class _Commands(TyperGroup):
    def list_commands(self, ctx: Any) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        if cmd_name not in COMMANDS:
            return None
        command = typer.main.get_command(importlib.import_module(f"layoutinspect.cli.{cmd_name}").app)
        command.name = cmd_name
        return command

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        if args and args[0] not in COMMANDS and not args[0].startswith("-") and not ctx.resilient_parsing:
            import shlex
            from difflib import get_close_matches
            from subprocess import list2cmdline

            join = list2cmdline if sys.platform == "win32" else shlex.join
            if args[0] in _FROM_JOL:
                meant = join([*_FROM_JOL[args[0]].split(), *args[1:]])
            else:
                meant = next(iter(get_close_matches(args[0], COMMANDS, n=1)), None) or join(["show", *args])
            ctx.fail(printable(f"No such command '{args[0]}'. Did you mean '{meant}'?"))
        return super().resolve_command(ctx, args)

    def invoke(self, ctx: Any) -> Any:
        try:
            return super().invoke(ctx)
        except LayoutInspectError as error:
            say("error", str(error))
            say_stack(error.stack)
        except BrokenPipeError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or the flush at exit fails too
            raise typer.Exit(_PIPE_CLOSED) from None
        except OSError as error:
            say("error", f"{error.filename}: {error.strerror}" if error.filename else str(error))
        except MemoryError:
            say("error", "there is not enough memory for this job")
        except UnicodeEncodeError as error:
            say("error", f"an argument is not valid UTF-8: {error.object[:80]}")
        raise typer.Exit(FAILED)


app = typer.Typer(
    cls=_Commands,
    name="layoutinspect",
    no_args_is_help=True,
    rich_markup_mode=None,  # rich is slow to import, and takes `int[10]` for markup
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        typer.echo(f"layoutinspect {version('layoutinspect')}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    """How a JVM lays objects out, byte for byte, with no JVM installed.

    \b
    Examples:
      layoutinspect show java.util.HashMap --vm 17
      layoutinspect report target/classes --vm "25 -XX:+UseCompactObjectHeaders"
    """


def _unwind(number: int, _: object) -> None:
    """So that workers are stopped and drafts removed."""
    sys.exit(128 + number)


def _allow_many_open_files() -> None:
    """Each jar of a class path stays mapped, and a build can have more of them than the usual 256 or 1,024."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(hard, 10_240)), hard))


@few_collections()
def main() -> None:
    if sys.stdout is None:
        say("error", "standard output is closed")
        sys.exit(FAILED)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace", newline="\n")
    signal.signal(signal.SIGTERM, _unwind)
    _allow_many_open_files()
    try:
        app(prog_name="layoutinspect", windows_expand_args=False)  # it would mangle `lib/*` and `Outer$Inner`
    finally:
        gc.freeze()  # spares the collection at exit
