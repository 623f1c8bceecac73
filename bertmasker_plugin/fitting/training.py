"""Trains, calibrates, judges and reports."""

import json
import random
import shutil
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from bertmasker_plugin._compat import needs_allennlp  # noqa: F401

# isort: split
from allennlp.commands.train import train_model
from allennlp.common import Params
from allennlp.models.archival import archive_model

from bertmasker_plugin.analysis import calibration, scores
from bertmasker_plugin.analysis.topics import Case
from bertmasker_plugin.data import (
    assets,
    loader,  # noqa: F401
)
from bertmasker_plugin.errors import InputError
from bertmasker_plugin.files.writing import whole_file, write_whole
from bertmasker_plugin.fitting.recipe import Choices, choose_config
from bertmasker_plugin.fitting.workspace import Workspace
from bertmasker_plugin.pages.report import build_report
from bertmasker_plugin.predictors.archives import open_archive, unpacked
from bertmasker_plugin.predictors.loading import load_for_files
from bertmasker_plugin.text.records import Record
from bertmasker_plugin.text.reviews import Review, find_domain
from bertmasker_plugin.text.splits import Splits, split
from bertmasker_plugin.training import (
    callbacks,  # noqa: F401
    checkpoints,  # noqa: F401
    optimizers,  # noqa: F401
)

_UNLABELLED_IN_REPORT = 2000


def fit(
    reviews: Iterable[Review], workspace: Workspace, choices: Choices, say: Callable[[str], None]
) -> dict[str, Any]:
    """Writes the workspace, and returns the content of its metrics.json."""
    splits, reasons = _prepare(reviews, workspace, choices)
    for line in reasons:
        say(line)
    try:
        # The folder is prepared, which to AllenNLP is a recovery even without a checkpoint.
        train_model(Params(json.loads(workspace.config.read_bytes())), workspace.run, recover=True)
    except InputError:
        workspace.discard_if_untrained()
        raise

    say("Calibrating and scoring.")
    temperature = _calibrate(workspace.run, splits.dev)
    ready = workspace.run / "calibrated.tar.gz"
    archive_model(workspace.run, archive_path=ready, include_in_archive=[assets.FOLDER])
    # The scores are those of the archive, as a user will open it.
    predict = load_for_files(ready).predict_reviews
    cases = _readable(splits.test, predict(splits.test))
    test, records = [case.review for case in cases], [case.record for case in cases]
    labels = [review.label for review in test]
    predictions = {"model": [record["label"] for record in records]}
    metrics: dict[str, Any] = {
        "rows": {name: len(getattr(splits, name)) for name in workspace.splits},
        "copies_left_out": splits.copies,
        "test": scores.score(test, predictions | scores.rival_predictions(splits.train, test)),
        "calibration": {
            "temperature": round(temperature, 4),
            "error_before": round(
                calibration.calibration_error(records, labels, 1 / temperature), 4
            ),
            "error": round(calibration.calibration_error(records, labels), 4),
        },
    }

    say("Writing the report.")
    size = min(len(splits.unlabelled), _UNLABELLED_IN_REPORT)
    others = random.Random(choices.seed).sample(splits.unlabelled, size)
    remarks = [
        "These rows were used neither to train, nor to choose the epoch, nor to calibrate. "
        + calibration_sentence(metrics),
        " ".join(reasons),
    ]
    page = build_report(
        cases + _readable(others, predict(others)),
        partial(predict, contributions=True),
        scores=metrics["test"],
        remarks=remarks,
    ).page
    with whole_file(workspace.model) as path:
        shutil.copyfile(ready, path)
    write_whole(workspace.metrics, (json.dumps(metrics, indent=2) + "\n").encode())
    write_whole(workspace.report, page)
    shutil.rmtree(workspace.run, ignore_errors=True)
    return metrics


def calibration_sentence(metrics: dict[str, Any]) -> str:
    errors = metrics["calibration"]
    return (
        f"Probabilities are off by {100 * errors['error']:.1f} points on average "
        f"({100 * errors['error_before']:.1f} before calibration)."
    )


def _prepare(
    reviews: Iterable[Review], workspace: Workspace, choices: Choices
) -> tuple[Splits, list[str]]:
    start = None if choices.start_from is None else open_archive(choices.start_from)
    if start is not None:
        known = start.model.domains
        reviews = (replace(r, domain=find_domain(r.domain, known) or r.domain) for r in reviews)
    splits = split(reviews, seed=choices.seed)
    config, reasons = choose_config(splits, workspace.splits, choices, start)
    workspace.prepare(splits, config)
    if choices.start_from is not None:
        # Its tokenizer and word lists come along, so no network is needed.
        with unpacked(choices.start_from) as folder:
            for asset in (folder / assets.FOLDER).glob("*.json"):
                write_whole(workspace.run / assets.FOLDER / asset.name, asset.read_bytes())
    # Training starts uncalibrated, also when it is recovered or goes on from a calibrated model.
    assets.save_temperature(workspace.run, 1.0)
    sizes = (
        f"{len(splits.train):,} rows train, {len(splits.dev):,} choose the epoch and calibrate, "
        f"{len(splits.test):,} give the scores, and {len(splits.unlabelled):,} have no label."
    )
    copies = f" {splits.copies:,} more only repeat one of these." if splits.copies else ""
    return splits, [sizes + copies, *reasons]


def _readable(reviews: list[Review], records: list[Record]) -> list[Case]:
    return [Case(*pair) for pair in zip(reviews, records, strict=True) if pair[1]["status"] == "ok"]


def _calibrate(run: Path, dev: list[Review]) -> float:
    cases = _readable(dev, load_for_files(run).predict_reviews(dev))
    records, labels = [case.record for case in cases], [case.review.label for case in cases]
    temperature = calibration.fit_temperature(records, labels)
    assets.save_temperature(run, temperature)
    return temperature
