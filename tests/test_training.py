"""Recovery and DDP, through AllenNLP's own trainer."""

import json

import pytest
import torch
from allennlp.commands.evaluate import evaluate_from_archive
from allennlp.commands.train import train_model_from_file
from allennlp.models import load_archive

from bertmasker_plugin.errors import InputError
from bertmasker_plugin.models._base import _check_config
from bertmasker_plugin.nn.phases import Schedule
from bertmasker_plugin.text.pieces import word_key
from tests.helpers import DEV, EXPERIMENT, TRAIN, allennlp, read_rows, succeeded


def test_recovery_continues_in_the_same_phase(tmp_path, monkeypatch):
    overrides = {"trainer.checkpointer.save_every_num_batches": 7}
    steps, advance = [], Schedule.advance

    def advance_and_fail_once(schedule):
        steps.append(int(schedule.step))
        if len(steps) == 9:
            raise RuntimeError("power cut")
        advance(schedule)

    monkeypatch.setattr(Schedule, "advance", advance_and_fail_once)
    with pytest.raises(RuntimeError, match="power cut"):
        train_model_from_file(EXPERIMENT, tmp_path, overrides=overrides)
    train_model_from_file(EXPERIMENT, tmp_path, overrides=overrides, recover=True)
    assert steps == [*range(9), *range(7, 40)]


@pytest.mark.parametrize("gate", ["gumbel", "contextual"])
def test_two_processes_share_the_rows_and_pool_their_metrics(tmp_path, gate):
    overrides = json.dumps({"distributed": {"cuda_devices": [-1, -1]}, "model.shared_gate": gate})
    single_threaded = {"OMP_NUM_THREADS": 1}
    succeeded(allennlp("train", EXPERIMENT, "-s", tmp_path, "-o", overrides, env=single_threaded))
    # 160 rows in batches of 8 are 10 steps an epoch for each of two processes.
    assert (tmp_path / "out_worker1.log").read_text().count("Step 10: joint phase") == 1
    assert "10/10" in (tmp_path / "out_worker0.log").read_text()
    pooled = json.loads((tmp_path / "metrics.json").read_text())
    alone = evaluate_from_archive(tmp_path / "model.tar.gz", str(DEV))
    for name in ("accuracy", "accuracy/books", "shared_mask_rate", "sentiment_loss"):
        assert pooled[f"best_validation_{name}"] == pytest.approx(alone[name], abs=1e-5)
    if gate == "contextual":
        counts = load_archive(tmp_path).model.network.shared_gate.counts
        found = counts.by_domain[counts.rows(torch.tensor([word_key("tent")]))].sum()
        assert found == len({row["text"] for row in read_rows(TRAIN) if " tent" in row["text"]})


def test_ddp_refuses_to_score_one_shard_of_the_test_data():
    config = {"include_in_archive": ["assets"], "evaluate_on_test": True, "distributed": {}}
    with pytest.raises(InputError, match="allennlp evaluate"):
        _check_config(config)
