"""JSON Lines, a JSON array, or an object that holds one."""

import json
import re
from collections.abc import Iterator
from functools import partial
from typing import Any

from bertmasker_plugin.errors import InputError
from bertmasker_plugin.files import names
from bertmasker_plugin.files.formats import app_stores, label_studio
from bertmasker_plugin.files.table import Cells, Notes, Table, flattened
from bertmasker_plugin.files.text_file import TextFile
from bertmasker_plugin.text import limits

# JSON below a comment or a code fence is refused as JSON, and not taken for lines of text.
_START = re.compile(
    r"\ufeff?\s*((//|#|```)[^\n]*\n\s*){0,9}" r'((\[\s*)?\{\s*["}]|\[\s*(\]\s*$|\[))'
)
_BETWEEN = re.compile(r"[\s,\ufeff]*")
_ROW_LISTS = ("reviews", "data", "results", "items", "records", "rows")
_BLOCK = 1 << 16
_REMEDY = 'Write one object for each review, such as {"text": "It leaks."}.'
# Scrapers leave raw tabs and line breaks in strings.
_DECODER = json.JSONDecoder(strict=False)


def is_json(head: str) -> bool:
    return _START.match(head) is not None


def read_json(file: TextFile) -> Table:
    return Table(file.source.name, file.source.stem, f"JSON, {file.encoding}", partial(_rows, file))


def _rows(file: TextFile, notes: Notes) -> Iterator[tuple[str, Cells]]:
    for line, value in _values(file):
        place = f"{file.source.name}, line {line}"
        if not isinstance(value, dict):
            raise InputError(f"{place}: not a JSON object. {_REMEDY}")
        if _too_deep(value, limits.JSON_DEPTH):
            raise _nested(place)
        found = [(place, value)]
        if (inner := _unwrapped(value, place)) is not None:
            notes.add("object that holds the rows, and whose other keys are left out", place)
            found = [(f"{place}, item {n}", row) for n, row in enumerate(inner, start=1)]
        for place, row in found:
            if app_stores.is_app(row):
                notes.add("entry that describes the app, which is no row", place)
            elif label_studio.is_task(row):
                yield place, row | label_studio.choices(row, place, notes)
            else:
                yield place, app_stores.as_row(row)


def _nested(place: str) -> InputError:
    return InputError(f"{place}: nested more than {limits.JSON_DEPTH} deep. {_REMEDY}")


def _too_deep(value: dict[str, Any] | list[Any], allowed: int) -> bool:
    inner = value.values() if isinstance(value, dict) else value
    return allowed == 0 or any(
        isinstance(item, dict | list) and _too_deep(item, allowed - 1) for item in inner
    )


def _is_row(value: Cells) -> bool:
    if label_studio.is_task(value) or app_stores.is_review(value):
        return True
    ranks = [names.rank(k, names.TEXT) for k, cell in value.items() if isinstance(cell, str | None)]
    if 0 in ranks or 1 in ranks:
        return True
    # A review may hold replies, while an API's answer has a "message" beside its rows.
    return 2 in ranks and not any(_holds_reviews(value.get(key)) for key in _ROW_LISTS)


def _holds_reviews(cell: Any) -> bool:
    keys = (key for row in cell[:20] for key in flattened(row)) if _all(cell, dict) else ()
    return any(names.rank(key, names.TEXT) is not None for key in keys)


def _unwrapped(value: Cells, place: str) -> list[Cells] | None:
    """The rows of `{"reviews": [...]}` or of pandas' layouts, or None if `value` is a row."""
    if not value or _is_row(value):
        return None
    if app_stores.is_feed(value):
        return app_stores.entries(value)
    cells = list(value.values())
    if isinstance(value.get("columns"), list) and _all(value.get("data"), list):
        return [dict(zip(map(str, value["columns"]), row, strict=False)) for row in value["data"]]
    if _all(cells, dict) and cells[0] and all(cell.keys() == cells[0].keys() for cell in cells):
        if all(map(str.isdigit, cells[0])):
            return [{name: column[n] for name, column in value.items()} for n in cells[0]]
        if len(cells) > 1:
            return [{"key": key} | row for key, row in value.items()]
    lists = [(key, cell) for key, cell in value.items() if _holds_reviews(cell)]
    if len(lists) > 1:
        keys = ", ".join(repr(key) for key, _ in lists)
        raise InputError(f"{place}: {keys} each hold reviews. Save each list as a file of its own.")
    if lists:
        # A product that holds its reviews is their domain.
        outer = {
            key: cell
            for key, cell in value.items()
            if names.rank(key, names.DOMAIN + names.PRODUCT) is not None
        }
        return [outer | row for row in lists[0][1]]
    inner = (_unwrapped(cell, place) for cell in cells if isinstance(cell, dict))
    return next((rows for rows in inner if rows is not None), None)


def _all(items: Any, kind: type) -> bool:
    return isinstance(items, list) and bool(items) and all(isinstance(i, kind) for i in items)


def _values(file: TextFile) -> Iterator[tuple[int, Any]]:
    """Each value at the top, or in an array at the top, and its line. One is held at a time."""
    name = file.source.name
    with file.open() as stream:
        text, at, line, in_array, ended = "", 0, 1, False, False
        while True:
            start = _BETWEEN.match(text, at).end()  # type: ignore[union-attr]
            line, at = line + text.count("\n", at, start), start
            if text[at : at + 1] == ("]" if in_array else "["):
                in_array, at = not in_array, at + 1
                continue
            if ended and at == len(text):
                if in_array:
                    raise InputError(f"{name}, line {line}: the array is cut off. Export it again.")
                return
            try:
                value, end = _DECODER.raw_decode(text, at)
            except json.JSONDecodeError as error:
                cut_off = error.msg.startswith("Unterminated") or error.pos > len(text) - 12
                if ended or not cut_off:
                    # An object that is left open is noticed only on the next line.
                    bad = line + text[at : error.pos].rstrip().count("\n")
                    raise InputError(f"{name}, line {bad}: not valid JSON. {_REMEDY}") from None
                if len(text) - at > limits.JSON_DOCUMENT_CHARACTERS:
                    raise InputError(
                        f"{name}, line {line}: one value has over "
                        f"{limits.JSON_DOCUMENT_CHARACTERS:,} characters. Save it as JSON Lines."
                    ) from None
                # Doubling keeps the time linear in a long value.
                size = max(_BLOCK, len(text) - at)
                more = file.read(stream.read, size, line + text.count("\n", at))
                text, at, ended = text[at:] + more, 0, not more
                continue
            except RecursionError:
                raise _nested(f"{name}, line {line}") from None
            except ValueError:
                raise InputError(f"{name}, line {line}: a number is too long. Quote it.") from None
            yield line, value
            line, at = line + text.count("\n", at, end), end
