"""What follows the training: the calibrated archive, its scores, the sheet and the report."""

import random
from pathlib import Path
from typing import Any

from bertmasker_plugin.analysis.cases import Case
from bertmasker_plugin.analysis.mask_audit import audit, masked_texts
from bertmasker_plugin.analysis.scores import as_lines
from bertmasker_plugin.data import assets
from bertmasker_plugin.files.label_file import write_to_label
from bertmasker_plugin.fitting import scoring
from bertmasker_plugin.fitting.config import with_splits_in
from bertmasker_plugin.fitting.options import Options
from bertmasker_plugin.fitting.plan import FEWEST_SCORED, Plan
from bertmasker_plugin.fitting.reporting import write_report
from bertmasker_plugin.fitting.workspace import Workspace
from bertmasker_plugin.predictors.loading import load_for_files
from bertmasker_plugin.predictors.predictor import ReviewPredictor
from bertmasker_plugin.stored.archive import pack
from bertmasker_plugin.terminal import say
from bertmasker_plugin.text.reviews import Review
from bertmasker_plugin.training.readout import HELD_OUT

_UNLABELLED_STUDIED = 2000
_TO_LABEL = 100
_HOW_SCORED = {
    "test_rows": "These rows were used neither to train, nor to choose the epoch, "
    "nor to calibrate.",
    "cross_validation": "Each labelled row was scored by a model that had not seen its label. "
    "The final model learned from them all.",
}


def write_outputs(
    plan: Plan, options: Options, workspace: Workspace, reviews: list[Review]
) -> None:
    """Turns the trained run into the files of the workspace. The report is about `reviews`."""
    splits, run = plan.splits, workspace.run
    say("Calibrating and scoring.")
    if plan.scored_by == "cross_validation":
        held_out = scoring.cross_validated(run / HELD_OUT, splits.train)
    else:
        held_out = _cases(load_for_files(run, options.device), splits.dev) if splits.dev else []
    temperature = scoring.temperature_of(held_out) if held_out else plan.start_temperature
    assets.save_temperature(run, temperature)
    pack(run, archive := run / "calibrated.tar.gz", weights=run / "best.th")

    # The scores are those of the archive, as a user will open it.
    model = load_for_files(archive, options.device)
    size = min(len(splits.unlabelled), _UNLABELLED_STUDIED)
    drawn = random.Random(options.seed).sample(splits.unlabelled, size)
    labelled = _cases(model, splits.test or splits.train[plan.corrections :])
    studied = labelled + _cases(model, drawn)
    corrections = _cases(model, splits.train[: plan.corrections])
    metrics: dict[str, Any] = {
        "rows": {name: len(rows) for name, rows in splits._asdict().items()},
        "copies_left_out": plan.copies,
    }
    if plan.scored_by == "cross_validation":
        metrics |= scoring.scores_by_folds(held_out, temperature)
    elif plan.scored_by == "test_rows":
        metrics |= scoring.scores_by_test_rows(labelled, splits.train, temperature)
    if corrections:
        learned = sum(review.label == record["label"] for review, record in corrections)
        metrics["corrections"] = {"rows": len(corrections), "learned": learned}
    if any("masked_text" in record for _, record in studied):
        texts = masked_texts((review.domain, record) for review, record in studied)
        metrics["masks"] = audit(texts, model.constraints, splits.train)
    asks_for_labels = bool(drawn) and not (plan.scored_by or plan.corrections)
    if asks_for_labels:
        if not workspace.reads_to_label:
            write_to_label(workspace.to_label, drawn[:_TO_LABEL])
        metrics["to_label"] = workspace.to_label.name
    workspace.publish(archive, splits, with_splits_in(workspace.splits, plan.config), metrics)

    say(f"{workspace.model} is ready. The report now reads every review.")
    remarks = [_HOW_SCORED[plan.scored_by]] if plan.scored_by else []
    remarks += scoring.findings(metrics)
    remarks += [_how_to_measure(workspace.to_label.name)] * asks_for_labels
    if options.start_from and plan.scored_by:
        remarks.append("If the model that this one started from saw them, the scores flatter it.")
    scores = metrics.get("test")
    write_report(workspace, model, reviews, studied or corrections, scores=scores, remarks=remarks)

    advice = [_how_to_measure(workspace.to_label)] * asks_for_labels
    for line in (
        "",
        *(as_lines(scores) if scores else []),
        *scoring.findings(metrics),
        *advice,
        "",
    ):
        say(line)
    say(f"Wrote {workspace.model}, {workspace.metrics}, {workspace.topics} and {workspace.report}")


def _cases(model: ReviewPredictor, reviews: list[Review]) -> list[Case]:
    """Returns the reviews in which the model could read something, each with its record."""
    cases = map(Case, reviews, model.predict_reviews(reviews))
    return [case for case in cases if case.record["status"] == "ok"]


def _how_to_measure(sheet: str | Path) -> str:
    return (
        "To measure it, label some reviews with `bertmasker label`, or write a verdict "
        f"into the column `label` of {sheet}, whose rows were drawn at random. Then fit again, on "
        f"your files and the labels. {FEWEST_SCORED} labels give a first figure, and {_TO_LABEL} "
        "one within about 5 points."
    )
