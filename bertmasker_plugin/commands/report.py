"""`bertmasker report`: what a model makes of some files, as one HTML page."""

import argparse
import random
from functools import partial
from pathlib import Path
from typing import Any

from bertmasker_plugin.commands import _options
from bertmasker_plugin.errors import InputError

_MOST_ROWS = 10_000


def add_parser(subparsers: Any) -> None:
    parser = _options.subcommand(subparsers, "report", "Write an HTML report on some reviews.")
    _options.add_model(parser)
    _options.add_files(parser)
    _options.add_output(parser, "an .html file")
    parser.add_argument("--figures", type=Path, metavar="DIR", help="write its figures as images")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    from bertmasker_plugin.files.review_files import open_reviews
    from bertmasker_plugin.files.summary import as_text, printable, summarise
    from bertmasker_plugin.files.writing import write_whole

    _options.check_output(args)
    if args.figures and args.figures.is_file():
        raise InputError(f"{args.figures} is a file. Give --figures a folder.")
    if args.figures and any(args.figures.glob("figure[34]*")) and not args.force:
        raise InputError(f"{args.figures} holds figures. Name another folder, or add --force.")
    with open_reviews(args.files, _options.reading_options(args)) as files:
        summary = summarise(files, english=False)
        print(as_text(summary, files.notes.as_lines()), end="\n\n", flush=True)
        total = summary["rows"] - summary["no_text"]
        if not total:
            raise InputError("No row has text. Check the files with `bertmasker inspect`.")
        drawn = set(random.Random(0).sample(range(total), min(total, _MOST_ROWS)))
        with_text = (row.review for row in files.rows() if row.review.has_text)
        reviews = [review for n, review in enumerate(with_text) if n in drawn]

    from bertmasker_plugin.analysis.mask_audit import audit, masked_texts, sentence
    from bertmasker_plugin.analysis.scores import score
    from bertmasker_plugin.analysis.topics import Case
    from bertmasker_plugin.pages.report import build_report
    from bertmasker_plugin.predictors.loading import load_for_files

    model = load_for_files(args.model)
    cases = list(map(Case, reviews, model.predict_reviews(reviews)))
    scored = [case for case in cases if case.review.label is not None and case.record["label"]]
    scores, remarks = None, []
    if scored:
        labels = [case.record["label"] for case in scored]
        scores = score([case.review for case in scored], {"model": labels})
        remarks.append("If the model was trained on some of these rows, the scores flatter it.")
    if unknown := sorted(summary["labels"].keys() - set(model.labels)):
        remarks.append(f"The model never predicts {', '.join(unknown)}: those rows count as wrong.")
    if len(reviews) < total:
        remarks.append(f"This page rests on {len(reviews):,} rows, drawn at random from {total:,}.")
    if any("masked_text" in case.record for case in cases):
        texts = masked_texts((review.domain, record) for review, record in cases)
        remarks.append(sentence(audit(texts, model._constraints)))
    explain = partial(model.predict_reviews, contributions=True)
    report = build_report(cases, explain, scores=scores, remarks=remarks)
    write_whole(args.output, report.page)
    print(*map(printable, [*remarks, f"Wrote {args.output}"]), sep="\n")
    if args.figures:
        images = report.figures()
        for name, content in images.items():
            write_whole(args.figures / name, content)
        why = "" if images else ": this model masks nothing"
        _options.say(f"Wrote {len(images)} images to {args.figures}{why}")
