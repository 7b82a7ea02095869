import sys
from typing import Annotated

import typer

from layoutinspect.cli import options
from layoutinspect.cli.command import Call, command, new_app
from layoutinspect.cli.console import emit, say, say_stack
from layoutinspect.render.trace import event_line
from layoutinspect.render.words import printable
from layoutinspect.runtime.failures import JavaError
from layoutinspect.runtime.jvm import MAX_STEPS, Jvm
from layoutinspect.runtime.tracing import Event

_UNCAUGHT = 1  # as java exits

app = new_app()


@command(app, formats=(), takes_any_word=True)
def run_(
    call: Call,
    target: Annotated[
        str, typer.Argument(metavar="CLASS", help="A class name, a class or .java file, or a jar with a Main-Class.")
    ],
    arguments: Annotated[list[str] | None, typer.Argument(metavar="[ARG]...", help="For main.")] = None,
    trace: Annotated[
        bool, typer.Option("--trace", help="Show each load, link, initialisation and allocation.")
    ] = False,
    trace_jdk: Annotated[bool, typer.Option("--trace-jdk", help="Show those of the JDK's own code too.")] = False,
    child_first: Annotated[
        list[str] | None,
        typer.Option(metavar="PATH", help="Load from here before -cp, through a loader like a web container's."),
    ] = None,
    max_steps: options.MaxStepsOption = MAX_STEPS,
    seed: options.SeedOption = 0,
    vm: options.OneVMOption = "",
) -> None:
    """Interpret a program's main method on the simulated heap.

    Standard output and the exit status are the program's own. JDK code comes from --java-home, JAVA_HOME or the java
    on the PATH, and without --vm the VM is that JDK's.

    \b
    Examples:
      layoutinspect run com.acme.Main -cp target/classes --trace
      layoutinspect run Hello.class world --vm "17 +handles -Xmx4m"
    """

    def show(event: Event) -> None:
        if trace_jdk or not event.in_jdk:
            to_stderr(event_line(event).encode() + b"\n")

    def to_stderr(data: bytes) -> None:
        sys.stdout.flush()  # so that the two streams stay in order
        typer.echo(data, nl=False, err=True)

    jvm = Jvm(
        vm,
        targets=[] if child_first else [target],
        child_first=child_first or (),
        stdout=(lambda data: emit(data, None)) if sys.stdout.isatty() else sys.stdout.buffer.write,
        stderr=to_stderr,
        trace=show if trace or trace_jdk else None,
        max_steps=max_steps,
        seed=seed,
        **call.options,
    )
    typer.echo(printable(f"VM {jvm.vm.spec}: {jvm.vm.description}"), err=True)
    for caveat in jvm.workspace.caveats(jvm.vm):
        say(caveat.kind, caveat.text)
    for assumption in jvm.vm.machine.assumptions:
        say("assumed", assumption.text)
    said = {each.text for each in jvm.vm.machine.assumptions}
    notes = [each for each in jvm.workspace.notes(jvm.vm) if each not in said]
    for level, lines in (("note", notes), ("warning", jvm.workspace.warnings)):
        for line in lines:
            say(level, line)
    try:
        status = jvm.run_main(target if child_first else jvm.workspace.main_class(jvm.vm), arguments or ())
    except JavaError as error:
        to_stderr(f'Exception in thread "main" {printable(str(error))}\n'.encode())
        say_stack(error.stack)
        status = _UNCAUGHT
    finally:
        emit(b"", None)
        for caveat in jvm.caveats:
            say(caveat.kind, caveat.text)
        jvm.close()
    raise typer.Exit(status & 0xFF)
