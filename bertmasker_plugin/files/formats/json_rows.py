"""JSON Lines, a JSON array, or an object that holds one."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from bertmasker_plugin.errors import InputError
from bertmasker_plugin.files import names
from bertmasker_plugin.files.cells import word_count
from bertmasker_plugin.files.formats import app_stores, label_studio
from bertmasker_plugin.files.formats.json_values import REMEDY, JsonReader
from bertmasker_plugin.files.table import Cells, Notes, flattened
from bertmasker_plugin.files.text_file import TextFile
from bertmasker_plugin.text import limits

# JSON below a comment or a code fence is refused as JSON, and not taken for lines of text.
START = re.compile(
    r"\ufeff?\s*((//|#|```)[^\n]*\n\s*){0,9}" r'((\[\s*)?\{\s*["}]|\[\s*(\]\s*$|\[))'
)
_ROW_LISTS = ("reviews", "data", "results", "items", "records", "rows")
_SAMPLE_ITEMS, _PROSE_WORDS = 20, 3


def json_rows(file: TextFile, notes: Notes) -> Iterator[tuple[str, Cells]]:
    """Yields the place and cells of each row of `file`, and adds what is left out to `notes`."""
    with file.open() as stream:
        for line, value, alone in JsonReader(file, stream).values():
            yield from _rows(value, f"{file.source.name}, line {line}", alone, notes)


def _rows(value: Any, place: str, alone: bool, notes: Notes) -> Iterator[tuple[str, Cells]]:
    if not isinstance(value, dict):
        raise InputError(f"{place}: not a JSON object. {REMEDY}")
    if _too_deep(value, limits.JSON_DEPTH):
        raise InputError(f"{place}: nested more than {limits.JSON_DEPTH} deep. {REMEDY}")
    if label_studio.is_task(value):
        yield place, value | label_studio.choices(value, place, notes)
    elif "im:name" in value and "im:rating" not in value:
        notes.add("entry that describes the app, which is no row", place)
    elif (review := app_stores.review_in(value)) is not None:
        yield place, review
    elif (inner := _unwrapped(value, place, alone)) is None:
        yield place, value
    else:
        notes.add("object that holds the rows, and whose other keys are left out", place)
        for n, row in enumerate(inner, start=1):
            yield from _rows(row, f"{place}, item {n}", False, notes)


def _too_deep(value: dict[str, Any] | list[Any], allowed: int) -> bool:
    inner = value.values() if isinstance(value, dict) else value[:]
    return allowed == 0 or any(
        isinstance(item, dict | list) and _too_deep(item, allowed - 1) for item in inner
    )


def _unwrapped(value: Cells, place: str, alone: bool) -> Iterable[Any] | None:
    """Returns the rows in `value`, or None if it is one. If it is `alone`, it is hardly one."""
    ranks = {names.rank(k, names.TEXT) for k, cell in value.items() if isinstance(cell, str | None)}
    if not value or ranks & {0, 1}:
        return None
    if (entries := app_stores.feed_entries(value)) is not None:
        return entries
    cells = list(value.values())
    # The three layouts of pandas.
    if isinstance(value.get("columns"), list) and _all(value.get("data"), list):
        return (dict(zip(map(str, value["columns"]), row, strict=False)) for row in value["data"])
    if _all(cells, dict) and cells[0] and all(cell.keys() == cells[0].keys() for cell in cells):
        if all(map(str.isdigit, cells[0])):
            return ({name: column[n] for name, column in value.items()} for n in cells[0])
        if alone and len(cells) > 1:
            return ({"key": key} | row for key, row in value.items())
    flat = flattened(value)
    if not (lists := {key: cell for key, cell in flat.items() if _all(cell, dict)}):
        return _unlisted(value, place) if alone and 2 not in ranks else None
    texts = {key: cell for key, cell in flat.items() if isinstance(cell, str)}
    named = [key for key in lists if _has_text_name(_strings(lists[key]))]
    wordy = [key for key in lists if _has_prose(_strings(lists[key]))]
    is_review = any(
        names.rank(key, names.TEXT) is not None and word_count(text) >= _PROSE_WORDS
        for key, text in texts.items()
        if names.folded(key) != "message"
    )
    if is_review or not alone or all(len(lists[key]) < 2 for key in named + wordy):
        # A review may hold replies, while an API's answer has a "message" beside its rows.
        if _has_text_name(texts.items()):
            named, wordy = [key for key in named if key.split(".")[-1] in _ROW_LISTS], []
        elif _has_prose(texts.items()):
            named, wordy = [key for key in named if not names.REPLY.search(key)], []
    if len(keys := named or wordy) > 1:
        raise InputError(
            f"{place}: {names.listed(keys)} each hold reviews. Save each list as a file of its own."
        )
    # A product that holds its reviews is their domain.
    outer = {k: value[k] for k in value if names.rank(k, names.DOMAIN + names.PRODUCT) is not None}
    outer = {key: cell for key, cell in outer.items() if not any(k.startswith(key) for k in keys)}
    return (
        (outer | row if isinstance(row, dict) else row for row in lists[keys[0]]) if keys else None
    )


def _unlisted(value: Cells, place: str) -> Iterable[Any] | None:
    """Returns the rows of a list of bare texts in `value`, or of an object further in."""
    if any(isinstance(cell, str) and word_count(cell) >= _PROSE_WORDS for cell in value.values()):
        return None
    for key, cell in value.items():
        if _all(cell, str) and _has_prose(_strings(cell)):
            return ({key: text} for text in cell)
        if isinstance(cell, dict) and (rows := _unwrapped(cell, place, True)) is not None:
            return rows
    return None


def _strings(value: Any, key: str = "") -> Iterator[tuple[str, str]]:
    """Yields the strings in `value`, at any depth, each with its key."""
    if isinstance(value, str):
        yield key, value
    for item in value[:_SAMPLE_ITEMS] if isinstance(value, list) else ():
        yield from _strings(item, key)
    for name, item in value.items() if isinstance(value, dict) else ():
        yield from _strings(item, name)


def _has_text_name(strings: Iterable[tuple[str, str]]) -> bool:
    return any(names.rank(key, names.TEXT) is not None for key, _ in strings)


def _has_prose(strings: Iterable[tuple[str, str]]) -> bool:
    return any(word_count(text) >= _PROSE_WORDS for _, text in strings)


def _all(items: Any, kind: type) -> bool:
    return isinstance(items, list) and bool(items) and all(isinstance(i, kind) for i in items[:])
