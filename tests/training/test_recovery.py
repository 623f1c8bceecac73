"""Recovery and DDP, through AllenNLP's own trainer."""

import io
import json
import os
from statistics import fmean

import pytest
import torch
from allennlp.commands.evaluate import evaluate_from_archive
from allennlp.commands.train import train_model_from_file
from allennlp.common.tqdm import Tqdm
from allennlp.models import load_archive

import bertmasker_plugin
from bertmasker_plugin.errors import InputError
from bertmasker_plugin.models.base import _check_config
from bertmasker_plugin.nn.phases import Schedule
from bertmasker_plugin.text.pieces import word_key
from bertmasker_plugin.training.callbacks import BertMaskerCallback
from tests.helpers import DEV, EXPERIMENT, TRAIN, allennlp, read_rows, succeeded, write_rows

RECOVERABLE = {"trainer.checkpointer.save_every_num_batches": 3}


@pytest.mark.parametrize(
    ("step", "cut_off", "resumes_at"),
    [(4, False, 3), (8, False, 6), (21, False, 20), (31, False, 29), (31, True, 26)],
    ids=["domain phase", "sentiment phase", "between epochs", "joint phase", "in a checkpoint"],
)
def test_recovery_gives_the_weights_of_an_unbroken_run(
    archive, tmp_path, monkeypatch, step, cut_off, resumes_at
):
    steps, advance = [], Schedule.advance

    def advance_and_fail_once(schedule):
        steps.append(int(schedule.step))
        if len(steps) == step + 1:
            raise RuntimeError("power cut")
        advance(schedule)

    monkeypatch.setattr(Schedule, "advance", advance_and_fail_once)
    with pytest.raises(RuntimeError, match="power cut"):
        train_model_from_file(EXPERIMENT, tmp_path, overrides=RECOVERABLE)
    # As if the run had died before it could save them.
    if resumes_at == 20:
        (tmp_path / "best.th").unlink()
    if cut_off:
        os.truncate(tmp_path / "training_state_e1_b9.th", 100)
    train_model_from_file(EXPERIMENT, tmp_path, overrides=RECOVERABLE, recover=True)
    assert steps == [*range(step + 1), *range(resumes_at, 40)]
    for name in ("best.th", "model_state_e2_b0.th"):
        found, unbroken = (torch.load(run / name) for run in (tmp_path, archive.parent))
        torch.testing.assert_close(found, unbroken, rtol=0, atol=0)


def test_a_recovered_epochs_loss_is_the_mean_of_the_steps_since_the_checkpoint(
    tmp_path, monkeypatch
):
    losses, on_the_bar, on_batch = [], [], BertMaskerCallback.on_batch

    def keep_loss_and_fail_once(self, trainer, _, outputs, metrics, *args, is_training, **others):
        if is_training:
            on_the_bar.append(metrics["loss"])
            losses.append(outputs[0]["loss"].item())
            if len(losses) == 16:
                raise RuntimeError("power cut")
        on_batch(self, trainer, is_training=is_training)

    monkeypatch.setattr(BertMaskerCallback, "on_batch", keep_loss_and_fail_once)
    overrides = RECOVERABLE | {"trainer.num_epochs": 1}
    with pytest.raises(RuntimeError, match="power cut"):
        train_model_from_file(EXPERIMENT, tmp_path, overrides=overrides)
    train_model_from_file(EXPERIMENT, tmp_path, overrides=overrides, recover=True)
    metrics = json.loads((tmp_path / "metrics.json").read_bytes())
    assert len(losses[16:]) == 5
    assert metrics["training_loss"] == pytest.approx(fmean(losses[16:]))
    assert on_the_bar[16:] == pytest.approx([fmean(losses[16:end]) for end in range(17, 22)])


def test_a_run_stopped_by_ctrl_c_leaves_its_best_epoch_as_a_whole_archive(tmp_path, monkeypatch):
    advance = Schedule.advance

    def advance_until_the_second_epoch(schedule):
        if schedule.step == 25:
            raise KeyboardInterrupt
        advance(schedule)

    monkeypatch.setattr(Schedule, "advance", advance_until_the_second_epoch)
    with pytest.raises(KeyboardInterrupt):
        train_model_from_file(EXPERIMENT, tmp_path)
    first_epoch = json.loads((tmp_path / "metrics_epoch_0.json").read_bytes())
    scored = evaluate_from_archive(tmp_path / "model.tar.gz", str(DEV))
    assert scored["loss"] == pytest.approx(first_epoch["validation_loss"])
    assert bertmasker_plugin.load(tmp_path / "model.tar.gz").predict(["It broke."])[0]["label"]


def test_the_bar_shows_each_slow_step_after_many_quick_ones(monkeypatch):
    seconds, shown = 0, io.StringIO()
    monkeypatch.setattr("tqdm.std.time", lambda: seconds)
    for step in Tqdm.tqdm(range(310), file=shown):
        seconds += 15 * (step >= 300)
    assert all(f"{step}/310" in shown.getvalue() for step in range(301, 311))


def test_recovery_restores_the_best_weights_of_the_last_epoch_saved(tmp_path):
    overrides = {"trainer.num_epochs": 1}
    train_model_from_file(EXPERIMENT, tmp_path, overrides=overrides)
    best = (tmp_path / "best.th").read_bytes()
    (tmp_path / "best.th").unlink()
    train_model_from_file(EXPERIMENT, tmp_path, overrides=overrides, recover=True)
    assert (tmp_path / "best.th").read_bytes() == best


def test_two_processes_share_the_rows_and_pool_their_metrics(tmp_path, tmp_path_factory):
    # One process gets 81 rows, a batch more than the other's 80.
    rows = [*read_rows(TRAIN), {"text": "The last tent", "label": 1, "domain": "camping"}]
    rows = [row | {"domain": f"{row['domain']}{'!' * (n == 160)}"} for n, row in enumerate(rows)]
    overrides = {"distributed": {"cuda_devices": [-1, -1]}, "model.shared_gate": "encoder"}
    source = write_rows(tmp_path_factory.mktemp("rows") / "rows.jsonl", rows)
    overrides = json.dumps(overrides | {"train_data_path": str(source)})
    single_threaded = {"OMP_NUM_THREADS": 1}
    succeeded(allennlp("train", EXPERIMENT, "-s", tmp_path, "-o", overrides, env=single_threaded))
    assert (tmp_path / "out_worker1.log").read_text().count("Step 10: joint phase") == 1
    assert "11/11" in (tmp_path / "out_worker0.log").read_text()
    pooled = json.loads((tmp_path / "metrics.json").read_text())
    assert "training_accuracy/camping!" in pooled
    assert not any("finishing training early" in log.read_text() for log in tmp_path.glob("*.log"))
    alone = evaluate_from_archive(tmp_path / "model.tar.gz", str(DEV))
    for name in ("accuracy", "accuracy/books", "private_mask_rate", "sentiment_loss"):
        assert pooled[f"best_validation_{name}"] == pytest.approx(alone[name], abs=1e-5)
    counts = load_archive(tmp_path).model.network.shared_gate.counts
    found = counts.by_domain[counts.rows(torch.tensor([word_key("tent")]))].sum()
    assert found == len({row["text"] for row in rows if " tent" in row["text"]})


def test_ddp_refuses_to_score_one_shard_of_the_test_data():
    config = {"include_in_archive": ["assets"], "evaluate_on_test": True, "distributed": {}}
    with pytest.raises(InputError, match="allennlp evaluate"):
        _check_config(config)
