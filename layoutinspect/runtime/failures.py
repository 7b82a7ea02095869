"""The ways in which Java code ends other than by returning."""

from layoutinspect.errors import LayoutInspectError


class Exited(Exception):
    def __init__(self, status: int) -> None:
        self.status = status


class ExecutionError(LayoutInspectError):
    """Java code did not finish."""


class JavaError(ExecutionError):
    """An exception that the Java code did not catch."""

    def __init__(self, java_name: str, text: str) -> None:
        super().__init__(text)
        self.java_name = java_name


class UnsupportedError(ExecutionError):
    """The code needs something that the interpreter does not have, or must not give."""


class LimitError(ExecutionError):
    """The code ran for more steps than allowed."""


class DeadlockError(ExecutionError):
    """No thread can go on. `stack` says who waits for whom."""


class NeedsJdkError(UnsupportedError):
    def __init__(self, what: str) -> None:
        super().__init__(
            f"{what} is JDK code, and no JDK was found: install one (8 or later), and set JAVA_HOME or --java-home"
        )
