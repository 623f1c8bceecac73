"""Tells a file's format by its content, whatever its suffix."""

import re
from collections.abc import Collection
from functools import partial
from pathlib import Path

from bertmasker_plugin.errors import InputError
from bertmasker_plugin.files.formats import blitzer, fasttext, json_rows
from bertmasker_plugin.files.formats.delimited import read_delimited
from bertmasker_plugin.files.formats.parquet import read_parquet
from bertmasker_plugin.files.formats.xlsx import read_xlsx
from bertmasker_plugin.files.table import Notes, Source, Table
from bertmasker_plugin.files.text_file import open_text

_UNREAD = {
    b"\xd0\xcf\x11\xe0": "an old or encrypted Excel file",
    b"%PDF": "a PDF",
    b"BZh9": "packed with bzip2",
    b"\xfd7zXZ": "packed with xz",
    b"7z\xbc\xaf": "packed with 7-Zip",
    b"SQLite format": "a database",
}
_MARKUP = re.compile(r"\ufeff?\s*<(\?xml|!doctype|html|\w+>\s*<)", re.IGNORECASE)


def read_tables(
    source: Source, scratch: Path, notes: Notes, *, encoding: str | None, wanted: Collection[str]
) -> list[Table]:
    """Returns the tables in `source`. `scratch` is a folder to work in, and `notes` gains remarks.

    `encoding` is the user's choice, if any, and `wanted` are the columns that they named.
    """
    with source.path.open("rb") as raw:
        magic = raw.read(262)
    if magic.startswith(b"PK\x03\x04"):
        return read_xlsx(source, wanted, scratch, notes)
    if magic.startswith(b"PAR1"):
        return [read_parquet(source)]
    kind = next((kind for start, kind in _UNREAD.items() if magic.startswith(start)), None)
    if kind or magic[257:] == b"ustar":
        raise InputError(
            f"{source.name}: this is {kind or 'a tar archive'}. "
            "Unpack it, or save it as CSV, xlsx or JSON."
        )
    file = open_text(source, encoding, notes)
    with file.open() as stream:
        head = file.read(stream.read, 4096, 1)
    if json_rows.START.match(head):
        form, rows = "JSON", partial(json_rows.json_rows, file)
    elif blitzer.START.match(head):
        form, rows = ".review", partial(blitzer.blitzer_rows, file)
    elif _MARKUP.match(head):
        raise InputError(f"{source.name}: this is XML or a web page. Save it as CSV, xlsx or JSON.")
    elif fasttext.is_fasttext(head):
        form, rows = "fastText", partial(fasttext.fasttext_rows, file)
    else:
        return [read_delimited(file, wanted, notes)]
    return [Table(source.name, source.stem, f"{form}, {file.encoding}", rows)]
