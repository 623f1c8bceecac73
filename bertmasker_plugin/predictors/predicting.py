"""What an archive and an export both offer."""

from collections.abc import Iterable, Mapping
from typing import Any

from bertmasker_plugin.errors import InputError
from bertmasker_plugin.text.constraints import Constraints
from bertmasker_plugin.text.jsonl import parse_review
from bertmasker_plugin.text.pieces import Pieces
from bertmasker_plugin.text.records import PieceScores, Record, format_record
from bertmasker_plugin.text.reviews import Review


class Predicting:
    """What `load` returns. `labels` and `domains` name the classes and domains that it knows."""

    labels: list[str]
    domains: list[str]

    def predict(
        self,
        texts: Iterable[str | None],
        domains: str | Iterable[str | None] | None = None,
        *,
        contributions: bool = False,
    ) -> list[Record]:
        """One record for each text, as docs/prediction.md describes it.

        `domains` is one name for all, or one for each. With `contributions`, each word also says
        what it added to the label, which takes many times as long.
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
        return self.predict_reviews([parse_review(row) for row in rows], contributions)

    def predict_reviews(self, reviews: list[Review], contributions: bool = False) -> list[Record]:
        raise NotImplementedError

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
