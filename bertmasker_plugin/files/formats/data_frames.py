"""A pandas DataFrame or Series that is given from Python."""

from collections.abc import Iterator
from typing import Any

from bertmasker_plugin.errors import InputError
from bertmasker_plugin.files.table import Cells, Notes, Table
from bertmasker_plugin.text.labels import is_absent


def read_frame(frame: Any, name: str) -> Table:
    if not hasattr(type(frame), "itertuples"):
        frame = frame.to_frame("text")
    if frame.empty:
        raise InputError(f"{name} is empty. Give it a column of texts.")
    parts = (own if isinstance(own, tuple) else (own,) for own in frame.columns)
    columns = [".".join(filter(None, map(str, own))) for own in parts]
    for column in (own for own in columns if columns.count(own) > 1):
        raise InputError(f"{name}: two columns are named {column!r:.40}. Rename or drop one.")

    def rows(notes: Notes) -> Iterator[tuple[str, Cells]]:
        for index, *cells in frame.itertuples(name=None):
            yield (
                f"{name}, index {index!r:.40}",
                dict(zip(columns, map(_plain, cells), strict=True)),
            )

    return Table(name, "", "DataFrame", rows)


def _plain(cell: Any) -> Any:
    """Python's own value for one of NumPy's."""
    return None if is_absent(cell) else cell.tolist() if hasattr(cell, "tolist") else cell
