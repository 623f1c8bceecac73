"""`bertmasker_plugin.fit`. The command's parser reads the keywords, so the two cannot differ."""

import argparse
import logging
import os
import re
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, NoReturn
from unittest.mock import patch

# Before the command can turn its bars off, which would hold for the caller's own too.
import tqdm  # noqa: F401

from bertmasker_plugin.commands import fit as command
from bertmasker_plugin.errors import InputError
from bertmasker_plugin.files.formats.data_frames import read_frame
from bertmasker_plugin.files.table import Table


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(message)


def fit(data: Any, output: str | os.PathLike[str], options: Mapping[str, Any]) -> None:
    subparsers = _Parser().add_subparsers()
    command.add_parser(subparsers)
    parser = subparsers.choices["fit"]
    known = {
        own.dest: own for own in parser._actions if own.dest not in ("help", "files", "output")
    }
    for name in options.keys() - known.keys():
        raise TypeError(f"fit has no option {name!r}. It has {', '.join(sorted(known))}.")
    flags = [own for name, value in options.items() for own in _flags(known[name], value)]
    try:
        args = parser.parse_args(["data", f"--output={Path(output).expanduser()}", *flags])
        args.files = _inputs(data)
        with _leaving_no_trace():
            command.run(args)
    except InputError as error:
        names = {
            own.option_strings[0]: name + "=True" * (own.nargs == 0) for name, own in known.items()
        }
        raise InputError(
            re.sub(r"--[a-z-]+", lambda own: names.get(own[0], own[0]), str(error))
        ) from None


def _flags(action: argparse.Action, value: Any) -> list[str]:
    flag = action.option_strings[0]
    if value is None or action.nargs == 0:
        return [flag] if value else []
    if isinstance(value, Mapping):
        return [f"{flag}={key}={own}" for key, own in value.items()]
    if action.dest == "label_scale" and isinstance(value, list | tuple):
        return [f"{flag}={'-'.join(map(str, value))}"]
    if action.dest == "start_from" and isinstance(value, str | os.PathLike):
        return [f"{flag}={Path(value).expanduser()}"]
    if isinstance(value, list | tuple) and not isinstance(action.default, list):
        raise InputError(f"{flag} takes one value, not {value!r:.60}.")
    return [f"{flag}={own}" for own in (value if isinstance(value, list | tuple) else [value])]


def _inputs(data: Any) -> list[Path | Table]:
    several = isinstance(data, list | tuple | Iterator)
    found: list[Path | Table] = []
    for number, own in enumerate(data if several else [data], start=1):
        if isinstance(own, str | os.PathLike):
            found.append(Path(own).expanduser())
        elif hasattr(own, "iloc"):
            found.append(read_frame(own, f"DataFrame {number}" if several else "the DataFrame"))
        else:
            raise InputError(
                f"fit takes DataFrames and paths, not a {type(own).__name__}. "
                "Write fit(pandas.DataFrame(rows), folder)."
            )
    return found


@contextmanager
def _leaving_no_trace() -> Iterator[None]:
    """AllenNLP's training takes over the logging of the whole process."""
    from bertmasker_plugin._compat import needs_allennlp  # noqa: F401

    # isort: split
    from allennlp.common import Tqdm

    root = logging.getLogger()
    handlers, level, hook = root.handlers[:], root.level, sys.excepthook
    try:
        with patch.object(Tqdm, "tqdm", partial(Tqdm.tqdm, disable=True)):
            yield
    finally:
        for handler in set(root.handlers) - set(handlers):
            handler.close()
        root.handlers[:], sys.excepthook = handlers, hook
        root.setLevel(level)
