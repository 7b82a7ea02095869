from typing import Annotated

import typer

from layoutinspect.cli import options
from layoutinspect.cli.command import Call, command, new_app
from layoutinspect.render import marks as render
from layoutinspect.simulation.mark import decode_mark
from layoutinspect.vm.registry import Registry
from layoutinspect.vm.spec import resolve_vms

app = new_app()


@command(app, inputs=["plugins"], takes_any_word=True)
def mark_(
    call: Call,
    word: Annotated[list[str], typer.Argument(metavar="WORD", help="In hex, in decimal, or as bytes in memory order.")],
    vm: options.VMOption = None,
) -> None:
    """Decode a mark word copied from JOL or a debugger.

    \b
    Examples:
      layoutinspect mark 0x0000004617c26401 --vm 17
      layoutinspect mark "05 00 00 00 00 00 00 00" --vm 11
    """
    vms = resolve_vms(vm or (), Registry(call.options.get("plugins", ())))
    results = [(each, decode_mark(" ".join(word), each)) for each in vms]
    call.emit(lambda: render.document(results), json=lambda: render.as_json(results))
