"""The events of a run, one to a line."""

from layoutinspect.render.words import printable
from layoutinspect.runtime.tracing import Event


def event_line(event: Event) -> str:
    """What happens during an initialiser is indented below it."""
    subject = ": ".join(filter(None, (event.name, event.detail)))
    return printable(f"{'  ' * min(event.depth, 20)}[{event.kind}] {subject}")
