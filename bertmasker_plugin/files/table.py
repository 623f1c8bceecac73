"""What every format is read into."""

import ast
import json
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import Any

Cells = dict[str, Any]
_PLACES_SHOWN = 5


@dataclass(frozen=True)
class Source:
    """A plain file on disk. `name` is what the user knows it as, such as a member of a zip."""

    path: Path
    name: str
    place: PurePath
    """Where it would lie if nothing were packed, with all the folders above it."""
    depth: int = 0
    """0 for a file that the user named, 1 for one in a folder or zip that they named, and so on."""
    stem: str = ""
    """The domain that its place gives it."""


class Notes:
    """What was skipped or assumed: each reason, how often, and the first few places."""

    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()
        self._places: dict[str, list[str]] = {}
        self.skipped_rows = 0
        """The rows below a header that hold no review. They count in the numbers of the others."""

    def add(self, reason: str, place: str) -> None:
        """Counts `reason` once more, at `place`."""
        self._counts[reason] += 1
        if len(places := self._places.setdefault(reason, [])) < _PLACES_SHOWN:
            places.append(place)

    def as_dicts(self) -> list[dict[str, Any]]:
        return [
            {"reason": reason, "count": count, "first": self._places[reason]}
            for reason, count in self._counts.items()
        ]

    def as_lines(self) -> list[str]:
        return [
            f"{count:,} \u00d7 {reason}: {'; '.join(self._places[reason])}"
            + ("; \u2026" if count > _PLACES_SHOWN else "")
            for reason, count in self._counts.items()
        ]


@dataclass(frozen=True)
class Table:
    """The rows of one file or sheet. `stem` is the domain that its name gives it."""

    name: str
    stem: str
    format: str
    rows: Callable[[Notes], Iterator[tuple[str, Cells]]]
    """Reads the file from its start, and gives each row's place and cells."""
    has_names: bool = True
    """False if the columns are only numbered."""
    sheet: str | None = None
    continues: bool = False
    """Whether it has borrowed the header of an earlier sheet."""

    @property
    def file(self) -> str:
        return self.name if self.sheet is None else self.name.removesuffix(f", sheet {self.sheet}")


def is_blank(value: Any) -> bool:
    """Tells whether `value` is absent, white space, NaN or an empty list."""
    if isinstance(value, str):
        return not value or value.isspace()
    return value is None or value != value or value == []


def flattened(cells: Cells, prefix: str = "") -> Cells:
    """Gives `{"review": {"text": ...}}` in `cells` the column `review.text`, after `prefix`."""
    flat: Cells = {}
    for name, value in cells.items():
        if isinstance(value, str) and value.startswith(('{"', "{'")):
            # A record that was printed into one cell, as JSON or by Python.
            with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                value = json.loads(value) if value[1] == '"' else ast.literal_eval(value)
        if isinstance(value, dict):
            flat |= flattened(value, f"{prefix}{name}.")
        else:
            flat[f"{prefix}{name}"] = cells[name]
    return flat
