"""Writes predictions beside the user's own columns."""

import json
import math
import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from datetime import date, time, timedelta
from io import BytesIO
from itertools import starmap
from pathlib import Path
from typing import Any

from bertmasker_plugin.errors import InputError
from bertmasker_plugin.files import read_back
from bertmasker_plugin.files.formulas import guarded
from bertmasker_plugin.files.review_files import Row
from bertmasker_plugin.files.review_table import ReviewTable
from bertmasker_plugin.files.table import Table
from bertmasker_plugin.files.writing import whole_file
from bertmasker_plugin.text.records import Record, deciding_words, domain_words
from bertmasker_plugin.text.reviews import encodable

_NEEDS_QUOTES = re.compile(r'[",;\t\r\n]|^ ')
_EXCEL_ROWS, _EXCEL_CHARACTERS = 1_048_576, 32_767
_Lines = Iterable[tuple[str, dict[str, Any]]]


def fields_for(path: Path, record: Record) -> Record:
    """Returns the fields of `record` that a file in the format of `path` holds."""
    return record | _derived(record) if writer_for(path) is _write_json else sheet_fields(record)


def sheet_fields(record: Record) -> Record:
    """Returns the fields of `record` as the cells of a spreadsheet."""
    cells: Record = {name: record.get(name) for name in read_back.SHEET_FIELDS} | _derived(record)
    cells |= {name: ", ".join(cells[name]) for name in ("domain_words", "deciding_words")}
    judged = (f"{aspect['text']} ({aspect['label']})" for aspect in record.get("aspects", []))
    return cells | {read_back.ASPECTS: ", ".join(judged)}


def _derived(record: Record) -> Record:
    return {
        "probability": record["probs"] and record["probs"][record["label"]],
        "domain_words": domain_words(record),
        "deciding_words": deciding_words(record),
        read_back.COPY: record["label"],
    }


def write_predictions(
    path: Path,
    tables: Sequence[ReviewTable],
    predictions: Iterable[tuple[Table, Row, Record]],
    *,
    more: Sequence[str] = (),
) -> None:
    """Writes the rows of `tables` to `path`, whole or not at all.

    `predictions` has each row with its `fields_for`, of which `more` names the optional ones.
    """
    write = writer_for(path)
    columns = list(dict.fromkeys(name for table in tables for name in table.names))
    fields = [*(read_back.JSON_FIELDS if write is _write_json else read_back.SHEET_FIELDS)]
    fields += [*more, read_back.COPY]
    if len(tables) > 1:
        fields += read_back.ORIGIN_FIELDS[: 1 + any(table.table.sheet for table in tables)]
    taken, headers = {name.casefold() for name in columns}, {}
    for field in fields:
        headers[field] = field
        while headers[field] in taken:
            headers[field] = read_back.PREFIX + headers[field]

    def line(table: Table, row: Row, record: Record) -> tuple[str, dict[str, Any]]:
        record = record | dict(zip(read_back.ORIGIN_FIELDS, (table.file, table.sheet), strict=True))
        return row.review.source, row.cells | {
            name: record.get(key) for key, name in headers.items()
        }

    with whole_file(path) as partial:
        write(partial, [*columns, *headers.values()], starmap(line, predictions))


def write_table(path: Path, columns: list[str], rows: Iterable[dict[str, Any]]) -> None:
    """Writes the `columns` of `rows` to `path`, whole or not at all."""
    with whole_file(path) as partial:
        writer_for(path)(partial, columns, ((str(path), row) for row in rows))


def writer_for(path: Path) -> Callable[[Path, list[str], _Lines], None]:
    """Returns the writer of the format that the suffix of `path` names."""
    writers = {".csv": _write_csv, ".xlsx": _write_xlsx, ".jsonl": _write_json}
    if path.suffix.lower() not in writers:
        raise InputError(f"{path}: the suffix names the format. Use one of {', '.join(writers)}.")
    return writers[path.suffix.lower()]


def _plain(value: Any) -> Any:
    """Converts `value` to what JSON can hold."""
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else str(value)
    return value if isinstance(value, str | int | float | None) else str(value)


def _cell(value: Any) -> Any:
    value = _plain(value)
    if isinstance(value, dict | list):
        value = json.dumps(value, ensure_ascii=False)
    return encodable(value) if isinstance(value, str) else value


def _write_json(path: Path, columns: list[str], lines: _Lines) -> None:
    with path.open("w", encoding="ascii", newline="\n") as file:
        for _, cells in lines:
            file.write(json.dumps(_plain(cells)) + "\n")


def csv_text(value: Any) -> Any:
    """Returns `value` as a cell of a CSV, which a spreadsheet will not run as a formula."""
    cell = _cell(value)
    return guarded(cell) if isinstance(cell, str) else cell


def _csv_line(values: Iterable[Any]) -> str:
    """The csv module would leave a semicolon or a tab unquoted."""
    texts = ("" if cell is None else str(cell) for cell in map(csv_text, values))
    quoted = ('"' + t.replace('"', '""') + '"' if _NEEDS_QUOTES.search(t) else t for t in texts)
    return ",".join(quoted) + "\r\n"


def _write_csv(path: Path, columns: list[str], lines: _Lines) -> None:
    # Without the byte-order mark, Excel reads a Windows code page.
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        file.write(_csv_line(columns))
        file.writelines(_csv_line(map(cells.get, columns)) for _, cells in lines)


def _write_xlsx(path: Path, columns: list[str], lines: _Lines) -> None:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    book = Workbook(write_only=True)
    sheet = book.create_sheet(read_back.SHEET)
    sheet.freeze_panes = "A2"
    remedy = "Write .csv or .jsonl instead."

    def typed(value: Any, place: str) -> Any:
        if isinstance(value, date | time | timedelta) and not getattr(value, "tzinfo", None):
            return value
        value = _cell(value)
        # Excel keeps 15 digits.
        if isinstance(value, int) and abs(value) >= 10**15:
            value = str(value)
        if not isinstance(value, str):
            return value
        # Excel's own escape, for what XML cannot hold and for what looks like that escape.
        unfit = r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)"
        value = re.sub(unfit, lambda match: f"_x{ord(match[0]):04X}_", value)
        if len(value) > _EXCEL_CHARACTERS:
            raise InputError(f"{place}: a cell has more characters than Excel holds. {remedy}")
        cell = WriteOnlyCell(sheet, value)
        cell.data_type = "s"  # Never a formula or an error value.
        return cell

    try:
        sheet.append([typed(name, "the header") for name in columns])
        for number, (place, cells) in enumerate(lines, start=2):
            if number > _EXCEL_ROWS:
                raise InputError(f"{place}: more rows than Excel holds. {remedy}")
            sheet.append([typed(cells.get(name), place) for name in columns])
        # In memory, since a zip file that cannot be finished complains again when it is freed.
        book.save(content := BytesIO())
    except BaseException:
        # So do the sheet's streams, unless they are closed.
        for close in (sheet.close, lambda: sheet._writer.close()):
            with suppress(Exception):
                close()
        raise
    path.write_bytes(content.getbuffer())
