"""What the report keeps of each review."""

import datetime
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from bertmasker_plugin.files.labels import Scale
from bertmasker_plugin.insights.answers.selection import Selection
from bertmasker_plugin.insights.topics.mentions import Mention
from bertmasker_plugin.insights.topics.results import TopicResults
from bertmasker_plugin.text.cleaning import CleanText, clean
from bertmasker_plugin.text.records import CANNOT_READ, Record
from bertmasker_plugin.text.reviews import NO_DOMAIN, Review, Stars, domain_key

UNSURE, CUT_SHORT, UNREADABLE = "unsure", "cut-short", "unreadable"
NO_TOPIC, COPIED = "no-topic", "copied"
UNEXPLAINED = "unexplained"
"""It complains, and none of its complaints has a topic."""


class Row(NamedTuple):
    """A review that counts.

    Attributes:
        number: Its row in the user's input, from 1.
        text: The repaired text, which the mentions point into.
        line: The product line: an analyst's word for the domain.
        date: The day on which it was written, if that is known.
        verdict: The user's label, or else the model's. None if the model could only guess.
        labelled: Whether the verdict is the user's.
        stars: Its rating, on the scale of the whole report.
        flags: What the reader may want to know of it, such as UNSURE.
        copies: How many copies of it were left out.
        mentions: For each topic and verdict, the most typical.
        points: For each point that it makes, the most typical mention.
        review: What the user's file says of it.
        segments: Its columns and values, with those of its copies, so that no segment loses one.
    """

    number: int
    text: str
    line: str
    date: datetime.date | None
    verdict: str | None
    labelled: bool
    stars: float | None
    flags: tuple[str, ...]
    copies: int
    mentions: list[Mention]
    points: list[Mention]
    review: Review
    segments: tuple[tuple[str, str], ...]


def scale_of(reviews: Iterable[Review]) -> Scale | None:
    """Returns the commonest scale of the ratings, or None if there are none."""
    scales = Counter(Scale(r.stars.worst, r.stars.best) for r in reviews if r.stars)
    return scales.most_common(1)[0][0] if scales else None


def rows_of(selection: Selection, records: Sequence[Record], results: TopicResults) -> list[Row]:
    """Joins each selected review with its record and mentions. One without words gives no row."""
    scale, rows = scale_of(selection.reviews), []
    spellings: dict[tuple[str, str], tuple[str, str]] = {}
    for review, place, copies, record, found, made in zip(
        *selection[:3], records, results.mentions, results.made, strict=True
    ):
        if record["status"] != "ok":
            continue
        unreadable = record.get("unsure_reason") in CANNOT_READ
        cleaned = clean(review.text)
        kept, points = (
            [] if unreadable else [_moved(mention, cleaned) for mention in _most_typical(own)]
            for own in (found, made)
        )
        segments = (
            spellings.setdefault((column, domain_key(value)), (column, value))
            for copy in (review, *copies)
            for column, value in copy.segments
        )
        blamed = {mention.topic for mention in kept if mention.verdict == "negative"}
        flags = {
            UNSURE: record["unsure"] and not unreadable and review.label is None,
            CUT_SHORT: record["truncated"] and not unreadable,
            UNREADABLE: unreadable,
            NO_TOPIC: not unreadable and all(mention.topic is None for mention in kept),
            UNEXPLAINED: blamed == {None},
            COPIED: copies,
        }
        rows.append(
            Row(
                number=review.row or place + 1,
                text=cleaned.text,
                line=review.domain or NO_DOMAIN,
                date=review.date,
                verdict=review.label or (None if unreadable else record["label"]),
                labelled=review.label is not None,
                stars=_rescaled(review.stars, scale) if review.stars and scale else None,
                flags=tuple(flag for flag, has in flags.items() if has),
                copies=len(copies),
                mentions=kept,
                points=points,
                review=review,
                segments=tuple(dict.fromkeys(segments)),
            )
        )
    return rows


def _most_typical(mentions: Sequence[Mention]) -> Iterable[Mention]:
    best: dict[tuple[str | None, str], Mention] = {}
    for mention in mentions:
        key = mention.topic, mention.verdict
        if key not in best or mention.typicality > best[key].typicality:
            best[key] = mention
    return best.values()


def _moved(mention: Mention, cleaned: CleanText) -> Mention:
    """Moves `mention` from the user's text to the repaired one."""
    start, end = cleaned.to_clean((mention.start, mention.end))
    return mention._replace(start=start, end=end)


def _rescaled(stars: Stars, scale: Scale) -> float:
    share = (stars.value - stars.worst) / (stars.best - stars.worst)
    return scale.worst + share * (scale.best - scale.worst)
