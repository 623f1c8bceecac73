"""The predictor: what `load` returns, for an archive and for an export."""

import weakref
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any

from bertmasker_plugin.errors import InputError, import_extra
from bertmasker_plugin.files.output import sheet_fields
from bertmasker_plugin.files.read_back import ASPECTS, SHEET_FIELDS
from bertmasker_plugin.pages.notebook import shown
from bertmasker_plugin.predictors.arguments import aligned_reviews, checked_spans, reviews_of
from bertmasker_plugin.predictors.backend import Backend, Contributions, Output
from bertmasker_plugin.predictors.topic_models import KeptTopics, without_topics
from bertmasker_plugin.text.language import ENGLISH, main_languages
from bertmasker_plugin.text.pieces import Span
from bertmasker_plugin.text.records import PieceScores, Record, format_record
from bertmasker_plugin.text.reviews import Review, with_first_spelling
from bertmasker_plugin.topics.aspects.judging import with_aspects
from bertmasker_plugin.topics.finding import find_mentions
from bertmasker_plugin.topics.mentions import Topic, TopicResults

if TYPE_CHECKING:
    from pandas import DataFrame

_ROWS_AT_ONCE = 512


class ReviewPredictor:
    """Turns texts into records. `labels` and `domains` name the classes and domains that it knows.

    Args:
        backend: It runs the model, with torch or with onnxruntime.
        contributions: Give every record contributions, unasked.
        aspects: Give every record its aspects, unasked.
    """

    def __init__(
        self, backend: Backend, *, contributions: Contributions = False, aspects: bool = False
    ) -> None:
        self.backend = backend
        self.labels, self.domains = backend.labels, backend.domains
        self.constraints = backend.constraints
        self._always_contributions, self._always_aspects = contributions, aspects
        self.kept_topics: KeptTopics | None = None
        self.reading: dict[str, Any] | None = None
        """How `fit` read the files of its reviews."""

    def predict(
        self,
        texts: Iterable[str | None],
        domains: str | Iterable[str | None] | None = None,
        *,
        contributions: Contributions = False,
        aspects: bool | Iterable[Iterable[Span]] = False,
    ) -> list[Record]:
        """Returns one record for each text, as docs/prediction.md describes it.

        `domains` is one name for all, or one for each. With `contributions`, each word also says
        what it added to the label; "gradients" computes that the slow way. `aspects=True` finds and
        judges what each text talks about; a list of `(start, end)` for each judges those spans.
        """
        reviews = reviews_of(texts, domains)
        if isinstance(aspects, Iterable):
            spans = checked_spans(list(aspects), reviews)
            records = self._records(reviews, contributions or self._always_contributions)
            records = self.add_aspects(reviews, records, spans)
        else:
            records = self.predict_reviews(reviews, contributions, bool(aspects))
        return shown(reviews, records, self._explain_later())

    def predict_table(
        self,
        texts: Iterable[str | None],
        domains: str | Iterable[str | None] | None = None,
        *,
        contributions: Contributions = True,
        aspects: bool = False,
    ) -> "DataFrame":
        """Returns the columns of `bertmasker predict`, as a DataFrame on the index of `texts`."""
        pandas, reviews = import_extra("pandas", "pandas"), aligned_reviews(texts, domains)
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
        self,
        texts: Iterable[str | None],
        domains: str | Iterable[str | None] | None = None,
        *,
        topic_list: Any = None,
    ) -> "DataFrame":
        """Returns what each domain's texts blame and praise, as in `topics.csv`.

        `topic_list` replaces the model's topics: a file, a DataFrame, a list of names, or a
        dictionary of descriptions.
        """
        from bertmasker_plugin.analysis.answers.tables import TOPIC_COLUMNS, topic_table
        from bertmasker_plugin.files.topic_list import as_topics

        pandas, reviews = import_extra("pandas", "pandas"), aligned_reviews(texts, domains)
        topics = None if topic_list is None else as_topics(topic_list)
        spellings: dict[str, str] = {}
        reviews = [with_first_spelling(review, spellings) for review in reviews]
        records = [
            {key: value for key, value in record.items() if key not in ("words", "masked_text")}
            for start in range(0, len(reviews), _ROWS_AT_ONCE)
            for record in self._records(reviews[start : start + _ROWS_AT_ONCE])
        ]
        if (results := self.find_mentions(reviews, records, topics)).problem:
            raise InputError(results.problem)
        rows = topic_table(reviews, records, results)
        table = pandas.DataFrame(rows, columns=TOPIC_COLUMNS)
        return table.astype({name: float for name in TOPIC_COLUMNS if name.startswith("stars")})

    def find_mentions(
        self,
        reviews: Sequence[Review],
        records: Sequence[Record],
        topic_list: Sequence[Topic] | None = None,
    ) -> TopicResults:
        """Returns what each review says of each topic. `records` are the reviews' own.

        The topics are those of `topic_list`, or else the model's, or else found in these reviews.
        Where the last cannot be done, as without a network, the results name the problem.
        """
        if self.kept_topics is None:
            # An older model does not say which languages it reads.
            languages = self.constraints.languages or main_languages([r.text for r in reviews])
            multilingual = bool(set(languages) - {ENGLISH})
            try:
                self.kept_topics = without_topics(self.backend.device, multilingual=multilingual)
            except InputError as error:
                if topic_list:
                    raise
                return TopicResults([], [[] for _ in reviews], {}, [], problem=str(error))
        kept = self.kept_topics.classifier
        is_kept = kept and kept.topics and (not topic_list or list(topic_list) == kept.topics)
        return find_mentions(
            reviews,
            records,
            kept if is_kept else topic_list or None,
            encoder=self.kept_topics.encoder,
            classify=self._probs,
            constraints=self.constraints,
        )

    def predict_reviews(
        self, reviews: list[Review], contributions: Contributions = False, aspects: bool = False
    ) -> list[Record]:
        """Does what `predict` does, for reviews that were read from a file."""
        records = self._records(reviews, contributions or self._always_contributions)
        return self.add_aspects(reviews, records) if aspects or self._always_aspects else records

    def add_aspects(
        self, reviews: list[Review], records: list[Record], spans: list[list[Span]] | None = None
    ) -> list[Record]:
        """Returns the reviews' records with their aspects: those at `spans`, or else all."""
        return with_aspects(reviews, records, self._probs, spans)

    def record_of(self, review: Review, output: Output) -> Record:
        """Returns the record for what the back end made of a review."""
        return format_record(
            review,
            output.pieces,
            domains=self.domains,
            probs=dict(zip(self.labels, output.values["probs"], strict=True)),
            domain_probs=output.values.get("domain_probs"),
            scores=PieceScores(*map(output.values.get, PieceScores._fields)),
            constraints=self.constraints,
        )

    def _records(self, reviews: list[Review], contributions: Contributions = False) -> list[Record]:
        return list(map(self.record_of, reviews, self.backend.run(reviews, contributions)))

    def _probs(self, reviews: list[Review]) -> list[dict[str, float]]:
        outputs = self.backend.run(reviews, False)
        return [dict(zip(self.labels, output.values["probs"], strict=True)) for output in outputs]

    def _explain_later(self) -> Callable[[list[Review]], list[Record] | None]:
        """Holds the predictor weakly, so that kept records do not keep their model in memory."""
        held = weakref.ref(self)
        return lambda reviews: alive._records(reviews, True) if (alive := held()) else None
