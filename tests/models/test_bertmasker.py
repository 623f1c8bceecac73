import json

import pytest
import torch
from allennlp.commands.evaluate import evaluate_from_archive
from allennlp.commands.train import train_model_from_file
from allennlp.common.testing import ModelTestCase

import bertmasker_plugin
from bertmasker_plugin.errors import InputError
from tests.helpers import (
    AS_PRINTED,
    DEV,
    EXPERIMENT,
    TRAIN,
    build,
    needs_gpu,
    read_rows,
    write_rows,
)


def train(folder, **overrides):
    return train_model_from_file(EXPERIMENT, folder, overrides=overrides)


class TestFixtureExperiment(ModelTestCase):
    def setup_method(self):
        super().setup_method()
        self.set_up_model(EXPERIMENT, DEV, seed=1)

    def test_trains_saves_and_loads(self):
        # Its check wants a gradient on every weight in the very first step, and all on the CPU.
        overrides = json.dumps(AS_PRINTED | {"trainer.cuda_device": -1})
        self.ensure_model_can_train_save_and_load(self.param_file, overrides=overrides)

    def test_batch_predictions_are_consistent(self):
        self.ensure_batch_predictions_are_consistent()

    @needs_gpu
    @pytest.mark.parametrize("bf16", [False, True])
    def test_trains_on_a_gpu_and_predicts_anywhere(self, bf16):
        model = train(self.TEST_DIR / "run", **{"model.bf16": bf16})
        assert next(model.parameters()).is_cuda
        cpu, gpu = (
            bertmasker_plugin.load(self.TEST_DIR / "run", cuda_device=device).predict(["It leaks."])
            for device in (-1, 0)
        )
        assert gpu[0]["probs"] == pytest.approx(cpu[0]["probs"], abs=1e-3)


def test_metrics_agree_with_the_predictions(archive, loaded, tmp_path):
    # Domains of unequal size tell the mean over domains from the mean over rows.
    rows = read_rows(DEV) + [row for row in read_rows(TRAIN) if row["domain"] == "books"][:20]
    rows += [{"text": "Great helmet", "label": "positive", "domain": "cycling"}]
    hits = {}
    for row, record in zip(rows, loaded.predict_batch_json(rows), strict=True):
        hits.setdefault(row["domain"], []).append(row["label"] == record["label"])
    expected = {f"accuracy/{name}": sum(hit) / len(hit) for name, hit in hits.items()}

    path = write_rows(tmp_path / "rows.jsonl", [*rows, {"text": "Unlabelled", "domain": "books"}])
    metrics = evaluate_from_archive(archive, str(path), batch_size=5)
    assert {name: metrics[name] for name in expected} == pytest.approx(expected)
    # The one row of cycling is reported, and left out of the mean.
    del expected["accuracy/cycling"]
    assert metrics["accuracy"] == pytest.approx(sum(expected.values()) / 4)
    for loss in ("shared_domain", "private_domain", "shared_sentiment", "private_sentiment"):
        assert metrics[f"{loss}_loss"] > 0
    assert metrics["sentiment_accuracy"] == pytest.approx(sum(map(sum, hits.values())) / len(rows))


def test_each_classifier_is_scored_on_the_rows_that_have_its_target(tmp_path):
    rows = [("Good", "positive", "books"), ("Bad", "negative", "books"), ("Fine", "positive", None)]
    rows += [("Tent", None, "camping"), ("Pole", None, "camping"), ("Peg", None, "camping")]
    rows = [dict(zip(("text", "label", "domain"), row, strict=True)) for row in rows]
    model, batch = build(rows=write_rows(tmp_path / "rows.jsonl", rows))
    answers = {
        "shared_sentiment": ("positive", 2 / 3),
        "private_sentiment": ("negative", 1 / 3),
        "shared_domain": ("books", 2 / 5),
        "private_domain": ("camping", 3 / 5),
    }
    for name, (answer, _) in answers.items():
        names = model.domains if name.endswith("domain") else model.labels
        *_, bias = model.network.get_submodule(f"{name}_head").parameters()
        bias.data[names.index(answer)] = 100
    model.eval()(**batch)
    metrics = model.get_metrics(reset=True)
    for name, (_, accuracy) in answers.items():
        assert metrics[f"{name}_accuracy"] == pytest.approx(accuracy)


def test_mask_rates_are_shares_of_the_pieces_read(tmp_path):
    rows = [{"text": "the kettle is good", "label": 0}, {"text": "tent", "label": 1}]
    model, batch = build(overrides=AS_PRINTED, rows=write_rows(tmp_path / "rows.jsonl", rows))
    for gate, chance in ((model.network.shared_gate, 0.75), (model.network.private_gate, 0.25)):
        gate.mlp[-1].weight.data.zero_()
        gate.mlp[-1].bias.data = torch.tensor([1 - chance, chance]).log()
    model.eval()(**batch)
    rates = {name: value for name, value in model.get_metrics(True).items() if "mask" in name}
    assert rates == pytest.approx(
        {
            "maskable_rate": 0.4,
            "shared_mask_rate": 0.4,
            "shared_mask_expected_rate": 0.3,
            "shared_mask_argmax_rate": 0.4,
            "shared_mask_probability": 0.75,
            "shared_mask_spread": 0,
            "private_mask_rate": 0,
            "private_mask_argmax_rate": 0,
            "private_mask_probability": 0.25,
            "private_mask_spread": 0,
            "private_mask_expected_rate": 0.1,
        },
        abs=1e-3,
    )


@pytest.mark.parametrize(
    ("layer", "bias", "warning"),
    [
        ("shared_gate.mlp", [50, -50], "shared gate masks 0.0%"),
        ("private_gate.mlp", [-50, 50], "private gate masks 100.0%"),
        ("sentiment_head", [-50, 50], "every row gets the same class"),
    ],
)
def test_collapse_raises_a_warning(layer, bias, warning, caplog):
    model, batch = build(overrides=AS_PRINTED)
    model.network.get_submodule(layer)[-1].bias.data = torch.tensor(bias, dtype=torch.float)
    model.eval()(**batch)
    model.get_metrics(reset=True)
    assert warning in caplog.text


def test_scoring_rows_without_labels_raises_a_warning(caplog):
    model, batch = build()
    model.eval()(**batch | {"label": torch.full_like(batch["label"], -1)})
    model.get_metrics(reset=True)
    assert 'No row has a "label"' in caplog.text


def test_a_misspelt_label_raises_a_warning(tmp_path, caplog):
    rows = [*read_rows(TRAIN), {"text": "Fine", "label": "postive"}]
    build(rows=write_rows(tmp_path / "rows.jsonl", rows))
    assert caplog.text.count("Is it misspelt?") == 1
    assert "Only 1 rows have the label 'postive'" in caplog.text


def test_validation_loss_does_not_depend_on_the_phase():
    model, batch = build()
    first = model.eval()(**batch)["loss"]
    model.schedule.step += 100
    assert model(**batch)["loss"] == first


def test_the_best_epoch_is_kept(tmp_path):
    # The highest loss stands for the best, so that it is not the last epoch's.
    overrides = {"trainer.num_epochs": 4, "trainer.validation_metric": "+loss"}
    train(tmp_path, **overrides)
    epochs = [json.loads((tmp_path / f"metrics_epoch_{n}.json").read_text()) for n in range(4)]
    scores = [epoch["validation_loss"] for epoch in epochs]
    steps = int(bertmasker_plugin.load(tmp_path / "model.tar.gz")._model.schedule.step)
    assert steps == 20 * (scores.index(max(scores)) + 1) < 80


def test_three_classes_unlabelled_rows_and_no_domains(tmp_path):
    names = ["negative", "neutral", "positive", None]
    rows = [{"text": row["text"], "label": names[n % 4]} for n, row in enumerate(read_rows(DEV))]
    path = str(write_rows(tmp_path / "rows.jsonl", rows))
    train(tmp_path / "run", train_data_path=path, validation_data_path=path)
    (record,) = bertmasker_plugin.load(tmp_path / "run/model.tar.gz").predict(["Fine"], "books")
    assert list(record["probs"]) == names[:3]
    assert sum(record["probs"].values()) == pytest.approx(1, abs=1e-5)


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"trainer.callbacks": []}, "Nothing advances the training phases"),
        ({"model.domain_steps": 40}, "ends after 40 steps, before any sentiment loss"),
        ({"include_in_archive": []}, 'Add "assets" to include_in_archive'),
        ({"model.loss_weights": {"domain": 1}}, "loss_weights has no domain"),
        ({"model.shared_gate": "counting", "trainer.callbacks": []}, "Nothing counts the words"),
        ({"model.shared_gate": {"type": "counting", "mask_rate": 15}}, "mask_rate is 15"),
        ({"model.shared_part": False, "model.private_part": False}, "Keep at least one"),
        ({"dataset_reader.only_domain": "boks"}, "'boks' is not in the data. Choose one of: books"),
        ({"model.gate_training": "both"}, 'Choose "apart" or "as_printed"'),
        ({"model.gate_strength": 0}, "gate_strength is 0"),
        ({"model.temperature": 0}, "temperature is 0"),
        ({"model.held_out_domain": "boks"}, "'boks' is not in the training data"),
        ({"model.encoder": "other"}, "names two encoders"),
        ({"dataset_reader.max_pieces": 999}, "from 3 to 128"),
        ({"dataset_reader.max_instances": 1}, "at least two classes"),
    ],
)
def test_a_bad_setting_is_refused(overrides, message, tmp_path):
    with pytest.raises(InputError, match=message):
        train(tmp_path, **overrides)
