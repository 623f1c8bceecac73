"""Users' files as reviews. The commands and the dataset reader both read through here."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from bertmasker_plugin.errors import InputError
from bertmasker_plugin.files import remembered
from bertmasker_plugin.files.columns import NONE, Columns, Options, find_columns
from bertmasker_plugin.files.formats.class_folders import read_class_folders
from bertmasker_plugin.files.formats.detection import read_tables
from bertmasker_plugin.files.label_sheets import is_sheet, read_sheet, sheet_options
from bertmasker_plugin.files.labels import parse_scale
from bertmasker_plugin.files.names import listed
from bertmasker_plugin.files.places import class_of
from bertmasker_plugin.files.profile import Profile, profile
from bertmasker_plugin.files.read_back import find_predictions, restored
from bertmasker_plugin.files.review_table import ReviewTable, understand
from bertmasker_plugin.files.sheets import review_sheets
from bertmasker_plugin.files.sources import data_files, find_sources, reading
from bertmasker_plugin.files.table import Cells, Notes, Source, Table
from bertmasker_plugin.text.reviews import Review, with_first_spelling

_File = tuple[Source | None, list[Profile]]


class Row(NamedTuple):
    review: Review
    cells: Cells
    """The user's own columns, untouched."""


class ReviewFiles:
    """Reads `tables` as `options` say, any number of times. The first time completes `notes`."""

    def __init__(self, tables: list[ReviewTable], options: Options, notes: Notes) -> None:
        self.tables = tables
        self.notes = notes
        self.options = options
        self._noted = False

    def rows(self) -> Iterator[Row]:
        """Yields one row at a time. A domain keeps its first spelling."""
        return (row for _, row in self.rows_with_tables())

    def rows_with_tables(self) -> Iterator[tuple[Table, Row]]:
        notes, self._noted = Notes() if self._noted else self.notes, True
        spellings: dict[str, str] = {}
        row = 0
        for understood in self.tables:
            # What is skipped at the end of one table does not move the next one's numbers.
            skipped = notes.skipped_rows
            with reading(understood.table.name):
                for place, cells in understood.table.rows(notes):
                    row, skipped = row + 1 + notes.skipped_rows - skipped, notes.skipped_rows
                    review = understood.review(cells, place, notes, row)
                    review = with_first_spelling(review, spellings)
                    if self.options.drop_neutral and review.label == "neutral":
                        notes.add("neutral row, dropped as asked", place)
                    else:
                        yield understood.table, Row(review, cells)


@contextmanager
def open_reviews(paths: Iterable[Path | Table], options: Options) -> Iterator[ReviewFiles]:
    """Reads through `paths` as `options` say, so that faults show before any work is done."""
    parse_scale(options.label_scale)
    notes = Notes()
    tables: list[ReviewTable] = []
    with TemporaryDirectory(prefix="bertmasker-") as scratch:
        files = _profiles(paths, options, Path(scratch), notes)
        skipped = _earlier_outputs(files)
        classes = {class_of(s.place, p.table.sheet) for s, ps in files if s for p in ps} - {None}
        for source, sheets in files:
            if source and source in skipped:
                notes.add("output of `predict`, skipped unless it is named itself", source.name)
            elif sheets:
                with reading(sheets[0].table.file):
                    tables += _understand(source, sheets, options, notes, len(classes) > 1)
        if options.date_column not in (None, NONE) and tables and not any(t.dates for t in tables):
            first, missing = tables[0], options.date_column
            raise InputError(
                f"{first.table.name}: no column {missing!r}. Choose from {listed(first.names)}."
            )
        yield ReviewFiles(tables, options, notes)


def is_input(file: Path, paths: list[Path], options: Options) -> bool:
    """Tells whether `file` is among `paths`, or is data that `options` would read in them."""

    def is_it(path: Path) -> bool:
        return path.exists() and file.samefile(path)

    if any(map(is_it, paths)):
        return True
    if not any(
        is_it(inner) for path in paths if path.is_dir() for inner in data_files(path, Notes())
    ):
        return False
    with TemporaryDirectory(prefix="bertmasker-") as scratch:
        files = _profiles(paths, options, Path(scratch), Notes())
        return not any(is_it(source.path) for source in _earlier_outputs(files))


def _profiles(
    given: Iterable[Path | Table], options: Options, scratch: Path, notes: Notes
) -> list[_File]:
    given = list(given)
    paths = [path for path in given if not isinstance(path, Table)]
    sources = find_sources(paths, scratch, notes) if paths else []
    folders, sources = read_class_folders(sources, options.encoding, notes)
    files: list[_File] = [
        (None, [profile(table)]) for table in (*given, *folders) if isinstance(table, Table)
    ]
    for source in sources:
        with reading(source.name):
            tables = read_sheet(source, scratch, notes) or read_tables(
                source,
                scratch,
                notes,
                encoding=remembered.encoding_for(source, options),
                wanted=[*options.named, *remembered.names_in(options.remembered)],
            )
            profiles = [p for p in map(profile, tables) if p.columns]
            flagged = ((p, find_predictions(p) or is_sheet(p)) for p in profiles)
            profiles = [profile(restored(p.table)) if guarded else p for p, guarded in flagged]
        if not profiles:
            notes.add("file without rows", source.name)
        files.append((source, profiles))
    return files


def _earlier_outputs(files: list[_File]) -> list[Source]:
    """Returns those in a folder, where they would repeat the rows of the files beside them."""
    outputs = [source for source, sheets in files if any(map(find_predictions, sheets))]
    if len(outputs) == sum(bool(sheets) for _, sheets in files):
        return []
    return [source for source in outputs if source and source.depth]


def _understand(
    source: Source | None, sheets: list[Profile], options: Options, notes: Notes, classes: bool
) -> list[ReviewTable]:
    def options_for(sheet: Profile, notes: Notes) -> Options:
        if is_sheet(sheet):
            return sheet_options(options)
        return options if find_predictions(sheet) else remembered.completed(options, sheet, notes)

    def find(sheet: Profile) -> Columns:
        predictions = find_predictions(sheet)
        return find_columns(
            sheet, options_for(sheet, Notes()), reserved=predictions.reserved if predictions else ()
        )

    return [
        understand(
            sheet,
            columns,
            options_for(sheet, notes),
            notes,
            named_class=class_of(source.place, sheet.table.sheet, among_classes=classes)
            if source
            else None,
            predictions=find_predictions(sheet),
        )
        for sheet, columns in review_sheets(sheets, find, notes)
    ]
