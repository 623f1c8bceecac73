"""What one reading of a table shows of its columns."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from statistics import fmean
from typing import Any

from bertmasker_plugin.errors import InputError
from bertmasker_plugin.files.cells import word_count
from bertmasker_plugin.files.labels import MOST_CLASSES
from bertmasker_plugin.files.table import Notes, Table, flattened, is_blank
from bertmasker_plugin.text import limits

_SAMPLE_VALUES = 200


@dataclass
class Column:
    """A sample of one column, and how many of its cells are filled."""

    values: list[Any] = field(default_factory=list)
    filled: int = 0
    distinct: set[str] = field(default_factory=set)
    """Only as many as show that it holds no classes."""

    def add(self, value: Any) -> None:
        self.filled += 1
        if self.filled <= _SAMPLE_VALUES:
            self.values.append(value[:1000] if isinstance(value, str) else value)
        if len(self.distinct) <= MOST_CLASSES:
            self.distinct.add(str(value)[:200].strip().casefold())

    def share(self, test: Callable[[Any], object]) -> float:
        """Returns the share of the sample that passes `test`."""
        return fmean(bool(test(value)) for value in self.values) if self.values else 1.0

    @cached_property
    def words(self) -> float:
        return fmean(map(word_count, self.values or [None]))

    @property
    def has_few_values(self) -> bool:
        return 0 < len(self.distinct) <= min(MOST_CLASSES, 0.7 * self.filled)


@dataclass(frozen=True)
class Profile:
    """`names` are the table's columns, while `columns` has the parts of a nested one instead."""

    table: Table
    names: list[str]
    columns: dict[str, Column]
    rows: int


def profile(table: Table) -> Profile:
    """Reads `table` through once."""
    names: dict[str, None] = {}
    columns: dict[str, Column] = {}
    rows = 0
    for place, cells in table.rows(Notes()):
        rows += 1
        names.update(dict.fromkeys(cells))
        for name, value in flattened(cells).items():
            column = columns.get(name) or columns.setdefault(name, Column())
            if not is_blank(value):
                column.add(value)
        if len(columns) > limits.COLUMNS:
            raise InputError(f"{place}: over {limits.COLUMNS:,} columns. Keep those that you need.")
    return Profile(table, list(names), columns, rows)
