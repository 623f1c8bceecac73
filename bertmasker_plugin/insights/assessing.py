"""How good a model is, by the reviews of a report."""

import json
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from bertmasker_plugin.insights.answers.cases import Case
from bertmasker_plugin.insights.answers.scores import score
from bertmasker_plugin.insights.fitting.corrections import learned_texts, split_beside
from bertmasker_plugin.insights.remembering import RememberingPredictor
from bertmasker_plugin.text.records import Record
from bertmasker_plugin.text.reviews import Review, text_key

_FEWEST_NEW = 20


def assess(
    model: RememberingPredictor, path: Path, reviews: Sequence[Review], records: Sequence[Record]
) -> tuple[dict[str, Any] | None, list[str]]:
    """Returns the scores of the model at `path` on labels that it has not learned, and remarks."""
    learned = learned_texts(path)
    keys = set(map(text_key, learned or ()))
    labelled = [
        case for case in map(Case, reviews, records) if case.review.label and case.record["label"]
    ]
    new = [case for case in labelled if text_key(case.review.text) not in keys]
    remarks = []
    if known := len(labelled) - len(new):
        remarks.append(
            f"{known:,} of these reviews trained the model, so they are not scored again."
        )
    if len(new) < (_FEWEST_NEW if known else 1):
        with suppress(OSError, ValueError, KeyError):
            metrics = split_beside(path, "train").parent.with_name("metrics.json")
            scores = json.loads(metrics.read_bytes())["test"]
            return scores, [
                *remarks,
                "The test is that of `fit`, on labels that it had held out.",
            ]
    if not new:
        return None, remarks or ["No row has a label, so no accuracy was measured."]
    if learned is None:
        remarks.append("If the model was trained on some of these rows, the scores flatter it.")
    if unknown := sorted({str(case.review.label) for case in new} - set(model.labels)):
        remarks.append(f"The model never predicts {', '.join(unknown)}: those rows count as wrong.")
    scores = score([case.review for case in new], {"model": [case.record["label"] for case in new]})
    return scores | {"may_be_learned": learned is None}, remarks
