"""`bertmasker export`: a model as ONNX, to run without torch."""

import argparse
import logging
import warnings
from pathlib import Path
from typing import Any

from bertmasker_plugin.commands import _options
from bertmasker_plugin.errors import InputError


def add_parser(subparsers: Any) -> None:
    parser = _options.subcommand(subparsers, "export", "Write a model as ONNX, fp32 and int8.")
    parser.add_argument("archive", type=Path, help="a model.tar.gz, or the folder that holds it")
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="DIR")
    parser.add_argument("--force", action="store_true", help="replace the export in DIR")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    from bertmasker_plugin.predictors import export_folder

    if export_folder.is_export(args.archive):
        raise InputError(f"{args.archive} is an export already. Give a model.tar.gz.")
    if args.output.exists() and not args.output.is_dir():
        raise InputError(f"{args.output} is a file. Name a folder.")
    if (args.output / "model.tar.gz").exists():
        raise InputError(f"{args.output} holds an archive. Give the export a folder of its own.")
    for name in export_folder.FILES:
        if (args.output / name).exists() and not args.force:
            raise InputError(f"{args.output / name} exists. Name another folder, or add --force.")

    # The exporter's warnings are about itself. What it wrote is checked against the archive.
    with _options.quiet_libraries(), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        logging.disable(logging.WARNING)
        try:
            from bertmasker_plugin.exporting.writing import export

            export(args.archive, args.output, _options.say)
        finally:
            logging.disable(logging.NOTSET)
    _options.say(f"Wrote {args.output}. Its fp32 graph agrees with the archive on sample texts.")
