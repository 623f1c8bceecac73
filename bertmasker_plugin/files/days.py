"""The day that a cell names, however it is written."""

import re
from datetime import date, datetime, timedelta
from functools import cache, lru_cache
from typing import Any

ORDERS = ("dmy", "mdy", "ymd")
_LONGEST = 100
_YEARS = range(1970, 2100)
_SECONDS_A_DAY = 86_400
_EPOCH, _EXCEL_EPOCH = date(1970, 1, 1), date(1899, 12, 30)
_YEAR_FIRST = re.compile(r"(\d{4})\W{1,2}(\d\d?)\W{1,2}(\d\d?)(?!\d)")
_NUMBERS = re.compile(r"(?<![\d:])(\d\d?)([-/., ]) ?(\d\d?)[-/., ] ?(\d{4}|\d\d)(?![\d:])")
_NUMBER = re.compile(r"\d{5,13}(\.\d*)?")
# German, French, Spanish and Italian, where they differ from English.
_MONTHS = (
    "januar janvier janv enero ene gennaio",
    "februar février févr febrero febbraio",
    "märz mrz mars marzo",
    "avril avr abril abr aprile",
    "mai mayo maggio",
    "juni juin junio giugno",
    "juli juillet juil julio luglio",
    "août agosto",
    "septembre septiembre settembre",
    "oktober okt octobre octubre ottobre",
    "novembre noviembre",
    "dezember dez décembre déc diciembre dic dicembre",
)


def day_of(cell: Any, order: str) -> date | None:
    """As it is written, in whatever time zone. `order` is that of bare numbers, as in 03/04/25."""
    if isinstance(cell, date):
        return cell.date() if isinstance(cell, datetime) else cell
    try:
        found = _from_text(str(cell).strip(), order)
    except (OverflowError, ValueError):
        return None
    return found if found and found.year in _YEARS else None


def separator_of(cell: Any) -> str | None:
    """Between the numbers of a date whose order must be known. None for any other."""
    text = cell.strip()[:_LONGEST] if isinstance(cell, str) else ""
    found = None if _YEAR_FIRST.match(text) else _NUMBERS.search(text)
    return found[2] if found else None


def _from_text(text: str, order: str) -> date | None:
    if len(text) > _LONGEST:
        return None
    if found := _YEAR_FIRST.match(text):
        return date(*map(int, found.groups()))
    if found := _NUMBERS.search(text):
        parts = dict(zip(order, found.group(1, 3, 4), strict=True))
        year = int(parts["y"])
        return date(
            year + 2000 * (year < 70) + 1900 * (70 <= year < 100),
            *map(int, (parts["m"], parts["d"])),
        )
    return _from_number(float(text)) if _NUMBER.fullmatch(text) else _from_words(text)


def _from_number(number: float) -> date:
    """Excel's serial number, 20250304, or Unix time in seconds or milliseconds."""
    if number < 1e5:
        return _EXCEL_EPOCH + timedelta(int(number))
    if number < 1e8:
        return datetime.strptime(f"{number:.0f}", "%Y%m%d" if number > 1e6 else "%Y%m").date()
    return _EPOCH + timedelta(number / (1000 if number > 1e11 else 1) // _SECONDS_A_DAY)


@lru_cache(maxsize=1 << 12)
def _from_words(text: str) -> date | None:
    # What the text lacks is taken from the default, and then the two differ.
    one, other = (
        _parser().parse(text, default, fuzzy=True, ignoretz=True).date()
        for default in (datetime(2000, 1, 1), datetime(2004, 3, 1))
    )
    return one if one == other else None


@cache
def _parser() -> Any:
    """On first use, since the requirements of an earlier export lack dateutil."""
    from dateutil.parser import parser, parserinfo

    pairs = zip(parserinfo.MONTHS, _MONTHS, strict=True)
    months = [(*english, *others.split()) for english, others in pairs]
    return parser(type("Names", (parserinfo,), {"MONTHS": months})())
