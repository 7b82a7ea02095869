"""Every failure that a user can cause. Each message stands alone: it names the input and the cause."""

from collections.abc import Sequence


class LayoutInspectError(Exception):
    """The root of all expected errors."""

    stack: Sequence[str] = ()
    """If Java code was running: its frames from the innermost out, with any causes, as lines of a stack trace."""


class InputError(LayoutInspectError):
    """A file, a name or an argument cannot be used."""


class ClassFormatError(InputError):
    """Bytes are not a well-formed class file."""


class ClassNotFoundError(InputError):
    """No class has the name that was asked for."""


class UnresolvedError(InputError):
    """A class cannot be laid out because one of its superclasses is missing."""

    def __init__(self, name: str, missing: str) -> None:
        super().__init__(name, missing)
        self.name = name
        self.missing = missing

    def __str__(self) -> str:
        return f"{self.name}: its superclass {self.missing} is not on the class path"


class HeapError(LayoutInspectError):
    """The simulated heap refuses what a JVM would refuse."""

    def __init__(self, java_name: str, detail: str) -> None:
        super().__init__(java_name, detail)
        self.java_name = java_name
        self.detail = detail

    def __str__(self) -> str:
        return f"{self.java_name}: {self.detail}"


class VMError(LayoutInspectError):
    """A `--vm` text does not describe a VM that can exist."""


class PluginError(LayoutInspectError):
    """A plugin failed to load, or broke its contract."""


def some_of(names: Sequence[str], most: int = 1) -> str:
    """For a message: `a, b and 5 more`."""
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")
