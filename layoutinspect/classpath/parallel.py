"""Work on many classes, on all cores where that pays."""

import gc
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache, partial
from typing import Any, NamedTuple, TypeVar

from layoutinspect.classfile.shape import ClassShape
from layoutinspect.classpath.source import Source
from layoutinspect.errors import LayoutInspectError

Progress = Callable[[int, int], None]
"""Called with the amount of work done and the total."""

_BATCH_SIZE = 250
_WORTH_WORKERS = {"fork": 1500, "spawn": 8000}  # classes; below this, starting processes costs more than it saves
_MAX_WORKERS = 8

T = TypeVar("T")
R = TypeVar("R")

_job: Callable[[Any], Any]
"""In a worker: what it does with each task."""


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
    results: Iterator[list[ClassShape | str]] = (_parse(sources[batch.source], batch) for batch in batches)
    if method:  # only a fork shares the open archives
        openers = [partial(sources.__getitem__, at) if method == "fork" else s.opener() for at, s in enumerate(sources)]
        results = _in_workers(partial(_parse_in_worker, openers), batches, _worker_count(), method)
    for batch, shapes in zip(batches, results, strict=True):
        sources[batch.source].parsed.update(zip(batch.entries, shapes, strict=True))
        done += len(batch.entries)
        if progress:
            progress(done, total)


def map_in_forks(job: Callable[[T], R], tasks: Sequence[T], classes: int, most_workers: int) -> Iterator[R]:
    """For a job that needs all that this process has read. It runs here if a fork is unsafe or would not pay."""
    if _start_method(classes, may_spawn=False):
        return _in_workers(job, tasks, min(_worker_count(), most_workers), "fork")
    return map(job, tasks)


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


def _in_workers(job: Callable[[T], R], tasks: Sequence[T], workers: int, method: str) -> Iterator[R]:
    from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
    from multiprocessing import get_context

    pool = ProcessPoolExecutor(workers, get_context(method), initializer=_start_worker, initargs=(job,))
    try:
        yield from pool.map(_run_job, tasks)
    except BrokenExecutor:
        raise LayoutInspectError("a worker process was killed; is the machine out of memory?") from None
    finally:
        pool.shutdown(cancel_futures=True)


def _start_worker(job: Callable[[Any], Any]) -> None:
    global _job
    _job = job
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


def _run_job(task: object) -> Any:
    return _job(task)


@lru_cache(maxsize=1)
def _opened(opener: Callable[[], Source]) -> Source:
    return opener()


def _parse_in_worker(openers: Sequence[Callable[[], Source]], batch: _Batch) -> list[ClassShape | str]:
    source = _opened(openers[batch.source])
    shapes = _parse(source, batch)
    source.parsed.clear()
    return shapes
