"""What the commands print, and what they keep the libraries from printing."""

import os
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

_QUIET = {"HF_HUB_DISABLE_PROGRESS_BARS": "1", "TRANSFORMERS_VERBOSITY": "error"}


def say(line: str) -> None:
    """Prints a line, in which a user's text cannot steer the terminal."""
    print(re.sub(r"[\0-\x1f\x7f-\x9f\ud800-\udfff]", " ", line), flush=True)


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
