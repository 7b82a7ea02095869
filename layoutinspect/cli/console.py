"""Results to standard output or a file; progress and messages to standard error."""

import errno
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

import typer

from layoutinspect.errors import InputError, some_of
from layoutinspect.files import write_atomically
from layoutinspect.render.words import count, no_commands, printable

if TYPE_CHECKING:
    from layoutinspect.classpath.parallel import Progress
    from layoutinspect.findings import Findings, Unresolved

DONE, RULE_BROKEN, FAILED = 0, 1, 2

_MOST_MESSAGES = 20


def say(level: str, message: str) -> None:
    typer.echo(no_commands(f"{level}: {printable(message)}"), err=True)


def say_stack(lines: Iterable[str]) -> None:
    for line in lines:
        indent = "\t" if line.startswith("\t") else ""
        typer.echo(no_commands(indent + printable(line.lstrip("\t"))), err=True)


def emit(result: str | bytes | Iterator[bytes], output: Path | None) -> None:
    """Bytes go out as they are; text is UTF-8 in a file, and in the terminal's own encoding there."""
    if isinstance(result, str):
        result = no_commands(result)
    if output is not None and str(output) != "-":
        if result:
            write_atomically(output, result.encode() if isinstance(result, str) else result)
        return
    try:
        if isinstance(result, str):
            sys.stdout.write(result)
        else:
            sys.stdout.flush()
            for piece in [result] if isinstance(result, bytes) else result:
                sys.stdout.buffer.write(piece)
        sys.stdout.flush()
    except BrokenPipeError:
        raise
    except OSError as error:
        if sys.platform == "win32" and error.errno == errno.EINVAL:  # how Windows tells of a closed pipe
            raise BrokenPipeError from None
        raise InputError(f"standard output: cannot write it: {error.strerror}") from None


@contextmanager
def progress_bar(label: str, at_least: int) -> Iterator["Progress | None"]:
    """Drawn on a terminal only, and only for a job of some size."""
    if not (sys.stderr and sys.stderr.isatty()):
        yield None
        return
    with ExitStack() as stack:
        bar: Any = None

        def advance(done: int, total: int) -> None:
            nonlocal bar
            if total >= at_least:
                bar = bar or stack.enter_context(typer.progressbar(length=total, label=label, file=sys.stderr))
                bar.update(done - bar.pos)
                if done >= total:
                    stack.close()
                    bar = None

        yield advance


def finish(results: Sequence["Findings"], rule_broken: bool = False) -> NoReturn:
    """Tell what went wrong, once however many VMs it happened on, and exit."""
    _say_each("warning", (warning for result in results for warning in result.warnings))
    _say_each("warning", _shadowing(results))
    failures: dict[str, list[str]] = {}
    for result in results:
        for failure in (*map(str, result.problems), *_missing(result)):
            failures.setdefault(failure, []).append(result.vm.spec)
    _say_each(
        "error",
        (text if len(specs) >= len(results) else f"{text} (on {', '.join(specs)})" for text, specs in failures.items()),
    )
    if any(result.unresolved for result in results):
        say("hint", "add the jars or folders that hold the missing classes with -cp")
    raise typer.Exit(FAILED if failures else RULE_BROKEN if rule_broken else DONE)


def _missing(result: "Findings") -> Iterator[str]:
    """One line for each missing class, however many need it."""
    by_missing: dict[str, list[Unresolved]] = {}
    for each in result.unresolved:
        by_missing.setdefault(each.missing, []).append(each)
    for first, *others in by_missing.values():
        yield f"{first}; {count(len(others), 'more class needs', 'more classes need')} it too" if others else str(first)


def _shadowing(results: Sequence["Findings"]) -> Iterator[str]:
    pairs: dict[tuple[str, str, bool], dict[str, None]] = {}
    for result in results:
        for each in result.shadowed:
            pairs.setdefault((each.used, each.hidden, each.same_fields), {})[each.name] = None
    for (used, hidden, same_fields), names in pairs.items():
        fields = "the same fields" if same_fields else "other fields"
        yield f"{some_of(list(names))}: the copy in {used} shadows one with {fields} in {hidden}"


def _say_each(level: str, messages: Iterable[str]) -> None:
    distinct = list(dict.fromkeys(messages))
    for message in distinct[:_MOST_MESSAGES]:
        say(level, message)
    if len(distinct) > _MOST_MESSAGES:
        say(level, f"and {len(distinct) - _MOST_MESSAGES:,} more; --format json lists them all")
