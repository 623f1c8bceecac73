"""Which of a review's clauses make which point."""

import math
from collections import Counter
from collections.abc import Sequence

import numpy as np

from bertmasker_plugin.insights.topics.aspects.tokens import ADJECTIVE, VERB, are_english, known_tag
from bertmasker_plugin.insights.topics.encoder import unit
from bertmasker_plugin.insights.topics.mentions import NEGATIVE, NEUTRAL, POSITIVE, REQUEST, Mention
from bertmasker_plugin.insights.topics.reading import ReadClause
from bertmasker_plugin.insights.topics.settings import SETTINGS
from bertmasker_plugin.insights.topics.stance import Stance
from bertmasker_plugin.insights.topics.wordings import Space, Wordings, stem_of
from bertmasker_plugin.text.topic import Point


class PointCounter:
    """Finds the mentions of `points`. A clause makes the nearest point of its verdict, or none."""

    def __init__(self, points: Sequence[Point], space: Space) -> None:
        self._points, self._space = points, space
        like = [point.wordings or (point.name,) for point in points]
        self._wordings = Wordings(space, like, [point.unlike for point in points])
        self._verdicts = np.array([point.verdict for point in points], str)
        self._keys = list(map(self._keys_of, like))

    def __call__(
        self, clauses: Sequence[ReadClause], topics: Sequence[Mention] = ()
    ) -> list[Mention]:
        """Returns them in order. `topics` are the mentions of topics in the same clauses."""
        if not (clauses and self._points):
            return []
        verdicts = np.array([verdict_of(read.stance) for read in clauses])
        nearness = self._wordings.nearness(in_context(clauses, self._space))
        nearness[verdicts[:, None] != self._verdicts] = -1
        under = {m.start: m.topic for m in sorted(topics, key=lambda mention: mention.typicality)}
        mentions = []
        for read, own in zip(clauses, nearness, strict=True):
            if own[nearest := int(own.argmax())] >= self._least(nearest, read, len(clauses)):
                (name, verdict, *_), (_, start, end, *_) = self._points[nearest], read.clause
                typicality = round(float(own[nearest]), 4)
                mentions.append(Mention(name, verdict, start, end, typicality, under.get(start)))
        return mentions

    def _least(self, point: int, read: ReadClause, clauses: int) -> float:
        """Returns how near to a point a clause must be, in a review of so many `clauses`."""
        # The more there are, the likelier one is near by accident, unless it has the point's words.
        doubt = math.log(clauses) * (2 - read.stance.opinion)
        if keys := self._keys[point]:
            doubt *= len(keys.difference(map(stem_of, read.encoded.words))) / len(keys)
        # A bare name is near any clause that shares a word with it.
        for_name = 0 if self._points[point].wordings else SETTINGS.near_for_name
        return SETTINGS.near_point + for_name + SETTINGS.near_for_length * doubt

    def _keys_of(self, wordings: Sequence[str]) -> set[str]:
        texts = self._space.encoder(wordings)
        uses = Counter(stem for text in texts for stem in self._space.stems(text))
        keys = {stem for stem, count in uses.items() if count >= SETTINGS.key_word * len(texts)}
        # One key alone must name a fault, as "delayed" does, and not only a subject.
        words = {word for text in texts for word in text.words}
        tags = {known_tag(word)[:2] for word in words if stem_of(word) in keys}
        names_a_fault = tags & {VERB, ADJECTIVE} and are_english(words)
        return keys if len(keys) > 1 or names_a_fault else set()


def verdict_of(stance: Stance) -> str:
    """Returns the kind of point that a clause can make. "It took a week" complains by a fact."""
    # A good review's route or date of purchase is no praise.
    is_praise = stance.verdict == POSITIVE and stance.opinion >= SETTINGS.plain_praise
    if is_praise or stance.verdict in (REQUEST, NEGATIVE):
        return stance.verdict
    return NEGATIVE if stance.leaning < SETTINGS.fact_leaning else NEUTRAL


def in_context(clauses: Sequence[ReadClause], space: Space) -> np.ndarray:
    """Returns the vectors of a review's clauses, each drawn towards the others.

    In a short review they mostly tell one story: "I topped up yesterday, and it is still pending".
    """
    vectors = space.of([read.encoded for read in clauses])
    praises = np.array([read.stance.verdict == POSITIVE for read in clauses])
    # Shape: (clauses, clauses)
    alike = (praises[:, None] == praises) & ~np.eye(len(clauses), dtype=bool)
    return unit(vectors + SETTINGS.point_context * alike @ vectors / max(len(clauses), 1) ** 2)
