"""fastText's lines: `__label__positive It boils fast.`"""

import re
from collections.abc import Iterator

from bertmasker_plugin.files.table import Cells, Notes
from bertmasker_plugin.files.text_file import TextFile

# fastText's own scripts put " , " between the label and the text.
_LABEL = re.compile(r'(?<!\S)__label__([^\s,;|"]+)(?!\S)(?: ,(?!\S))?')


def is_fasttext(head: str) -> bool:
    """Tells whether `head`, the start of a file, is in this format."""
    lines = [line for line in head.removeprefix("\ufeff").split("\n") if line.strip()]
    labelled = [_LABEL.search(line) is not None for line in lines]
    # With a header above them, they are a column of a table.
    return any(labelled) and (
        labelled[0] or ("\t" not in lines[0] and 2 * sum(labelled) >= len(labelled))
    )


def fasttext_rows(file: TextFile, notes: Notes) -> Iterator[tuple[str, Cells]]:
    """Yields the place and cells of each line of `file`. Nothing is added to `notes`."""
    for number, line in enumerate(file.lines(), start=1):
        if line.strip():
            labels = _LABEL.findall(line)
            label = labels if len(labels) > 1 else next(iter(labels), None)
            text = _LABEL.sub("", line).strip()
            yield f"{file.source.name}, line {number}", {"label": label, "text": text}
