"""`bertmasker predict`: the user's rows again, each with its prediction."""

import argparse
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import Any

from bertmasker_plugin.commands import _options

# Texts of like length are batched within this many rows.
_ROWS_AT_ONCE = 512


def add_parser(subparsers: Any) -> None:
    parser = _options.subcommand(subparsers, "predict", "Add a prediction to each row of a file.")
    _options.add_model(parser)
    _options.add_files(parser, labels=False, dates=False)
    _options.add_output(parser, "a .csv, .xlsx or .jsonl file")
    parser.add_argument(
        "--no-deciding-words", action="store_true", help="leave them out, which is much faster"
    )
    parser.add_argument(
        "--aspects", action="store_true", help="add what each review praises and blames"
    )
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    from bertmasker_plugin.files.output import write_predictions, writer_for
    from bertmasker_plugin.files.review_files import Row, open_reviews
    from bertmasker_plugin.files.summary import printable
    from bertmasker_plugin.files.table import Table
    from bertmasker_plugin.terminal import Progress
    from bertmasker_plugin.text.records import Record
    from bertmasker_plugin.text.reviews import find_domain

    writer_for(args.output)
    _options.check_output(args, args.output)
    with open_reviews(args.files, _options.reading_options(args)) as files:
        total = sum(1 for _ in files.rows())
        for table in files.tables:
            print(printable(f"{table.table.name}: text in {' + '.join(table.columns.text)}"))
        for note in files.notes.as_lines():
            print(printable(f"Note: {note}"))

        from bertmasker_plugin.predictors.loading import load_for_files

        model = load_for_files(args.model)
        # A file's name is no new domain, unless the model knows it.
        files.tables = [
            replace(t, domain=find_domain(t.domain, model.domains)) for t in files.tables
        ]

        def predictions() -> Iterator[tuple[Table, Row, Record]]:
            rows, progress = files.rows_with_tables(), Progress("Rows", total)
            while chunk := list(islice(rows, _ROWS_AT_ONCE)):
                reviews = [row.review for _, row in chunk]
                records = model.predict_reviews(reviews, not args.no_deciding_words, args.aspects)
                yield from ((*row, record) for row, record in zip(chunk, records, strict=True))
                progress.advance(len(chunk))

        write_predictions(args.output, files.tables, predictions(), aspects=args.aspects)
    print(printable(f"Wrote {total:,} rows to {args.output}"))
