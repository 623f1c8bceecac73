"""What the commands print, and what they keep the libraries from printing."""

import os
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

_QUIET = {"HF_HUB_DISABLE_PROGRESS_BARS": "1", "TRANSFORMERS_VERBOSITY": "error"}


def printable(line: str) -> str:
    """Blanks the control characters of `line`, so that a review cannot steer the terminal."""
    return re.sub(r"[\0-\x1f\x7f-\x9f\ud800-\udfff]", " ", line)


def say(line: str) -> None:
    print(printable(line), flush=True)


@contextmanager
def quiet_libraries() -> Iterator[None]:
    """Turns off the logs and bars of the libraries that are imported meanwhile."""
    unset = {name: value for name, value in _QUIET.items() if name not in os.environ}
    os.environ.update(unset)
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", category=FutureWarning)
            yield
    finally:
        for name in unset:
            del os.environ[name]
