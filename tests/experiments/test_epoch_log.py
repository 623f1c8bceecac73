import csv
import json

import pytest
from allennlp.commands.train import train_model_from_file

import bertmasker_plugin
from bertmasker_plugin.experiments import mask_audit
from bertmasker_plugin.experiments.epoch_log import EpochLogCallback
from bertmasker_plugin.text.reviews import Review
from tests.helpers import (
    DEV,
    EXPERIMENT,
    TRAIN,
    on_the_fixture,
    read_rows,
    write_config,
    write_rows,
)


def logged(run):
    return list(csv.DictReader((run / "epochs.csv").read_text().splitlines()))


def test_the_figures_are_those_of_the_archives_own_records(tmp_path, monkeypatch):
    # One text comes again in another domain, where the gates choose otherwise.
    rows = read_rows(DEV) + [row | {"text": f"Well. {row['text']}"} for row in read_rows(TRAIN)]
    rows += [rows[0] | {"domain": domain} for domain in sorted({row["domain"] for row in rows})]
    dev = write_rows(tmp_path / "dev.jsonl", rows)
    audited, audit = [], mask_audit.audit

    def keep_texts(texts, *others):
        audited.append(texts)
        return audit(texts, *others)

    monkeypatch.setattr("bertmasker_plugin.experiments.epoch_log.audit", keep_texts)
    overrides = {"validation_data_path": str(dev), "trainer.num_epochs": 1}
    train_model_from_file(EXPERIMENT, run := tmp_path / "run", overrides)

    (row,), model = logged(run), bertmasker_plugin.load(run)
    metrics = json.loads((run / "metrics.json").read_bytes())
    for name in ("accuracy", "sentiment_loss"):
        assert float(row[name]) == pytest.approx(metrics[f"validation_{name}"], abs=1e-4)
    pairs = [(record["domain"], record) for record in model.predict_batch_json(rows)]
    counted = [Review(own["text"], domain=own["domain"]) for own in read_rows(TRAIN)]
    assert audited == [mask_audit.sample_of(mask_audit.masked_texts(pairs))]
    figures = audit(audited[0], model.constraints, mask_audit.domain_affinities(counted))
    for gate in ("shared", "private"):
        assert float(row[f"{gate}_mask_score"]) == figures[gate]["score"]


def test_a_recovered_run_has_each_epoch_once(archive, tmp_path, monkeypatch):
    def log_and_fail(self, trainer, metrics, epoch, log=EpochLogCallback.on_epoch, **others):
        log(self, trainer, metrics, epoch)
        if epoch == 1:
            raise RuntimeError("power cut")

    with monkeypatch.context() as patch, pytest.raises(RuntimeError, match="power cut"):
        patch.setattr(EpochLogCallback, "on_epoch", log_and_fail)
        train_model_from_file(EXPERIMENT, tmp_path)
    train_model_from_file(EXPERIMENT, tmp_path, recover=True)
    assert [row["epochs"] for row in logged(tmp_path)] == ["1", "2"]
    assert logged(tmp_path) == logged(archive.parent)


def test_a_model_without_masks_gets_no_mask_score(tmp_path):
    more = "{ trainer+: { num_epochs: 1, callbacks: [{ type: 'epoch_log' }] } }"
    train_model_from_file(
        write_config(tmp_path, on_the_fixture("baselines/plain", more)), tmp_path / "run"
    )
    (row,) = logged(tmp_path / "run")
    assert [name for name in row if row[name]] == ["epochs", "accuracy", "sentiment_loss"]
