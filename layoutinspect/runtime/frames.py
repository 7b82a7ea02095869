"""Java frames are Python frames. This reads them."""

import inspect
from collections.abc import Iterator, Sequence
from types import FrameType
from typing import NamedTuple

from layoutinspect.classfile.code import source_file
from layoutinspect.runtime.model import Body, Method

INFO = "__java__"
"""The global of a translated method that holds its FrameInfo."""
RESOLVE = "resolve"
"""And the one that links a site by its number."""


class FrameInfo(NamedTuple):
    method: Method
    body: Body
    variables: Sequence[str]
    """The local variables that hold references."""
    points: Sequence[tuple[int, Sequence[str]]]
    """For each line of the translation: its instruction, and any further variables whose references outlive it."""

    def bci(self, line: int | None) -> int:
        return self.points[(line or 1) - 1][0]


class JavaFrame(NamedTuple):
    info: FrameInfo
    bci: int

    @property
    def file(self) -> str | None:
        file = self.info.method.owner.file
        return source_file(file) if file else None

    @property
    def line(self) -> int | None:
        return self.info.body.line(self.bci)

    def __str__(self) -> str:
        return (
            f"{self.info.method}({self.file or 'Unknown Source'}{f':{self.line}' if self.file and self.line else ''})"
        )


def java_frames() -> Iterator[JavaFrame]:
    """From the innermost out. As in Java, those of lambda classes are hidden."""
    for frame in python_frames():
        info = frame.f_globals.get(INFO)
        if info and not info.method.owner.is_hidden:
            yield JavaFrame(info, info.bci(frame.f_lineno))


def frames_unwound_by(error: BaseException) -> list[JavaFrame]:
    frames, entry = [], error.__traceback__
    while entry:
        if (info := entry.tb_frame.f_globals.get(INFO)) and not info.method.owner.is_hidden:
            frames.append(JavaFrame(info, info.bci(entry.tb_lineno)))
        entry = entry.tb_next
    return frames[::-1]


def python_frames() -> Iterator[FrameType]:
    frame = inspect.currentframe()
    while frame and (frame := frame.f_back):
        yield frame


def calling_frame() -> FrameType:
    """Of the function that asks."""
    here = inspect.currentframe()
    asking, here = here and here.f_back, None  # a frame that refers to itself would outlive the call
    assert asking and asking.f_back
    return asking.f_back
