"""Runs many small jobs in parallel on a CPU."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import torch

_Job = TypeVar("_Job")
_Result = TypeVar("_Result")


def side_by_side(work: Callable[[_Job], _Result], jobs: Sequence[_Job]) -> list[_Result]:
    """Returns `work(job)` for each job, with torch's threads shared among the jobs.

    One short text is too little work to split over cores.
    """
    threads = torch.get_num_threads()
    workers = min(threads, len(jobs))
    if workers < 2:
        return list(map(work, jobs))

    def start() -> None:
        # A thread's first call takes the global number, which must not come after ours.
        torch.get_num_threads()
        torch.set_num_threads(threads // workers)

    pool = ThreadPoolExecutor(workers, initializer=start)
    try:
        return list(pool.map(work, jobs))
    finally:
        pool.shutdown(cancel_futures=True)
        torch.set_num_threads(threads)
