"""A table that a training adds to as it goes."""

import csv
import io
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from bertmasker_plugin.files.writing import write_whole


class CsvLog:
    """The file at `path`. The first of its `columns` counts steps or epochs."""

    def __init__(self, path: Path, columns: Sequence[str], *, done: int) -> None:
        """A recovered run repeats what came after `done`, so those rows are dropped."""
        self._path, self._columns = path, columns
        lines = path.read_text().splitlines() if path.is_file() else []
        self._rows: list[Mapping[str, object]] = [
            row for row in csv.DictReader(lines) if int(row[columns[0]]) <= done
        ]

    def add(self, rows: Iterable[Mapping[str, object]]) -> None:
        self._rows += rows
        writer = csv.DictWriter(text := io.StringIO(), self._columns, lineterminator="\n")
        writer.writeheader()
        writer.writerows(self._rows)
        write_whole(self._path, text.getvalue().encode())
