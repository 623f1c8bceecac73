"""The rows of a report's CSV files. They need no SciPy, which an export lacks."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from bertmasker_plugin.insights.answers.groups import NEGATIVE, NEUTRAL, POSITIVE
from bertmasker_plugin.insights.answers.lines import Line, class_to_rank_by, lines_of
from bertmasker_plugin.insights.answers.options import ReportOptions
from bertmasker_plugin.insights.answers.rows import Row, rows_of, scale_of
from bertmasker_plugin.insights.answers.selection import Selection, select
from bertmasker_plugin.insights.topics.mentions import REQUEST
from bertmasker_plugin.insights.topics.results import TopicResults
from bertmasker_plugin.text.personal import quoted
from bertmasker_plugin.text.records import Record
from bertmasker_plugin.text.reviews import Review

TOPIC_COLUMNS = [
    *("domain", "topic", "negative", "positive", "phrases", "neutral", "requests", "reviews"),
    *("negative_share", "positive_share", "part_of_negative_share"),
    *("stars_lost", "stars_lost_low", "stars_lost_high"),
]
MENTION_COLUMNS = ["row", "domain", "date", "topic", "verdict", "quote"]
POINT_COLUMNS = ["row", "domain", "date", "point", "verdict", "topic", "quote"]
_DIGITS = 4


def topic_table(
    reviews: Sequence[Review], records: Sequence[Record], results: TopicResults
) -> list[dict[str, Any]]:
    """Returns the rows of `topics.csv` for `reviews`, from their `records` and `results`."""
    selection, rows = _counted(reviews, records, results)
    labels = next((record["probs"] for record in records if record["probs"]), ())
    lines = lines_of(rows, class_to_rank_by(rows, labels), scale_of(selection.reviews))
    return list(topic_rows(lines, results.phrases))


def point_table(
    reviews: Sequence[Review], records: Sequence[Record], results: TopicResults
) -> list[dict[str, Any]]:
    """Returns the rows of `points.csv` for `reviews`, from their `records` and `results`."""
    _, rows = _counted(reviews, records, results)
    return list(mention_table(rows, of_points=True)[1])


def _counted(
    reviews: Sequence[Review], records: Sequence[Record], results: TopicResults
) -> tuple[Selection, list[Row]]:
    selection = select(reviews, ReportOptions())
    return selection, rows_of(selection, selection.pick(records), results.of(selection.places))


def topic_rows(
    lines: Sequence[Line], phrases: Mapping[str, Sequence[str]]
) -> Iterator[dict[str, Any]]:
    """Yields `TOPIC_COLUMNS` for each line and topic, the most blamed first."""
    for line in lines:
        group = line.reviews
        for topic in group.all_topics:
            blame, praise = group.share(topic, NEGATIVE), group.share(topic, POSITIVE)
            part = line.negative_parts.get(topic)
            stars = line.stars_lost.get(topic)
            cells = (
                *(line.name, topic, blame.hits, praise.hits),
                ", ".join(phrases.get(topic, [])),
                *(len(group.said(topic, verdict)) for verdict in (NEUTRAL, REQUEST)),
                len(group.rows),
                *map(_rounded, (blame.value, praise.value, part.value if part else 0.0)),
                *(map(_rounded, stars) if stars else (None, None, None)),
            )
            yield dict(zip(TOPIC_COLUMNS, cells, strict=True))


def mention_table(
    rows: Sequence[Row],
    segments: Sequence[str] = (),
    *,
    of_points: bool = False,
    quotes: bool = True,
) -> tuple[list[str], Iterator[dict[str, Any]]]:
    """Returns the columns and rows of `mentions.csv`, or with `of_points` those of `points.csv`.

    After their own columns come the file's id, if it has one, and the `segments`.
    """
    own = POINT_COLUMNS if of_points else MENTION_COLUMNS
    ids = ["id"] * any(row.review.key is not None for row in rows)
    headings = {c: f"{c} (yours)" if c.casefold() in (*own, "id") else c for c in segments}

    def lines() -> Iterator[dict[str, Any]]:
        for row in rows:
            known = {"row": row.number, "domain": row.line, "date": row.date, "id": row.review.key}
            known |= {headings[c]: value for c, value in row.review.segments if c in headings}
            for name, verdict, start, end, _, under in row.points if of_points else row.mentions:
                if name is None:
                    continue
                quote = quoted(row.text, start, end) if quotes else None
                said = {"point": name, "topic": under if of_points else name, "verdict": verdict}
                yield known | said | {"quote": quote}

    columns = [*own, *ids, *headings.values()]
    return columns, ({column: line.get(column) for column in columns} for line in lines())


def _rounded(value: float) -> float:
    # Adding 0 turns -0.0 into 0.0.
    return round(value, _DIGITS) + 0.0
