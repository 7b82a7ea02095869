"""Parsing many class files ahead of their use, on all cores where that pays."""

import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence

import msgspec

from layoutinspect.classfile.shape import ClassShape
from layoutinspect.classpath.source import Source
from layoutinspect.errors import LayoutInspectError

Progress = Callable[[int, int], None]
"""Called with the amount of work done and the total."""

Batch = tuple[Source, list[str]]

_BATCH_SIZE = 500
_WORTH_WORKERS = 4000  # classes; below this, starting processes costs more than it saves
_MAX_WORKERS = 8

_inherited: Sequence[Batch] = ()


def parse_all(sources: Sequence[Source], release: int, progress: Progress | None = None) -> None:
    batches = []
    for source in sources:
        entries = [entry for entry in source.entries(release).values() if entry not in source.parsed]
        batches += [(source, entries[at : at + _BATCH_SIZE]) for at in range(0, len(entries), _BATCH_SIZE)]
    total = sum(len(entries) for _, entries in batches)
    workers = _worker_count() if total >= _WORTH_WORKERS else 1
    done = 0
    results = _in_workers(batches, workers) if workers > 1 else map(_parse, batches)
    for (source, entries), shapes in zip(batches, results, strict=True):
        source.parsed.update(zip(entries, shapes, strict=True))
        done += len(entries)
        if progress:
            progress(done, total)


def _worker_count() -> int:
    # Only a fork shares the open archives. A spawned worker would also run the caller's script again.
    if sys.platform != "linux" or threading.active_count() > 1:
        return 1
    import multiprocessing

    return 1 if multiprocessing.current_process().daemon else min(len(os.sched_getaffinity(0)), _MAX_WORKERS)


def _parse(batch: Batch) -> list[ClassShape | str]:
    source, entries = batch
    return source.shapes(entries)


def _in_workers(batches: Sequence[Batch], workers: int) -> Iterator[list[ClassShape | str]]:
    from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
    from multiprocessing import get_context

    decode = msgspec.msgpack.Decoder(list[ClassShape | str]).decode
    pool = ProcessPoolExecutor(workers, get_context("fork"), initializer=_start_worker, initargs=(batches,))
    try:
        yield from map(decode, pool.map(_parse_inherited, range(len(batches))))
    except BrokenExecutor:
        raise LayoutInspectError("a worker process was killed; is the machine out of memory?") from None
    finally:
        pool.shutdown(cancel_futures=True)


def _start_worker(batches: Sequence[Batch]) -> None:
    global _inherited
    _inherited = batches
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent to handle
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    """However the parent ends. A worker that lived on would hold its pipes open."""
    from multiprocessing import parent_process

    if parent := parent_process():
        parent.join()
        os._exit(1)


def _parse_inherited(index: int) -> bytes:
    source = _inherited[index][0]
    packed = msgspec.msgpack.encode(_parse(_inherited[index]))
    source.parsed.clear()
    return packed
