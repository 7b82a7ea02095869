from typing import Annotated, Literal

import typer

from layoutinspect.analysis.show import show
from layoutinspect.cli import options
from layoutinspect.cli.console import emit, finish, progress_bar
from layoutinspect.render import show as render

Format = Literal["text", "json", "markdown", "svg"]

app = options.command_app()


@app.command()
def command(
    targets: Annotated[
        list[str],
        typer.Argument(metavar="TARGET...", help="A class file, a class name, an array, an archive or a folder."),
    ],
    vm: options.VMOption = None,
    add: Annotated[
        list[str] | None, typer.Option(metavar="FIELD", help='Try one more field, such as "int mask".')
    ] = None,
    drop: Annotated[list[str] | None, typer.Option(metavar="NAME", help="Try without this field.")] = None,
    fold: Annotated[bool, typer.Option(help="Show a run of padding fields as one row.")] = True,
    classpath: options.ClasspathOption = None,
    java_home: options.JavaHomeOption = None,
    plugin: options.PluginOption = None,
    format: Annotated[Format | None, options.FORMAT] = None,
    output: options.OutputOption = None,
) -> None:
    """Show where every byte of an object goes.

    \b
    Examples:
      layoutinspect show target/classes/com/acme/Foo.class
      layoutinspect show HashMap.Node "int[10]" --vm 8 --vm "25 -XX:+UseCompactObjectHeaders"
      layoutinspect show com.acme.Foo -cp "lib/*" --add "int mask"
      layoutinspect show String -o string.svg
    """
    with progress_bar() as progress:
        results = show(
            targets,
            vm or (),
            add=add or (),
            drop=drop or (),
            classpath=classpath or (),
            java_home=java_home,
            plugins=plugin or (),
            progress=progress,
        )
    match options.choose_format(format, output, Format):
        case "json":
            emit(render.as_json(results), output)
        case "svg":
            from layoutinspect.render.bytemap import as_svg

            emit(as_svg(results, fold).encode(), output)
        case "markdown":
            emit(render.as_markdown(results, fold).encode(), output)
        case "text":
            emit(render.as_text(results, fold), output)
    finish(results)
