"""A review as one JSON object: the input of `allennlp predict` and of `serve`."""

import json
from typing import Any

from bertmasker_plugin.errors import InputError
from bertmasker_plugin.text import limits
from bertmasker_plugin.text.labels import is_absent
from bertmasker_plugin.text.reviews import Review, parse_domain, parse_label

_REMEDY = 'Write one object a line, such as {"text": "It leaks.", "domain": "kettles"}.'


def parse_line(line: str) -> Any:
    """Returns the JSON value of `line`."""
    try:
        return json.loads(line.lstrip("\ufeff").rstrip("\r\n"))
    except json.JSONDecodeError as error:
        raise InputError(f"not valid JSON at column {error.colno}. {_REMEDY}") from None
    except (RecursionError, ValueError):
        raise InputError(f"too deeply nested, or a number is too long. {_REMEDY}") from None


def parse_review(row: Any, *, read_label: bool = True) -> Review:
    """Checks the JSON value `row`. Without `read_label`, its label is ignored."""
    if not isinstance(row, dict):
        raise InputError(f"not a JSON object. {_REMEDY}")
    if "text" not in row:
        raise InputError(f'no "text" among the keys {list(row)!r:.80}. {_REMEDY}')
    text = "" if is_absent(row["text"]) else row["text"]
    if not isinstance(text, str):
        raise InputError(f"the text {text!r:.40} is not a string. Put it in quotes.")
    return Review(
        text=limits.check_text(text),
        label=parse_label(row.get("label")) if read_label else None,
        domain=parse_domain(row.get("domain")),
        id=row.get("id"),
    )
