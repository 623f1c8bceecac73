"""What is found of topics in some reviews."""

from typing import TYPE_CHECKING, NamedTuple

from bertmasker_plugin.text.topic import Topic

if TYPE_CHECKING:
    from bertmasker_plugin.topics.classifier import TopicClassifier

__all__ = ["NEGATIVE", "NEUTRAL", "POSITIVE", "REQUEST", "Mention", "Topic", "TopicResults"]
NEGATIVE, NEUTRAL, POSITIVE, REQUEST = "negative", "neutral", "positive", "request"


class Mention(NamedTuple):
    """A clause that speaks of a topic.

    Attributes:
        topic: The topic's name, or None for a complaint or a request that fits no topic.
        verdict: "negative", "neutral", "positive" or REQUEST.
        start: Where the clause starts in the user's text.
        end: Where it ends.
        typicality: From 0 to 1, how plainly the clause gives that verdict on that topic.
    """

    topic: str | None
    verdict: str
    start: int
    end: int
    typicality: float = 1.0


class TopicResults(NamedTuple):
    """The topics of some reviews.

    Attributes:
        topics: The list that was used.
        mentions: A list for each review, in order.
        phrases: For each topic's name, the reviews' commonest words for it.
        offered: New topics among the complaints that fit none, each with its number of reviews.
        classifier: What assigned the topics, for a model to keep.
        problem: Why no topics could be sought, or None.
    """

    topics: list[Topic]
    mentions: list[list[Mention]]
    phrases: dict[str, list[str]]
    offered: list[tuple[Topic, int]]
    classifier: "TopicClassifier | None" = None
    problem: str | None = None
