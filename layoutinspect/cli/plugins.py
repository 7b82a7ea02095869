import typer

from layoutinspect.cli.command import Call, command, new_app
from layoutinspect.cli.console import DONE, FAILED, say
from layoutinspect.render import plugins as render
from layoutinspect.vm.registry import Registry

app = new_app()


@command(app, inputs=["plugins"])
def plugins_(call: Call) -> None:
    """List the installed VMs and policies, and where each came from.

    \b
    Example:
      layoutinspect plugins
    """
    registry = Registry(call.options.get("plugins", ()))
    call.emit(lambda: render.document(registry), json=lambda: render.as_json(registry))
    for broken in registry.broken:
        say("error", str(broken))
    raise typer.Exit(FAILED if registry.broken else DONE)
