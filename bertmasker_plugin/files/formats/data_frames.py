"""A pandas DataFrame or Series that is given from Python."""

from collections.abc import Iterator
from typing import Any

from bertmasker_plugin.errors import InputError
from bertmasker_plugin.files.table import Cells, Notes, Table
from bertmasker_plugin.text.labels import is_absent


def read_frame(frame: Any, name: str) -> Table:
    """Returns `frame` as a table, which messages call `name`."""
    if not hasattr(type(frame), "itertuples"):
        frame = frame.to_frame("text")
    if frame.empty:
        raise InputError(f"{name} is empty. Give it a column of texts.")
    parts = (key if isinstance(key, tuple) else (key,) for key in frame.columns)
    columns = [".".join(filter(None, map(str, levels))) for levels in parts]
    for column in (column for column in columns if columns.count(column) > 1):
        raise InputError(f"{name}: two columns are named {column!r:.40}. Rename or drop one.")

    def rows(notes: Notes) -> Iterator[tuple[str, Cells]]:
        for index, *cells in frame.itertuples(name=None):
            row = dict(zip(columns, map(_plain, cells), strict=True))
            yield f"{name}, index {index!r:.40}", row

    return Table(name, "", "DataFrame", rows)


def _plain(cell: Any) -> Any:
    """Returns Python's value for one of NumPy's."""
    return None if is_absent(cell) else cell.tolist() if hasattr(cell, "tolist") else cell
