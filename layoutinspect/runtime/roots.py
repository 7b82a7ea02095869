"""The references in the frames of translated methods.

The translator says which variables hold them at each line. A collection reads those, and never writes to a frame: it
keeps the new values here and sets the method's global `moved`. After everything that can allocate or switch threads, a
method tests that global and fetches its variables.
"""

from collections.abc import Callable, Iterable
from types import FrameType
from typing import Any

from layoutinspect.heap.space import Visitor
from layoutinspect.runtime.frames import INFO, FrameInfo, calling_frame, python_frames
from layoutinspect.runtime.model import Method

MOVED = "moved"


class FrameRoots:
    def __init__(self, namespace: dict[str, Any], suspended: Callable[[], Iterable[FrameType]]) -> None:
        """Frames with other builtins than `namespace` are those of another JVM."""
        self._namespace, self._suspended = namespace, suspended
        self._waiting: dict[Method, dict[FrameType, dict[str, int]]] = {}
        """What frames have yet to fetch, the outermost first."""

    def visit(self, visit: Visitor) -> None:
        before, self._waiting = self._waiting, {}
        frames = (each for innermost in (None, *self._suspended()) for each in python_frames(innermost))
        for frame in reversed([each for each in frames if each.f_builtins is self._namespace]):
            info: FrameInfo = frame.f_globals[INFO]
            waiting = before.get(info.method, {}).get(frame)
            old = waiting or _read(frame, (*info.variables, *info.points[frame.f_lineno - 1][1]))
            new = {name: reference and visit(reference) for name, reference in old.items()}
            if waiting or new != old:
                self._waiting.setdefault(info.method, {})[frame] = new
                frame.f_globals[MOVED] = True

    def fetch(self, frame: FrameType | None = None) -> list[int]:
        """For the calling line, which assigns the variables that the translator noted for it."""
        frame = frame or calling_frame()
        info: FrameInfo = frame.f_globals[INFO]
        names, waiting = info.points[frame.f_lineno - 1][1], self._waiting.get(info.method, {})
        values = waiting.pop(frame, None) or _read(frame, names)
        while waiting and _has_ended(next(reversed(waiting))):  # it threw, or had nothing left to do but return
            waiting.popitem()
        frame.f_globals[MOVED] = bool(waiting)
        return [values[name] for name in names]


def _read(frame: FrameType, names: Iterable[str]) -> dict[str, int]:
    variables = frame.f_locals
    return {name: variables.get(name, 0) for name in names}


def _has_ended(frame: FrameType) -> bool:
    try:
        frame.clear()
    except RuntimeError:
        return False
    return True
