"""What the commands print, and what they keep the libraries from printing."""

import logging
import os
import re
import sys
import threading
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

_QUIET = {
    "HF_HUB_DISABLE_PROGRESS_BARS": "1",
    "HF_HUB_VERBOSITY": "error",
    "TRANSFORMERS_VERBOSITY": "error",
}
_SILENT_SECONDS = 5
_spoke = threading.Event()


def printable(line: str) -> str:
    """Blanks the control characters of `line`, so that a review cannot steer the terminal."""
    return re.sub(r"[\0-\x1f\x7f-\x9f\ud800-\udfff]", " ", line)


def say(line: str) -> None:
    print(printable(line), flush=True)
    break_silence()


def break_silence() -> None:
    """Notes that the user has just been shown something."""
    _spoke.set()


@contextmanager
def signs_of_life() -> Iterator[None]:
    """Says that the work goes on, whenever nothing else has been shown for a few seconds."""
    start, ended = time.monotonic(), False

    def watch() -> None:
        while not ended:
            if not _spoke.wait(_SILENT_SECONDS):
                minutes, seconds = divmod(round(time.monotonic() - start), 60)
                line = f"Working, {minutes}:{seconds:02}"
                # On a terminal, the next line takes its place.
                sys.stderr.write(f"\r\x1b[K{line}\r" if sys.stderr.isatty() else f"{line}\n")
                sys.stderr.flush()
            _spoke.clear()

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield
    finally:
        ended = True
        break_silence()


@contextmanager
def quiet_libraries() -> Iterator[None]:
    """Turns off the logs and bars of the libraries that are imported meanwhile."""
    unset = {name: value for name, value in _QUIET.items() if name not in os.environ}
    os.environ.update(unset)
    allennlp = logging.getLogger("allennlp")
    level = allennlp.level
    allennlp.setLevel(logging.ERROR)
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", category=FutureWarning)
            yield
    finally:
        allennlp.setLevel(level)
        for name in unset:
            del os.environ[name]
