"""Excel workbooks. openpyxl loads slowly, so it is imported on first use."""

import os
import pickle
import warnings
from collections import defaultdict
from collections.abc import Collection, Iterator
from functools import partial
from pathlib import Path
from tempfile import mkstemp
from typing import IO, Any

from bertmasker_plugin.errors import InputError
from bertmasker_plugin.files.grid import Grid, Merged
from bertmasker_plugin.files.sources import opening
from bertmasker_plugin.files.table import Notes, Source, Table, is_blank
from bertmasker_plugin.text import limits

_Merges = dict[int, list[tuple[range, int]]]
"""By its first row, each merged range's columns and last row."""


def read_xlsx(source: Source, wanted: Collection[str], scratch: Path, notes: Notes) -> list[Table]:
    """Returns a table for each visible sheet of `source`, and adds the hidden ones to `notes`.

    `wanted` are the columns that the user named. Rows are put aside in the folder `scratch`.
    """
    from openpyxl import load_workbook

    tables: list[Table] = []
    headed: Grid | None = None
    with opening(source, "xlsx"), source.path.open("rb") as file, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # About styles, which are not read.
        for sheet in load_workbook(file, read_only=True, data_only=True).worksheets:
            name = f"{source.name}, sheet {sheet.title}"
            if sheet.sheet_state != "visible":
                notes.add("hidden sheet, skipped until it is unhidden", name)
                continue
            # Parsing is slow and the merged ranges come last, so the rows are put aside once.
            descriptor, spool = mkstemp(dir=scratch)
            with os.fdopen(descriptor, "wb") as target:
                lines = partial(_lines, Path(spool), _parse(sheet, name, target))
            grid = Grid(lines, name, wanted=wanted, quoted=False, earlier=headed)
            if grid.layout.body:
                headed = grid if grid.layout.named else headed
                named = bool(grid.header)
                tables.append(
                    Table(name, source.stem, "xlsx", grid.rows, named, sheet.title, grid.continues)
                )
    return tables


def _parse(sheet: Any, name: str, target: IO[bytes]) -> _Merges:
    """Writes the rows to `target`. `iter_rows` would pad each out to its last formatted cell."""
    from openpyxl.utils.escape import unescape
    from openpyxl.worksheet._reader import WorkSheetParser

    book = sheet.parent
    with sheet._get_source() as xml:
        parser = WorkSheetParser(
            xml,
            sheet._shared_strings,
            data_only=True,
            epoch=book.epoch,
            date_formats=book._date_formats,
            timedelta_formats=book._timedelta_formats,
        )
        for number, cells in parser.parse():
            parser.row_dimensions.clear()
            row = {
                cell["column"] - 1: unescape(value) if isinstance(value, str) else value
                for cell in cells
                if not is_blank(value := cell["value"])
            }
            if max(row, default=0) >= limits.COLUMNS:
                raise InputError(
                    f"{name}, row {number}: over {limits.COLUMNS:,} columns. "
                    "Keep those that you need."
                )
            if row:
                pickle.dump((number, row), target)
    merges: _Merges = defaultdict(list)
    for area in parser.merged_cells.mergeCell if parser.merged_cells else ():
        merges[area.min_row].append((range(area.min_col - 1, area.max_col), area.max_row))
    return merges


def _lines(spool: Path, merges: _Merges) -> Iterator[tuple[int, list[Any]]]:
    """A cell that is merged downwards stands in each of its rows."""
    held: dict[int, tuple[Any, int]] = {}
    with spool.open("rb") as file:
        while file.peek(1):
            number, row = pickle.load(file)
            row = {n: value for n, (value, last) in held.items() if number <= last} | row
            cells = [row.get(n) for n in range(max(row) + 1)]
            for span, last in merges.get(number, ()):
                if span.start in row:
                    held[span.start] = row[span.start], last
                    cells = Merged(cells, span) if len(row) == 1 else cells
            yield number, cells
