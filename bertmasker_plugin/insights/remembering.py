"""A model that reads no text twice, and is only opened when it meets a new one."""

import json
import zlib
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from bertmasker_plugin.insights.predictor import InsightPredictor
from bertmasker_plugin.insights.topics.results import TopicResults
from bertmasker_plugin.predictors.backend import Backend, Contributions, KeptTopics, Network, Output
from bertmasker_plugin.predictors.loading import FILE_BATCH, open_backend, open_topics
from bertmasker_plugin.stored.readings import Readings, path_beside
from bertmasker_plugin.text.constraints import Constraints
from bertmasker_plugin.text.language import check_readable
from bertmasker_plugin.text.pieces import PieceTokenizer
from bertmasker_plugin.text.records import Record, domain_fields
from bertmasker_plugin.text.reviews import NO_DOMAIN, Review, find_domain
from bertmasker_plugin.text.topic import Lists


class RememberingPredictor(InsightPredictor):
    """Keeps its records, and its verdicts on clauses, in `readings`."""

    readings: Readings

    def __init__(self, backend: Backend, readings: Readings) -> None:
        super().__init__(backend)
        self.readings = readings

    @classmethod
    def of(cls, model: Path, device: str | None) -> "RememberingPredictor":
        """Returns the archive or export `model`, with the readings beside it, if it has any."""
        readings = Readings(path_beside(model.expanduser()))
        return cls(_Unopened(model, device, readings), readings)

    @classmethod
    def at(cls, backend: Backend, readings: Path | None) -> "RememberingPredictor":
        """Returns the open model `backend`, which keeps what it reads in that file."""
        return cls(backend, Readings(readings))

    def predict_reviews(
        self, reviews: list[Review], contributions: Contributions = False, aspects: bool = False
    ) -> list[Record]:
        # A later report may show any review with its deciding words.
        contributions = contributions or self.backend.has_explainer

        def predict(new: list[Review]) -> list[Record]:
            return InsightPredictor.predict_reviews(self, new, contributions, aspects)

        def as_read(review: Review) -> Review:
            """Next month's file may name a new domain. All those read alike, as all do with one."""
            known = find_domain(review.domain, self.domains) if len(self.domains) > 1 else None
            return Review(review.text, domain=review.domain and (known or NO_DOMAIN))

        records = self._kept(
            f"record {contributions} {aspects}", list(map(as_read, reviews)), predict
        )
        for review, record in zip(reviews, records, strict=True):
            record["id"] = review.id
            if review.domain:
                record |= domain_fields(review.domain, self.domains, None)
        return records

    def probs_of(self, reviews: list[Review]) -> list[dict[str, float]]:
        return self._kept("probs", reviews, super().probs_of)

    def look_again(
        self, reviews: Sequence[Review], records: Sequence[Record], lists: Lists
    ) -> TopicResults:
        """Does what `find_mentions` does, once for the same reviews and lists."""
        if self.backend.topics is None:
            return self.find_mentions(reviews, records, *lists)

        def found() -> bytes:
            return _packed(self.find_mentions(reviews, records, *lists)._replace(classifier=None))

        key = repr((lists, [(review.text, review.domain, review.halves) for review in reviews]))
        return TopicResults.from_json(_unpacked(self.readings.one("mentions", key, found)))

    def check_readable(self, reviews: Sequence[Review]) -> None:
        """Refuses reviews in a language that the model cannot read, and notes those that it can."""

        def checked() -> bytes:
            check_readable(reviews, self.constraints.languages)
            return b""

        self.readings.one("readable", repr([(own.text, own.label) for own in reviews]), checked)

    def keep_description(self) -> None:
        """Notes all that a report asks of the model beside its texts, with its present topics."""
        topics = self.topic_model.kept if self.topic_model else None
        _description(self.readings, lambda: (self.backend, topics))

    def _kept(self, kind: str, reviews: list[Review], make: Callable[[list[Review]], Any]) -> Any:
        def packed(places: list[int]) -> list[bytes]:
            results = make([Review(reviews[n].text, domain=reviews[n].domain) for n in places])
            return list(map(_packed, results))

        keys = [f"{review.domain!r} {review.text}" for review in reviews]
        return list(map(_unpacked, self.readings.each(kind, keys, packed)))


def _packed(value: Any) -> bytes:
    return zlib.compress(json.dumps(value).encode(), 1)


def _unpacked(content: bytes) -> Any:
    return json.loads(zlib.decompress(content))


def _description(
    readings: Readings, parts: Callable[[], tuple[Backend, KeptTopics | None]]
) -> dict[str, Any]:
    def described() -> bytes:
        backend, topics = parts()
        facts = {name: getattr(backend, name) for name in _FACTS}
        facts["constraints"] = backend.constraints.settings
        facts["topics"] = topics and [topics.definition.decode(), topics.tokenizer.decode()]
        return json.dumps(facts).encode()

    return json.loads(readings.one("model", "", described))


_FACTS = ("labels", "domains", "reading", "verdict_needs_domain", "has_explainer")


class _Unopened:
    """A back end that answers from `readings`, and opens the model at `path` for the rest."""

    labels: list[str]
    domains: list[str]
    reading: dict[str, Any] | None
    verdict_needs_domain: bool
    has_explainer: bool

    def __init__(self, path: Path, device: str | None, readings: Readings) -> None:
        self._path, self._device = path, device
        facts = _description(readings, lambda: (self.opened, self.opened.topics))
        vars(self).update({name: facts[name] for name in _FACTS})
        self.constraints = Constraints(**facts["constraints"])
        self.topics: KeptTopics | None = facts["topics"] and _UnopenedTopics(self, *facts["topics"])

    @cached_property
    def opened(self) -> Backend:
        return open_backend(self._path, device=self._device, batch_size=FILE_BATCH)

    @cached_property
    def opened_topics(self) -> KeptTopics | None:
        """An edited list needs only these, which open in half the time of the whole model."""
        if "opened" in vars(self):
            return self.opened.topics
        return open_topics(self._path, device=self._device)

    @property
    def device(self) -> int:
        return self.opened.device

    @property
    def tokenizer(self) -> PieceTokenizer | None:
        return self.opened.tokenizer

    def run(self, reviews: list[Review], contributions: Contributions) -> list[Output]:
        return self.opened.run(reviews, contributions)


class _UnopenedTopics:
    def __init__(self, backend: _Unopened, definition: str, tokenizer: str) -> None:
        self._backend = backend
        self.definition, self.tokenizer = definition.encode(), tokenizer.encode()

    @property
    def network(self) -> Network:
        topics = self._backend.opened_topics
        assert topics is not None
        return topics.network
