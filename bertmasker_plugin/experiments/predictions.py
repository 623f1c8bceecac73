"""A run's predictions, example by example."""

import json
from collections.abc import Iterator
from itertools import islice
from typing import Any

import torch

from bertmasker_plugin._loading import load_archive_for_files
from bertmasker_plugin.experiments.runs import Run
from bertmasker_plugin.predictor import BertMaskerPredictor
from bertmasker_plugin.text.files import whole_file
from bertmasker_plugin.text.pieces import NO_WORD
from bertmasker_plugin.text.reviews import find_domain
from bertmasker_plugin.text.selection import first_per_domain

_ROWS_AT_ONCE = 1024


def write_predictions(run: Run, split: str) -> None:
    if run.predictions(split).is_file():
        return
    with whole_file(run.predictions(split)) as path, path.open("w") as lines:
        for record in _records(run, split, load_archive_for_files(run.archive)):
            lines.write(json.dumps(record) + "\n")
    # The next training is another process, and needs the memory.
    torch.cuda.empty_cache()


def _records(run: Run, split: str, predictor: BertMaskerPredictor) -> Iterator[dict[str, Any]]:
    reader, config = predictor._labelled_reader, run.config
    paths = {
        "train": config["train_data_path"],
        "dev": config["validation_data_path"],
        "test": config.get("test_data_path") or "fdu-mtl:test",
    }
    trained_on = reader._all_reviews(paths["train"]) if run.masker is None else []
    seen = {row.text for row in trained_on if row.label is not None}
    source = paths[split] if run.masker is None else run.masker.predictions(split)
    reviews = (row for row in reader._all_reviews(source) if row.label is not None)
    if only := run.target or config["dataset_reader"].get("only_domain"):
        reviews = (row for row in reviews if find_domain(row.domain, [only]))
    limits = config["dataset_reader"] if split == "train" else {}
    rows = first_per_domain(reviews, labelled=limits.get("labelled_per_domain"), unlabelled=None)
    instances = map(predictor._dataset_reader._instance, islice(rows, limits.get("max_instances")))

    while chunk := list(islice(instances, _ROWS_AT_ONCE)):
        for instance, output in zip(chunk, predictor._outputs(chunk, explain=False), strict=True):
            review, pieces = instance["text"].review, instance["text"].pieces
            # A probe must also answer for a text of which nothing is left.
            _, label = max(zip(output["probs"], predictor.labels, strict=True))
            record = predictor._record(review, pieces, output)
            record |= {"label": label, "truth": review.label, "unseen": review.text not in seen}
            if "shared_mask" in output or "private_mask" in output:
                read = sum(word != NO_WORD for word in pieces.word_index)
                record["pieces"] = {"read": read, "whole": read + pieces.unread}
                for gate in ("shared", "private"):
                    record["pieces"][gate] = int(sum(output.get(f"{gate}_mask", [])))
            yield record
