"""What was found in some reviews, which a report needs without the code that found it."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from bertmasker_plugin.insights.topics.mentions import Mention
from bertmasker_plugin.text.topic import Point, Topic

if TYPE_CHECKING:
    from bertmasker_plugin.insights.topics.classifier import TopicClassifier


class TopicResults(NamedTuple):
    """The topics and the points of some reviews.

    Attributes:
        topics: The list that was used.
        mentions: A list for each review, in order.
        phrases: For each topic's name, the reviews' commonest words for it.
        offered: New topics among the complaints that fit none, each with its number of reviews.
        points: The list that was used.
        made: For each review, the mentions of points.
        offered_points: New complaints that a given list lacks.
        classifier: What assigned the topics, for a model to keep.
        problem: Why none could be sought, or None.
    """

    topics: list[Topic]
    mentions: list[list[Mention]]
    phrases: dict[str, list[str]]
    offered: list[tuple[Topic, int]]
    points: Sequence[Point] = ()
    made: Sequence[Sequence[Mention]] = ()
    offered_points: Sequence[Point] = ()
    classifier: "TopicClassifier | None" = None
    problem: str | None = None

    def of(self, places: Sequence[int]) -> "TopicResults":
        """Returns the results of the reviews at `places`."""
        mentions, made = [self.mentions[n] for n in places], [self.made[n] for n in places]
        return self._replace(mentions=mentions, made=made)

    @classmethod
    def from_json(cls, stored: list[Any]) -> "TopicResults":
        """Returns the results that were written as JSON, without their classifier."""

        def each_review(mentions: Any) -> list[list[Mention]]:
            return [[Mention(*mention) for mention in own] for own in mentions]

        def listed(points: Any) -> list[Point]:
            return [Point(name, verdict, *map(tuple, rest)) for name, verdict, *rest in points]

        raw = cls(*stored)
        return raw._replace(
            topics=[Topic(*topic) for topic in raw.topics],
            mentions=each_review(raw.mentions),
            offered=[(Topic(*topic), count) for topic, count in raw.offered],
            points=listed(raw.points),
            made=each_review(raw.made),
            offered_points=listed(raw.offered_points),
        )
