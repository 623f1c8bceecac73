"""What `fit` is about to do and why, in sentences."""

from collections.abc import Iterator
from typing import Any

import torch

from bertmasker_plugin.fitting.recipe import Choices
from bertmasker_plugin.text.pieces import TEXT
from bertmasker_plugin.text.splits import FEWEST_SCORED, Splits


def reasons(splits: Splits, choices: Choices, config: dict[str, Any]) -> Iterator[str]:
    model, reader, trainer = config["model"], config["dataset_reader"], config["trainer"]
    copies = f" {splits.copies:,} more only repeat one of these." if splits.copies else ""
    yield _sizes(splits) + copies

    epochs, on_gpu = trainer["num_epochs"], trainer["cuda_device"] >= 0
    place = f"the GPU ({torch.cuda.get_device_name(0)})" if on_gpu else "the CPU"
    tuning = f"Training {model['encoder']} on {place} for {epochs} epoch{'s' * (epochs > 1)}"
    work = tuning if splits.tuned else f"Fitting a classifier to {model['encoder']} on {place}"
    yield f"{work}, on up to {reader['max_pieces']} word pieces a text."
    if choices.epochs is not None and not splits.tuned:
        yield f"--epochs is not used: it takes {FEWEST_SCORED} labels, of two classes."
    if len(splits.train) < FEWEST_SCORED and not splits.tuned and reader.get("prompt") == TEXT:
        yield "With so few labels, that encoder must be one for sentences, or it will only guess."
    if len(labels := {review.label for review in splits.train}) == 1 and not splits.corrections:
        yield f"Every label is {labels.pop()!r}. Add some of the other class."
    if choices.start_from is not None:
        yield (
            f"It starts from {choices.start_from}. If that model saw some of these rows, "
            "the scores flatter the new one."
        )
    if model["type"] != "bertmasker":
        why = "that model had only one domain" if choices.start_from else "there is only one domain"
        yield f"Nothing is masked, because {why}: domain words are found by comparing domains."
    elif splits.unlabelled and splits.train:
        yield "The unlabelled rows help to find the domain words."
    if weights := model["class_weights"]:
        listed = ", ".join(f"{label} {weight:.1f}" for label, weight in weights.items())
        yield f"Rare classes weigh more: {listed}."


def _sizes(splits: Splits) -> str:
    train, dev, test, unlabelled = map(len, splits[:4])
    if splits.corrections:
        earlier = (
            f"So do {train - splits.corrections} of the earlier model's rows, and its "
            f"{test:,} test rows give the scores."
            if test
            else "No test rows lie beside that model, so nothing shows what the new one forgets."
        )
        return f"The {splits.corrections} labelled rows all train, as corrections. {earlier}"
    if test:
        return (
            f"{train:,} rows train, {dev:,} choose the epoch and calibrate, {test:,} give the "
            f"scores, and {unlabelled:,} have no label."
        )
    if train:
        scored = ", and give the scores by cross-validation" * splits.cross_validated
        return f"All {train:,} labelled rows train{scored}. {unlabelled:,} have no label."
    return f"The model teaches itself from {unlabelled:,} rows."
