"""The one place that decides which lines of a sheet or a delimited file are rows."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import chain, islice, pairwise
from typing import Any

from bertmasker_plugin.errors import InputError
from bertmasker_plugin.files import names
from bertmasker_plugin.files.cells import is_value, word_count
from bertmasker_plugin.files.layout import (
    SAMPLE_ROWS,
    Layout,
    Line,
    filled,
    find_layout,
    known_names,
    width,
)
from bertmasker_plugin.files.remarks import Remarks, heads_pivot_table
from bertmasker_plugin.files.table import Cells, Notes, is_blank
from bertmasker_plugin.text import limits

Lines = Callable[[], Iterator[tuple[int, Sequence[Any]]]]
"""Reads from the start, and gives each line's number and cells."""

_TEXT_NAMES = frozenset().union(*names.TEXT)
_LONGEST_NAME, _LONGEST_HEADING = 40, 6


class Merged(list[Any]):
    """A row with one cell, which is merged across the columns `span`."""

    def __init__(self, cells: Sequence[Any], span: range) -> None:
        super().__init__(cells)
        self.span = span


class Grid:
    """The `lines` of the file or sheet `name`. A file is `quoted`, so its cells can run together.

    `wanted` are the columns that the user named. An `earlier` sheet may lend its header.
    """

    def __init__(
        self,
        lines: Lines,
        name: str,
        *,
        wanted: Collection[str],
        quoted: bool,
        earlier: "Grid | None" = None,
    ) -> None:
        self._lines, self._name, self._wanted, self._quoted = lines, name, wanted, quoted
        sample = list(islice((Line(*line) for line in lines() if filled(line[1])), SAMPLE_ROWS))
        if any(width(cells) > limits.COLUMNS for _, cells in sample):
            raise InputError(f"{name}: over {limits.COLUMNS:,} columns. Keep those that you need.")
        empty = Layout(None, False, [], [], [])
        self.layout = layout = find_layout(sample, wanted, padded=quoted) if sample else empty
        self.continues = earlier is not None and layout.continues(earlier.layout)
        self.header: Sequence[Any] = layout.header.cells if layout.header else ()
        if earlier and self.continues:
            self.header = earlier.header
        self._width = max(map(width, [self.header, *(cells for _, cells in layout.body)]))
        if quoted and layout.body:
            # A cell beyond the header may be the half of a text with a bare comma.
            usual = Counter(len(cells) for _, cells in layout.body).most_common(1)[0][0]
            self._width = min(self._width, len(self.header) or usual)
        self._remarks = Remarks(layout, self._width)
        self._top = {line.number: "title above the table" for line in layout.titles}
        self._top |= {line.number: "further header" for line in layout.subheaders}
        self._top_end = max([*self._top, layout.header.number if layout.header else 0])
        self._again = {tuple(cells) for _, cells in layout.subheaders}
        self._spellings = _TEXT_NAMES | {str(cell).strip().lower() for cell in self.header if cell}

    def rows(self, notes: Notes) -> Iterator[tuple[str, Cells]]:
        """Yields each row's place and cells, and adds each line that is left out to `notes`."""
        columns = _column_names(self.header, self._width)
        header = self.layout.header
        lines: Iterator[Any] = chain(self._filled(notes), [None])
        for (number, cells, apart, empty_rows), following in pairwise(lines):
            notes.skipped_rows += empty_rows
            place = self._place(number)
            if header and number == header.number:
                if not self.layout.named:
                    notes.add("line of unknown names, taken for the header", place)
                continue
            pivot = apart and following and heads_pivot_table(cells, following[1])
            if pivot and number not in self._top and not self._is_header(cells):
                raise _second_table(place)
            reason = self._top.get(number) or self._remarks.reason(cells, apart, not following)
            if reason is None and self._is_heading(cells):
                reason = "heading merged across the columns"
            if reason is None and self._is_header(cells):
                columns, reason = self._reordered(cells, columns, place), "repeated header"
            if reason is None and self._again and tuple(cells) in self._again:
                reason = "further header"
            if reason:
                notes.add(f"{reason}, which is no row", place)
                notes.skipped_rows += number > self._top_end
                continue
            if len(cells) > self._width and filled(cells[self._width :]):
                remedy = "Put a text that holds the separator in double quotes."
                raise InputError(
                    f"{place}: {width(cells)} cells, where the table has {self._width} columns. "
                    + (remedy if self._quoted else "Give the column a name.")
                )
            if self._remarks.is_doubtful(cells, not following):
                notes.add("row read as a review, to be deleted if it is a total or average", place)
            if self._quoted and len(cells) < self._width:
                notes.add("row with too few cells, read as if the last were empty", place)
            yield place, dict(zip(columns, [*cells, *[None] * self._width], strict=False))

    def _filled(self, notes: Notes) -> Iterator[tuple[int, Sequence[Any], bool, int]]:
        """Yields each line that holds something.

        With it come whether a blank line sets it apart, and the table's empty rows just before it.
        """
        blank = spaced = False
        before = empty_rows = 0
        for number, cells in self._lines():
            if not all(map(is_blank, cells)):
                # A sheet leaves its blank rows out, while a text's row may span several lines.
                blank = blank or (not self._quoted and number > before + 1)
                if not self._quoted:
                    empty_rows = max(number - max(before, self._top_end) - 1, 0)
                yield number, cells, blank and not spaced, empty_rows
                blank, spaced, before, empty_rows = False, blank, number, 0
                continue
            blank = True
            # A CSV's empty line is no record, unlike a line of empty cells.
            empty_rows += number > self._top_end and bool(cells)
            if self._quoted and len(cells) > 1:
                notes.add("line of separators only, which is no row", self._place(number))

    def _place(self, number: int) -> str:
        return f"{self._name}, {'line' if self._quoted else 'row'} {number}"

    def _is_heading(self, cells: Sequence[Any]) -> bool:
        # A text may be merged for its width too, but then over columns that hold nothing else.
        if not isinstance(cells, Merged) or word_count(cells[-1]) > _LONGEST_HEADING:
            return False
        return filled(self.layout.kinds[cells.span.start : cells.span.stop]) > 1

    def _is_header(self, cells: Sequence[Any]) -> bool:
        short = [c.strip().lower() for c in cells if isinstance(c, str) and len(c) < _LONGEST_NAME]
        if self._spellings.isdisjoint(short):
            return list(cells) == list(self.header)
        named = known_names(cells, self._wanted) > 1 and not any(map(is_value, cells))
        return named or _folded(cells) == _folded(self.header)

    def _reordered(self, cells: Sequence[Any], columns: list[str], place: str) -> list[str]:
        """Returns the columns below a further header, as joined files have."""
        further, first = _folded(cells), _folded(self.header)
        if not first or further == first:
            return _column_names(self.header, self._width)
        if sorted(further) != sorted(first) or len(set(further)) < len(further):
            raise _second_table(place)
        return _column_names([self.header[first.index(name)] for name in further], len(columns))


def _second_table(place: str) -> InputError:
    return InputError(
        f"{place}: a second table begins, with other columns. "
        "Save each table as a file or a sheet of its own."
    )


def _folded(cells: Sequence[Any]) -> list[str]:
    return [names.folded(str(cell or "")) for cell in cells[: width(cells)]]


def _column_names(header: Sequence[Any], count: int) -> list[str]:
    columns: dict[str, None] = {}
    for n in range(count):
        name = str(n + 1) if n >= len(header) or is_blank(header[n]) else str(header[n]).strip()
        while name in columns:
            name += f" ({n + 1})"
        columns[name] = None
    return list(columns)
