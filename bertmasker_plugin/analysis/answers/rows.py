"""What the report keeps of each review."""

import datetime
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from bertmasker_plugin.analysis.answers.mentions import Mention, mentions_of
from bertmasker_plugin.analysis.cases import Case
from bertmasker_plugin.progress import Progress
from bertmasker_plugin.text import language
from bertmasker_plugin.text.cleaning import CleanText, clean
from bertmasker_plugin.text.records import Record
from bertmasker_plugin.text.reviews import NO_DOMAIN, Review

_ROWS_AT_ONCE, _LANGUAGE_SAMPLE = 256, 500
Predict = Callable[[list[Review], bool, bool], list[Record]]
"""Takes the reviews, and whether to give contributions and aspects."""


class Row(NamedTuple):
    text: str
    """The repaired text, which the mentions point into."""
    line: str
    """The product line: an analyst's word for the domain."""
    date: datetime.date | None
    verdict: str
    """The user's label, or else the model's."""
    labelled: bool
    mentions: list[Mention]


def row_of(review: Review, record: Record) -> Row:
    """Joins `review` and the `record` of its prediction."""
    if (cleaned := clean(review.text)).text != review.text:
        review = replace(review, text=cleaned.text, halves=())
        if "aspects" in record:
            record = record | {"aspects": [_moved(span, cleaned) for span in record["aspects"]]}
    verdict = review.label or record["label"]
    mentions = mentions_of(review, record, verdict) if "aspects" in record else []
    line = review.domain or NO_DOMAIN
    return Row(review.text, line, review.date, verdict, review.label is not None, mentions)


def _moved(span: Record, cleaned: CleanText) -> Record:
    """Moves an aspect, and its opinion words, from the user's text to the repaired one."""
    start, end = cleaned.to_clean((span["start"], span["end"]))
    opinion = [_moved(words, cleaned) for words in span.get("opinion", [])]
    return span | {"text": cleaned.text[start:end], "start": start, "end": end, "opinion": opinion}


def is_english(texts: Sequence[str]) -> bool:
    return not language.is_mostly_foreign(texts[:: max(len(texts) // _LANGUAGE_SAMPLE, 1)])


def read_all(reviews: Sequence[Review], predict: Predict) -> Iterator[Case]:
    """Those that can be read, with their aspects if they are in English."""
    aspects = is_english([review.text for review in reviews])
    progress = Progress("Reviews", len(reviews))
    for start in range(0, len(reviews), _ROWS_AT_ONCE):
        chunk = list(reviews[start : start + _ROWS_AT_ONCE])
        cases = map(Case, chunk, predict(chunk, False, aspects))
        yield from (case for case in cases if case.record["status"] == "ok")
        progress.advance(len(chunk))
