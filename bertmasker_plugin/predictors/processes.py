"""Spreads a student's work over processes, since most of it is Python's."""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from bertmasker_plugin.predictors.exported import Export, cores
from bertmasker_plugin.predictors.predicting import Predicting

_Job = TypeVar("_Job")
_Result = TypeVar("_Result")
_opened = cache(Export)


def in_order(
    model: Predicting, work: Callable[[Predicting, _Job], _Result], jobs: Iterable[_Job], count: int
) -> Iterator[_Result]:
    """`work` for each of `count` jobs, of which only a few are held at a time."""
    workers = min(cores(), count)
    if not (isinstance(model, Export) and model._is_distilled and workers > 1):
        yield from (work(model, job) for job in jobs)
        return
    pool, waiting = ProcessPoolExecutor(workers, initializer=_start), deque[Future[_Result]]()
    try:
        for job in jobs:
            waiting.append(pool.submit(_run, model._path, work, job))
            if len(waiting) > 2 * workers:
                yield waiting.popleft().result()
        yield from (own.result() for own in waiting)
    finally:
        pool.shutdown(cancel_futures=True)


def _run(path: Path, work: Callable[[Predicting, Any], _Result], job: Any) -> _Result:
    return work(_opened(path), job)


def _start() -> None:
    """The parent answers Ctrl-C, and a worker does not outlive it."""

    def end_with(parent: Any) -> None:
        parent.join()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=end_with, args=[multiprocessing.parent_process()], daemon=True).start()
