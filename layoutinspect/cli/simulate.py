from typing import Annotated

import typer

from layoutinspect.cli import options
from layoutinspect.cli.command import DOCUMENT_FORMATS, Call, command, new_app
from layoutinspect.cli.console import finish
from layoutinspect.render import simulate as render
from layoutinspect.simulation.simulate import simulate

app = new_app()


@command(app, (*DOCUMENT_FORMATS, "svg"), progress=("Simulating", 1000))
def simulate_(
    call: Call,
    targets: Annotated[list[str], typer.Argument(metavar="TARGET...", help="The classes and arrays to draw from.")],
    count: Annotated[int, typer.Option(help="How many objects to allocate.")] = 100_000,
    survival: Annotated[float, typer.Option(help="The chance that an object lives to the end.")] = 0.1,
    threads: Annotated[int, typer.Option(help="Simulated threads that share the work.")] = 1,
    seed: Annotated[int, typer.Option(help="Decides the classes, the survivors and the interleaving.")] = 0,
    vm: options.VMOption = None,
) -> None:
    """Run one workload under several policies, and compare them.

    Unless a VM has -Xmx, the heap is made small enough to be collected a few times.

    \b
    Examples:
      layoutinspect simulate HashMap.Node "byte[100]" --vm 17 --vm "17 +free-list" --vm "17 +handles"
      layoutinspect simulate String "int[20]" --count 500000 --threads 4 -o heap.svg
    """
    maps = call.format == "svg"
    results = simulate(
        targets, vm or (), count=count, survival=survival, threads=threads, seed=seed, maps=maps, **call.options
    )
    call.emit(
        lambda: render.document(results), json=lambda: render.as_json(results), svg=lambda: render.as_svg(results)
    )
    finish(results)
