"""Parsing many class files ahead of their use, on all cores where that pays."""

import gc
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache, partial
from typing import NamedTuple

from layoutinspect.classfile.shape import ClassShape
from layoutinspect.classpath.source import Source
from layoutinspect.errors import LayoutInspectError

Progress = Callable[[int, int], None]
"""Called with the amount of work done and the total."""

_BATCH_SIZE = 250
_WORTH_WORKERS = {"fork": 1500, "spawn": 8000}  # classes; below this, starting processes costs more than it saves
_MAX_WORKERS = 8

_openers: Sequence[Callable[[], Source]] = ()
"""In a worker: one for each source."""


class _Batch(NamedTuple):
    source: int
    entries: list[str]
    lambdas: bool


def parse_all(sources: Sequence[Source], release: int, progress: Progress | None = None, spawn: bool = False) -> None:
    """`spawn` allows workers where they cannot be forked. Each of those imports the caller's script again."""
    batches = []
    for number, source in enumerate(sources):
        entries = [entry for entry in source.entries(release).values() if entry not in source.parsed]
        for at in range(0, len(entries), _BATCH_SIZE):
            batches.append(_Batch(number, entries[at : at + _BATCH_SIZE], source.reads_lambdas))
    total, done = sum(len(batch.entries) for batch in batches), 0
    method = _start_method(total, spawn)
    results = _in_workers(sources, batches, method) if method else (_parse(sources[b.source], b) for b in batches)
    for batch, shapes in zip(batches, results, strict=True):
        sources[batch.source].parsed.update(zip(batch.entries, shapes, strict=True))
        done += len(batch.entries)
        if progress:
            progress(done, total)


def _worker_count() -> int:
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count()
    return min(cores or 1, _MAX_WORKERS)


def _start_method(classes: int, may_spawn: bool) -> str | None:
    """None if there are to be no workers."""
    if classes < _WORTH_WORKERS["fork"] or _worker_count() == 1:
        return None
    import multiprocessing

    if multiprocessing.current_process().daemon:
        return None
    is_safe = sys.platform == "linux" and threading.active_count() == 1
    if is_safe and multiprocessing.get_start_method(allow_none=True) != "spawn":
        return "fork"
    return "spawn" if may_spawn and classes >= _WORTH_WORKERS["spawn"] else None


def _parse(source: Source, batch: _Batch) -> list[ClassShape | str]:
    source.reads_lambdas = batch.lambdas
    return source.shapes(batch.entries)


def _in_workers(sources: Sequence[Source], batches: Sequence[_Batch], method: str) -> Iterator[list[ClassShape | str]]:
    from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
    from multiprocessing import get_context

    # Only a fork shares the open archives.
    openers = [
        partial(sources.__getitem__, at) if method == "fork" else each.opener() for at, each in enumerate(sources)
    ]
    pool = ProcessPoolExecutor(_worker_count(), get_context(method), initializer=_start_worker, initargs=(openers,))
    try:
        yield from pool.map(_parse_in_worker, batches)
    except BrokenExecutor:
        raise LayoutInspectError("a worker process was killed; is the machine out of memory?") from None
    finally:
        pool.shutdown(cancel_futures=True)


def _start_worker(openers: Sequence[Callable[[], Source]]) -> None:
    global _openers
    _openers = openers
    gc.freeze()  # a collection would write to, and so copy, all the parent's pages
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent to handle
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    """However the parent ends. A worker that lived on would hold its pipes open."""
    from multiprocessing import parent_process

    if parent := parent_process():
        parent.join()
        os._exit(1)


@lru_cache(maxsize=1)
def _opened(source: int) -> Source:
    return _openers[source]()


def _parse_in_worker(batch: _Batch) -> list[ClassShape | str]:
    source = _opened(batch.source)
    shapes = _parse(source, batch)
    source.parsed.clear()
    return shapes
