"""What kind of thing a cell holds."""

import re
from datetime import date, time, timedelta
from typing import Any, Literal

from bertmasker_plugin.files.table import is_blank
from bertmasker_plugin.text.labels import MISSING, SENTIMENTS, SIGNS, label_value

Kind = Literal["value", "date", "words"]
_LONGEST_VALUE = 80
_DATE_WORD = re.compile(
    r"\b(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?"
    r"|(?:mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun)(?:day)?|at|of|utc|gmt|[a-z]{1,2}[sde]t"
    r")\b|(?<=\d) ?(?:[ap]\.?m\b|[tz](?![a-z])|st\b|nd\b|rd\b|th\b|uhr\b)|^reviewed (?:in .* )?on\b"
)
_DATE = re.compile(r"(?=.*(?:\d{4}|\d:\d\d|\d[-/. ]+\d))[\d\s/.,:+()-]+")
_SPELT_DATE = re.compile(
    r"\d{1,2}\.? (?:de )?[^\W\d]+\.? (?:de )?\d{4}[\d ,:]*|\w+ (?:hour|day|week|month|year)s? ago"
    # What Excel makes of 4/5.
    r"|\d\d?-[^\W\d]{3}"
)
# In scripts without spaces, two characters count as one word.
_WORD = re.compile(r"[\u0e00-\u0eff\u3040-\u9fff]{1,2}|[^\s\u0e00-\u0eff\u3040-\u9fff]+")


def kind(cell: Any) -> Kind | None:
    """`value` is a number, a rating or a sentiment. None is a blank, or a word for one."""
    if is_blank(cell):
        return None
    if isinstance(cell, date | time | timedelta):
        return "date"
    if isinstance(cell, str) and len(cell) > _LONGEST_VALUE:
        return "words"
    value = label_value(cell)
    if value is None or value == "-" or value in MISSING:
        return None
    if not isinstance(value, str) or value in SENTIMENTS or value in SIGNS or value.isdecimal():
        return "value"
    is_date = _DATE.fullmatch(_DATE_WORD.sub(" ", value)) or _SPELT_DATE.fullmatch(value)
    return "date" if is_date else "words"


def is_value(cell: Any) -> bool:
    """Whether a cell could be a label, and could not be a column's name or a text."""
    return kind(cell) == "value"


def is_words(cell: Any) -> bool:
    if not isinstance(cell, str) or cell.startswith(("http://", "https://")):
        return False
    return kind(cell) == "words" and any(map(str.isalpha, cell))


def word_count(cell: Any) -> int:
    return len(_WORD.findall(cell[:500])) if is_words(cell) else 0
