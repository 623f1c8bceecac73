"""Gives each aspect the verdict of its clause."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence

from bertmasker_plugin.insights.topics.aspects import english
from bertmasker_plugin.insights.topics.aspects.finding import phrases_of
from bertmasker_plugin.insights.topics.aspects.tokens import ADJECTIVE, VERB, Token, tokens_of
from bertmasker_plugin.insights.topics.clauses import Clause, clauses_of
from bertmasker_plugin.insights.topics.verdicts import Classify, Judged, judge
from bertmasker_plugin.text.cleaning import clean
from bertmasker_plugin.text.pieces import Span
from bertmasker_plugin.text.records import Record
from bertmasker_plugin.text.reviews import Review

_OPINION_WORDS, _REACH, _NEGATED_WITHIN = 3, 20, 3


def with_aspects(
    reviews: Sequence[Review],
    records: Sequence[Record],
    classify: Classify,
    spans: Sequence[Sequence[Span]] | None = None,
) -> list[Record]:
    """Returns the `records` of `reviews`, each with its aspects.

    `classify` predicts further texts. `spans` are each review's aspects; without, they are found.
    """
    tokens, clauses = list(map(_tokens, reviews)), list(map(clauses_of, reviews))
    if spans is None:
        spans = list(map(_found, tokens, clauses))
    wanted = [
        own if phrases and record["probs"] else []
        for own, phrases, record in zip(clauses, spans, records, strict=True)
    ]
    judged = judge(reviews, records, wanted, classify)
    return [
        record | {"aspects": [_aspect(review.text, span, words, verdicts, record) for span in own]}
        for review, record, own, words, verdicts in zip(
            reviews, records, spans, tokens, judged, strict=True
        )
    ]


def _tokens(review: Review) -> list[Token]:
    """Returns them with the offsets of the user's text."""
    cleaned = clean(review.text)
    placed = ((own, cleaned.to_original((own.start, own.end))) for own in tokens_of(cleaned.text))
    return [token._replace(start=start, end=end) for token, (start, end) in placed]


def _found(tokens: list[Token], clauses: Sequence[Clause]) -> list[Span]:
    parts = (_between(tokens, clause.start, clause.end) for clause in clauses)
    return [span for part in parts for span in phrases_of(tokens[part.start : part.stop])]


def _between(tokens: list[Token], start: int, end: int) -> range:
    first = bisect_right(tokens, start, key=lambda token: token.end)
    return range(first, bisect_left(tokens, end, key=lambda token: token.start))


def _aspect(
    text: str, span: Span, tokens: list[Token], verdicts: list[Judged], record: Record
) -> Record:
    probs, around = record["probs"], range(0)
    if verdicts:
        place = bisect_left(verdicts, span[1], key=lambda judged: judged.clause.start)
        clause, probs = verdicts[max(place - 1, 0)]
        around = _between(tokens, clause.start, clause.end)
    label = max(probs, key=probs.__getitem__) if probs else None
    opinion = [
        _quoted(text, own) for own in _opinion(tokens, _between(tokens, *span), around, label)
    ]
    return _quoted(text, span) | {
        "label": label,
        "probs": probs and dict(probs),
        "opinion": opinion,
    }


def _opinion(tokens: list[Token], phrase: range, clause: range, label: str | None) -> list[Span]:
    """The clause's nearest words that agree with the verdict; failing those, its plain words."""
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
