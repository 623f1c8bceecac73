"""Complaints over time, and the rises that chance does not explain."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from datetime import date, timedelta
from typing import NamedTuple

import numpy as np
from scipy.stats import hypergeom

from bertmasker_plugin.analysis.answers.ranking import Share

_MOST_PERIODS, _FEWEST_PERIODS, _ENOUGH_ROWS = 26, 4, 15
# Of a whole report: shuffled dates get any flag less often than this.
FALSE_ALARMS = 0.02
_LEAST_RATIO = 1.1
# Each gives the first day of a day's period, and the period's name.
_UNITS: dict[str, tuple[Callable[[date], date], Callable[[date], str]]] = {
    "day": (lambda day: day, lambda day: f"{day.day} {day:%b %Y}"),
    "week": (lambda day: day - timedelta(day.weekday()), lambda day: f"{day.day} {day:%b %Y}"),
    "month": (lambda day: day.replace(day=1), lambda day: f"{day:%b %Y}"),
    "quarter": (
        lambda day: date(day.year, (day.month - 1) // 3 * 3 + 1, 1),
        lambda day: f"Q{(day.month + 2) // 3} {day.year}",
    ),
    "year": (lambda day: date(day.year, 1, 1), lambda day: str(day.year)),
}


class Periods(NamedTuple):
    unit: str
    names: list[str]
    """Of those that have a review, in order."""
    of_day: dict[date, int]


class Rise(NamedTuple):
    periods: range
    before: Share
    during: Share


def periods_of(days: Sequence[date], lines: int) -> Periods | None:
    """The finest that are few and full enough. None if there is only one."""
    distinct = set(days)
    counts = {unit: len(set(map(first, distinct))) for unit, (first, _) in _UNITS.items()}
    few = [unit for unit in _UNITS if counts[unit] <= _MOST_PERIODS] or ["year"]
    usable = [unit for unit in few if counts[unit] >= _FEWEST_PERIODS] or few[:1]
    full = (unit for unit in usable if len(days) >= _ENOUGH_ROWS * lines * counts[unit])
    # Dates that name only a month fill as many weeks as months.
    wanted = counts[next(full, usable[-1])]
    unit = [unit for unit in few if counts[unit] == wanted][-1]
    first, name = _UNITS[unit]
    starts = sorted(set(map(first, distinct)))
    index = {day: starts.index(first(day)) for day in distinct}
    return Periods(unit, list(map(name, starts)), index) if len(starts) > 1 else None


def counted(days: Iterable[date | None], periods: Periods) -> list[int]:
    counts = Counter(periods.of_day[day] for day in days if day)
    return [counts[n] for n in range(len(periods.names))]


def rise(hits: list[int], rows: list[int], level: float) -> Rise | None:
    """The clearest, if any. Each run of periods meets all before it in Fisher's exact test.

    `hits` and `rows` count each period. The tests share `level`, their chance of a false alarm.
    """
    hits_to, rows_to = np.cumsum([0, *hits]), np.cumsum([0, *rows])
    start, stop = (index + 1 for index in np.triu_indices(len(rows), 1))
    run_hits, size = hits_to[stop] - hits_to[start], rows_to[stop] - rows_to[start]
    higher = np.flatnonzero(run_hits * rows_to[start] > _LEAST_RATIO * hits_to[start] * size)
    if not len(higher):
        return None
    chances = hypergeom.sf(
        *(each[higher] for each in (run_hits - 1, rows_to[stop], hits_to[stop], size))
    )
    if chances.min() > level / len(start):
        return None
    n = higher[chances.argmin()]
    before = Share(int(hits_to[start[n]]), int(rows_to[start[n]]))
    return Rise(range(start[n], stop[n]), before, Share(int(run_hits[n]), int(size[n])))
