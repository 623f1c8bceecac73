"""Gives each aspect the verdict of the words around it, read on their own."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from bertmasker_plugin.text.aspects import english
from bertmasker_plugin.text.aspects.clauses import Clause, clauses_of, wording
from bertmasker_plugin.text.aspects.finding import phrases_of
from bertmasker_plugin.text.aspects.tokens import ADJECTIVE, VERB, Token, tokens_of
from bertmasker_plugin.text.cleaning import clean
from bertmasker_plugin.text.pieces import Span
from bertmasker_plugin.text.records import Record
from bertmasker_plugin.text.reviews import Review

# The share of the verdict that the clause's side has: less where the sentence turns.
_SIDE, _SIDE_OF_A_TURN = 0.45, 0.3
_OPINION_WORDS, _REACH, _NEGATED_WITHIN = 3, 20, 3
_LEAST, _DECIDED = 1e-6, 0.97


class _Aspect(NamedTuple):
    span: Span
    readings: tuple[tuple[str, float], ...]
    """Stretches of the text, each with its share of the verdict."""
    phrase: range = range(0)
    clause: range = range(0)


def with_aspects(
    reviews: Sequence[Review],
    records: Sequence[Record],
    classify: Callable[[list[Review]], list[Record]],
    spans: Sequence[Sequence[Span]] | None = None,
) -> list[Record]:
    """Returns the `records` of `reviews`, each with its aspects.

    `classify` predicts further texts. `spans` are each review's aspects; without, they are found.
    """
    originals, cleaned = reviews, [clean(review.text) for review in reviews]
    reviews = [replace(r, text=c.text, halves=()) for r, c in zip(reviews, cleaned, strict=True)]
    tokens = [tokens_of(review.text) for review in reviews]
    aspects = []
    for n, review in enumerate(reviews):
        given = None if spans is None else list(map(cleaned[n].to_clean, spans[n]))
        aspects.append(list(_aspects(review.text, tokens[n], records[n], given)))
    probs = {(r.text, r.domain): rec["probs"] for r, rec in zip(reviews, records, strict=True)}
    unread = {
        (text, review.domain): replace(review, text=text)
        for review, its_aspects in zip(reviews, aspects, strict=True)
        for aspect in its_aspects
        for text, _ in aspect.readings
        if (text, review.domain) not in probs
    }
    probs.update(zip(unread, (rec["probs"] for rec in classify([*unread.values()])), strict=True))

    def judged(n: int, place: int, aspect: _Aspect) -> Record:
        review, whole = reviews[n], records[n]["probs"]
        read = [(probs[text, review.domain] or whole, share) for text, share in aspect.readings]
        pooled = _pooled(read) if whole else None
        label = max(pooled, key=pooled.__getitem__) if pooled else None
        original, to_original = originals[n].text, cleaned[n].to_original
        opinion = [_quoted(original, to_original(s)) for s in _opinion(tokens[n], aspect, label)]
        span = to_original(aspect.span) if spans is None else spans[n][place]
        return _quoted(original, span) | {"label": label, "probs": pooled, "opinion": opinion}

    return [
        record | {"aspects": [judged(n, *numbered) for numbered in enumerate(aspects[n])]}
        for n, record in enumerate(records)
    ]


def _aspects(
    text: str, tokens: list[Token], record: Record, spans: Sequence[Span] | None
) -> Iterator[_Aspect]:
    if not tokens:
        yield from (_Aspect(span, ((text, 1.0),)) for span in spans or ())
        return
    clauses = clauses_of(text, tokens)
    clause_of = [clause for clause in clauses for _ in clause.tokens]
    if spans is None:
        decided = max((record["probs"] or {}).values(), default=0) >= _DECIDED
        phrases = phrases_of(tokens, clauses, decided=decided)
        spans = [(tokens[phrase[0]].start, tokens[phrase[-1]].end) for phrase in phrases]
    for start, end in spans:
        last = max(bisect_left(tokens, end, key=lambda token: token.start) - 1, 0)
        first = min(bisect_right(tokens, start, key=lambda token: token.end), last)
        readings = _readings(text, tokens, clause_of[last])
        yield _Aspect((start, end), readings, range(first, last + 1), clause_of[last].tokens)


def _readings(text: str, tokens: list[Token], clause: Clause) -> tuple[tuple[str, float], ...]:
    share = _SIDE if clause.side == clause.sentence else _SIDE_OF_A_TURN
    narrow, side = (wording(text, tokens, stretch) for stretch in (clause.tokens, clause.side))
    return (narrow, 1 - share), (side, share)


def _pooled(readings: list[tuple[dict[str, float], float]]) -> dict[str, float]:
    """A weighted mean of the log-odds."""
    odds = {
        name: math.prod(max(probs[name], _LEAST) ** share for probs, share in readings)
        for name in readings[0][0]
    }
    return {name: round(value / sum(odds.values()), 6) for name, value in odds.items()}


def _opinion(tokens: list[Token], aspect: _Aspect, label: str | None) -> list[Span]:
    """The clause's nearest words that agree with the verdict; failing those, its plain words."""
    phrase, clause = aspect.phrase, aspect.clause
    around = range(max(clause.start, phrase.start - _REACH), min(clause.stop, phrase.stop + _REACH))
    others = [n for n in around if n not in phrase and tokens[n].word not in english.NEGATIONS]
    others.sort(key=lambda n: max(phrase.start - n, n - phrase.stop + 1))

    def opening(n: int) -> int:
        """That of "not very good" is "not"."""
        for before in range(n - 1, max(n - _NEGATED_WITHIN, clause.start) - 1, -1):
            if tokens[before].word in english.NEGATIONS or tokens[before].word.endswith("n't"):
                return before
        return n

    def agrees(n: int) -> bool:
        valence = tokens[n].valence * (1 if opening(n) == n else -1)
        return {"positive": valence, "negative": -valence}.get(label or "", abs(valence)) > 0

    plain = [n for n in others if not tokens[n].valence and tokens[n].word not in english.EMPTY]
    chosen = (
        [n for n in others if agrees(n)][:_OPINION_WORDS]
        or [n for n in plain if tokens[n].kind == ADJECTIVE][:1]
        or [n for n in plain if tokens[n].kind == VERB][:1]
    )
    # Words under one negation are one span.
    ends = {tokens[opening(n)].start: tokens[n].end for n in sorted(chosen)}
    return list(ends.items())


def _quoted(text: str, span: Span) -> Record:
    return {"text": text[slice(*span)], "start": span[0], "end": span[1]}
