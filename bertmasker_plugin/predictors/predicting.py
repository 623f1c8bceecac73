"""What an archive and an export both offer."""

from collections.abc import Iterable, Mapping
from numbers import Integral
from typing import Any

from bertmasker_plugin.errors import InputError
from bertmasker_plugin.text.aspects.judging import with_aspects
from bertmasker_plugin.text.constraints import Constraints
from bertmasker_plugin.text.jsonl import parse_review
from bertmasker_plugin.text.pieces import Pieces, Span
from bertmasker_plugin.text.records import PieceScores, Record, format_record
from bertmasker_plugin.text.reviews import Review


class Predicting:
    """What `load` returns. `labels` and `domains` name the classes and domains that it knows."""

    labels: list[str]
    domains: list[str]
    # What every record gets, unasked.
    _explains = _finds_aspects = False

    def predict(
        self,
        texts: Iterable[str | None],
        domains: str | Iterable[str | None] | None = None,
        *,
        contributions: bool = False,
        aspects: bool | Iterable[Iterable[Span]] = False,
    ) -> list[Record]:
        """One record for each text, as docs/prediction.md describes it.

        `domains` is one name for all, or one for each. With `contributions`, each word also says
        what it added to the label, which takes many times as long. `aspects=True` finds and judges
        what each text talks about; a list of `(start, end)` for each text judges those spans.
        """
        for name, given in (("texts", texts), ("domains", domains)):
            # To iterate over either would give the names of its columns.
            if isinstance(given, Mapping) or hasattr(given, "columns"):
                raise InputError(
                    f"predict takes its {name} as a list or a column, not as a "
                    f'{type(given).__name__}. Write predict(table["text"], table["domain"]).'
                )
        if isinstance(texts, str):
            raise InputError("predict takes a list of texts. Write predict([text]).")
        texts = list(texts)
        several = isinstance(domains, Iterable) and not isinstance(domains, str)
        names = list(domains) if several else [domains] * len(texts)  # type: ignore[arg-type]
        if len(names) != len(texts):
            raise InputError(f"{len(texts)} texts came with {len(names)} domains. Give one each.")
        rows = ({"text": text, "domain": name} for text, name in zip(texts, names, strict=True))
        reviews = [parse_review(row) for row in rows]
        if not isinstance(aspects, Iterable):
            return self.predict_reviews(reviews, contributions, bool(aspects))
        spans = _checked(list(aspects), reviews)
        records = self._records(reviews, contributions or self._explains)
        return self._with_aspects(reviews, records, spans)

    def predict_reviews(
        self, reviews: list[Review], contributions: bool = False, aspects: bool = False
    ) -> list[Record]:
        records = self._records(reviews, contributions or self._explains)
        return self._with_aspects(reviews, records) if aspects or self._finds_aspects else records

    def _records(self, reviews: list[Review], contributions: bool = False) -> list[Record]:
        """With no more than is asked for here."""
        raise NotImplementedError

    def _with_aspects(
        self, reviews: list[Review], records: list[Record], spans: list[list[Span]] | None = None
    ) -> list[Record]:
        return with_aspects(reviews, records, self._records, spans)

    @property
    def _constraints(self) -> Constraints:
        """The words that a model which masks never does."""
        raise NotImplementedError

    def _record(self, review: Review, pieces: Pieces, output: Mapping[str, Any]) -> Record:
        return format_record(
            review,
            pieces,
            domains=self.domains,
            probs=dict(zip(self.labels, output["probs"], strict=True)),
            domain_probs=output.get("domain_probs"),
            scores=PieceScores(*map(output.get, PieceScores._fields)),
        )


def _checked(given: list[Any], reviews: list[Review]) -> list[list[Span]]:
    form = "Give each text a list of (start, end), as in aspects=[[(4, 7)], []]."
    if len(given) != len(reviews):
        raise InputError(f"{len(reviews)} texts came with {len(given)} lists of aspects. {form}")
    found = []
    for number, (spans, review) in enumerate(zip(given, reviews, strict=True), start=1):
        try:
            pairs = [(start, end) for start, end in spans]
        except (TypeError, ValueError):
            raise InputError(f"Text {number} has the aspects {spans!r:.60}. {form}") from None
        for start, end in pairs:
            whole = isinstance(start, Integral) and isinstance(end, Integral)
            if not (whole and 0 <= int(start) < int(end) <= len(review.text)):
                raise InputError(
                    f"Text {number} has {len(review.text):,} characters, and no span "
                    f"{(start, end)!r:.60}. {form}"
                )
        found.append([(int(start), int(end)) for start, end in pairs])
    return found
