"""Excel workbooks and Parquet. Their libraries load slowly, so they are imported on first use."""

import warnings
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import islice
from typing import Any

from bertmasker_plugin.errors import InputError
from bertmasker_plugin.files.grid import grid_table
from bertmasker_plugin.files.table import Cells, Notes, Source, Table
from bertmasker_plugin.text import limits


@contextmanager
def _opening(source: Source, kind: str) -> Iterator[None]:
    try:
        yield
    except (InputError, ImportError):
        raise
    except Exception as error:  # Both libraries raise many kinds on a damaged file.
        raise InputError(
            f"{source.name}: not a readable {kind} file ({str(error)[:80]}). "
            "Export it again, or save it as CSV."
        ) from None


@contextmanager
def _workbook(source: Source) -> Iterator[Any]:
    from openpyxl import load_workbook

    with _opening(source, "xlsx"), source.path.open("rb") as file:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # About styles, which are not read.
            book = load_workbook(file, read_only=True, data_only=True)
        yield book


def read_xlsx(source: Source, wanted: Collection[str]) -> list[Table]:
    """A table for each sheet. Among several, a sheet's name stands for the file's."""

    def grid(title: str) -> Iterator[tuple[int, Sequence[Any]]]:
        from openpyxl.utils.escape import unescape

        with _workbook(source) as book:
            # Some programs state too small a range, which would hide rows.
            book[title].reset_dimensions()
            for number, row in enumerate(book[title].iter_rows(values_only=True), start=1):
                yield number, [unescape(c) if isinstance(c, str) else c for c in row]

    with _workbook(source) as book:
        titles = [sheet.title for sheet in book.worksheets]
    titles = [t for t in titles if any(any(row) for _, row in islice(grid(t), 1000))] or titles[:1]
    return [
        grid_table(
            partial(grid, title),
            name=f"{source.name}, sheet {title}",
            stem=title if len(titles) > 1 else source.stem,
            format="xlsx",
            wanted=wanted,
            quoted=False,
        )
        for title in titles
    ]


def read_parquet(source: Source) -> Table:
    try:
        from pyarrow.parquet import ParquetFile
    except ImportError:
        raise InputError(
            f"{source.name}: Parquet needs pyarrow. Run: pip install pyarrow"
        ) from None

    def rows(notes: Notes) -> Iterator[tuple[str, Cells]]:
        with _opening(source, "Parquet"), ParquetFile(source.path, buffer_size=1 << 20) as file:
            groups = map(file.metadata.row_group, range(file.num_row_groups))
            limit = limits.unpacked_limit(source.path.stat().st_size)
            limits.check_unpacked(source.name, sum(g.total_byte_size for g in groups), limit)
            found = (row for batch in file.iter_batches(256) for row in batch.to_pylist())
            for number, row in enumerate(found, start=1):
                yield f"{source.name}, row {number}", row

    return Table(source.name, source.stem, "Parquet", rows)
