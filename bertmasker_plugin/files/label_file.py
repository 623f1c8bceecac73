"""Writes a sheet of labels, and never over what someone has put there."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock

from bertmasker_plugin.errors import InputError
from bertmasker_plugin.files.columns import Options
from bertmasker_plugin.files.label_sheets import COLUMNS, respelt, sheet_row
from bertmasker_plugin.files.output import writer_for
from bertmasker_plugin.files.review_files import Row, open_reviews
from bertmasker_plugin.files.writing import whole_file
from bertmasker_plugin.text.reviews import Review


class LabelFile:
    """Other programs may change it at any time. Call `rows` and `save` within `locked`."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._stamp: tuple[int, ...] | None = None
        self._rows: list[Row] = []

    @contextmanager
    def locked(self) -> Iterator[None]:
        target = Path(os.path.realpath(self.path))
        with FileLock(target.with_name(f".{target.name[:50]}.lock")):
            yield

    def rows(self) -> list[Row]:
        if (stamp := self._stamped()) != self._stamp:
            self._rows, self._stamp = self._read() if stamp else [], stamp
        return self._rows

    def save(self, rows: list[Row]) -> None:
        """On disk when this returns. Columns that the user added stay."""
        columns = list(dict.fromkeys(name for row in rows for name in row.cells)) or [*COLUMNS]
        with whole_file(self.path) as partial:
            writer_for(self.path)(partial, columns, ((own.source, cells) for own, cells in rows))
            with partial.open("r+b") as file:
                os.fsync(file.fileno())
        self._rows, self._stamp = rows, self._stamped()

    def _stamped(self) -> tuple[int, ...] | None:
        found = self.path.stat() if self.path.exists() else None
        return found and (found.st_ino, found.st_size, found.st_mtime_ns)

    def _read(self) -> list[Row]:
        with open_reviews([self.path], Options()) as files:
            if not all(table.is_label_sheet for table in files.tables):
                raise InputError(
                    f"{self.path} holds something else than labels from this command or from "
                    "`fit`, and is never written. Name another output."
                )
            return [Row(review, respelt(cells)) for review, cells in files.rows()]


def write_to_label(path: Path, reviews: Sequence[Review]) -> None:
    """A sheet that may hold the user's work stays as it is."""
    sheet = LabelFile(path)
    try:
        untouched = all(row.review.label is None for row in sheet.rows())
    except InputError:
        untouched = False
    if untouched:
        sheet.save([Row(review, sheet_row(review)) for review in reviews])
