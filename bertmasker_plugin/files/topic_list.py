"""The user's list of topics: a table of `topic` and, optionally, `description`."""

from collections.abc import Iterable, Iterator, Mapping
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from bertmasker_plugin.errors import InputError
from bertmasker_plugin.files.formats.detection import read_tables
from bertmasker_plugin.files.formulas import unguarded
from bertmasker_plugin.files.output import write_table
from bertmasker_plugin.files.sources import find_sources, reading
from bertmasker_plugin.files.table import Notes, Table, is_blank
from bertmasker_plugin.text.labels import is_absent
from bertmasker_plugin.text.reviews import encodable
from bertmasker_plugin.text.topic import Topic

COLUMNS = ["topic", "description"]
_NAMES = ("topic", "topics", "name", "category", "categories", "theme", "themes")
_DESCRIPTIONS = ("description", "descriptions", "keywords", "examples", "definition")
_MOST_TOPICS, _LONGEST_NAME = 200, 100
_FORM = "Give a table with the columns topic and description, or one name a line."
_Row = tuple[str, Any, Any]
"""A place for messages, a name and a description."""


def read_topic_list(path: str | PathLike[str]) -> list[Topic]:
    """Returns the topics of a CSV, a workbook, a JSON file, or a file with one name a line."""
    path, notes = Path(path).expanduser(), Notes()
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name the file of topics, such as topic-list.csv.")
    with TemporaryDirectory(prefix="bertmasker-") as scratch, reading(str(path)):
        tables = [
            table
            for source in find_sources([path], Path(scratch), notes)
            for table in read_tables(
                source, Path(scratch), notes, encoding=None, wanted=_NAMES + _DESCRIPTIONS
            )
        ]
        return _checked((row for table in tables for row in _rows(table)), str(path))


def write_topic_list(path: Path, topics: Iterable[Topic]) -> None:
    write_table(path, COLUMNS, (dict(zip(COLUMNS, topic, strict=True)) for topic in topics))


def as_topics(given: Any) -> list[Topic]:
    """Reads `topic_list=`: a path, a DataFrame, names, pairs, or descriptions by name."""
    if isinstance(given, str | PathLike):
        return read_topic_list(given)
    if hasattr(given, "columns"):
        name, description = _columns(list(given.columns), "topic_list", has_names=True)
        given = [(row[name], row.get(description)) for row in given.to_dict("records")]
    if not isinstance(given, Iterable):
        raise InputError(f"topic_list is {given!r:.60}. Give a file's path, or a list of names.")
    rows: list[_Row] = []
    for number, item in enumerate(given.items() if isinstance(given, Mapping) else given, 1):
        place, pair = f"topic_list, item {number}", (item, "") if isinstance(item, str) else item
        if not isinstance(pair, tuple | list) or len(pair) != 2:
            raise InputError(f"{place} is {item!r:.60}. Give a name, or (name, description).")
        rows.append((place, *pair))
    return _checked(rows, "topic_list")


def _rows(table: Table) -> Iterator[_Row]:
    for place, cells in table.rows(Notes()):
        name, description = _columns(list(cells), place, has_names=table.has_names)
        yield place, cells[name], cells.get(description)


def _columns(columns: list[Any], place: str, *, has_names: bool) -> tuple[Any, Any]:
    """Returns the column of the names, and that of the descriptions or None."""
    if not has_names and len(columns) <= len(COLUMNS):
        return columns[0], columns[1] if columns[1:] else None
    folded = {str(column).strip().lower(): column for column in columns}
    name, description = (
        next((folded[word] for word in words if word in folded), None)
        for words in (_NAMES, _DESCRIPTIONS)
    )
    if name is None:
        raise InputError(f"{place}: no column is named topic. {_FORM}")
    return name, description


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
