"""From reviews to their mentions: clauses, their verdicts, and their topics."""

import zlib
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from bertmasker_plugin.progress import Progress
from bertmasker_plugin.text.constraints import Constraints
from bertmasker_plugin.text.records import Record
from bertmasker_plugin.text.reviews import Review, encodable, text_key
from bertmasker_plugin.text.topic import Topic
from bertmasker_plugin.topics.classifier import THRESHOLD, TopicClassifier, learn
from bertmasker_plugin.topics.clauses import clauses_of
from bertmasker_plugin.topics.discovery import discover
from bertmasker_plugin.topics.encoder import Encoded, SentenceEncoder
from bertmasker_plugin.topics.grammar import REQUEST as ASKS
from bertmasker_plugin.topics.mentions import REQUEST, Mention, TopicResults
from bertmasker_plugin.topics.terms import Vocabulary
from bertmasker_plugin.topics.verdicts import Classify, Judged, judge

NEGATIVE, NEUTRAL, POSITIVE = "negative", "neutral", "positive"
_MOST_TOPICS, _MOST_OFFERED, _PHRASES = 30, 10, 10
_REVIEWS_AT_ONCE = 64
# Topics are learned from so many clauses. The others are only assigned, and then forgotten.
_STUDIED_CLAUSES, _STUDIED_COMPLAINTS = 20_000, 5_000


class Read(NamedTuple):
    """A clause, as the model and the sentence encoder read it."""

    review: int
    judged: Judged
    encoded: Encoded


def find_mentions(
    reviews: Sequence[Review],
    records: Sequence[Record],
    topics: Sequence[Topic] | TopicClassifier | None,
    *,
    encoder: SentenceEncoder,
    classify: Classify,
    constraints: Constraints,
) -> TopicResults:
    """Returns what each review says of each topic.

    Args:
        reviews: Any number.
        records: Their records, of which only `probs` is read.
        topics: A list, the classifier of one, or None to discover them.
        encoder: The sentence encoder.
        classify: The model.
        constraints: The model's word lists.
    """
    raise NotImplementedError
