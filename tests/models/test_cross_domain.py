"""15-to-1: the target's texts count, and its sentiment labels do not."""

import json

import pytest
import torch
from allennlp.commands.train import train_model_from_file

from tests.helpers import DEV, TRAIN, on_the_fixture, read_rows, write_config, write_rows

FLIPPED = {"positive": "negative", "negative": "positive"}


@pytest.mark.parametrize(
    "config", ["mdsc", "recommended", "baselines/asp_mtl", "baselines/dsr_at", "baselines/daea"]
)
def test_flipping_the_targets_labels_changes_no_weight_and_not_the_epoch(config, tmp_path):
    def trained(name, change):
        path = write_config(tmp_path / name, on_the_fixture(config, "{ target:: 'books' }"))
        overrides = {"trainer.num_epochs": 3}
        for key, source in (("train_data_path", TRAIN), ("validation_data_path", DEV)):
            rows = [r | change(r) if r["domain"] == "books" else r for r in read_rows(source)]
            overrides[key] = str(write_rows(path.with_name(source.name), rows))
        model = train_model_from_file(path, path.with_name("run"), overrides=overrides)
        return model.state_dict(), json.loads((path.parent / "run/metrics.json").read_text())

    weights, scores = trained("plain", lambda row: {})
    same, flipped = trained("flipped", lambda row: {"label": FLIPPED[row["label"]]})
    torch.testing.assert_close(same, weights, rtol=0, atol=0)
    for key in ("best_epoch", "best_validation_accuracy", "validation_accuracy"):
        assert scores[key] == flipped[key]
    assert scores["validation_accuracy/books"] == 1 - flipped["validation_accuracy/books"]

    # The same words in another order, so that the vocabulary stays.
    other, _ = trained("reworded", lambda row: {"text": " ".join(row["text"].split()[::-1])})
    assert any(not torch.equal(other[key], weights[key]) for key in weights)
