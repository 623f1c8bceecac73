"""Chooses the config for the user's rows and hardware."""

import json
import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib.resources import files
from pathlib import Path
from typing import Any

import torch
from _jsonnet import evaluate_snippet

from bertmasker_plugin.errors import InputError
from bertmasker_plugin.predictors.archives import Archive
from bertmasker_plugin.text import WORD_LISTS
from bertmasker_plugin.text.splits import FEWEST_SCORED, Splits

_WANTED_STEPS, _MOST_EPOCHS = 300, 8
_MOST_DOMAINS = 200
_LAPTOP_ENCODER = "intfloat/e5-small-v2"
# Enough to count words by. More would only slow the start.
_UNLABELLED_ROWS = 50_000
_IMBALANCE = 1.5
# Of release 0.1.0, and of today.
_DEFAULT_RATES = (0.11, 0.105)
_READ_ALIKE = ("encoder", "max_pieces", "truncation", "prompt", "protect_punctuation", *WORD_LISTS)


@dataclass(frozen=True)
class Choices:
    """What the user may set. None leaves it to the recipe."""

    encoder: str | None = None
    epochs: int | None = None
    max_pieces: int | None = None
    mask_rate: float | None = None
    batch_size: int | None = None
    seed: int = 13
    fast: bool = False
    start_from: Path | None = None
    word_lists: Mapping[str, str | None] = field(default_factory=dict)
    two_passes: bool = False
    """Set to go on with a model or a run that has no readout."""


def labels_to_tune(choices: Choices, start: Archive | None) -> float:
    """With fewer labelled texts, the encoder stays as it is and only the readout is fitted."""
    if choices.epochs is not None or choices.two_passes:
        return FEWEST_SCORED
    return _from_recipes(f"{_call(choices, start)}.labels_to_tune")


def choose_config(
    splits: Splits, paths: Mapping[str, Path], choices: Choices, start: Archive | None
) -> dict[str, Any]:
    domains = {review.domain for review in splits.train + splits.unlabelled} - {None}
    if len(domains) > _MOST_DOMAINS:
        raise InputError(
            f"There are {len(domains):,} domains, and the limit is {_MOST_DOMAINS}. "
            "Choose a coarser column with --domain-column, or give it `none`."
        )
    masks = len(domains) > 1 if start is None else start.model_settings["type"] == "bertmasker"
    on_gpu = torch.cuda.is_available()
    if choices.two_passes and not splits.tuned:
        raise InputError("--from needs labels of two classes for that model. Add the other class.")
    more = f"{{ tuned:: {json.dumps(splits.tuned)} }}" + ("" if masks else " + recipes.plainly")
    config: dict[str, Any] = _from_recipes(f"{_call(choices, start)} {more}")
    readers = (config["dataset_reader"], config["validation_dataset_reader"])
    for reader in readers:
        reader["sentiment_words"] = "hu_liu_or_vader"
    if start is not None:
        _go_on_from(start, config, choices)
    elif not choices.two_passes:
        trained = {review.label for review in splits.train}
        config["vocabulary"]["tokens_to_add"]["labels"] = [
            name for name in splits.classes if name not in trained
        ]
    for reader in readers:
        reader.update(choices.word_lists)
        reader["max_pieces"] = choices.max_pieces or reader.get("max_pieces", 128)
    if masks and choices.two_passes and choices.fast:
        config["model"] |= _from_recipes("fast.model")
    if masks and choices.mask_rate is not None:
        config["model"]["shared_gate"] = _with_rate(config["model"].get("shared_gate"), choices)

    # Decided once: the trainer would count GPUs that an old driver cannot use.
    config["trainer"]["cuda_device"] = 0 if on_gpu else -1
    if choices.batch_size is not None:
        for loader in ("data_loader", "validation_data_loader"):
            config[loader]["batch_size"] = choices.batch_size

    config["train_data_path"] = [str(paths["train"])] if splits.train else []
    if (masks or not (start or choices.two_passes)) and splits.unlabelled:
        config["train_data_path"].append(str(paths["unlabelled"]))
        if len(splits.unlabelled) > _UNLABELLED_ROWS:
            readers[0]["unlabelled_per_domain"] = _UNLABELLED_ROWS // max(len(domains), 1)
    # After a few corrections the last epoch counts, since an earlier one may not know them yet.
    config["validation_data_path"] = (
        str(paths["dev"]) if splits.dev and not splits.corrections else None
    )
    if splits.corrections:
        _soften(config["trainer"]["optimizer"])
    if splits.tuned:
        _scale(config, len(splits.train), choices.epochs, least=3 if on_gpu else 1)
    else:
        _keep_frozen(config, splits, masks=masks)
    config["trainer"]["callbacks"].append({"type": "time_left"})
    config["trainer"]["checkpointer"] = {"type": "exact", "save_every_num_seconds": 120}
    # The classes of a few labels say little of the classes' sizes.
    weighed = splits.tuned and not splits.corrections
    labels = Counter(str(review.label) for review in splits.train)
    config["model"]["class_weights"] = _class_weights(labels) if weighed else None
    return config


def chosen(config: dict[str, Any]) -> list[Any]:
    """What the options decide. The rest may differ from one release to the next."""
    model, reader, trainer = config["model"], config["dataset_reader"], config["trainer"]
    gate = model.get("shared_gate")
    rate = gate.get("mask_rate") if isinstance(gate, dict) else None
    return [
        *(reader.get(key) for key in _READ_ALIKE),
        None if rate in _DEFAULT_RATES else rate,
        model.get("second_pass_layers"),
        config["pytorch_seed"],
        config["data_loader"]["batch_size"],
        trainer["num_epochs"],
        [own["archive"] for own in trainer["callbacks"] if "archive" in own],
    ]


def _call(choices: Choices, start: Archive | None) -> str:
    """The recipe, in Jsonnet."""
    on_gpu = torch.cuda.is_available()
    encoder = start.model_settings["encoder"] if start else choices.encoder
    arguments = {
        "size": "full" if on_gpu else "cpu",
        "encoder": encoder or (None if on_gpu else _LAPTOP_ENCODER),
        "seed": choices.seed,
    }
    name = "two_pass" if choices.two_passes else "recommended"
    listed = ", ".join(f"{key}={json.dumps(value)}" for key, value in arguments.items())
    return f"{name}({listed})"


def _from_recipes(expression: str) -> Any:
    recipes = json.dumps(str(files("bertmasker_plugin.training_config") / "recipes.libsonnet"))
    return json.loads(
        evaluate_snippet("fit", f"local recipes = import {recipes}; recipes.{expression}")
    )


def _go_on_from(start: Archive, config: dict[str, Any], choices: Choices) -> None:
    if choices.encoder is not None:
        raise InputError("--from keeps that model's encoder. Leave out --encoder.")
    if start.model_settings["type"] not in ("bertmasker", "pooled"):
        raise InputError("--from takes a model of `fit`, or of its recipes, and not a baseline.")
    frozen = config["model"]["freeze_encoder"]
    config["model"] = start.model_settings | {"held_out_domain": None}
    if config["model"].get("readout"):
        config["model"]["freeze_encoder"] = frozen
    if config["model"]["type"] == "bertmasker":
        config["model"] |= {"domain_steps": 0, "sentiment_steps": 0}
    for reader in (config["dataset_reader"], config["validation_dataset_reader"]):
        # What the old config left out takes the reader's default, as it did then.
        for key in _READ_ALIKE:
            reader.pop(key, None)
        reader.update(
            {key: value for key, value in start.reader_settings.items() if key in _READ_ALIKE}
        )
    known = {"labels": start.model.labels, "domain_labels": start.model.domains}
    config["vocabulary"] = {"tokens_to_add": {key: names for key, names in known.items() if names}}
    archive = str(Path(choices.start_from or "").resolve())
    config["trainer"]["callbacks"].insert(0, {"type": "start_from", "archive": archive})


def _with_rate(gate: Any, choices: Choices) -> dict[str, Any]:
    if not isinstance(gate, dict) or "mask_rate" not in gate:
        raise InputError("That model's gate has no rate to set. Leave out --mask-rate.")
    return gate | {"mask_rate": choices.mask_rate}


def _soften(optimizer: dict[str, Any]) -> None:
    """So that a few rows do not undo what the model knows."""
    for group in (optimizer, *(settings for _, settings in optimizer["parameter_groups"])):
        group["lr"] /= 3


def _scale(config: dict[str, Any], rows: int, epochs: int | None, *, least: int) -> None:
    """Sets the length of the run and its warm-up."""
    batches = math.ceil(rows / config["data_loader"]["batch_size"])
    enough = min(math.ceil(_WANTED_STEPS / batches), _MOST_EPOCHS)
    trainer = config["trainer"]
    trainer["num_epochs"] = epochs or max(enough, least)
    # It never stops early. Saying so spares AllenNLP's warning.
    trainer["patience"] = trainer["num_epochs"]
    trainer["learning_rate_scheduler"]["warmup_steps"] = batches * trainer["num_epochs"] // 10


def _keep_frozen(config: dict[str, Any], splits: Splits, *, masks: bool) -> None:
    for callback in (own for own in config["trainer"]["callbacks"] if own["type"] == "readout"):
        callback["cross_validate"] = splits.cross_validated
    loader = config["data_loader"]
    # The steps train only the private gate and the domain's guess, if there are any.
    twice = math.ceil(2 * len(splits.train + splits.unlabelled) / loader["batch_size"])
    loader["batches_per_epoch"] = min(loader["batches_per_epoch"], twice) if masks else 1
    config["trainer"]["learning_rate_scheduler"]["warmup_steps"] = loader["batches_per_epoch"] // 10
    config["trainer"]["patience"] = 1


def _class_weights(counts: Counter[str]) -> dict[str, float] | None:
    """By the square root of the imbalance: the full one lets a few noisy labels rule."""
    most = max(counts.values())
    if most < _IMBALANCE * min(counts.values()):
        return None
    return {label: round(min((most / n) ** 0.5, 10.0), 2) for label, n in counts.most_common()}
