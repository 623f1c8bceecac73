"""Reviews in JSON Lines."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from bertmasker_plugin.errors import InputError
from bertmasker_plugin.text.reviews import Review, parse_domain, parse_label

_REMEDY = 'Write one object a line, such as {"text": "It leaks.", "domain": "kettles"}.'


def parse_line(line: str) -> Any:
    try:
        return json.loads(line.lstrip("\ufeff").rstrip("\r\n"))
    except json.JSONDecodeError as error:
        raise InputError(f"not valid JSON at column {error.colno}. {_REMEDY}") from None
    except (RecursionError, ValueError):
        raise InputError(f"too deeply nested, or a number is too long. {_REMEDY}") from None


def parse_review(row: Any, *, source: str = "the input", read_label: bool = True) -> Review:
    if not isinstance(row, dict):
        raise InputError(f"not a JSON object. {_REMEDY}")
    if "text" not in row:
        raise InputError(f'no "text" among the keys {list(row)!r:.80}. {_REMEDY}')
    if not isinstance(row["text"], str | None):
        raise InputError(f"the text {row['text']!r:.40} is not a string. Put it in quotes.")
    return Review(
        text=row["text"] or "",
        label=parse_label(row.get("label")) if read_label else None,
        domain=parse_domain(row.get("domain")),
        id=row.get("id"),
        source=source,
    )


def read_jsonl(path: Path, *, read_labels: bool = True) -> Iterator[Review]:
    """One review for each non-blank line."""
    try:
        file = path.open("rb")
    except OSError as error:
        raise InputError(
            f"{path}: {error.strerror}. Give a JSON Lines file, "
            "or fdu-mtl:train, fdu-mtl:dev or fdu-mtl:test."
        ) from None
    with file:
        for number, raw in enumerate(file, start=1):
            source = f"{path}, line {number}"
            try:
                line = raw.decode("utf-8-sig")
                if line.strip():
                    yield parse_review(parse_line(line), source=source, read_label=read_labels)
            except UnicodeDecodeError:
                raise InputError(f"{source}: not UTF-8. Save the file as UTF-8.") from None
            except InputError as error:
                raise InputError(f"{source}: {error}") from None
