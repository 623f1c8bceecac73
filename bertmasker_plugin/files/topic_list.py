"""The user's list of topics: a table of `topic` and, optionally, `description`."""

import csv
from collections.abc import Iterable, Iterator, Mapping, Sequence
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from bertmasker_plugin.errors import InputError
from bertmasker_plugin.files.formats.detection import read_tables
from bertmasker_plugin.files.formulas import unguarded
from bertmasker_plugin.files.output import write_table
from bertmasker_plugin.files.sources import find_sources, opening, reading
from bertmasker_plugin.files.table import Notes, Source, Table, is_blank
from bertmasker_plugin.files.text_file import open_text
from bertmasker_plugin.text.labels import is_absent
from bertmasker_plugin.text.reviews import encodable
from bertmasker_plugin.text.topic import Topic

COLUMNS = ["topic", "description"]
_NAMES = ("topic", "topics", "name", "category", "categories", "theme", "themes")
_DESCRIPTIONS = ("description", "descriptions", "keywords", "examples", "definition")
_SEPARATORS = {"tab": "\t", "semicolon": ";", "bar": "|", "comma": ","}
_MOST_TOPICS, _LONGEST_NAME, _HEADER_WITHIN = 200, 100, 5
_FORM = "Give a table with the columns topic and description, or one name a line."
_Row = tuple[str, Any, Any]
"""A place for messages, a name and a description."""
_Line = tuple[str, Sequence[Any]]


def read_topic_list(path: str | PathLike[str]) -> list[Topic]:
    """Returns the topics of a CSV, a workbook, a JSON file, or a file with one name a line."""
    path = Path(path).expanduser()
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name the file of topics, such as topic-list.csv.")
    with TemporaryDirectory(prefix="bertmasker-") as scratch, reading(str(path)):
        rows = (
            row
            for source in find_sources([path], Path(scratch), Notes())
            for table in read_tables(
                source, Path(scratch), Notes(), encoding=None, wanted=_NAMES + _DESCRIPTIONS
            )
            for row in _rows_of(table, source)
        )
        return _checked(rows, str(path))


def write_topic_list(path: Path, topics: Iterable[Topic]) -> None:
    write_table(path, COLUMNS, (dict(zip(COLUMNS, topic, strict=True)) for topic in topics))


def as_topics(given: Any) -> list[Topic]:
    """Reads `topic_list=`: a path, a DataFrame, names, pairs, or descriptions by name."""
    if isinstance(given, str | PathLike):
        return read_topic_list(given)
    if hasattr(given, "columns"):
        rows = ((f"topic_list, row {n}", row) for n, row in enumerate(given.values.tolist(), 1))
        return _checked(
            _rows([("topic_list", list(given.columns)), *rows], named=True), "topic_list"
        )
    if not isinstance(given, Iterable):
        raise InputError(f"topic_list is {given!r:.60}. Give a file's path, or a list of names.")
    items: list[_Row] = []
    for number, item in enumerate(given.items() if isinstance(given, Mapping) else given, 1):
        place, pair = f"topic_list, item {number}", (item, "") if isinstance(item, str) else item
        if not isinstance(pair, tuple | list) or len(pair) != 2:
            raise InputError(f"{place} is {item!r:.60}. Give a name, or (name, description).")
        items.append((place, pair[0], pair[1]))
    return _checked(items, "topic_list")


def _rows_of(table: Table, source: Source) -> Iterator[_Row]:
    """A sheet's `rows` are sifted for reviews, and would lose a topic such as "total"."""
    if table.sheet is not None:
        from openpyxl import load_workbook

        with opening(source, "xlsx"), source.path.open("rb") as file:
            cells = list(load_workbook(file, read_only=True, data_only=True)[table.sheet].values)
        yield from _rows([(f"{table.name}, row {n}", row) for n, row in enumerate(cells, 1)])
    elif (form := table.format.partition("-separated")[0]) in _SEPARATORS:
        lines = open_text(source, None, Notes()).lines()
        reader = csv.reader(lines, delimiter=_SEPARATORS[form], skipinitialspace=True)
        yield from _rows([(f"{table.name}, line {reader.line_num}", row) for row in reader])
    elif table.format.startswith("one text a line"):
        lines = open_text(source, None, Notes()).lines()
        yield from _rows([(f"{table.name}, line {n}", [text]) for n, text in enumerate(lines, 1)])
    else:
        for place, row in table.rows(Notes()):
            yield from _rows([(place, list(row)), (place, list(row.values()))], named=True)


def _rows(lines: Sequence[_Line], *, named: bool = False) -> Iterator[_Row]:
    """Reads the lines below the header, or two columns if there need be none and is none."""
    lines = [(place, cells) for place, cells in lines if any(map(_text, cells))]
    name, description, width = 0, 1, len(COLUMNS)
    for n, (_, cells) in enumerate(lines[:_HEADER_WITHIN]):
        header = [_text(cell).lower() for cell in cells]
        # Below the first line, "category" alone is a topic.
        is_header = n == 0 or "topic" in header or not set(header).isdisjoint(_DESCRIPTIONS)
        if is_header and not set(header).isdisjoint(_NAMES):
            name, description = (
                next((header.index(word) for word in words if word in header), len(header))
                for words in (_NAMES, _DESCRIPTIONS)
            )
            if description == len(header) == len(COLUMNS):
                description = 1 - name
            lines, width = lines[n + 1 :], len(header)
            break
    else:
        if lines and (named or any(map(_text, lines[0][1][width:]))):
            raise InputError(f"{lines[0][0]}: no column is named topic. {_FORM}")
    for place, cells in lines:
        if any(map(_text, cells[width:])):
            raise InputError(
                f"{place}: {len(cells)} cells, where the table has {width} columns. "
                "Put a description that holds the separator in double quotes."
            )
        padded = [*cells, *[None] * (width + 1)]
        yield place, padded[name], padded[description]


def _checked(rows: Iterable[_Row], source: str) -> list[Topic]:
    """Rows of the same name are one topic, so that renaming a row merges it with another."""
    topics: dict[str, Topic] = {}
    for place, *cells in rows:
        name, description = map(_text, cells)
        if not name:
            raise InputError(f"{place}: this topic has no name. Give it one, or delete the row.")
        if len(name) > _LONGEST_NAME:
            raise InputError(
                f"{place}: a name of {len(name):,} characters is too long for a topic. {_FORM}"
            )
        first = topics.get(name.casefold(), Topic(name))
        joined = ", ".join(filter(None, (first.description, description)))
        topics[name.casefold()] = Topic(first.name, joined)
        if len(topics) > _MOST_TOPICS:
            raise InputError(f"{source}: over {_MOST_TOPICS} topics. Merge those that are alike.")
    if not topics:
        raise InputError(f"{source}: holds no topic. {_FORM}")
    return list(topics.values())


def _text(cell: Any) -> str:
    if isinstance(cell, list | tuple):
        return ", ".join(map(_text, cell))
    return "" if is_absent(cell) or is_blank(cell) else unguarded(encodable(str(cell))).strip()
