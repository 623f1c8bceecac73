"""Which of a review's clauses count as mentions, and with which verdict."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from bertmasker_plugin.topics import grammar
from bertmasker_plugin.topics.classifier import THRESHOLD, TopicClassifier
from bertmasker_plugin.topics.mentions import NEGATIVE, NEUTRAL, POSITIVE, REQUEST, Mention
from bertmasker_plugin.topics.reading import ReadClause

# A clause with an opinion is more often about a topic than one that only tells what happened.
_OPINION, _PLAIN_LEAD = 0.4, 6.0
# A model sees few clauses in training, and finds many neutral that take a side in their context.
_NEUTRAL_ODDS = 4.0
# A review takes both sides on a topic only if the weaker has this share of the stronger's log-odds.
_SECOND_SIDE = 0.7
_LEAST = 1e-6


class _Stance(NamedTuple):
    """What a clause does, whatever its topic.

    Attributes:
        verdict: That of a mention.
        lead: The log-odds of its side against the other.
        opinion: From 0 to 1, how plainly it takes a side.
    """

    verdict: str
    lead: float
    opinion: float


def mentions_in(clauses: Sequence[ReadClause], classifier: TopicClassifier) -> list[Mention]:
    """Returns a review's mentions in order, with every complaint or request that has no topic."""
    if not clauses:
        return []
    stances = [_stance(read.clause.text, read.probs) for read in clauses]
    # Shape: (clauses, topics)
    scores = np.stack([classifier.scores(read.encoded) for read in clauses])
    scores += _OPINION * (np.array([[stance.opinion] for stance in stances]) - 0.7)
    found = scores >= THRESHOLD

    def mention(row: int, topic: str | None, score: float) -> Mention:
        clause, stance = clauses[row].clause, stances[row]
        sureness = clauses[row].probs.get(stance.verdict, 1.0)
        typicality = round(sureness * math.tanh(score), 4)
        return Mention(topic, stance.verdict, clause.start, clause.end, typicality)

    mentions = [
        mention(row, topic.name, scores[row, column])
        for column, topic in enumerate(classifier.topics)
        for row in _counted(np.flatnonzero(found[:, column]).tolist(), stances)
    ]
    mentions += [
        mention(row, None, THRESHOLD)
        for row, stance in enumerate(stances)
        if not found[row].any()
        if stance.verdict == REQUEST or _is_likeliest(NEGATIVE, clauses[row].probs)
    ]
    return sorted(mentions, key=lambda mention: mention.start)


def _is_likeliest(label: str, probs: Mapping[str, float]) -> bool:
    return probs.get(label) == max(probs.values())


def _stance(text: str, probs: Mapping[str, float]) -> _Stance:
    if grammar.REQUEST.search(text.replace("\u2019", "'")):
        return _Stance(REQUEST, 0.0, 1.0)
    negative, positive = (probs.get(side, 0.0) for side in (NEGATIVE, POSITIVE))
    lead = math.log(max(positive, _LEAST) / max(negative, _LEAST))
    # A model may have classes of the user's own, and no sides at all.
    if 1 - negative - positive > _NEUTRAL_ODDS * max(negative, positive):
        return _Stance(NEUTRAL, 0.0, 0.0)
    return _Stance(POSITIVE if lead > 0 else NEGATIVE, abs(lead), min(abs(lead) / _PLAIN_LEAD, 1.0))


def _counted(rows: list[int], stances: Sequence[_Stance]) -> Iterator[int]:
    """Of a review's clauses on one topic, leaves out those that only accompany its verdict."""
    strongest = max((stances[row].lead for row in rows), default=0.0)
    for row in rows:
        if stances[row].verdict == REQUEST or stances[row].lead >= _SECOND_SIDE * strongest:
            yield row
