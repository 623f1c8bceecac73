"""Shows how far a long job has come."""

import sys
from typing import Any

from tqdm import tqdm

from bertmasker_plugin.terminal import break_silence

_SECONDS_ON_A_TERMINAL, _SECONDS_IN_A_LOG = 0.5, 4


class Progress(tqdm):
    """One line that says how far a long job has come, and how long it will take.

    Args:
        what: What is counted, such as "Rows".
        total: How many there are.
        done: How many of them were done before.
    """

    def __init__(self, what: str, total: int, *, done: int = 0) -> None:
        self._live = sys.stderr.isatty()
        pause = _SECONDS_ON_A_TERMINAL if self._live else _SECONDS_IN_A_LOG
        super().__init__(
            desc=what,
            total=total,
            initial=done,
            bar_format="{desc}: {n:,} of {total:,}, about {remaining} left",
            mininterval=pause,
            miniters=1,
            smoothing=0,
        )

    def advance(self, count: int = 1) -> None:
        self.update(count)
        if self.n >= self.total:
            self.bar_format = "{desc}: {n:,} of {total:,}, took {elapsed}"
            self.close()

    def display(self, *args: Any, **kwargs: Any) -> None:
        """Shows nothing before there is a pace to tell, and whole lines in a log."""
        if self.n <= self.initial:
            return
        break_silence()
        if self._live:
            super().display(*args, **kwargs)
        else:
            # `close` ends the last line.
            print(self, end="" if self.disable else "\n", file=self.fp)
