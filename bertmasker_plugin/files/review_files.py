"""Users' files as reviews. The commands and the dataset reader both read through here."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from bertmasker_plugin.errors import InputError
from bertmasker_plugin.files.columns import (
    NONE,
    Columns,
    NoTextColumnError,
    Options,
    find_columns,
)
from bertmasker_plugin.files.formats.detection import read_tables
from bertmasker_plugin.files.labels import MOST_CLASSES, Value, label_value, meanings
from bertmasker_plugin.files.names import ID, rank
from bertmasker_plugin.files.sources import find_sources, reading
from bertmasker_plugin.files.table import Cells, Notes, Table, flattened, is_blank
from bertmasker_plugin.text import limits
from bertmasker_plugin.text.reviews import Review, domain_key, parse_domain

_SAMPLE_VALUES = 200


class Row(NamedTuple):
    review: Review
    cells: Cells
    """The user's own columns, untouched."""


@dataclass(frozen=True)
class ReviewTable:
    table: Table
    names: list[str]
    columns: Columns
    id_column: str | None
    labels: dict[Value, str | None]
    domain: str | None
    """For a table without a domain column."""


class ReviewFiles:
    """Can be read any number of times, a row at a time."""

    def __init__(self, tables: list[ReviewTable], options: Options, notes: Notes) -> None:
        self.tables = tables
        self.notes = notes
        self._drop_neutral = options.drop_neutral
        self._noted = False

    def rows(self) -> Iterator[Row]:
        """A domain keeps its first spelling. `notes` is complete after the first reading."""
        notes, self._noted = Notes() if self._noted else self.notes, True
        spellings: dict[str, str] = {}
        for found in self.tables:
            with reading(found.table.name):
                for place, cells in found.table.rows(notes):
                    review = _review(found, cells | flattened(cells), place)
                    if review.domain is not None:
                        name = spellings.setdefault(domain_key(review.domain), review.domain)
                        review = review if name == review.domain else replace(review, domain=name)
                    if self._drop_neutral and review.label == "neutral":
                        notes.add("neutral row, dropped as asked", place)
                    else:
                        yield Row(review, cells)


@contextmanager
def open_reviews(paths: Iterable[Path], options: Options) -> Iterator[ReviewFiles]:
    """Reads each file through, so that its faults show before any work is done."""
    notes = Notes()
    tables: list[ReviewTable] = []
    with TemporaryDirectory(prefix="bertmasker-") as scratch:
        for path in paths:
            before = len(tables)
            for source in find_sources(path, Path(scratch), notes):
                with reading(source.name):
                    sheets = read_tables(source, encoding=options.encoding, wanted=options.named)
                    tables += _understand_sheets(sheets, source.stem, options, notes)
            if len(tables) == before:
                notes.add("file without rows", str(path))
        yield ReviewFiles(tables, options, notes)


def _understand_sheets(
    sheets: list[Table], stem: str, options: Options, notes: Notes
) -> list[ReviewTable]:
    found, problems = [], []
    for sheet in sheets:
        try:
            if (table := _understand(sheet, options)) is not None:
                found.append(table)
        except NoTextColumnError as error:
            problems.append(error)
    if problems and not found:
        raise problems[0]
    # Beside a sheet with a header, one without is a cover or a summary.
    kept = [table for table in found if table.table.has_names] or found
    for sheet in sheets:
        if len(sheets) > 1 and not any(table.table is sheet for table in kept):
            notes.add("sheet skipped, as it has no column of reviews", sheet.name)
    if len(kept) == 1 < len(sheets) and kept[0].domain is not None:
        return [replace(kept[0], domain=parse_domain(stem))]
    return kept


def _understand(table: Table, options: Options) -> ReviewTable | None:
    names: dict[str, None] = {}
    samples: dict[str, list[Any]] = {}
    for place, cells in table.rows(Notes()):
        names.update(dict.fromkeys(cells))
        for name, value in flattened(cells).items():
            values = samples.setdefault(name, [])
            if len(values) < _SAMPLE_VALUES and not is_blank(value):
                values.append(value[:1000] if isinstance(value, str) else value)
        if len(samples) > limits.COLUMNS:
            raise InputError(f"{place}: over {limits.COLUMNS:,} columns. Keep those that you need.")
    if not samples:
        return None
    columns = find_columns(table, samples, options)
    identifier = next((name for name in names if rank(name, ID) == 0), None)
    by_stem = columns.domain is None and options.domain_column != NONE
    labels = {} if columns.label is None else _labels(table, columns.label, options)
    return ReviewTable(
        table,
        list(names),
        columns,
        identifier,
        labels,
        parse_domain(table.stem) if by_stem else None,
    )


def _labels(table: Table, column: str, options: Options) -> dict[Value, str | None]:
    places: dict[Value, str] = {}
    for place, cells in table.rows(Notes()):
        cell = flattened(cells).get(column)
        if isinstance(cell, list):
            raise InputError(f"{place}: the label {cell!r:.40} is a list. Give each row one label.")
        if (value := label_value(cell)) is not None:
            places.setdefault(value, place)
        if len(places) > MOST_CLASSES:
            raise InputError(
                f"{place}: the column {column!r} has over {MOST_CLASSES} different labels. "
                "Choose another with --label-column, or give it `none`."
            )
    return meanings(places, column=column, label_map=options.label_map)


def _review(found: ReviewTable, cells: Cells, place: str) -> Review:
    columns = found.columns
    try:
        parts = [_text(cells.get(name)) for name in columns.text]
        value = label_value(cells.get(columns.label)) if columns.label else None
        return Review(
            text=limits.check_text("\n".join(filter(None, parts))),
            label=None if value is None else found.labels[value],
            domain=_domain(cells.get(columns.domain)) if columns.domain else found.domain,
            id=cells.get(found.id_column) if found.id_column else None,
            source=place,
        )
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


def _text(cell: Any) -> str:
    if isinstance(cell, list):
        raise InputError(f"the text {cell!r:.40} is a list. Give each row one text.")
    # A spreadsheet turns a review such as "10" into a number.
    return cell if isinstance(cell, str) else "" if is_blank(cell) else str(cell)


def _domain(cell: Any) -> str | None:
    if isinstance(cell, float) and not is_blank(cell):
        cell = f"{cell:g}"
    return None if is_blank(cell) else parse_domain(cell)
