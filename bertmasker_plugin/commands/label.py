"""`bertmasker label`: a page that shows one review at a time, and saves each answer."""

import argparse
import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bertmasker_plugin.commands import _options
from bertmasker_plugin.commands.serve import run_server
from bertmasker_plugin.errors import InputError

if TYPE_CHECKING:
    from bertmasker_plugin.text.reviews import Review

_MOST_OFFERED, _MOST_CLASSES = 20_000, 9


def add_parser(subparsers: Any) -> None:
    parser = _options.subcommand(subparsers, "label", "Label reviews in the browser, a key each.")
    _options.add_files(parser)
    parser.add_argument(
        "-o", "--output", type=Path, required=True, metavar="LABELS", help="a .csv file"
    )
    parser.add_argument("--model", type=Path, help="shows how accurate it is on your labels")
    parser.add_argument(
        "--classes",
        type=lambda text: text.split(","),
        metavar="A,B",
        help="default: negative and positive, or the model's, and any that the files have",
    )
    parser.add_argument("--port", type=int, default=8001, help="default: %(default)s")
    parser.add_argument("--no-browser", action="store_true", help="only print the page's address")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    from bertmasker_plugin.files.label_file import LabelFile
    from bertmasker_plugin.files.writing import check_writable
    from bertmasker_plugin.pages._label_server import application
    from bertmasker_plugin.pages.labelling import Labelling
    from bertmasker_plugin.predictors.loading import load_for_files

    if args.output.suffix.lower() != ".csv" or args.output.is_dir():
        raise InputError(f"{args.output}: the labels are saved as CSV. Name a .csv file.")
    check_writable(args.output)
    sheet = LabelFile(args.output)
    earlier = {row.review.label for row in sheet.rows()}
    reviews, given = _to_label(args)
    model = load_for_files(args.model) if args.model else None
    classes = _classes(args.classes, model.labels if model else [], earlier | given)
    learned = _learned(args.model) if model else []
    labelling = Labelling(
        reviews, sheet, classes, model.predict_reviews if model else None, learned
    )
    args.output.parent.mkdir(parents=True, exist_ok=True)
    app = application(labelling, args.output.name)
    run_server(app, "127.0.0.1", args.port, browser=not args.no_browser)


def _to_label(args: argparse.Namespace) -> tuple[list["Review"], set[str | None]]:
    """The texts without a label, in a random order, and the labels that the others have."""
    from bertmasker_plugin.files.review_files import open_reviews
    from bertmasker_plugin.files.summary import as_text, summarise
    from bertmasker_plugin.text.splits import drawn, lot

    with open_reviews(args.files, _options.reading_options(args)) as files:
        # It may lie in a folder of the user's files.
        files.tables = [own for own in files.tables if not _is_output(own, args.output)]
        print(as_text(summarise(files, english=False), files.notes.as_lines()), end="\n\n")
        known = {lot(own.text): own.label for own, _ in files.rows() if own.label}
        rest = (own for own, _ in files.rows() if lot(own.text) not in known)
        reviews = drawn(rest, _MOST_OFFERED)
    if not reviews:
        remedy = "Add --label-column none to label them anew." if known else "Name your reviews."
        raise InputError(f"{', '.join(map(str, args.files))}: no text lacks a label. {remedy}")
    return reviews, set(known.values())


def _is_output(found: Any, output: Path) -> bool:
    path = Path(found.table.file)
    return found.is_label_sheet and output.exists() and path.exists() and path.samefile(output)


def _classes(named: list[str] | None, of_model: list[str], seen: set[str | None]) -> list[str]:
    from bertmasker_plugin.text.anchors import POLES
    from bertmasker_plugin.text.reviews import parse_label

    found = list(dict.fromkeys(filter(None, map(parse_label, named or []))))
    if named is None:
        found = sorted({*of_model, *filter(None, seen)})
        # The first few labels may all be of one class.
        found = sorted({*found, *POLES}) if len(found) < 2 or {*found} & {*POLES} else found
    if not 2 <= len(found) <= _MOST_CLASSES:
        raise InputError(
            f"There are {len(found)} classes. Name 2 to {_MOST_CLASSES}, as in "
            "--classes negative,neutral,positive"
        )
    return found


def _learned(model: Path) -> list[str]:
    """The texts whose labels taught or calibrated it, if `fit` left them beside it."""
    from bertmasker_plugin.fitting.corrections import split_beside

    paths = [path for name in ("train", "dev") if (path := split_beside(model, name)).is_file()]
    if not paths:
        _options.say(
            "If this model learned from some of your labels, its accuracy will flatter it."
        )
    return [json.loads(line)["text"] for path in paths for line in path.read_bytes().splitlines()]
