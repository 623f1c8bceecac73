"""The `.review` files of Blitzer et al. (2007). They look like XML, but escape nothing."""

import re
from collections.abc import Iterator

from bertmasker_plugin.errors import InputError
from bertmasker_plugin.files.table import Cells, Notes
from bertmasker_plugin.files.text_file import TextFile

_OPENING = re.compile(r"<(\w+)>(.*)", re.DOTALL)
# Copies often have a root element, added in the hope of making them XML.
START = re.compile(r"\ufeff?\s*(<[^<>]*>\s*){0,2}<review>[ \t]*[\r\n]")


def blitzer_rows(file: TextFile, notes: Notes) -> Iterator[tuple[str, Cells]]:
    """Yields the place and cells of each review in `file`, and adds stray lines to `notes`."""
    name = file.source.name
    cells: Cells | None = None
    field, start = None, 0
    parts: list[str] = []
    for number, line in enumerate(file.lines(), start=1):
        tag = line.strip()
        if field is None and cells is not None and tag not in ("<review>", "</review>"):
            if opening := _OPENING.match(line.lstrip()):
                field, line, parts = opening[1], opening[2], []
            elif tag:
                notes.add("line outside any field, left out", f"{name}, line {number}")
        if cells is not None and field is not None and tag != "<review>":
            # Only its own closing tag ends a field, so a review may hold any other markup.
            content, closed, _ = line.partition(f"</{field}>")
            parts.append(content)
            if closed:
                # The files repeat some fields.
                cells.setdefault(field, "".join(parts).strip())
                field = None
        elif tag == "<review>":
            if cells is not None:
                break
            cells, start = {}, number
        elif tag == "</review>" and cells is not None:
            yield f"{name}, line {start}", cells
            cells = None
        elif tag and cells is None:
            notes.add("line outside any review, left out", f"{name}, line {number}")
    if cells is not None:
        raise InputError(f"{name}, line {start}: this review lacks </{field or 'review'}>. Add it.")
