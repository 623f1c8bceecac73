"""A run's predictions, example by example."""

import json
from collections.abc import Iterator
from itertools import islice
from typing import Any

import torch

from bertmasker_plugin.data.reading import ReviewReader
from bertmasker_plugin.data.selection import domain_names
from bertmasker_plugin.experiments.runs import Run
from bertmasker_plugin.files.writing import whole_file
from bertmasker_plugin.nn.devices import CPU, choose_device
from bertmasker_plugin.predictors.archives import open_archive
from bertmasker_plugin.predictors.loading import FILE_BATCH
from bertmasker_plugin.predictors.predictor import ReviewPredictor
from bertmasker_plugin.predictors.torch_backend import TorchBackend
from bertmasker_plugin.text import GATES
from bertmasker_plugin.text.pieces import NO_WORD
from bertmasker_plugin.text.reviews import find_domain

_ROWS_AT_ONCE = 1024
_LIMITS = ("labelled_per_domain", "labelled_seed", "max_instances")


def write_predictions(run: Run, split: str) -> None:
    """Writes the run's predictions for `split`, unless they are there already."""
    if run.predictions(split).is_file():
        return
    with whole_file(run.predictions(split)) as path, path.open("w") as lines:
        for record in _records(run, split):
            lines.write(json.dumps(record) + "\n")
    # The next training is another process, and needs the memory.
    torch.cuda.empty_cache()


def _records(run: Run, split: str) -> Iterator[dict[str, Any]]:
    model, reader, *_ = open_archive(run.archive)
    if (device := choose_device(run.config["trainer"].get("cuda_device"))) != CPU:
        model.cuda(device)
    predictor = ReviewPredictor(TorchBackend(model, reader, batch_size=FILE_BATCH))
    settings, labelled = run.config["dataset_reader"], reader.labelled_reviews
    training_texts = (
        {row.text for row in labelled(run.data_path("train"))} if run.masker is None else set()
    )
    rows = labelled(run.data_path(split))
    if domains := domain_names(settings.get("held_out_domain") or settings.get("only_domain")):
        rows = (row for row in rows if find_domain(row.domain, domains))
    if split == "train":
        limits = {key: settings[key] for key in _LIMITS if key in settings}
        rows = iter(ReviewReader(**limits).within_limits(rows, run.data_path(split)))

    while chunk := list(islice(rows, _ROWS_AT_ONCE)):
        for review, output in zip(chunk, predictor.backend.run(chunk, False), strict=True):
            pieces, values = output
            # A probe must also answer for a text of which nothing is left.
            label = predictor.labels[values["probs"].index(max(values["probs"]))]
            record = predictor.record_of(review, output)
            unseen = review.text not in training_texts
            record |= {"label": label, "truth": review.label, "unseen": unseen}
            if "shared_mask" in values or "private_mask" in values:
                read = sum(word != NO_WORD for word in pieces.word_index)
                record["pieces"] = {"read": read, "whole": read + pieces.unread}
                for gate in GATES:
                    record["pieces"][gate] = int(sum(values.get(f"{gate}_mask", [])))
            yield record
