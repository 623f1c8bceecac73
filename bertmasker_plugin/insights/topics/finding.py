"""From reviews to their topics, their points, and the mentions of both."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

import numpy as np

from bertmasker_plugin.insights.topics.background import Background, GeneralWords
from bertmasker_plugin.insights.topics.classifier import TopicClassifier, learn
from bertmasker_plugin.insights.topics.counting import TopicCounter
from bertmasker_plugin.insights.topics.discovery import discover
from bertmasker_plugin.insights.topics.encoder import SentenceEncoder
from bertmasker_plugin.insights.topics.leftovers import Leftovers
from bertmasker_plugin.insights.topics.mentions import NEGATIVE, Mention
from bertmasker_plugin.insights.topics.point_discovery import discover_points
from bertmasker_plugin.insights.topics.points import PointCounter
from bertmasker_plugin.insights.topics.reading import ReadReview, read_all
from bertmasker_plugin.insights.topics.results import TopicResults
from bertmasker_plugin.insights.topics.terms import Vocabulary
from bertmasker_plugin.insights.topics.verdicts import Classify
from bertmasker_plugin.insights.topics.wordings import Space
from bertmasker_plugin.text.constraints import Constraints
from bertmasker_plugin.text.records import Record
from bertmasker_plugin.text.reviews import Review
from bertmasker_plugin.text.topic import Lists

_MOST_TOPICS, _PHRASES, _POINTS_OFFERED = 30, 10, 5
# Topics and points are learned from so many clauses. The others are only matched.
_STUDIED_CLAUSES = 15_000


def find_mentions(
    reviews: Sequence[Review],
    records: Sequence[Record],
    lists: Lists,
    *,
    kept: TopicClassifier | None,
    encoder: SentenceEncoder,
    classify: Classify,
    constraints: Constraints,
    is_fitting: bool = False,
    offers: bool = True,
) -> TopicResults:
    """Returns what each review says of each topic, and which points it makes.

    With a list, or the topics that a model keeps, no review's mentions depend on another's.

    Args:
        reviews: Any number.
        records: Their records, which need no `words`.
        lists: The user's own.
        kept: The model's topics, if it has any.
        encoder: The sentence encoder.
        classify: The model.
        constraints: The model's word lists.
        is_fitting: Whether the model learns from these reviews, and will keep the result.
        offers: Whether to look for topics and points that the lists lack.
    """
    unread = read_all(reviews, records, encoder, classify)
    sample = list(_first(unread, _STUDIED_CLAUSES))
    studied = [review for review in sample if not review.is_copy]
    vocabulary = Vocabulary(studied, encoder, constraints)
    if is_fitting:
        vocabulary.read_ahead()
    no_background = Background.of(vocabulary.of([]))
    if kept and kept.topics and (not lists.topics or list(lists.topics) == kept.topics):
        classifier = kept
    elif lists.topics and (not is_fitting or (kept and kept.background)):
        classifier = learn(lists.topics, (kept and kept.background) or no_background, encoder)
    else:
        topics = lists.topics or discover(studied, vocabulary, _MOST_TOPICS)
        classifier = learn(topics, Background.of(vocabulary), encoder)
    # A list is matched from the model's center. Points that last one report take the reviews'.
    known = classifier if is_fitting else kept or learn([], no_background, encoder)
    space = own_space = Space(encoder, known.center, known.background)
    if lists.points is None and not is_fitting and vocabulary.clauses:
        center = np.mean([clause.vector for clause in vocabulary.clauses], axis=0)
        own_space = Space(encoder, center, GeneralWords.of(vocabulary))
    points = (
        discover_points(studied, vocabulary, own_space) if lists.points is None else lists.points
    )

    count_topics, count_points = TopicCounter(classifier, space), PointCounter(points, own_space)
    mentions: list[list[Mention]] = [[] for _ in reviews]
    made: list[list[Mention]] = [[] for _ in reviews]
    leftovers = Leftovers(vocabulary, classifier.background)
    words = defaultdict[str, Counter[str]](Counter)
    for review in chain(sample, unread):
        own = mentions[review.number] = leftovers.sift(review, count_topics(review.clauses))
        made[review.number] = count_points(review.clauses, own)
        for topic, word in _best_words(review, own, classifier):
            if word not in vocabulary.general:
                words[topic][word] += 1
    phrases = {
        topic.name: [word for word, _ in words[topic.name].most_common(_PHRASES)]
        for topic in classifier.topics
    }
    offered = leftovers.offered(classifier.topics) if offers else []
    new_points = []
    if offers and lists.points is not None:
        rest = [_without(review, made[review.number]) for review in studied]
        new_points = discover_points(rest, vocabulary, space, [NEGATIVE])[:_POINTS_OFFERED]
    return TopicResults(
        classifier.topics, mentions, phrases, offered, points, made, new_points, classifier
    )


def _first(reviews: Iterable[ReadReview], clauses: int) -> Iterator[ReadReview]:
    for review in reviews:
        yield review
        clauses -= len(review.clauses) * (not review.is_copy)
        if clauses <= 0:
            return


def _without(review: ReadReview, mentions: Sequence[Mention]) -> ReadReview:
    starts = {mention.start for mention in mentions}
    return review._replace(clauses=[r for r in review.clauses if r.clause.start not in starts])


def _best_words(
    review: ReadReview, mentions: Sequence[Mention], classifier: TopicClassifier
) -> Iterator[tuple[str, str]]:
    """Yields each mention's topic, and the word of its clause that speaks most for it."""
    names = [topic.name for topic in classifier.topics]
    clauses = {read.clause.start: read.encoded for read in review.clauses}
    for topic, _, start, *_ in mentions:
        if topic is not None and (clause := clauses[start]).words:
            weights = classifier.word_weights(clause)[:, names.index(topic)]
            yield topic, clause.words[int(np.argmax(weights))]
