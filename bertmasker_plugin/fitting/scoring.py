"""The scores of a fitted model, from rows that it did not learn from."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from bertmasker_plugin.analysis import calibration, scores
from bertmasker_plugin.analysis.cases import Case
from bertmasker_plugin.analysis.folds import folds_of
from bertmasker_plugin.analysis.mask_audit import sentence
from bertmasker_plugin.fitting.plan import FEWEST_SCORED
from bertmasker_plugin.text.reviews import Review


def cross_validated(path: Path, reviews: Sequence[Review]) -> list[Case]:
    """Returns the uncalibrated verdicts that the callback `readout` has written to `path`."""
    probs = json.loads(path.read_bytes())
    rows = (probs[review.text] for review in reviews)
    return list(map(Case, reviews, ({"label": max(p, key=p.get), "probs": p} for p in rows)))


def temperature_of(cases: Sequence[Case]) -> float:
    return calibration.fit_temperature([c.record for c in cases], [c.review.label for c in cases])


def scores_by_folds(cases: Sequence[Case], temperature: float) -> dict[str, Any]:
    """Returns the entries of metrics.json for held-out verdicts that are not yet calibrated."""
    rivals = _rivals_by_fold([case.review for case in cases])
    return _metrics(cases, rivals, "cross_validation", temperature, applied=1.0)


def scores_by_test_rows(
    cases: Sequence[Case], train: Sequence[Review], temperature: float
) -> dict[str, Any]:
    """Returns the entries of metrics.json for the calibrated model's verdicts on the test rows."""
    rivals = scores.rival_predictions(train, [case.review for case in cases])
    return _metrics(cases, rivals, "test_rows", temperature, applied=temperature)


def _metrics(
    cases: Sequence[Case],
    rivals: dict[str, list[str]],
    scored_by: str,
    temperature: float,
    *,
    applied: float,
) -> dict[str, Any]:
    """`applied` is the temperature that the records have been divided by already."""
    reviews, records = [case.review for case in cases], [case.record for case in cases]
    labels = [review.label for review in reviews]
    before, after = (
        round(calibration.calibration_error(records, labels, wanted / applied), 4)
        for wanted in (1.0, temperature)
    )
    return {
        "test": scores.score(reviews, {"model": [record["label"] for record in records]} | rivals),
        "scored_by": scored_by,
        "calibration": {
            "temperature": round(temperature, 4),
            "error_before": before,
            "error": after,
        },
    }


def findings(metrics: dict[str, Any]) -> list[str]:
    """Returns what metrics.json holds beside the scores, in sentences."""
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
    predictions = {name: [""] * len(reviews) for name in scores.RIVALS}
    for fold in set(folds):
        rows = [row for row, its_fold in enumerate(folds) if its_fold == fold]
        rest = [review for review, other in zip(reviews, folds, strict=True) if other != fold]
        for name, labels in scores.rival_predictions(rest, [reviews[n] for n in rows]).items():
            for row, label in zip(rows, labels, strict=True):
                predictions[name][row] = label
    return predictions
