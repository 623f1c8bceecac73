"""The scores of a fitted model, from rows that it did not learn from."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from bertmasker_plugin.analysis import calibration, scores
from bertmasker_plugin.analysis.cases import Case
from bertmasker_plugin.analysis.mask_audit import sentence
from bertmasker_plugin.text.reviews import Review
from bertmasker_plugin.text.splits import FEWEST_SCORED, Splits, folds_of


def cross_validated(path: Path, reviews: Sequence[Review]) -> list[Case]:
    """From the file of the callback `readout`. The records are uncalibrated, and only verdicts."""
    probs = json.loads(path.read_bytes())
    rows = (probs[review.text] for review in reviews)
    return list(map(Case, reviews, ({"label": max(p, key=p.get), "probs": p} for p in rows)))


def temperature_of(cases: Sequence[Case]) -> float:
    return calibration.fit_temperature([c.record for c in cases], [c.review.label for c in cases])


def judged(cases: Sequence[Case], splits: Splits, temperature: float) -> dict[str, Any]:
    test, records = [case.review for case in cases], [case.record for case in cases]
    labels = [review.label for review in test]
    if splits.cross_validated:
        rivals, before, after = _rivals_by_fold(test), 1.0, temperature
    else:
        rivals, before, after = scores.rival_predictions(splits.train, test), 1 / temperature, 1.0
    return {
        "test": scores.score(test, {"model": [record["label"] for record in records]} | rivals),
        "scored_by": "cross_validation" if splits.cross_validated else "test_rows",
        "calibration": {
            "temperature": round(temperature, 4),
            "error_before": round(calibration.calibration_error(records, labels, before), 4),
            "error": round(calibration.calibration_error(records, labels, after), 4),
        },
    }


def findings(metrics: dict[str, Any]) -> list[str]:
    """What metrics.json holds beside the scores, in sentences."""
    lines = []
    if errors := metrics.get("calibration"):
        lines.append(
            f"Probabilities are off by {100 * errors['error']:.1f} points on average "
            f"({100 * errors['error_before']:.1f} before calibration)."
        )
    elif not metrics["rows"]["train"]:
        lines.append(
            "No accuracy was measured, because no row has a label. "
            "Every verdict is the model's own guess."
        )
    else:
        lines.append(
            f"No accuracy was measured: that takes {FEWEST_SCORED} labelled rows, of two classes."
        )
    if counts := metrics.get("corrections"):
        lines.append(f"The model now follows {counts['learned']} of {counts['rows']} corrections.")
    return lines + ([sentence(metrics["masks"])] if "masks" in metrics else [])


def _rivals_by_fold(reviews: Sequence[Review]) -> dict[str, list[str]]:
    folds = folds_of(reviews)
    found = {name: [""] * len(reviews) for name in scores.RIVALS}
    for fold in set(folds):
        rows = [row for row, own in enumerate(folds) if own == fold]
        rest = [review for review, own in zip(reviews, folds, strict=True) if own != fold]
        for name, labels in scores.rival_predictions(rest, [reviews[n] for n in rows]).items():
            for row, label in zip(rows, labels, strict=True):
                found[name][row] = label
    return found
