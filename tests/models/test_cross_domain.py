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


@pytest.mark.parametrize("drop", [False, True])
def test_several_domains_are_held_out_with_or_without_their_texts(drop, tmp_path):
    more = f"""{{
      target:: ['books', 'Camping'],
      dataset_reader+: {{ drop_held_out: {json.dumps(drop)} }},
    }}"""
    config = write_config(tmp_path, on_the_fixture("recommended", more))
    model = train_model_from_file(config, tmp_path / "run")
    assert len(model.domains) == (2 if drop else 4)
    scores = json.loads((tmp_path / "run/metrics.json").read_text())
    trained = {key.partition("/")[2] for key in scores if key.startswith("training_accuracy/")}
    assert trained == {"kitchen", "electronics"}
    sources = [scores[f"validation_accuracy/{name}"] for name in trained]
    assert scores["validation_accuracy"] == pytest.approx(sum(sources) / 2)
    assert "validation_accuracy/books" in scores
