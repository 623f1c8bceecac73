"""`bertmasker fit`: from files of reviews to a model, its scores and a report."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bertmasker_plugin.commands import _options
from bertmasker_plugin.text import WORD_LISTS

if TYPE_CHECKING:
    from bertmasker_plugin.fitting.workspace import Workspace
    from bertmasker_plugin.text.reviews import Review


def add_parser(subparsers: Any) -> None:
    parser = _options.subcommand(
        subparsers, "fit", "Train on your reviews, with or without labels."
    )
    _options.add_files(parser)
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="DIR")
    again = parser.add_mutually_exclusive_group()
    again.add_argument("--force", action="store_true", help="replace the run in DIR")
    again.add_argument(
        "--recover", action="store_true", help="go on with the unfinished run in DIR"
    )
    group = parser.add_argument_group("training")
    group.add_argument(
        "--from", dest="start_from", type=Path, metavar="MODEL", help="go on from a trained model"
    )
    group.add_argument("--encoder", help="a name on Hugging Face, or a folder")
    group.add_argument(
        "--epochs", type=_options.positive, help="tune the encoder, however few the labels"
    )
    group.add_argument(
        "--max-pieces", type=_options.positive, metavar="N", help="read of each text"
    )
    group.add_argument(
        "--batch-size", type=_options.positive, metavar="N", help="default: 16; less saves memory"
    )
    group.add_argument("--mask-rate", type=float, metavar="SHARE", help="of all words")
    group.add_argument(
        "--fast", action="store_true", help="with --from a model of two passes: halve its time"
    )
    group.add_argument("--seed", type=seed, default=13, help="default: %(default)s")
    group = parser.add_argument_group(
        "words that are never masked", "A list is a file, a name such as spacy:de, or `none`."
    )
    for name in WORD_LISTS:
        group.add_argument(f"--{name.replace('_', '-')}", metavar="LIST")
    parser.set_defaults(run=run)


def seed(text: str) -> int:
    return 0 if text == "0" else _options.positive(text)


def run(args: argparse.Namespace) -> None:
    from bertmasker_plugin.files.merging import each_review_once
    from bertmasker_plugin.files.review_files import open_reviews
    from bertmasker_plugin.files.summary import as_text, no_labels_found, summarise
    from bertmasker_plugin.fitting.workspace import Workspace

    workspace = Workspace(args.output, force=args.force, recover=args.recover)
    with open_reviews(args.files, _options.reading_options(args)) as files:
        summary = summarise(files, english=args.encoder is None and args.start_from is None)
        if not summary["labels"] and args.start_from is None:
            print(no_labels_found(summary), end="\n\n")
        print(as_text(summary, files.notes.as_lines()), end="\n\n", flush=True)
        reviews = each_review_once(files)

    with _options.quiet_libraries():
        _train(args, reviews, workspace)


def _train(args: argparse.Namespace, reviews: list["Review"], workspace: "Workspace") -> None:
    from bertmasker_plugin.analysis.scores import as_lines
    from bertmasker_plugin.fitting.judging import findings
    from bertmasker_plugin.fitting.recipe import Choices
    from bertmasker_plugin.fitting.training import fit, how_to_measure

    lists = {name: getattr(args, name) for name in WORD_LISTS if getattr(args, name) is not None}
    choices = Choices(
        encoder=args.encoder,
        epochs=args.epochs,
        max_pieces=args.max_pieces,
        mask_rate=args.mask_rate,
        batch_size=args.batch_size,
        seed=args.seed,
        fast=args.fast,
        start_from=args.start_from,
        word_lists={name: None if value == "none" else value for name, value in lists.items()},
    )
    metrics = fit(reviews, workspace, choices, _options.say)
    table = as_lines(metrics["test"]) if "test" in metrics else []
    advice = [how_to_measure(workspace.to_label)] if "to_label" in metrics else []
    for line in ("", *table, *findings(metrics), *advice, ""):
        _options.say(line)
    _options.say(
        f"Wrote {workspace.model}, {workspace.metrics}, {workspace.topics} and {workspace.report}"
    )
