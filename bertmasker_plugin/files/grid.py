"""Finds the header of a sheet or a delimited file, and names the cells below it."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import islice
from typing import Any

from bertmasker_plugin.errors import InputError
from bertmasker_plugin.files import names
from bertmasker_plugin.files.labels import is_value, label_value
from bertmasker_plugin.files.table import Cells, Notes, Table, is_blank
from bertmasker_plugin.text import limits

Grid = Callable[[], Iterator[tuple[int, Sequence[Any]]]]
"""Reads from the start, and gives each line's number and cells."""

SAMPLE_ROWS = 200
_TITLE_ROWS = 20
_NAME_LENGTH = 120


def filled(cells: Sequence[Any]) -> int:
    return sum(not is_blank(cell) for cell in cells)


def _width(cells: Sequence[Any]) -> int:
    return max((n + 1 for n, cell in enumerate(cells) if not is_blank(cell)), default=0)


def known_names(cells: Sequence[Any], wanted: Collection[str]) -> int:
    """How many of the cells are names of columns, if the row can be a header at all."""
    texts = [str(cell) for cell in cells if not is_blank(cell)]
    known = names.ALL | {names.folded(name) for name in wanted if not name.isdigit()}
    found = sum(len(text) < _NAME_LENGTH and names.rank(text, (known,)) == 0 for text in texts)
    return found if found > sum(map(is_value, texts)) else 0


def _find_header(rows: list[Sequence[Any]], wanted: Collection[str]) -> tuple[int, bool]:
    """The first row below the titles, and whether it is a header."""
    least = min(2, Counter(map(filled, rows)).most_common(1)[0][0])
    scores = [known_names(row, wanted) * (filled(row) >= least) for row in rows[:_TITLE_ROWS]]
    if max(scores):
        return scores.index(max(scores)), True
    usual = Counter(map(_width, rows)).most_common(1)[0][0]
    first = next(n for n, row in enumerate(rows) if filled(row) >= least)
    head, body = rows[first], rows[first + 1 :]
    for column in range(min(usual, len(head))):
        below = [row[column] for row in body if len(row) > column and not is_blank(row[column])]
        # A word above a column of numbers names it.
        is_word = isinstance(label_value(head[column]), str) and not any(map(is_value, head))
        if is_word and below and all(map(is_value, below)):
            return first, True
    # Without a header, only a line that lacks the separator can be told for a title.
    return next(n for n, row in enumerate(rows) if len(row) >= least), False


def _column_names(header: Sequence[Any], width: int) -> list[str]:
    columns: dict[str, None] = {}
    for n in range(width):
        name = str(n + 1) if n >= len(header) or is_blank(header[n]) else str(header[n]).strip()
        while name in columns:
            name += f" ({n + 1})"
        columns[name] = None
    return list(columns)


def grid_table(
    grid: Grid, *, name: str, stem: str, format: str, wanted: Collection[str], quoted: bool
) -> Table:
    """`wanted` are the columns that the user named. `quoted` is whether cells can run together."""
    sample = list(islice(((line, cells) for line, cells in grid() if filled(cells)), SAMPLE_ROWS))
    if not sample:
        return Table(name, stem, format, lambda notes: iter(()))
    first, has_header = _find_header([cells for _, cells in sample], wanted)
    start, header = sample[first][0], sample[first][1] if has_header else ()
    widths = [_width(cells) for _, cells in sample[first:]]
    # In a delimited file, a cell beyond the header may be the half of a text with a bare comma.
    width = max(widths) if not quoted else len(header)
    if quoted and not has_header:
        width = Counter(len(cells) for _, cells in sample).most_common(1)[0][0]
    width = min(width, max(widths))
    if width > limits.COLUMNS:
        raise InputError(f"{name}: more than {limits.COLUMNS:,} columns. Keep those that you need.")
    columns = _column_names(header, width)
    unit = "line" if quoted else "row"

    def rows(notes: Notes) -> Iterator[tuple[str, Cells]]:
        for line, cells in grid():
            place = f"{name}, {unit} {line}"
            if not filled(cells):
                if quoted and len(cells) > 1:
                    notes.add("line of separators only, which is no row", place)
            elif line < start:
                notes.add("title above the header, which is no row", place)
            elif has_header and list(cells) == list(header):
                if line > start:
                    notes.add("repeated header, which is no row", place)
            elif filled(cells[width:]):
                remedy = "Put a text that holds the separator in double quotes."
                raise InputError(
                    f"{place}: {_width(cells)} cells, where the table has {width} columns. "
                    + (remedy if quoted else "Give the column a name.")
                )
            else:
                if quoted and len(cells) < width:
                    notes.add("row with too few cells, read as if the last were empty", place)
                yield place, dict(zip(columns, [*cells, *[None] * width], strict=False))

    return Table(name, stem, format, rows, has_header)
