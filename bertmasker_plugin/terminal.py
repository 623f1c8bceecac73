"""One line that says how far a long job has come, and how long it will take."""

import sys
import time

_SECONDS_ON_A_TERMINAL, _SECONDS_IN_A_LOG = 0.5, 30


class Progress:
    def __init__(self, what: str, total: int, *, done: int = 0) -> None:
        self._what, self._total, self._done, self._first = what, total, done, done
        self._start = self._shown = time.monotonic()
        self._live = sys.stderr.isatty()

    def advance(self, count: int = 1) -> None:
        self._done += count
        now, finished = time.monotonic(), self._done >= self._total
        pause = _SECONDS_ON_A_TERMINAL if self._live else _SECONDS_IN_A_LOG
        if now - self._shown < pause and not finished:
            return
        self._shown, spent = now, now - self._start
        left = spent * (self._total - self._done) / (self._done - self._first)
        timing = f"took {_clock(spent)}" if finished else f"about {_clock(left)} left"
        line = f"{self._what}: {self._done:,} of {self._total:,}, {timing}"
        print(f"{line:<70}", end="\r" if self._live and not finished else "\n", file=sys.stderr)


def _clock(seconds: float) -> str:
    return f"{seconds:.0f} s" if seconds < 90 else f"{seconds / 60:.0f} min"
