"""What several subcommands share."""

import argparse
import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bertmasker_plugin.errors import InputError

if TYPE_CHECKING:
    from bertmasker_plugin.files.columns import Options

_QUIET = {"ALLENNLP_LOG_LEVEL": "WARNING", "TQDM_DISABLE": "1", "TRANSFORMERS_VERBOSITY": "error"}


def subcommand(subparsers: Any, name: str, summary: str) -> argparse.ArgumentParser:
    return subparsers.add_parser(name, help=summary, description=summary)


def add_model(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "model", type=Path, help="a model.tar.gz, the folder that holds it, or an export"
    )


def add_files(parser: argparse.ArgumentParser, *, labels: bool = True) -> None:
    parser.add_argument("files", type=Path, nargs="+", metavar="FILE", help="a file or a folder")
    group = parser.add_argument_group("reading", "A column is a name, or a number from 1.")
    group.add_argument(
        "--text-column", action="append", default=[], metavar="COLUMN", help="may be repeated"
    )
    group.add_argument("--domain-column", metavar="COLUMN", help="or `none`")
    group.add_argument("--encoding", help="such as cp1250; by default it is detected")
    if not labels:
        parser.set_defaults(label_column="none", label_map=[], drop_neutral=False)
        return
    group.add_argument("--label-column", metavar="COLUMN", help="or `none`")
    group.add_argument(
        "--label-map",
        action="append",
        default=[],
        type=_pair,
        metavar="VALUE=CLASS",
        help="what a label means, as in 2=positive; may be repeated",
    )
    group.add_argument("--drop-neutral", action="store_true", help="leave out the neutral rows")


def _pair(text: str) -> tuple[str, str]:
    value, equals, label = text.rpartition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"write VALUE=CLASS, as in 2=positive, not {text!r}")
    return value, label


def reading_options(args: argparse.Namespace) -> "Options":
    from bertmasker_plugin.files.columns import Options

    return Options(
        text_columns=args.text_column,
        label_column=args.label_column,
        domain_column=args.domain_column,
        label_map=dict(args.label_map),
        drop_neutral=args.drop_neutral,
        encoding=args.encoding,
    )


def add_output(parser: argparse.ArgumentParser, kinds: str) -> None:
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="OUT", help=kinds)
    parser.add_argument("--force", action="store_true", help="replace OUT if it exists")


def check_output(args: argparse.Namespace) -> None:
    if not args.output.exists():
        return
    if any(path.exists() and args.output.samefile(path) for path in (*args.files, args.model)):
        raise InputError(f"{args.output} is an input. Name another output.")
    if args.output.is_dir():
        raise InputError(f"{args.output} is a folder. Name a file.")
    if not args.force:
        raise InputError(f"{args.output} exists. Name another output, or add --force.")


def positive(text: str) -> int:
    if not text.isdecimal() or not 0 < int(text) < 2**31:
        raise argparse.ArgumentTypeError(f"give a whole number above 0, not {text!r}")
    return int(text)


@contextmanager
def quiet_libraries() -> Iterator[None]:
    """Their logs and bars would bury ours. They read these as they load."""
    unset = {name: value for name, value in _QUIET.items() if name not in os.environ}
    os.environ.update(unset)
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", category=FutureWarning)
            yield
    finally:
        for name in unset:
            del os.environ[name]


def say(line: str) -> None:
    from bertmasker_plugin.files.summary import printable

    print(printable(line), flush=True)
