"""A model as an analyst calls it: with lists and DataFrames, and for aspects and topics.

AllenNLP's predictor is built on this, so the code of topics and pages is imported on first use.
"""

import weakref
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bertmasker_plugin.errors import InputError, import_extra
from bertmasker_plugin.files.output import sheet_fields
from bertmasker_plugin.files.read_back import ASPECTS, SHEET_FIELDS
from bertmasker_plugin.insights.arguments import aligned_reviews, checked_spans, reviews_of
from bertmasker_plugin.predictors.backend import Backend, Contributions
from bertmasker_plugin.predictors.loading import FILE_BATCH, open_backend
from bertmasker_plugin.predictors.predictor import ReviewPredictor
from bertmasker_plugin.text.language import ENGLISH, main_languages
from bertmasker_plugin.text.pieces import Span
from bertmasker_plugin.text.records import Record
from bertmasker_plugin.text.reviews import Review, with_first_spelling
from bertmasker_plugin.text.topic import Lists, Point, Topic

if TYPE_CHECKING:
    from pandas import DataFrame

    from bertmasker_plugin.insights.topics.kept import TopicModel
    from bertmasker_plugin.insights.topics.results import TopicResults
    from bertmasker_plugin.stored.readings import Readings

_ROWS_AT_ONCE = 512


def load_for_files(
    path: str | PathLike[str], device: str | int | None = None
) -> "InsightPredictor":
    """Opens an archive or an export for many texts, which run in batches."""
    return InsightPredictor(open_backend(path, device=device, batch_size=FILE_BATCH))


class InsightPredictor(ReviewPredictor):
    """Turns texts into records, tables and topics."""

    readings: "Readings | None" = None
    path: Path | None = None
    """What it was loaded from, if that is known."""
    in_batches: Backend | None = None
    """The same model for many texts, if `backend` runs each text alone."""
    with_readings: "Callable[[], InsightPredictor] | None" = None
    """It makes the same model with the readings of its folder, for topics and points."""

    @cached_property
    def _for_topics(self) -> "InsightPredictor":
        return self.with_readings() if self.with_readings else self

    @cached_property
    def topic_model(self) -> "TopicModel | None":
        """The model's own, or once topics have been sought without one, a pretrained one."""
        from bertmasker_plugin.insights.topics.kept import TopicModel

        return TopicModel(self.backend.topics, self.readings) if self.backend.topics else None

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
        from bertmasker_plugin.insights.pages.notebook import shown

        reviews = reviews_of(texts, domains)
        if isinstance(aspects, Iterable):
            spans = checked_spans(list(aspects), reviews)
            records = self.predict_reviews(reviews, contributions)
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
        in_batches = InsightPredictor(self.in_batches or self.backend)
        rows = [
            sheet_fields(record)
            for start in range(0, len(reviews), _ROWS_AT_ONCE)
            for record in in_batches.predict_reviews(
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
        from bertmasker_plugin.insights.answers.tables import TOPIC_COLUMNS, topic_table

        pandas = import_extra("pandas", "pandas")
        rows = topic_table(*self._found(texts, domains, topic_list, point_list=[]))
        table = pandas.DataFrame(rows, columns=TOPIC_COLUMNS)
        return table.astype({name: float for name in TOPIC_COLUMNS if name.startswith("stars")})

    def points(
        self,
        texts: Iterable[str | None],
        domains: str | Iterable[str | None] | None = None,
        *,
        point_list: Any = None,
    ) -> "DataFrame":
        """Returns a row for each text and point that it makes, as in `points.csv`.

        `point_list` takes the forms of `topic_list`. Without one, the list beside the model counts,
        or else the points are found in these texts.
        """
        from bertmasker_plugin.files.point_list import point_list_beside
        from bertmasker_plugin.insights.answers.tables import POINT_COLUMNS, point_table

        pandas = import_extra("pandas", "pandas")
        if point_list is None and self.path is not None:
            point_list = point_list_beside(self.path)
        rows = point_table(*self._found(texts, domains, None, point_list))
        return pandas.DataFrame(rows, columns=POINT_COLUMNS)

    def _found(
        self, texts: Any, domains: Any, topic_list: Any, point_list: Any
    ) -> tuple[list[Review], list[Record], "TopicResults"]:
        from bertmasker_plugin.files.point_list import read_point_list
        from bertmasker_plugin.files.topic_list import read_topic_list
        from bertmasker_plugin.insights.answers.cases import predict_all

        topics = None if topic_list is None else read_topic_list(topic_list)
        points = None if point_list is None else read_point_list(point_list)
        spellings: dict[str, str] = {}
        reviews = [with_first_spelling(row, spellings) for row in aligned_reviews(texts, domains)]
        records, _ = predict_all(reviews, self._for_topics.predict_reviews, studied=0)
        results = self._for_topics.find_mentions(reviews, records, topics, points, offers=False)
        if results.problem:
            raise InputError(results.problem)
        return reviews, records, results

    def find_mentions(
        self,
        reviews: Sequence[Review],
        records: Sequence[Record],
        topic_list: Sequence[Topic] | None = None,
        point_list: Sequence[Point] | None = None,
        *,
        is_fitting: bool = False,
        offers: bool = True,
    ) -> "TopicResults":
        """Returns what each review says of each topic. `records` are the reviews' own.

        The topics are those of `topic_list`, or else the model's, or else found in these reviews.
        Where the last cannot be done, as without a network, the results name the problem.
        """
        from bertmasker_plugin.insights.topics.finding import find_mentions
        from bertmasker_plugin.insights.topics.kept import TopicModel
        from bertmasker_plugin.insights.topics.results import TopicResults

        if self.topic_model is None:
            # An older model does not say which languages it reads.
            languages = self.constraints.languages or main_languages([r.text for r in reviews])
            multilingual = bool(set(languages) - {ENGLISH})
            try:
                self.topic_model = TopicModel.pretrained(
                    self.backend.device,
                    multilingual=multilingual,
                    readings=self.readings if is_fitting else None,
                )
            except InputError as error:
                if topic_list or point_list:
                    raise
                nothing: list[list[Any]] = [[] for _ in reviews]
                return TopicResults([], nothing, {}, [], made=nothing, problem=str(error))
        return find_mentions(
            reviews,
            records,
            Lists(topic_list, point_list),
            kept=self.topic_model.classifier,
            is_fitting=is_fitting,
            offers=offers,
            encoder=self.topic_model.encoder,
            classify=self._clause_probs,
            constraints=self.constraints,
        )

    def predict_reviews(
        self, reviews: list[Review], contributions: Contributions = False, aspects: bool = False
    ) -> list[Record]:
        """Does what `predict` does, for reviews that were read from a file."""
        records = super().predict_reviews(reviews, contributions)
        return self.add_aspects(reviews, records) if aspects else records

    def add_aspects(
        self, reviews: list[Review], records: list[Record], spans: list[list[Span]] | None = None
    ) -> list[Record]:
        """Returns the reviews' records with their aspects: those at `spans`, or else all."""
        from bertmasker_plugin.insights.topics.aspects.judging import with_aspects

        return with_aspects(reviews, records, self.probs_of, spans)

    def _clause_probs(self, clauses: list[Review]) -> list[dict[str, float]]:
        """A clause that several product lines share is read once, where the model allows."""
        needs_domain = self.backend.verdict_needs_domain
        return self.probs_of(clauses if needs_domain else [Review(row.text) for row in clauses])

    def _explain_later(self) -> Callable[[list[Review]], list[Record] | None]:
        """Holds the predictor weakly, so that kept records do not keep their model in memory."""
        held = weakref.ref(self)
        return lambda reviews: alive.predict_reviews(reviews, True) if (alive := held()) else None
