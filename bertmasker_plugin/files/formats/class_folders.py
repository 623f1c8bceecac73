"""One review a file, in folders such as `pos/` and `neg/`."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from itertools import islice
from pathlib import PurePath
from statistics import median

from bertmasker_plugin.files.labels import named_class
from bertmasker_plugin.files.places import folder_domain, is_class_folder
from bertmasker_plugin.files.sources import reading
from bertmasker_plugin.files.table import Cells, Notes, Source, Table
from bertmasker_plugin.files.text_file import TextFile, open_text

# A file with more lines is a list of reviews, and sooner so if no other is in its folder.
_MOST_LINES, _MOST_LINES_ALONE = 100, 5


def read_class_folders(
    sources: list[Source], encoding: str | None, notes: Notes
) -> tuple[list[Table], list[Source]]:
    """Returns a table for each folder of such folders, and the rest of `sources`.

    `encoding` is the user's choice; a guess is added to `notes`.
    """
    folders: dict[PurePath, list[Source]] = defaultdict(list)
    for source in sources:
        folder = source.place.parent
        if source.place.suffix.lower() in (".txt", "") and is_class_folder(folder.name):
            folders[folder].append(source)
    groups: dict[PurePath, list[TextFile]] = defaultdict(list)
    for folder, members in folders.items():
        most = _MOST_LINES if len(members) > 1 else _MOST_LINES_ALONE
        if median(_line_count(source, encoding) for source in members[:20]) <= most:
            groups[folder.parent] += [_open(source, encoding, notes) for source in members]
    taken = {file.source for files in groups.values() for file in files}
    tables = [
        Table(
            str(PurePath(files[0].source.name).parent.parent),
            folder_domain(parent),
            f"one review a file, {', '.join(sorted({file.encoding for file in files}))}",
            partial(_rows, files),
        )
        for parent, files in groups.items()
    ]
    return tables, [source for source in sources if source not in taken]


def _open(source: Source, encoding: str | None, notes: Notes) -> TextFile:
    with reading(source.name):
        return open_text(source, encoding, notes)


def _line_count(source: Source, encoding: str | None) -> int:
    lines = filter(str.strip, _open(source, encoding, Notes()).lines())
    return sum(1 for _ in islice(lines, _MOST_LINES + 1))


def _rows(files: list[TextFile], notes: Notes) -> Iterator[tuple[str, Cells]]:
    for file in files:
        name, label = file.source.name, named_class(file.source.place.parent.name)
        yield name, {"file": name, "text": "".join(file.lines()).strip(), "label": label}
