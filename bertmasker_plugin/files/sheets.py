"""Which sheets of a workbook hold reviews, beside its covers, legends and pivot tables."""

import re
from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise

from bertmasker_plugin.errors import InputError
from bertmasker_plugin.files import names
from bertmasker_plugin.files.columns import Columns, NoTextColumnError
from bertmasker_plugin.files.places import sheet_domains
from bertmasker_plugin.files.profile import Profile
from bertmasker_plugin.files.table import Notes
from bertmasker_plugin.text.labels import label_value

_ASIDE_TITLE = re.compile(
    r"\b(pivot\w*|legend\w*|summary|overview|key|notes|read ?me|about|info|cover|code ?book|codes"
    r"|lookups?|instructions|stats|statistics|totals|dashboard|metadata|dictionary|glossary)\b",
    re.IGNORECASE,
)
_ASIDE_COLUMN = re.compile(
    r"(row|column) labels|zeilenbeschriftungen|(sum|count|average) (of|-) .*|grand total"
    r"|meaning|definition|explanation",
    re.IGNORECASE,
)
_SHORT_TEXT = 4
_Sheet = tuple[Profile, Columns]


def review_sheets(
    sheets: list[Profile], find: Callable[[Profile], Columns], notes: Notes
) -> list[_Sheet]:
    """Returns those of `sheets` that hold reviews, each with the columns that `find` gives it.

    Each one's stem becomes its domain. The others are added to `notes`.
    """
    if len(sheets) == 1:
        return [(sheets[0], find(sheets[0]))]
    readable: list[_Sheet] = []
    problems: list[InputError] = []
    for sheet in sheets:
        try:
            readable.append((sheet, find(sheet)))
        except InputError as error:
            if not isinstance(error, NoTextColumnError) and not _is_about_reviews(sheet):
                raise
            problems.append(error)
    if not readable:
        raise problems[0]
    main = max(readable, key=_claim_to_be_main)
    kept = [sheet for sheet in readable if sheet is main or _holds_reviews(sheet, main)]
    for sheet in sheets:
        if not any(sheet is other for other, _ in kept):
            notes.add("sheet skipped, as it has no column of reviews", sheet.table.name)
        elif sheet.table.continues:
            notes.add("sheet without a header, read under that of an earlier one", sheet.table.name)
    domains = sheet_domains([profile.table.sheet or "" for profile, _ in kept], main[0].table.stem)
    return [
        (replace(profile, table=replace(profile.table, stem=domain)), columns)
        for (profile, columns), domain in zip(kept, domains, strict=True)
    ]


def _is_about_reviews(sheet: Profile) -> bool:
    """Tells whether its title or its header says that it is about the reviews."""
    titled = _ASIDE_TITLE.search((sheet.table.sheet or "").replace("_", " "))
    return bool(titled) or any(map(_ASIDE_COLUMN.fullmatch, sheet.names))


def _is_named(columns: Columns) -> bool:
    return names.rank(columns.text[0], names.TEXT) is not None


def _claim_to_be_main(sheet: _Sheet) -> tuple[bool, bool, bool, float]:
    profile, columns = sheet
    words = profile.rows * profile.columns[columns.text[0]].words
    return not profile.table.continues, _is_named(columns), not _is_about_reviews(profile), words


def _is_legend(profile: Profile, columns: Columns) -> bool:
    """Tells whether it has each rating once, in order."""
    cells = profile.columns[columns.label].values if columns.label else []
    numbers = [value for value in map(label_value, cells) if isinstance(value, float)]
    steps = {b - a for a, b in pairwise(numbers)}
    return len(numbers) == profile.rows > 2 and steps in ({1}, {-1})


def _holds_reviews(sheet: _Sheet, main: _Sheet) -> bool:
    profile, columns = sheet
    table, words = profile.table, profile.columns[columns.text[0]].words
    alike = profile.names == main[0].names
    if alike and table.has_names and not table.continues:
        return True
    if _is_about_reviews(profile) or (_is_legend(profile, columns) and words < _SHORT_TEXT):
        return False
    if alike or table.continues or _is_named(columns):
        return True
    # An unknown or missing header, so only the content can speak for it.
    return words >= _SHORT_TEXT and not _is_legend(profile, columns) and columns.label is not None
