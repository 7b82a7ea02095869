from pathlib import Path
from typing import Annotated, Any

import typer

from layoutinspect.cli import options
from layoutinspect.cli.command import DOCUMENT_FORMATS, Call, command, new_app
from layoutinspect.cli.console import finish
from layoutinspect.errors import InputError
from layoutinspect.render import simulate as render
from layoutinspect.simulation.simulate import simulate, simulate_replay

app = new_app()


@command(app, (*DOCUMENT_FORMATS, "svg"), progress=("Simulating", 1000))
def simulate_(
    call: Call,
    targets: Annotated[
        list[str] | None,
        typer.Argument(metavar="TARGET...", help="The classes and arrays to draw from; or the program's arguments."),
    ] = None,
    count: Annotated[int | None, typer.Option(help="How many objects to allocate.  [default: 100000]")] = None,
    survival: Annotated[
        float | None, typer.Option(help="The chance that an object lives to the end.  [default: 0.1]")
    ] = None,
    threads: Annotated[int | None, typer.Option(help="Simulated threads that share the work.  [default: 1]")] = None,
    seed: Annotated[
        int | None, typer.Option(help="Decides the classes, the survivors and the interleaving.  [default: 0]")
    ] = None,
    program: Annotated[
        str | None, typer.Option(metavar="CLASS", help="Run this class's main method, or this jar's, as the workload.")
    ] = None,
    record: Annotated[Path | None, typer.Option(metavar="FILE", help="Keep the workload as a trace.")] = None,
    replay: Annotated[Path | None, typer.Option(metavar="FILE", help="Take the workload from a trace.")] = None,
    max_steps: Annotated[int | None, typer.Option(min=1, help="Stop a program after so many steps.")] = None,
    vm: options.VMOption = None,
) -> None:
    """Run one workload under several policies, and compare them.

    The workload is a seeded mix of the targets, a Java program, or a trace of either. Unless a VM has -Xmx, the heap is
    made small enough to be collected a few times.

    \b
    Examples:
      layoutinspect simulate HashMap.Node "byte[100]" --vm 17 --vm "17 +free-list" --vm "17 +handles"
      layoutinspect simulate --program com.acme.Main 1000 -cp target/classes --record main.trace
      layoutinspect simulate --replay main.trace --vm "17 +semispace" --vm "17 +generational" -o heap.svg
    """
    seeded = _given(count=count, survival=survival, threads=threads, seed=seed)
    if replay:
        _refuse_beside(
            "--replay", **seeded, program=program, record=record, max_steps=max_steps, TARGET=targets or None
        )
    elif program is not None:
        _refuse_beside("--program", **seeded)
    elif not targets:
        raise InputError("name the classes to allocate, or give --program or --replay")
    else:
        _refuse_beside("a seeded workload", max_steps=max_steps)
    if record and call.output and record.resolve() == call.output.resolve():
        raise InputError(f"{record}: it is named for two outputs, and one would be lost")

    shared: dict[str, Any] = {"vm": vm or (), "maps": call.format in ("svg", "html"), **call.options}
    if replay:
        results = simulate_replay(replay, **shared)
    elif program is not None:
        from layoutinspect.simulation.program import simulate_program

        results = simulate_program(program, targets or (), record=record, **_given(max_steps=max_steps), **shared)
    else:
        results = simulate(targets or (), record=record, **seeded, **shared)
    call.emit(
        lambda: render.document(results), json=lambda: render.as_json(results), svg=lambda: render.as_svg(results)
    )
    finish(results)


def _given(**values: object) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


def _refuse_beside(workload: str, **others: object) -> None:
    for name in _given(**others):
        option = name if name.isupper() else f"--{name.replace('_', '-')}"
        raise InputError(f"{option} does not go with {workload}")
