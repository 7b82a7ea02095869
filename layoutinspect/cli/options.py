"""Arguments and options that several commands declare."""

from typing import Annotated

import typer

VMOption = Annotated[
    list[str] | None,
    typer.Option(
        "--vm",
        metavar="VM",
        show_default=False,
        autocompletion=lambda: ["8", "11", "17", "21", "25", "all", "openj9"],
        help='A release with JVM flags and +policies, such as 8, "17 -Xmx40g" or all. Repeatable. [default: 25]',
    ),
]
PathsArgument = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="[PATH]...",
        help="Folders, archives, class files, .java files or a Java home. [default: the build, after init]",
    ),
]
TargetsArgument = Annotated[
    list[str],
    typer.Argument(metavar="TARGET...", help="A class or .java file, a class name, an array, an archive or a folder."),
]
IncludeOption = Annotated[
    list[str] | None, typer.Option(metavar="GLOB", help='Only these classes, such as "com.acme.*". Repeatable.')
]
ExcludeOption = Annotated[list[str] | None, typer.Option(metavar="GLOB", help="Not these classes. Repeatable.")]
ValueOption = Annotated[
    list[str] | None,
    typer.Option(
        metavar="GLOB",
        help='As if these classes were declared value. Repeatable. The default VM is then "28 --enable-preview".',
    ),
]
OneVMOption = Annotated[
    str, typer.Option("--vm", metavar="VM", show_default=False, help="A release with JVM flags and +policies.")
]
SeedOption = Annotated[int, typer.Option(help="Decides the order in which the code's threads take turns.")]
MaxStepsOption = Annotated[int, typer.Option(min=1, help="Stop after so many calls and loop iterations.")]
JavaArguments = Annotated[
    list[str] | None,
    typer.Argument(metavar="[ARG]...", help="Numbers, true, false, null or text, as the parameters need."),
]


def java_arguments(arguments: list[str] | None) -> list[str]:
    """A misspelt option would otherwise pass for an argument."""
    for argument in arguments or ():
        if argument.startswith("--"):
            raise typer.BadParameter(f"no such option: {argument}")
    return arguments or []
