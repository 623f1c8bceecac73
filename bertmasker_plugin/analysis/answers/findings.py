"""All that the report says of each product line."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from bertmasker_plugin.analysis.answers import trends
from bertmasker_plugin.analysis.answers.mentions import NEGATIVE
from bertmasker_plugin.analysis.answers.ranking import Rank, Share, ranked
from bertmasker_plugin.analysis.answers.rows import Row
from bertmasker_plugin.analysis.answers.topics import Topic, complaints, topics_of
from bertmasker_plugin.errors import InputError

TOPIC_COLUMNS = ["domain", "topic", "negative", "positive", "phrases"]
_TOPICS_WATCHED, _TOPICS_CHARTED, _PHRASES = 30, 5, 30


class Series(NamedTuple):
    topic: Topic | None
    """None for the negative reviews."""
    shares: list[Share]
    rise: trends.Rise | None


@dataclass(eq=False)
class Line:
    name: str
    rank: Rank
    complaints: int
    topics: list[Topic]
    over_time: list[Series] = field(default_factory=list)

    @property
    def blamed(self) -> list[Topic]:
        return [topic for topic in self.topics if len(topic.blamed) >= len(topic.praised)]

    @property
    def praised(self) -> list[Topic]:
        topics = (topic for topic in self.topics if len(topic.praised) > len(topic.blamed))
        return sorted(topics, key=lambda topic: (-len(topic.praised), len(topic.blamed)))


class Findings(NamedTuple):
    rows: Sequence[Row]
    ranked_by: str
    lines: list[Line]
    """Worst first."""
    periods: trends.Periods | None

    def topic_table(self) -> list[dict[str, str | int]]:
        """With TOPIC_COLUMNS."""
        cells = (
            (
                line.name,
                topic.name,
                len(topic.blamed),
                len(topic.praised),
                ", ".join(topic.phrases[:_PHRASES]),
            )
            for line in self.lines
            for topic in line.topics
        )
        return [dict(zip(TOPIC_COLUMNS, row, strict=True)) for row in cells]


def findings_of(rows: Sequence[Row], labels: Sequence[str]) -> Findings:
    """`labels` are the model's."""
    ranked_by = NEGATIVE if NEGATIVE in labels else min(labels)
    if not rows:
        raise InputError("No row has text. Check the files with `bertmasker inspect`.")
    groups: dict[str, list[Row]] = {}
    for row in rows:
        groups.setdefault(row.line, []).append(row)
    topics = topics_of(groups)
    shares = {
        name: Share(sum(row.verdict == ranked_by for row in group), len(group))
        for name, group in groups.items()
    }
    lines = [
        Line(rank.line, rank, complaints(groups[rank.line]), topics[rank.line])
        for rank in ranked(shares)
    ]
    days = [row.date for row in rows if row.date]
    dated = [line for line in lines if any(row.date for row in groups[line.name])]
    if periods := trends.periods_of(days, len(dated)) if days else None:
        for line in dated:
            level = trends.FALSE_ALARMS / len(dated)
            line.over_time = _over_time(line, groups[line.name], ranked_by, periods, level)
    return Findings(rows, ranked_by, lines, periods)


def _over_time(
    line: Line, rows: Sequence[Row], ranked_by: str, periods: trends.Periods, level: float
) -> list[Series]:
    """The negative reviews, the most blamed topics, and any other that has risen."""
    sizes = trends.counted((row.date for row in rows), periods)

    def series(topic: Topic | None, hits: Sequence[Row], level: float) -> Series:
        counts = trends.counted((row.date for row in hits), periods)
        return Series(topic, list(map(Share, counts, sizes)), trends.rise(counts, sizes, level))

    watched, charted = line.topics[:_TOPICS_WATCHED], line.blamed[:_TOPICS_CHARTED]
    trends_of_topics = (
        series(t, [row for row, _ in t.blamed], level / 2 / len(watched)) for t in watched
    )
    return [
        series(None, [row for row in rows if row.verdict == ranked_by], level / 2),
        *(trend for trend in trends_of_topics if trend.rise or trend.topic in charted),
    ]
