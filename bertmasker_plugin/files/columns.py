"""Finds the columns of the text, the label and the domain, by name and by content."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any, NamedTuple

from bertmasker_plugin.errors import InputError
from bertmasker_plugin.files import names
from bertmasker_plugin.files.labels import MOST_CLASSES, is_sentiment, label_value
from bertmasker_plugin.files.table import Table

NONE = "none"
Samples = Mapping[str, Sequence[Any]]
"""Each column's first values that are not blank."""


@dataclass(frozen=True)
class Options:
    """What the user says of their files. A column is a name, a number from 1, or `none`."""

    text_columns: Sequence[str] = ()
    label_column: str | None = None
    domain_column: str | None = None
    label_map: Mapping[str, str] = field(default_factory=dict)
    drop_neutral: bool = False
    encoding: str | None = None

    @property
    def named(self) -> list[str]:
        given = (*self.text_columns, self.label_column, self.domain_column)
        return [name for name in given if name not in (None, NONE)]


class Columns(NamedTuple):
    text: list[str]
    label: str | None
    domain: str | None


class NoTextColumnError(InputError):
    """The table may be something else than reviews."""


def find_columns(table: Table, samples: Samples, options: Options) -> Columns:
    free = dict(samples)

    def take(given: str | None, find: Callable[[Table, Samples], str | None]) -> str | None:
        if given == NONE and NONE not in samples:
            return None
        column = find(table, free) if given is None else _named(table, samples, given)
        free.pop(column or "", None)
        return column

    for given in options.named:
        free.pop(_named(table, samples, given), None)
    text = [_named(table, samples, given) for given in options.text_columns] or [_text(table, free)]
    free.pop(text[0], None)
    label = take(options.label_column, _label)
    domain = take(options.domain_column, _domain)
    return Columns(text, label, domain)


def _listed(columns: Sequence[str] | Samples) -> str:
    return ", ".join(f"{name!r:.40}" for name in list(columns)[:30])


def _named(table: Table, samples: Samples, given: str) -> str:
    alike = [name for name in samples if names.folded(name) == names.folded(given)]
    if given in samples or len(alike) == 1:
        return given if given in samples else alike[0]
    if given.isdecimal() and 1 <= int(given) <= len(samples):
        return list(samples)[int(given) - 1]
    raise NoTextColumnError(f"{table.name}: no column {given!r}. Choose from {_listed(samples)}.")


def _only(table: Table, role: str, candidates: Sequence[str]) -> str | None:
    if len(candidates) > 1:
        again = ", and repeat it to join several" if role == "text" else ", or give it `none`"
        raise InputError(
            f"{table.name}: the {role} could be in any of the columns {_listed(candidates)}. "
            f"Choose with --{role}-column{again}."
        )
    return candidates[0] if candidates else None


def _by_name(
    samples: Samples, groups: names.Groups, fits: Callable[[Sequence[Any]], bool]
) -> list[str]:
    """The columns of the best name whose content fits. An empty one yields to any other."""
    ranks = {
        name: (not values, rank)
        for name, values in samples.items()
        if (rank := names.rank(name, groups)) is not None and (rank == 0 or fits(values))
    }
    return [name for name, rank in ranks.items() if rank == min(ranks.values())]


def _share(values: Sequence[Any], test: Callable[[Any], bool]) -> float:
    return fmean(map(test, values)) if values else 1.0


def _is_words(value: Any) -> bool:
    if not isinstance(value, str) or value.startswith(("http://", "https://")):
        return False
    meaning = label_value(value[:40])
    return isinstance(meaning, str) and not is_sentiment(meaning) and any(map(str.isalpha, value))


def _is_rating(value: Any) -> bool:
    if isinstance(meaning := label_value(value), float):
        return -1 <= meaning <= 10 and (2 * meaning).is_integer()
    return meaning is None or is_sentiment(meaning)


def _length(values: Sequence[Any]) -> float:
    """In words. In scripts without spaces, two characters count as one."""
    word = r"[\u0e00-\u0eff\u3040-\u9fff]{1,2}|[^\s\u0e00-\u0eff\u3040-\u9fff]+"
    return fmean(len(re.findall(word, v[:500])) if _is_words(v) else 0 for v in values or [0])


def _text(table: Table, samples: Samples) -> str:
    found = _by_name(samples, names.TEXT, lambda values: _share(values, _is_words) >= 0.5)
    if not found:
        lengths = {name: n for name, values in samples.items() if (n := _length(values)) > 0.5}
        likely = {name: n for name, n in lengths.items() if names.folded(name) not in names.ALL}
        longest = max(likely.values(), default=0)
        found = [name for name, length in likely.items() if length > longest / 2.5]
        found = found or [name for name in lengths if names.folded(name) in names.TITLE]
    if column := _only(table, "text", found):
        return column
    raise NoTextColumnError(
        f"{table.name}: none of the columns {_listed(samples)} holds text. "
        "Name it with --text-column."
    )


def _label(table: Table, samples: Samples) -> str | None:
    found = _by_name(samples, names.LABEL[:3], lambda values: True)
    if not any(samples[name] for name in found):
        found = _by_name(samples, names.LABEL, lambda v: _share(v, _is_rating) > 0.5) or found
    if found:
        return _only(table, "label", found)
    for name, values in samples.items():
        meanings = {label_value(value) for value in values}
        # Under an unknown name, "yes" or a small number may as well be `verified` or `votes`.
        bare = not table.has_names or len(samples) == 1
        spelt = _share(values, lambda v: str(v).strip().lower()[:3] in ("pos", "neg", "neu")) > 0.8
        counts_rows = len(meanings) == len(values) > 5 or names.rank(name, names.ID) is not None
        if values and _share(values, _is_rating) > 0.5 and (spelt or (bare and not counts_rows)):
            found.append(name)
    return _only(table, "label", found)


def _domain(table: Table, samples: Samples) -> str | None:
    def fits(values: Sequence[Any]) -> bool:
        return all(isinstance(value, str | int) for value in values)

    found = _by_name(samples, names.DOMAIN, fits)
    if not table.has_names:
        found = [
            name
            for name, values in samples.items()
            if values
            and _share(values, _is_words) == 1
            and len(set(values)) <= min(MOST_CLASSES, 0.7 * len(values))
        ]
    return _only(table, "domain", found)
