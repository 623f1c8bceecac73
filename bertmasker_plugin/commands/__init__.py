"""The `bertmasker` command. Each subcommand has a file with `add_parser` and `run`."""

import argparse
import io
import sys
from collections.abc import Sequence

from bertmasker_plugin import __version__
from bertmasker_plugin.commands import (
    configs,
    experiment,
    export,
    fit,
    inspect,
    predict,
    report,
    serve,
)
from bertmasker_plugin.errors import InputError


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="bertmasker", description="Multi-domain sentiment classification with BertMasker."
    )
    parser.add_argument("--version", action="version", version=__version__)
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")
    for command in (inspect, fit, predict, report, serve, export, experiment, configs):
        command.add_parser(subparsers)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    args = _parser().parse_args(argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A terminal's code page may lack a review's characters.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        args.run(args)
    except (InputError, ModuleNotFoundError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    except BrokenPipeError:
        return 1
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        print(
            f"error: {place}{error.strerror or error}. Check the path and the disk.",
            file=sys.stderr,
        )
        return 1
    except KeyboardInterrupt:
        hint = " Add --recover to the same command to go on." if "recover" in args else ""
        print(f"\nInterrupted.{hint}", file=sys.stderr)
        return 130
    return 0
