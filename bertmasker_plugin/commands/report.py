"""`bertmasker report`: what a model makes of some files, as a page or a workbook."""

import argparse
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bertmasker_plugin.commands import _options
from bertmasker_plugin.errors import InputError
from bertmasker_plugin.terminal import say

if TYPE_CHECKING:
    from bertmasker_plugin.insights.answers.cases import Case
    from bertmasker_plugin.insights.answers.findings import Findings
    from bertmasker_plugin.insights.remembering import RememberingPredictor
    from bertmasker_plugin.text.reviews import Review

_WORKBOOK = ".xlsx"
_TABLES = {
    "topics": "line and topic",
    "mentions": "review, topic and verdict",
    "points": "review and point",
}


def add_parser(subparsers: Any) -> None:
    parser = _options.subcommand(subparsers, "report", "Write a report on some reviews.")
    _options.add_model(parser)
    _options.add_files(parser)
    parser.add_argument(
        "--keep-neutral", action="store_true", help="even if `fit` was given --drop-neutral"
    )
    _options.add_output(parser, "an .html page, or an .xlsx workbook")
    _options.add_lists(parser)
    _options.add_report(parser)
    parser.add_argument(
        "--where",
        action="append",
        default=[],
        type=_condition,
        metavar="COLUMN=VALUE",
        help="count only those reviews; repeat it for further columns, or further values",
    )
    group = parser.add_argument_group("further outputs")
    group.add_argument("--workbook", type=Path, metavar="OUT", help="an .xlsx beside the page")
    for name, rows in _TABLES.items():
        about = f"a row for each {rows}, as .csv, .xlsx or .jsonl"
        group.add_argument(f"--{name}", type=Path, metavar="OUT", help=about)
    group.add_argument("--figures", type=Path, metavar="DIR", help="the model's figures as images")
    parser.set_defaults(run=run)


def _condition(text: str) -> tuple[str, str]:
    column, equals, value = text.partition("=")
    if not (column and equals):
        raise argparse.ArgumentTypeError(f"write COLUMN=VALUE, as in country=Peru, not {text!r}")
    return column.strip(), value


def run(args: argparse.Namespace) -> None:
    from bertmasker_plugin.files.point_list import point_list_beside, read_point_list
    from bertmasker_plugin.files.topic_list import read_topic_list
    from bertmasker_plugin.insights.answers.selection import select
    from bertmasker_plugin.insights.remembering import RememberingPredictor
    from bertmasker_plugin.text.topic import Lists

    where = ", ".join(f"{column}: {value}" for column, value in args.where)
    options = replace(_options.report_options(args), where=where or None)
    args.point_list = args.point_list or point_list_beside(args.model)
    _check_outputs(args)
    topics = read_topic_list(args.topic_list) if args.topic_list else None
    points = read_point_list(args.point_list) if args.point_list else None
    model = RememberingPredictor.of(args.model, args.device)
    selection = select(_read(args, model.backend.reading), options)
    model.check_readable(selection.reviews)

    from bertmasker_plugin.insights.answers.cases import predict_all
    from bertmasker_plugin.insights.answers.findings import Findings
    from bertmasker_plugin.insights.assessing import assess
    from bertmasker_plugin.insights.pages.model_section import MOST_STUDIED

    records, studied = predict_all(selection.reviews, model.predict_reviews, studied=MOST_STUDIED)
    # A fit that found no point leaves an empty list, which should not stop a larger file's.
    results = model.look_again(selection.reviews, records, Lists(topics, points or None))
    findings = Findings(selection, records, results, model.labels, options)
    _write(args, model, findings, studied, *assess(model, args.model, selection.reviews, records))


def _check_outputs(args: argparse.Namespace) -> None:
    from bertmasker_plugin.files.output import writer_for

    outputs = {"-o": args.output}
    outputs |= {f"--{name}": vars(args)[name] for name in ("workbook", *_TABLES)}
    options: dict[Path, str] = {}
    for option, path in ((option, path) for option, path in outputs.items() if path):
        if option[2:] in _TABLES:
            writer_for(path)
        if path.resolve() in (own.resolve() for own in (args.topic_list, args.point_list) if own):
            raise InputError(f"{path} is an input. Name another output.")
        _options.check_output(args, path)
        if (other := options.setdefault(path.resolve(), option)) != option:
            raise InputError(f"{path} is given to {other} too. Give {option} another name.")
    if args.output.suffix.lower() in (".pdf", ".csv", ".xls"):
        raise InputError(
            f"{args.output}: the report is an .html page, which a browser prints as a PDF, "
            "or an .xlsx workbook. Name one of those."
        )
    if args.workbook and args.workbook.suffix.lower() != _WORKBOOK:
        raise InputError(f"{args.workbook}: give --workbook a name that ends in {_WORKBOOK}.")
    if args.figures and args.figures.is_file():
        raise InputError(f"{args.figures} is a file. Give --figures a folder.")
    if args.figures and args.no_reviews:
        raise InputError("The figures show reviews. Leave out --figures, or --no-reviews.")
    if args.figures and any(args.figures.glob("figure[34]*")) and not args.force:
        raise InputError(f"{args.figures} holds figures. Name another folder, or add --force.")


def _read(args: argparse.Namespace, remembered: dict[str, Any] | None) -> list["Review"]:
    """Reads the files as `fit` read its own, where no flag says otherwise, and prints how."""
    from bertmasker_plugin.files.merging import each_review_once
    from bertmasker_plugin.files.review_files import open_reviews
    from bertmasker_plugin.files.summary import as_text, summarise
    from bertmasker_plugin.files.where import check_columns, wanted_rows

    options = replace(_options.reading_options(args), remembered=remembered)
    if remembered and remembered["drop_neutral"] and not (args.keep_neutral or args.drop_neutral):
        say("Neutral rows are left out, as in `fit`. --keep-neutral counts them.")
        options = replace(options, drop_neutral=True)
    with open_reviews(args.files, options) as files:
        summary = summarise(files)
        print(as_text(summary, files.notes.as_lines()), end="\n\n", flush=True)
        if summary["rows"] == summary["no_text"]:
            raise InputError("No row has text. Check the files with `bertmasker inspect`.")
        check_columns(files)
        rows = wanted_rows(files) if args.where else None
        return [review for review in each_review_once(files) if rows is None or review.row in rows]


def _write(
    args: argparse.Namespace,
    model: "RememberingPredictor",
    findings: "Findings",
    studied: list["Case"],
    scores: dict[str, Any] | None,
    remarks: list[str],
) -> None:
    from bertmasker_plugin.files.writing import write_whole
    from bertmasker_plugin.insights.pages import sentences
    from bertmasker_plugin.insights.reporting import Outputs, model_section, on_masks, write_report

    is_page = args.output.suffix.lower() != _WORKBOOK
    section = None
    if args.figures or (is_page and not args.no_reviews):
        section = model_section(model, studied)
    more = on_masks(model, studied) if is_page else []
    page, workbook = (args.output, args.workbook) if is_page else (None, args.output)
    outputs = Outputs(page, workbook, *map(vars(args).get, _TABLES))
    write_report(outputs, findings, section, scores=scores, remarks=[*remarks, *more])
    if args.workbook and not is_page:
        write_whole(args.workbook, args.output.read_bytes())
    for path in filter(None, (args.output, args.workbook, *outputs[2:])):
        say(f"Wrote {path}")
    if args.figures and section:
        images = section.figure_files()
        for name, content in images.items():
            write_whole(args.figures / name, content)
        why = "" if images else ": this model masks nothing"
        say(f"Wrote {len(images)} images to {args.figures}{why}")
    source = sentences.source_of_verdicts(findings, scores)
    for line in ("", source, *remarks, "", *sentences.for_terminal(findings)):
        say(line)
