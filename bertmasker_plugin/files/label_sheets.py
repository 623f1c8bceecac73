"""The sheet of labels that `fit` and `label` write, and what tells it from a user's own file."""

import csv
from contextlib import suppress
from pathlib import Path

from bertmasker_plugin.files.columns import NONE, Options
from bertmasker_plugin.files.formats.detection import read_tables
from bertmasker_plugin.files.names import folded
from bertmasker_plugin.files.profile import Profile
from bertmasker_plugin.files.read_back import find_predictions
from bertmasker_plugin.files.table import Cells, Notes, Source, Table
from bertmasker_plugin.text.reviews import Review

LABEL, DOMAIN, TEXT, ORIGIN = COLUMNS = ("label", "domain", "text", "drawn_from")


def sheet_row(review: Review) -> Cells:
    return {LABEL: review.label, DOMAIN: review.domain, TEXT: review.text, ORIGIN: review.source}


def respelt(cells: Cells) -> Cells:
    """With our columns' names as we write them."""
    return {_spelt(name): cell for name, cell in cells.items()}


def _spelt(name: str) -> str:
    return next((own for own in COLUMNS if folded(own) == folded(name)), name)


def is_sheet(found: Profile) -> bool:
    """Not if `predict` has added its columns to one."""
    return set(map(_spelt, found.names)) >= set(COLUMNS) and not find_predictions(found)


def read_sheet(source: Source, scratch: Path, notes: Notes) -> list[Table]:
    """Empty if `source` is none. The encoding of the user's own files does not hold for it."""
    with source.path.open("rb") as file:
        first = file.readline(200).decode("ascii", "ignore")
    if first.startswith(("{", "[")) or not all(folded(name) in folded(first) for name in COLUMNS):
        return []
    # As we wrote it, no row can be taken for a title or a second header.
    with suppress(csv.Error, ValueError):
        with source.path.open(encoding="utf-8-sig", newline="") as file:
            reader = csv.reader(file, strict=True)
            header = next(reader)
            rows = [
                (f"{source.name}, line {reader.line_num}", dict(zip(header, cells, strict=True)))
                for cells in reader
                if any(cells)
            ]
        if header == list(COLUMNS):
            form = "comma-separated, utf-8-sig"
            return [Table(source.name, source.stem, form, lambda _: iter(rows))]
    return read_tables(source, scratch, notes, encoding=None, wanted=COLUMNS)


def sheet_options(options: Options) -> Options:
    """What the user says of their own files' columns does not hold for it."""
    domain = NONE if options.domain_column == NONE else DOMAIN
    return Options([TEXT], LABEL, domain)
