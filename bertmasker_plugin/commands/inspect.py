"""`bertmasker inspect`: shows what is understood of users' files."""

import argparse
import json
from typing import Any

from bertmasker_plugin.commands import _options


def add_parser(subparsers: Any) -> None:
    parser = _options.subcommand(subparsers, "inspect", "Show how files of reviews are read.")
    _options.add_files(parser)
    parser.add_argument("--json", action="store_true", help="print JSON")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    from bertmasker_plugin.files.review_files import open_reviews
    from bertmasker_plugin.files.summary import as_text, summarise

    with open_reviews(args.files, _options.reading_options(args)) as files:
        summary = summarise(files)
    print(json.dumps(summary, indent=1) if args.json else as_text(summary, files.notes.as_lines()))
