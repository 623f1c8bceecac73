"""`bertmasker report`: what a model makes of some files, as one HTML page."""

import argparse
import random
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bertmasker_plugin.commands import _options
from bertmasker_plugin.errors import InputError
from bertmasker_plugin.terminal import say

if TYPE_CHECKING:
    from bertmasker_plugin.text.reviews import Review

# For the masks' probe, the clouds and the examples, which need whole records.
_STUDIED = 5_000


def add_parser(subparsers: Any) -> None:
    parser = _options.subcommand(subparsers, "report", "Write an HTML report on some reviews.")
    _options.add_model(parser)
    _options.add_files(parser)
    _options.add_output(parser, "an .html file")
    parser.add_argument(
        "--topics", type=Path, metavar="OUT", help="write the topics as .csv, .xlsx or .jsonl"
    )
    parser.add_argument("--figures", type=Path, metavar="DIR", help="write its figures as images")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    from bertmasker_plugin.files.merging import each_review_once
    from bertmasker_plugin.files.output import writer_for
    from bertmasker_plugin.files.review_files import open_reviews
    from bertmasker_plugin.files.summary import as_text, summarise

    _options.check_output(args, args.output)
    if args.topics:
        writer_for(args.topics)
        _options.check_output(args, args.topics)
        if args.topics.resolve() == args.output.resolve():
            raise InputError(f"{args.topics} is the report too. Give --topics another name.")
    if args.figures and args.figures.is_file():
        raise InputError(f"{args.figures} is a file. Give --figures a folder.")
    if args.figures and any(args.figures.glob("figure[34]*")) and not args.force:
        raise InputError(f"{args.figures} holds figures. Name another folder, or add --force.")
    with open_reviews(args.files, _options.reading_options(args)) as files:
        summary = summarise(files, english=False)
        print(as_text(summary, files.notes.as_lines()), end="\n\n", flush=True)
        if summary["rows"] == summary["no_text"]:
            raise InputError("No row has text. Check the files with `bertmasker inspect`.")
        reviews = each_review_once(files)
    _write(args, reviews)


def _write(args: argparse.Namespace, reviews: list["Review"]) -> None:
    from bertmasker_plugin.analysis.answers.findings import TOPIC_COLUMNS, findings_of
    from bertmasker_plugin.analysis.answers.rows import read_all, row_of
    from bertmasker_plugin.analysis.mask_audit import audit, masked_texts, sentence
    from bertmasker_plugin.analysis.scores import score
    from bertmasker_plugin.files.output import write_table
    from bertmasker_plugin.files.writing import write_whole
    from bertmasker_plugin.pages.model_section import ModelSection
    from bertmasker_plugin.pages.report import build_report
    from bertmasker_plugin.predictors.loading import load_for_files

    model = load_for_files(args.model, args.device)
    drawn = set(random.Random(0).sample(range(len(reviews)), min(len(reviews), _STUDIED)))
    rows, studied, labelled, guesses = [], [], [], []
    for number, case in enumerate(read_all(reviews, model.predict_reviews)):
        rows.append(row_of(*case))
        if number in drawn:
            studied.append(case)
        if case.review.label is not None:
            labelled.append(case.review)
            guesses.append(case.record["label"])

    scores, remarks = None, ["No row has a label, so no accuracy was measured."]
    if labelled:
        scores = score(labelled, {"model": guesses})
        remarks = ["If the model was trained on some of these rows, the scores flatter it."]
    if unknown := sorted({str(review.label) for review in labelled} - set(model.labels)):
        remarks.append(f"The model never predicts {', '.join(unknown)}: those rows count as wrong.")
    if any("masked_text" in case.record for case in studied):
        texts = masked_texts((review.domain, record) for review, record in studied)
        remarks.append(sentence(audit(texts, model.constraints)))
    findings, unread = findings_of(rows, model.labels), len(reviews) - len(rows)
    section = ModelSection(studied, partial(model.predict_reviews, contributions=True))
    page = build_report(findings, section, scores=scores, remarks=remarks, unread=unread)
    write_whole(args.output, page)
    for line in (*remarks, f"Wrote {args.output}"):
        say(line)
    if args.topics:
        write_table(args.topics, TOPIC_COLUMNS, findings.topic_table())
        say(f"Wrote {args.topics}")
    if args.figures:
        images = section.figure_files()
        for name, content in images.items():
            write_whole(args.figures / name, content)
        why = "" if images else ": this model masks nothing"
        say(f"Wrote {len(images)} images to {args.figures}{why}")
