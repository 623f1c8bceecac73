"""Trains, calibrates, judges and reports."""

import json
import random
import shutil
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from bertmasker_plugin._compat import needs_allennlp  # noqa: F401

# isort: split
from allennlp.commands.train import train_model
from allennlp.common import Params
from allennlp.models.archival import archive_model

from bertmasker_plugin.analysis.cases import Case
from bertmasker_plugin.analysis.mask_audit import audit, masked_texts
from bertmasker_plugin.data import (
    assets,
    loader,  # noqa: F401
)
from bertmasker_plugin.errors import InputError
from bertmasker_plugin.files.label_file import write_to_label
from bertmasker_plugin.files.writing import whole_file, write_whole
from bertmasker_plugin.fitting import judging
from bertmasker_plugin.fitting.corrections import with_earlier_rows
from bertmasker_plugin.fitting.reasons import reasons
from bertmasker_plugin.fitting.recipe import Choices, choose_config, labels_to_tune
from bertmasker_plugin.fitting.reporting import write_report
from bertmasker_plugin.fitting.workspace import Workspace
from bertmasker_plugin.predictors.archives import open_archive, unpacked
from bertmasker_plugin.predictors.loading import load_for_files
from bertmasker_plugin.text.records import Record
from bertmasker_plugin.text.reviews import Review, find_domain
from bertmasker_plugin.text.splits import FEWEST_SCORED, Splits, split
from bertmasker_plugin.training import (
    callbacks,  # noqa: F401
    checkpoints,  # noqa: F401
    device,  # noqa: F401
    optimizers,  # noqa: F401
    readout,
)
from bertmasker_plugin.training.explain import is_out_of_memory

_UNLABELLED_STUDIED = 2000
_TO_LABEL = 100
_HOW_SCORED = {
    "test_rows": "These rows were used neither to train, nor to choose the epoch, "
    "nor to calibrate.",
    "cross_validation": "Each labelled row was scored by a model that had not seen its label. "
    "The final model learned from them all.",
}


def fit(
    reviews: list[Review],
    workspace: Workspace,
    choices: Choices,
    say: Callable[[str], None],
) -> dict[str, Any]:
    """Writes the workspace, and returns its metrics."""
    splits, said, temperature = _prepare(reviews, workspace, choices)
    for line in said:
        say(line)
    _train(workspace)

    say("Calibrating and scoring.")
    held = _held_out(workspace.run, splits)
    if held:
        temperature = judging.temperature_of(held)
    assets.save_temperature(workspace.run, temperature)
    ready = workspace.run / "calibrated.tar.gz"
    archive_model(workspace.run, archive_path=ready, include_in_archive=[assets.FOLDER])
    # The scores are those of the archive, as a user will open it.
    model = load_for_files(ready)
    size = min(len(splits.unlabelled), _UNLABELLED_STUDIED)
    others = random.Random(choices.seed).sample(splits.unlabelled, size)
    corrected = splits.train[: splits.corrections]
    shown = splits.test or splits.train[splits.corrections :]
    cases, unlabelled, corrections = (
        _readable(rows, model.predict_reviews(rows)) for rows in (shown, others, corrected)
    )
    scored = held if splits.cross_validated else cases if splits.test else []
    metrics: dict[str, Any] = {
        "rows": {name: len(getattr(splits, name)) for name in workspace.splits},
        "copies_left_out": splits.copies,
        **(judging.judged(scored, splits, temperature) if scored else {}),
    }
    if corrections:
        learned = sum(review.label == record["label"] for review, record in corrections)
        metrics["corrections"] = {"rows": len(corrections), "learned": learned}
    if any("masked_text" in record for _, record in cases + unlabelled):
        texts = masked_texts((review.domain, record) for review, record in cases + unlabelled)
        metrics["masks"] = audit(texts, model._constraints, splits.train)

    remarks = [_HOW_SCORED[metrics["scored_by"]]] if scored else []
    remarks += judging.findings(metrics)
    if not scored and others and not splits.corrections:
        write_to_label(workspace.to_label, others[:_TO_LABEL])
        metrics["to_label"] = workspace.to_label.name
        remarks.append(how_to_measure(workspace.to_label.name))
    if choices.start_from and scored:
        remarks.append("If the model that this one started from saw them, the scores flatter it.")
    for stale in (workspace.report, workspace.topics):
        stale.unlink(missing_ok=True)
    with whole_file(workspace.model) as path:
        shutil.copyfile(ready, path)
    write_whole(workspace.metrics, (json.dumps(metrics, indent=2) + "\n").encode())

    say(f"{workspace.model} is ready. The report now reads every review.")
    studied = cases + unlabelled or corrections
    write_report(workspace, model, reviews, studied, scores=metrics.get("test"), remarks=remarks)
    shutil.rmtree(workspace.run, ignore_errors=True)
    return metrics


def how_to_measure(sheet: str | Path) -> str:
    return (
        "To measure it, label some reviews with `bertmasker label`, or write positive or negative "
        f"beside those in {sheet}, which were drawn at random. Then fit again, with the labels "
        f"beside your files. {FEWEST_SCORED} labels give a first figure, and {_TO_LABEL} one "
        "within about 5 points."
    )


def _train(workspace: Workspace) -> None:
    config = json.loads(workspace.config.read_bytes())
    size = config["data_loader"]["batch_size"]
    try:
        # The folder is prepared, which to AllenNLP is a recovery even without a checkpoint.
        train_model(Params(config), workspace.run, recover=True)
    except InputError:
        workspace.discard_if_untrained()
        raise
    except RuntimeError as error:
        if not is_out_of_memory(error):
            raise
        workspace.discard_if_untrained()
        smaller = f"--batch-size {size // 2}" if size > 1 else "a lower --max-pieces"
        raise InputError(
            f"Training ran out of memory with batches of {size}. "
            f"Start again with {smaller}{' --force' * workspace.run.exists()}."
        ) from None


def _prepare(
    reviews: Iterable[Review], workspace: Workspace, choices: Choices
) -> tuple[Splits, list[str], float]:
    """The splits, the reasons for the config, and the temperature of the model to start from."""
    start = None if choices.start_from is None else open_archive(choices.start_from)
    if start is not None:
        known = start.model.domains
        reviews = (replace(r, domain=find_domain(r.domain, known) or r.domain) for r in reviews)
    earlier = start.model_settings if start else workspace.model_to_recover()
    choices = replace(choices, two_passes=bool(earlier) and not earlier.get("readout"))
    enough = labels_to_tune(choices, start)
    splits = split(reviews, seed=choices.seed, may_correct=start is not None, divide_from=enough)
    if splits.corrections and choices.start_from:
        splits = with_earlier_rows(splits, choices.start_from, seed=choices.seed)
    config = choose_config(splits, workspace.splits, choices, start)
    workspace.prepare(splits, config)
    if choices.start_from is not None:
        # Its tokenizer and word lists come along, so no network is needed.
        with unpacked(choices.start_from) as folder:
            for asset in (folder / assets.FOLDER).glob("*.json"):
                write_whole(workspace.run / assets.FOLDER / asset.name, asset.read_bytes())
    # Training starts uncalibrated, also when it is recovered or goes on from a calibrated model.
    assets.save_temperature(workspace.run, 1.0)
    said = list(reasons(splits, choices, config))
    return splits, said, start.model._temperature if start else 1.0


def _readable(reviews: list[Review], records: list[Record]) -> list[Case]:
    return [Case(*pair) for pair in zip(reviews, records, strict=True) if pair[1]["status"] == "ok"]


def _held_out(run: Path, splits: Splits) -> list[Case]:
    """Uncalibrated verdicts on labelled rows that did not teach them."""
    if splits.cross_validated:
        return judging.cross_validated(run / readout.HELD_OUT, splits.train)
    if not splits.dev:
        return []
    return _readable(splits.dev, load_for_files(run).predict_reviews(splits.dev))
