"""Which of the user's rows have the values that `--where` names."""

from collections import Counter
from typing import Any

from bertmasker_plugin.errors import InputError
from bertmasker_plugin.files.columns import named_column
from bertmasker_plugin.files.names import listed
from bertmasker_plugin.files.review_files import ReviewFiles
from bertmasker_plugin.files.segments import segment_value
from bertmasker_plugin.files.table import flattened
from bertmasker_plugin.text.reviews import domain_key


def check_columns(files: ReviewFiles) -> None:
    """Refuses a column of `--where` or `--not-segment` that no table has."""
    missing = [*files.options.not_segments, *(name for name, _ in files.options.where)]
    every: dict[str, Any] = {}
    for _, row in files.rows_with_tables() if missing else ():
        every |= flattened(row.cells)
        if not (missing := [given for given in missing if named_column(every, given) is None]):
            return
    if missing:
        raise InputError(
            f"{files.tables[0].table.name}: no column {missing[0]!r}. Choose from {listed(every)}."
        )


def wanted_rows(files: ReviewFiles) -> set[int | None]:
    """Returns the numbers of the rows that have one of the values for each column."""
    wanted: dict[str, dict[str, str]] = {}
    for column, value in files.options.where:
        wanted.setdefault(column, {})[domain_key(value)] = value
    seen: dict[str, Counter[str]] = {column: Counter() for column in wanted}
    rows = set()
    for review, cells in files.rows():
        cells = flattened(cells)
        values = {c: segment_value(cells.get(named_column(cells, c) or "")) or "" for c in wanted}
        for column, value in values.items():
            seen[column][value] += 1
        if all(domain_key(value) in wanted[column] for column, value in values.items()):
            rows.add(review.row)
    for column, counts in seen.items():
        for key in sorted(wanted[column].keys() - set(map(domain_key, counts))):
            choice = listed(value for value, _ in counts.most_common())
            raise InputError(
                f"No row has {wanted[column][key]!r} as its {column!r}. Choose from {choice}."
            )
    if not rows:
        raise InputError("No row meets every --where. Leave one out.")
    return rows
