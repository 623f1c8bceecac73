"""The `bertmasker` command. Each subcommand has a file with `add_parser` and `run`."""

import argparse
import sys
from collections.abc import Sequence

from bertmasker_plugin import __version__
from bertmasker_plugin.commands import configs, inspect
from bertmasker_plugin.errors import InputError


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="bertmasker", description="Multi-domain sentiment classification with BertMasker."
    )
    parser.add_argument("--version", action="version", version=__version__)
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")
    for command in (inspect, configs):
        command.add_parser(subparsers)
    args = parser.parse_args(argv)
    try:
        args.run(args)
    except (InputError, ModuleNotFoundError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    return 0
