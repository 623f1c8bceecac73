"""The AllenNLP config of a plan: our recipe, for the user's rows, options and device."""

from collections import Counter
from math import ceil
from pathlib import Path
from typing import Any

import torch

from bertmasker_plugin.data import encoders
from bertmasker_plugin.data.lexicons import SPACY, has_hu_liu, languages_of, spacy_stop_words
from bertmasker_plugin.data.pretrained import fetch_tokenizer
from bertmasker_plugin.data.reader import guessed_languages
from bertmasker_plugin.errors import InputError
from bertmasker_plugin.insights.fitting.options import Options
from bertmasker_plugin.insights.fitting.splits import Splits, split_file
from bertmasker_plugin.nn.devices import CPU, choose_device
from bertmasker_plugin.predictors.archives import Archive
from bertmasker_plugin.stored.archive import ASSETS
from bertmasker_plugin.text import WORD_LISTS
from bertmasker_plugin.text.language import ENGLISH, MULTILINGUAL_ENCODER

Config = dict[str, Any]
_IMBALANCE, _HEAVIEST_CLASS = 1.5, 10.0
# Tuning takes about so many steps, in at most so many epochs.
_WANTED_STEPS, _MOST_EPOCHS = 300, 8
# Enough to count words by. More would only slow the start.
_MOST_UNLABELLED = 50_000
# A smaller card would hold little beside the large encoder's weights.
_BYTES_FOR_THE_LARGE_ENCODER = 3.5 * 2**30
_PIECES_ON_A_GPU = 512
# A model goes on reading texts as it has learned to.
_READING_KEYS = (
    *("encoder", "max_pieces", "truncation", "prompt", "protect_punctuation", "languages"),
    *WORD_LISTS,
)
_GATES = {
    "shared_gate": {"type": "encoder", "mask_rate": 0.105},
    "private_gate": {"type": "top_words", "mask_rate": 0.11},
    "infer_domain": True,
    "loss_weights": {"private_domain": 0.02},
}


class Recipe:
    """The recipe for the user's options and device.

    Args:
        options: What the user asks for.
        start: The model to go on from, or None.
        domains: The number of domains among the rows.
        languages: The texts' main languages, or None if English serves them all.
    """

    def __init__(
        self, options: Options, start: Archive | None, *, domains: int, languages: list[str] | None
    ) -> None:
        if start is not None:
            _check_start(start, options)
        self._options, self._start, self._domains = options, start, domains
        self._device, self._languages = choose_device(options.device), languages
        self._batch_size = int(options.batch_size or 16)
        self.has_readout = start is None or start.model.readout_layer is not None
        if start is not None:
            self.encoder = start.model_settings["encoder"]
            # Its archive may have come to a machine that cannot fetch the encoder.
            self.profile = encoders.profile_by_name(self.encoder)
        else:
            self.encoder = options.encoder or self._default_encoder()
            self.profile = encoders.profile_of(self.encoder)

    def config(
        self,
        splits: Splits,
        *,
        classes: list[str],
        tunes_encoder: bool,
        corrects: bool,
        cross_validates: bool,
        is_trial: bool,
    ) -> Config:
        """Returns the config. Its data paths are only the splits' names: see `with_splits_in`."""
        start, counts = self._start, Counter(str(review.label) for review in splits.train)
        # The gates change no verdict of a new model, so its trial does without them.
        masks = (
            start.model_settings["type"] != "pooled"
            if start
            else (self._domains > 1 and not is_trial)
        )
        # A trial holds rows out for the scores, and corrections keep the earlier model's out.
        names = ["train"] if is_trial or corrects else ["train", "dev", "test"]
        rows = {name: len(getattr(splits, name)) for name in names if getattr(splits, name)}
        # They serve the gate, and a new readout.
        unlabelled = ["unlabelled"] if splits.unlabelled and (masks or start is None) else []

        reader, model = self._reader(), self._model(masks=masks, tunes=tunes_encoder)
        # The classes of a few labels say little of the classes' sizes.
        model["class_weights"] = _class_weights(counts) if tunes_encoder and not corrects else None
        limit = _MOST_UNLABELLED // max(self._domains, 1)
        limits = (
            {"unlabelled_per_domain": limit} if len(splits.unlabelled) > _MOST_UNLABELLED else {}
        )
        known = {"labels": [name for name in classes if name not in counts]}
        if start is not None:
            known = {"labels": start.model.labels, "domain_labels": start.model.domains}
        if tunes_encoder:
            trainer = self._tuning(sum(rows.values()), masks, corrects=corrects, is_trial=is_trial)
        else:
            trainer = self._frozen(corrects=corrects, cross_validates=cross_validates)
        loader = {"type": "review_batches", "batch_size": self._batch_size}
        return {
            **dict.fromkeys(("random_seed", "numpy_seed", "pytorch_seed"), int(self._options.seed)),
            "dataset_reader": reader | limits,
            "validation_dataset_reader": reader,
            "train_data_path": [*rows, *unlabelled],
            # The last epoch counts: the final run has no rows left to choose another by.
            "validation_data_path": None,
            "vocabulary": {"tokens_to_add": {k: v for k, v in known.items() if v or k == "labels"}},
            "data_loader": loader | {"shuffle": True, "unlabelled_ratio": 0},
            "validation_data_loader": loader,
            "model": model,
            "trainer": trainer | {"cuda_device": self._device},
            "include_in_archive": [ASSETS],
        }

    def _default_encoder(self) -> str:
        if self._languages is not None:
            return MULTILINGUAL_ENCODER
        memory = self._device != CPU and torch.cuda.get_device_properties(self._device).total_memory
        return encoders.LARGE if memory >= _BYTES_FOR_THE_LARGE_ENCODER else encoders.SMALL

    def _reader(self) -> Config:
        options = self._options
        chosen: Config = {
            name: None if source == "none" else source
            for name, source in options.word_lists.items()
        }
        if options.max_pieces is not None:
            chosen["max_pieces"] = int(options.max_pieces)
        if self._start is not None:
            earlier = self._start.reader_settings
            settings = {"max_pieces": 128} | {k: earlier[k] for k in _READING_KEYS if k in earlier}
            return {"type": "multi_domain_reviews", **settings, "respell": True, **chosen}
        # English stays, since it turns up among reviews in any language.
        listed = sorted({ENGLISH, *filter(spacy_stop_words, self._languages or ())})
        # Stop words that we chose tell nothing of what an encoder reads. The user's own may.
        named = languages_of(chosen["stop_words"]) if "stop_words" in chosen else None
        return {
            "type": "multi_domain_reviews",
            "encoder": self.encoder,
            "prompt": self.profile.prompt,
            "respell": True,
            "languages": self.profile.languages or (self._guessed() if named is None else None),
            "max_pieces": self._max_pieces(),
            "truncation": {"type": "head_tail", "tail_share": 0.5},
            "stop_words": SPACY + ",".join(listed) if self._languages else "wordcloud",
            "sentiment_words": "hu_liu" if has_hu_liu() else "vader",
            **chosen,
        }

    def _max_pieces(self) -> int:
        if self._device == CPU:
            return self.profile.max_pieces
        return min(_PIECES_ON_A_GPU, fetch_tokenizer(self.encoder)["max_pieces"])

    def _guessed(self) -> list[str]:
        return guessed_languages([ENGLISH], fetch_tokenizer(self.encoder))

    def _model(self, *, masks: bool, tunes: bool) -> Config:
        model: Config
        if self._start is not None:
            model = self._start.model_settings | {"held_out_domain": None}
            model |= {"domain_steps": 0, "sentiment_steps": 0} if masks else {}
        else:
            model = {
                **(
                    {"type": "one_pass", **_GATES} if masks else {"type": "pooled", "readout": True}
                ),
                "encoder": self.encoder,
                "encoder_layers": self.profile.layers,
                "bf16_weights": self.profile.bf16_weights,
                "int8": not self.profile.bf16_weights,
                # On a CPU, the lower layers and dropout would cost more than they gain.
                **({"trained_layers": 6, "encoder_dropout": 0} if self._device == CPU else {}),
            }
        if self.has_readout:
            model["freeze_encoder"] = not tunes
        if masks and (rate := self._options.mask_rate) is not None:
            model["shared_gate"] = dict(model["shared_gate"], mask_rate=float(rate))
        return model

    def _frozen(self, *, corrects: bool, cross_validates: bool) -> Config:
        return {
            "type": "frozen",
            "steps": 100 if self._device == CPU else 500,
            "start_from": self._archive,
            "cross_validate": cross_validates,
            "correct": corrects,
        }

    def _tuning(self, rows: int, masks: bool, *, corrects: bool, is_trial: bool) -> Config:
        batches, on_cpu = ceil(rows / self._batch_size), self._device == CPU
        enough = min(ceil(_WANTED_STEPS / batches), _MOST_EPOCHS)
        epochs = int(self._options.epochs or max(enough, 1 if on_cpu else 3))
        # A few corrections must not undo what the model knows.
        scale = 1 / 3 if corrects else 1
        readout = "(^head|readout)[.](weight|bias)"
        groups = [
            # The layers above the encoder start from random weights.
            [[f"^(?!.*encoder[.]|.*{readout})"], {"lr": 1e-3 * scale}],
            # It is fitted beforehand, and only follows the encoder.
            [[readout], {"lr": 1e-4 * scale}],
        ]
        callbacks: list[Config] = []
        if self._archive:
            callbacks.append({"type": "start_from", "archive": self._archive})
        if self.has_readout:
            callbacks.append({"type": "readout"})
        if masks or not is_trial:
            callbacks.append({"type": "bertmasker" if masks else "explainer"})
        return {
            "num_epochs": epochs,
            # It never stops early. Saying so spares AllenNLP's warning.
            "patience": epochs,
            "optimizer": {
                "type": "fused_adamw",
                "lr": scale * (self.profile.learning_rate or (1e-4 if on_cpu else 2e-5)),
                "parameter_groups": groups if self.has_readout else groups[:1],
            },
            "learning_rate_scheduler": {
                "type": "linear_with_warmup",
                "warmup_steps": batches * epochs // 10,
            },
            "grad_norm": 1.0,
            "callbacks": [*callbacks, {"type": "time_left"}],
            "checkpointer": {"type": "exact", "save_every_num_seconds": 120},
            "run_confidence_checks": False,
        }

    @property
    def _archive(self) -> str | None:
        return str(self._options.start_from.resolve()) if self._options.start_from else None


def with_splits_in(folder: Path, config: dict[str, Any]) -> dict[str, Any]:
    """Returns the config with its data paths pointing into `folder`."""

    def placed(path: str) -> str:
        return str(split_file(folder.absolute(), Path(path).stem))

    dev = config["validation_data_path"]
    return config | {
        "train_data_path": [placed(path) for path in config["train_data_path"]],
        "validation_data_path": dev and placed(dev),
    }


def _check_start(start: Archive, options: Options) -> None:
    settings = start.model_settings
    if settings["type"] not in ("bertmasker", "one_pass", "pooled"):
        raise InputError("--from takes a model of `fit`, or of its recipes, and not a baseline.")
    gate = settings.get("shared_gate")
    has_rate = isinstance(gate, dict) and "mask_rate" in gate
    if options.mask_rate is not None and settings["type"] != "pooled" and not has_rate:
        raise InputError("That model's gate has no rate to set. Leave out --mask-rate.")


def _class_weights(counts: Counter[str]) -> dict[str, float] | None:
    """Weighs by the square root of the imbalance: the full one lets a few noisy labels rule."""
    most = max(counts.values())
    if most < _IMBALANCE * min(counts.values()):
        return None
    return {label: round(min((most / n) ** 0.5, _HEAVIEST_CLASS), 2) for label, n in counts.items()}
