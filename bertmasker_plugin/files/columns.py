"""Finds the columns of the text, the label and the domain, by name and by content."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from bertmasker_plugin.errors import InputError
from bertmasker_plugin.files import names
from bertmasker_plugin.files.cells import is_words, kind
from bertmasker_plugin.files.labels import Scale, parse_scale
from bertmasker_plugin.files.profile import Column, Profile
from bertmasker_plugin.files.table import Table
from bertmasker_plugin.text.labels import NUMBER_WORDS, Rating, label_value

NONE = "none"
_Free = Mapping[str, Column]
# A column is nearly empty beside one with this many times its values.
_FULLER = 4
_MOST_SUGGESTED = 3


@dataclass(frozen=True)
class Options:
    """What the user says of their files. A column is a name, a number from 1, or `none`."""

    text_columns: Sequence[str] = ()
    label_column: str | None = None
    domain_column: str | None = None
    label_map: Mapping[str, str] = field(default_factory=dict)
    drop_neutral: bool = False
    encoding: str | None = None
    label_scale: str | None = None
    """The worst and the best rating, such as `0-10`."""
    date_column: str | None = NONE
    """Unlike the others, it is looked for only on request, which None makes."""
    date_order: str | None = None

    @property
    def named(self) -> list[str]:
        given = (*self.text_columns, self.label_column, self.domain_column)
        return [name for name in given if name not in (None, NONE)]


class Columns(NamedTuple):
    text: list[str]
    label: str | None
    domain: str | None
    likely_labels: Sequence[str] = ()
    """What the user might name, where none was found or the one found is nearly empty."""
    likely_domains: Sequence[str] = ()


class NoTextColumnError(InputError):
    """The table may be something else than reviews."""


def find_columns(found: Profile, options: Options, *, reserved: Collection[str] = ()) -> Columns:
    """A `reserved` column is taken only if the user names it."""
    table, every = found.table, found.columns
    free = {name: column for name, column in every.items() if name not in reserved}

    def take(given: str | None, find: Callable[[], str | None]) -> str | None:
        if given == NONE and NONE not in every:
            return None
        name = find() if given is None else _named(table, every, given)
        free.pop(name or "", None)
        return name

    for given in options.named:
        free.pop(_named(table, every, given), None)
    text = [_named(table, every, given) for given in options.text_columns] or [_text(table, free)]
    free.pop(text[0], None)
    scale = parse_scale(options.label_scale)
    label = take(options.label_column, lambda: _label(table, free, scale))
    domain = take(options.domain_column, lambda: _domain(table, free))
    least = _FULLER * every[label].filled if label else 0
    labels = [name for name in _likely_labels(free) if free[name].filled > least]
    domains = [name for name in _likely_domains(free) if name not in labels]
    return Columns(
        text,
        label,
        domain,
        [] if options.label_column else labels[:_MOST_SUGGESTED],
        [] if options.domain_column or domain else domains[:_MOST_SUGGESTED],
    )


def _listed(columns: Iterable[str]) -> str:
    return ", ".join(f"{name!r:.40}" for name in list(columns)[:30])


def named_column(columns: _Free, given: str) -> str | None:
    alike = [name for name in columns if names.folded(name) == names.folded(given)]
    if given in columns or len(alike) == 1:
        return given if given in columns else alike[0]
    if given.isdecimal() and 1 <= int(given) <= len(columns):
        return list(columns)[int(given) - 1]
    return None


def _named(table: Table, columns: _Free, given: str) -> str:
    if (name := named_column(columns, given)) is not None:
        return name
    raise NoTextColumnError(f"{table.name}: no column {given!r}. Choose from {_listed(columns)}.")


def _full(free: _Free, candidates: Collection[str]) -> list[str]:
    most = max((free[name].filled for name in candidates), default=0)
    return [name for name in candidates if _FULLER * free[name].filled >= most]


def _only(table: Table, role: str, free: _Free, candidates: Collection[str]) -> str | None:
    if len(found := _full(free, candidates)) > 1:
        again = ", and repeat it to join several" if role == "text" else ", or give it `none`"
        raise InputError(
            f"{table.name}: the {role} could be in any of the columns {_listed(found)}. "
            f"Choose with --{role}-column{again}."
        )
    return found[0] if found else None


def _by_name(free: _Free, groups: names.Groups, fits: Callable[[Column], bool]) -> list[str]:
    """The columns of the best name whose content fits. An empty one yields to any other."""
    ranks = {
        name: (not column.filled, rank)
        for name, column in free.items()
        if (rank := names.rank(name, groups)) is not None and (rank == 0 or fits(column))
    }
    return [name for name, rank in ranks.items() if rank == min(ranks.values())]


def _text(table: Table, free: _Free) -> str:
    found = _by_name(free, names.TEXT, lambda column: column.share(is_words) >= 0.5)
    if not found:
        wordy = [name for name, column in free.items() if column.words > 0.5]
        likely = [name for name in wordy if names.folded(name) not in names.ALL]
        longest = max((free[name].words for name in likely), default=0)
        found = [name for name in likely if free[name].words > longest / 2.5]
        found = found or [name for name in wordy if names.folded(name) in names.TITLE]
    if column := _only(table, "text", free, found):
        return column
    raise NoTextColumnError(
        f"{table.name}: none of the columns {_listed(free)} holds text. Name it with --text-column."
    )


def _is_rating(cell: Any, scale: Scale | None = None) -> bool:
    if not isinstance(value := label_value(cell), float):
        long_id = isinstance(value, str) and value.isdecimal()
        return (kind(cell) in (None, "value") and not long_id) or value in NUMBER_WORDS
    # Below 1, a fraction is rather a model's confidence.
    small = 1 <= value <= 10 or value in (-1, -0.5, 0, 0.5)
    return small or (scale is not None and abs(value) <= 2 * max(map(abs, scale)))


def _is_score(cell: Any) -> bool:
    value = label_value(cell)
    return abs(value) <= 100 if isinstance(value, float) else kind(cell) != "words"


def is_spelt(column: Column) -> bool:
    """Whether it holds labels under any name, where "yes" or 2 may be `verified` or `votes`."""

    def says(cell: Any) -> bool:
        if isinstance(value := label_value(cell), Rating):
            return value.top in (None, 5, 10)
        word = str(cell).strip("[]'\" ").lower().removeprefix("__label__")
        return word.startswith(("pos", "neg", "neu", "+", "-")) and isinstance(value, str)

    has_value = any(kind(cell) == "value" for cell in column.values)
    return has_value and column.share(says) > 0.8 and column.share(_is_rating) > 0.5


def _label(table: Table, free: _Free, scale: Scale | None) -> str | None:
    def rates(column: Column) -> bool:
        return column.share(lambda cell: _is_rating(cell, scale)) > 0.5

    # What people chose in a labelling tool outranks whatever they imported into it.
    annotated = {name: own for name, own in free.items() if name.startswith(names.ANNOTATION)}
    if len(annotated) == 1:
        return next(iter(annotated))
    free = annotated or free
    found = _by_name(free, names.LABEL[:2], lambda column: True)
    if not any(free[name].filled for name in found):
        # Under such a name, numbers on any scale are ratings, and so are dates that Excel made.
        stars = {n: own for n, own in free.items() if own.filled and own.share(_is_score) > 0.5}
        rated = _by_name(stars, (names.STARS,), rates) or _by_name(free, names.LABEL, rates)
        found = rated or found
    if found:
        return _only(table, "label", free, found)
    bare = not table.has_names or len(free) == 1
    for name, column in free.items():
        counts_rows = len(column.distinct) == column.filled > 5 or names.rank(name, names.ID) == 0
        whole = scale or column.share(lambda cell: not _is_uneven(cell)) > 0.5
        likely = is_spelt(column) or (bare and whole and rates(column) and not counts_rows)
        if column.filled and likely and not names.GUESS.search(name):
            found.append(name)
    return _only(table, "label", free, found)


def _is_uneven(cell: Any) -> bool:
    """Under no known name, 4.99 is rather a price."""
    return isinstance(value := label_value(cell), float) and not (2 * value).is_integer()


def _domain(table: Table, free: _Free) -> str | None:
    def fits(column: Column) -> bool:
        return column.share(lambda cell: isinstance(cell, str | int | float)) == 1

    if not table.has_names:
        few = [name for name, own in free.items() if own.has_few_values]
        return _only(table, "domain", free, [n for n in few if free[n].share(is_words) == 1])
    if found := _by_name(free, names.DOMAIN, fits):
        return _only(table, "domain", free, found)
    products = [name for name in free if names.rank(name, names.PRODUCT) == 0 and fits(free[name])]
    return next((name for name in _full(free, products) if free[name].has_few_values), None)


def _likely_labels(free: _Free) -> list[str]:
    def likely(name: str, column: Column) -> bool:
        hinted = any(part in names.folded(name) for part in names.LABEL_HINTS)
        rated = len(column.distinct) > 1 and column.share(_is_rating) == 1
        return is_spelt(column) or (hinted and (rated or column.has_few_values))

    return [n for n, own in free.items() if likely(n, own) and not names.GUESS.search(n)]


def _likely_domains(free: _Free) -> list[str]:
    found = [
        name
        for name, column in free.items()
        if column.has_few_values and len(column.distinct) > 1
        if column.share(lambda cell: is_words(cell) or not _is_rating(cell)) > 0.9
        if column.share(lambda cell: isinstance(cell, str | int) and kind(cell) != "date") == 1
    ]
    return sorted(found, key=lambda name: (free[name].words == 0, -free[name].filled))
