"""What an archive and an export both offer."""

from collections.abc import Iterable, Mapping
from typing import Any

from bertmasker_plugin.errors import InputError
from bertmasker_plugin.text.jsonl import parse_review
from bertmasker_plugin.text.pieces import Pieces
from bertmasker_plugin.text.records import PieceScores, Record, format_record
from bertmasker_plugin.text.reviews import Review


class Predicting:
    labels: list[str]
    domains: list[str]

    def predict(
        self,
        texts: Iterable[str | None],
        domains: str | Iterable[str | None] | None = None,
        *,
        contributions: bool = False,
    ) -> list[Record]:
        """One record for each text. `domains` is one name for all, or one for each."""
        if isinstance(texts, str):
            raise InputError("predict takes a list of texts. Write predict([text]).")
        texts = list(texts)
        names = [domains] * len(texts) if isinstance(domains, str | None) else list(domains)
        if len(names) != len(texts):
            raise InputError(f"{len(texts)} texts came with {len(names)} domains. Give one each.")
        rows = ({"text": text, "domain": name} for text, name in zip(texts, names, strict=True))
        return self.predict_reviews([parse_review(row) for row in rows], contributions)

    def predict_reviews(self, reviews: list[Review], contributions: bool = False) -> list[Record]:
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
