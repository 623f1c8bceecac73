"""What an archive and an export both offer."""

import weakref
from collections.abc import Callable, Iterable, Mapping
from numbers import Integral
from typing import TYPE_CHECKING, Any

from bertmasker_plugin.errors import InputError, import_extra
from bertmasker_plugin.files.output import sheet_fields
from bertmasker_plugin.files.read_back import ASPECTS, SHEET_FIELDS
from bertmasker_plugin.pages.notebook import shown
from bertmasker_plugin.text.aspects.judging import with_aspects
from bertmasker_plugin.text.constraints import Constraints
from bertmasker_plugin.text.jsonl import parse_review
from bertmasker_plugin.text.pieces import Pieces, Span
from bertmasker_plugin.text.records import PieceScores, Record, format_record
from bertmasker_plugin.text.reviews import Review, find_domain, with_first_spelling

if TYPE_CHECKING:
    from pandas import DataFrame

_ROWS_AT_ONCE = 512
GRADIENTS = "gradients"
Explain = bool | str
"""Whether to give contributions, or GRADIENTS for those by integrated gradients."""


class Predicting:
    """What `load` returns. `labels` and `domains` name the classes and domains that it knows."""

    labels: list[str]
    domains: list[str]
    # What every record gets, unasked.
    _explains: Explain = False
    _finds_aspects = False

    def predict(
        self,
        texts: Iterable[str | None],
        domains: str | Iterable[str | None] | None = None,
        *,
        contributions: Explain = False,
        aspects: bool | Iterable[Iterable[Span]] = False,
    ) -> list[Record]:
        """One record for each text, as docs/prediction.md describes it.

        `domains` is one name for all, or one for each. With `contributions`, each word also says
        what it added to the label; "gradients" computes that the slow way. `aspects=True` finds and
        judges what each text talks about; a list of `(start, end)` for each judges those spans.
        """
        reviews = _reviews(texts, domains)
        if isinstance(aspects, Iterable):
            spans = _checked(list(aspects), reviews)
            records = self._records(reviews, contributions or self._explains)
            records = self._with_aspects(reviews, records, spans)
        else:
            records = self.predict_reviews(reviews, contributions, bool(aspects))
        return shown(reviews, records, _explainer_of(self))

    def predict_table(
        self,
        texts: Iterable[str | None],
        domains: str | Iterable[str | None] | None = None,
        *,
        contributions: Explain = True,
        aspects: bool = False,
    ) -> "DataFrame":
        """The columns of `bertmasker predict`, as a DataFrame on the index of `texts`."""
        pandas, reviews = import_extra("pandas", "pandas"), _aligned(texts, domains)
        rows = [
            sheet_fields(record)
            for start in range(0, len(reviews), _ROWS_AT_ONCE)
            for record in self.predict_reviews(
                reviews[start : start + _ROWS_AT_ONCE], contributions, aspects
            )
        ]
        index = texts.index if isinstance(texts, pandas.Series) else None
        table = pandas.DataFrame(rows, index, [*SHEET_FIELDS, *[ASPECTS] * aspects])
        return table.astype({"probability": float, "unsure": "boolean", "truncated": bool})

    def topics(
        self, texts: Iterable[str | None], domains: str | Iterable[str | None] | None = None
    ) -> "DataFrame":
        """What each domain's texts blame and praise by the model's verdicts, as in `topics.csv`."""
        import_extra("scipy", "pandas")
        from bertmasker_plugin.analysis.answers.findings import TOPIC_COLUMNS, findings_of
        from bertmasker_plugin.analysis.answers.rows import read_all, row_of

        pandas, reviews = import_extra("pandas", "pandas"), _aligned(texts, domains)
        spellings: dict[str, str] = {}
        reviews = [with_first_spelling(review, spellings) for review in reviews]
        rows = [row_of(*case) for case in read_all(reviews, self.predict_reviews)]
        found = findings_of(rows, self.labels).topic_table() if rows else []
        return pandas.DataFrame(found, columns=TOPIC_COLUMNS)

    def predict_reviews(
        self, reviews: list[Review], contributions: Explain = False, aspects: bool = False
    ) -> list[Record]:
        records = self._records(reviews, contributions or self._explains)
        return self._with_aspects(reviews, records) if aspects or self._finds_aspects else records

    def _records(self, reviews: list[Review], contributions: Explain = False) -> list[Record]:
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

    def _domain_index(self, review: Review) -> int:
        """-1 for a missing or new domain."""
        name = find_domain(review.domain, self.domains)
        return -1 if name is None else self.domains.index(name)

    def _record(self, review: Review, pieces: Pieces, output: Mapping[str, Any]) -> Record:
        return format_record(
            review,
            pieces,
            domains=self.domains,
            probs=dict(zip(self.labels, output["probs"], strict=True)),
            domain_probs=output.get("domain_probs"),
            scores=PieceScores(*map(output.get, PieceScores._fields)),
        )


def _explainer_of(model: Predicting) -> Callable[[list[Review]], list[Record] | None]:
    """Weakly, so that records which are kept do not keep their model in memory."""
    held = weakref.ref(model)
    return lambda reviews: own._records(reviews, True) if (own := held()) else None


def _reviews(texts: Any, domains: Any) -> list[Review]:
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
    names = list(domains) if several else [domains] * len(texts)
    if len(names) != len(texts):
        raise InputError(f"{len(texts)} texts came with {len(names)} domains. Give one each.")
    rows = ({"text": text, "domain": name} for text, name in zip(texts, names, strict=True))
    return [parse_review(row) for row in rows]


def _aligned(texts: Any, domains: Any) -> list[Review]:
    """pandas would pair two Series by their indexes, and we pair them by place."""
    reviews, series = _reviews(texts, domains), import_extra("pandas", "pandas").Series
    both = isinstance(texts, series) and isinstance(domains, series)
    if both and not texts.index.equals(domains.index):
        raise InputError(
            "The texts and the domains have different indexes. Take both from one table."
        )
    return reviews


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
