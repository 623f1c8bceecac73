"""The product lines, worst first."""

import math
from collections.abc import Mapping
from typing import NamedTuple

_Z = 1.959964


class Share(NamedTuple):
    hits: int
    rows: int

    @property
    def value(self) -> float:
        return self.hits / max(self.rows, 1)

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's, at 95%."""
        middle = self.hits + _Z**2 / 2
        reach = _Z * math.sqrt(self.hits * (1 - self.value) + _Z**2 / 4)
        size = self.rows + _Z**2
        return max((middle - reach) / size, 0), min((middle + reach) / size, 1)


class Rank(NamedTuple):
    line: str
    share: Share
    tied: list[str]
    """The lines that these reviews cannot tell from it."""


def ranked(shares: Mapping[str, Share]) -> list[Rank]:
    order = sorted(shares, key=lambda line: (-shares[line].value, -shares[line].rows, line))
    bounds = [(shares[line].value, *shares[line].interval) for line in order]

    def is_tie(worse: int, better: int) -> bool:
        """Newcombe's interval of the difference holds 0."""
        (high_share, low, _), (low_share, _, high) = bounds[worse], bounds[better]
        return high_share - low_share <= math.hypot(high_share - low, high - low_share)

    return [
        Rank(
            line,
            shares[line],
            [o for m, o in enumerate(order) if m != n and is_tie(*sorted((n, m)))],
        )
        for n, line in enumerate(order)
    ]
