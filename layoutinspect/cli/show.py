from typing import Annotated

import typer

from layoutinspect.cli import options
from layoutinspect.cli.command import DOCUMENT_FORMATS, Call, command, new_app
from layoutinspect.cli.console import finish
from layoutinspect.cli.project import whole_build, with_class_path
from layoutinspect.inspection.show import show
from layoutinspect.render import show as render

app = new_app()


@command(app, (*DOCUMENT_FORMATS, "svg"))
def show_(
    call: Call,
    targets: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[TARGET]...",
            help="A class or .java file, a class name, an array, an archive or a folder. "
            "[default: the build, after init]",
        ),
    ] = None,
    vm: options.VMOption = None,
    add: Annotated[
        list[str] | None, typer.Option(metavar="FIELD", help='Try one more field, such as "int mask".')
    ] = None,
    drop: Annotated[list[str] | None, typer.Option(metavar="NAME", help="Try without this field.")] = None,
    value: options.ValueOption = None,
    fold: Annotated[bool, typer.Option(help="Show a run of padding fields as one row.")] = True,
) -> None:
    """Show where every byte of an object goes.

    \b
    Examples:
      layoutinspect show target/classes/com/acme/Foo.class
      layoutinspect show HashMap.Node "int[10]" --vm 8 --vm "25 -XX:+UseCompactObjectHeaders"
      layoutinspect show com.acme.Foo -cp "lib/*" --add "int mask"
      layoutinspect show com.acme.Line -cp classes --value com.acme.Point
      layoutinspect show String -o string.svg
    """

    def picture() -> str:
        from layoutinspect.render.bytemap import as_svg

        return as_svg(results, fold)

    wanted, inputs = (
        (targets, with_class_path(targets, vm or (), call.options)) if targets else whole_build(call.options)
    )
    results = show(wanted, vm or (), add=add or (), drop=drop or (), **inputs | {"value": value or ()})
    call.emit(lambda: render.document(results, fold), json=lambda: render.as_json(results), svg=picture)
    finish(results)
