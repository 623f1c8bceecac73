"""The report's last section: how good the model is, and how it decides."""

import re
from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import zip_longest
from typing import Any, NamedTuple

from bertmasker_plugin.analysis.cases import Case, marking_words
from bertmasker_plugin.pages import clouds, figures
from bertmasker_plugin.text.records import Record, domain_words
from bertmasker_plugin.text.reviews import NO_DOMAIN, Review, text_key

# Contributions are computed for the reviews shown alone.
_SHOWN = 30
_CASES, _CASE_CHARACTERS = 6, 130
_LINES_WITH_CLOUDS = 20


class Listed(NamedTuple):
    cases: list[Case]
    total: int


class ModelSection:
    def __init__(
        self, cases: Sequence[Case], explain: Callable[[list[Review]], list[Record]]
    ) -> None:
        def first(own: Sequence[Case]) -> Listed:
            reviews = [case.review for case in own[:_SHOWN]]
            return Listed(list(map(Case, reviews, explain(reviews))), len(own))

        self.size = len(cases)
        distinct = list({(text_key(c.review.text), domain_of(c)): c for c in cases}.values())
        wrong = [c for c in distinct if c.review.label not in (None, c.record["label"])]
        sure = [case for case in wrong if not case.record["unsure"]]
        unlabelled = [case for case in distinct if case.review.label is None]
        self.mistakes = first(sorted(sure, key=_confidence, reverse=True))
        self.to_label = first(_in_turns(sorted(unlabelled, key=_confidence), domain_of))
        self.examples = first(_in_turns(distinct, lambda c: (domain_of(c), c.record["label"])))

        self._by_domain = dict(sorted(_grouped(distinct, domain_of).items()))
        self.marks = marking_words(self._by_domain)
        self.clouds = clouds.clouds(distinct)
        # Those that show most in a line or two.
        short = sorted(
            (c for c in distinct if "masked_text" in c.record and not c.record["truncated"]),
            key=lambda c: (not domain_words(c.record), abs(len(c.review.text) - _CASE_CHARACTERS)),
        )
        self.studied = _in_turns(short, domain_of)[:_CASES]

    @property
    def own_clouds(self) -> dict[str, list[clouds.Cloud]]:
        return self._own_clouds if len(self._by_domain) <= _LINES_WITH_CLOUDS else {}

    def figure_files(self) -> dict[str, bytes]:
        return figures.figure_files(self.clouds, self._own_clouds, self.studied)

    @cached_property
    def _own_clouds(self) -> dict[str, list[clouds.Cloud]]:
        return {name: clouds.clouds(own) for name, own in self._by_domain.items()}


def place_of(review: Review) -> str:
    """Without the folders of the user's machine."""
    return re.sub(r".*[/\\]", "", review.source)


def domain_of(case: Case) -> str:
    return case.review.domain or NO_DOMAIN


def _confidence(case: Case) -> float:
    return case.record["probs"][case.record["label"]]


def _grouped(cases: Sequence[Case], key: Callable[[Case], Any]) -> dict[Any, list[Case]]:
    groups: dict[Any, list[Case]] = {}
    for case in cases:
        groups.setdefault(key(case), []).append(case)
    return groups


def _in_turns(cases: Sequence[Case], key: Callable[[Case], Any]) -> list[Case]:
    """So that a short list covers every group."""
    turns = zip_longest(*_grouped(cases, key).values())
    return [case for turn in turns for case in turn if case is not None]
