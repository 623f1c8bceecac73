"""`bertmasker samples`: copies the sample reviews out of the package."""

import argparse
from importlib.resources import files
from pathlib import Path
from typing import Any

from bertmasker_plugin.commands import _options
from bertmasker_plugin.commands.configs import add_copy_options, copy_out


def add_parser(subparsers: Any) -> None:
    summary = "Write model-written sample reviews into a folder, to try the other commands on."
    parser = _options.subcommand(subparsers, "samples", summary)
    add_copy_options(parser, Path("samples"))
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    copy_out(Path(str(files("bertmasker_plugin.data"))) / "samples", "*.csv", args)
