import csv
import json
import shutil
from unittest.mock import Mock

import pytest
import torch
from allennlp.commands.train import train_model_from_file

import bertmasker_plugin
from bertmasker_plugin.commands import main
from bertmasker_plugin.fitting import training
from bertmasker_plugin.fitting.workspace import Workspace
from bertmasker_plugin.nn.phases import Schedule
from bertmasker_plugin.text.pieces import word_key
from bertmasker_plugin.text.splits import Splits
from tests.helpers import (
    DEV,
    TRAIN,
    fit_arguments,
    on_the_fixture,
    read_rows,
    write_config,
    write_rows,
)


def weights(folder):
    return bertmasker_plugin.load(folder)._model.state_dict()


def test_the_scores_are_those_of_the_archive_on_rows_it_never_met(fitted):
    assert {path.name for path in fitted.iterdir()} == {
        *("model.tar.gz", "metrics.json", "report.html", "config.json", "splits", "topics.csv")
    }
    sides = {path.stem: read_rows(path) for path in (fitted / "splits").iterdir()}
    texts = [row["text"] for side in sides.values() for row in side]
    assert len(texts) == len(set(texts))
    metrics = json.loads((fitted / "metrics.json").read_text())
    assert metrics["rows"] == {name: len(rows) for name, rows in sides.items()}

    model = bertmasker_plugin.load(fitted)
    records = model.predict_batch_json(sides["test"])
    right = sum(a["label"] == b["label"] for a, b in zip(records, sides["test"], strict=True))
    overall = metrics["test"]["overall"]
    assert overall["model"]["accuracy"] == pytest.approx(right / len(records), abs=1e-4)
    assert overall.keys() == {"rows", "model", "majority", "bag_of_words"}
    assert model._model.temperature == pytest.approx(
        metrics["calibration"]["temperature"], abs=1e-3
    )
    assert model._model.temperature != 1
    assert metrics["masks"]["probe"].keys() == {"unmasked", "random", "counting", "model"}


def test_a_small_files_own_rows_are_masked_at_about_the_rate(fitted, analyst_file):
    records = bertmasker_plugin.load(fitted).predict_batch_json(read_rows(analyst_file))
    masks = [word["shared_mask"] for record in records for word in record["words"]]
    # These rows vouch for their own rare words, so they lose a few more than new ones.
    assert 0.09 < sum(masks) / len(masks) < 0.17


def test_allennlp_train_runs_the_saved_config_to_the_same_weights(fitted, tmp_path):
    train_model_from_file(fitted / "config.json", tmp_path)
    torch.testing.assert_close(weights(tmp_path), weights(fitted), rtol=0, atol=0)


def test_a_run_is_not_overwritten_without_a_flag(fitted, capsys):
    assert main(["fit", str(TRAIN), "-o", str(fitted)]) == 1
    assert "add --force" in capsys.readouterr().err


def test_a_mistyped_option_leaves_no_run_behind(analyst_file, tmp_path, capsys):
    assert main([*fit_arguments(analyst_file, tmp_path), "--stop-words", "gone.txt"]) == 1
    assert "gone.txt: No such file" in capsys.readouterr().err
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]


def test_a_mistyped_option_leaves_the_old_run_whole(fitted, analyst_file, tmp_path):
    def contents():
        return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}

    folder = shutil.copytree(fitted, tmp_path / "old")
    before, mistyped = contents(), ["--force", "--seed", "2", "--stop-words", "gone.txt"]
    assert main([*fit_arguments(analyst_file, folder), *mistyped]) == 1
    assert contents() == before


def test_an_interrupted_fit_recovers_to_the_same_weights(
    fitted, analyst_file, tmp_path, monkeypatch, capsys
):
    arguments, advance = fit_arguments(analyst_file, tmp_path), Schedule.advance

    def advance_or_stop(schedule):
        if schedule.step == 10:
            raise KeyboardInterrupt
        advance(schedule)

    with monkeypatch.context() as patch:
        patch.setattr(Schedule, "advance", advance_or_stop)
        assert main(arguments) == 130
    assert not (tmp_path / "model.tar.gz").exists()
    assert main(arguments) == main([*arguments, "--recover", "--seed", "2"]) == 1
    errors = capsys.readouterr().err
    assert "holds an unfinished run" in errors and "differs from what these files" in errors
    assert main([*arguments, "--recover"]) == 0
    torch.testing.assert_close(weights(tmp_path), weights(fitted), rtol=0, atol=0)


def test_one_domain_trains_plainly_and_rare_classes_weigh_more(tmp_path, capsys):
    rows = [{"text": row["text"], "label": row["label"]} for row in read_rows(TRAIN)]
    rows = [row for n, row in enumerate(rows) if row["label"] == rows[0]["label"] or n < 40]
    assert main(fit_arguments(write_rows(tmp_path / "all.jsonl", rows), tmp_path / "a")) == 0
    said = capsys.readouterr().out
    assert "only one domain" in said and "Rare classes weigh more" in said
    model = json.loads((tmp_path / "a/config.json").read_text())["model"]
    assert model["type"] == "pooled"
    assert sorted(model["class_weights"].values()) == pytest.approx([1, 2], abs=0.2)


def test_fast_drops_the_masked_language_loss_even_of_the_model_it_starts_from(
    analyst_file, tmp_path
):
    more = "{ model+: { masked_language_weight: 0.5 }, trainer+: { num_epochs: 1 } }"
    train_model_from_file(
        write_config(tmp_path, on_the_fixture("two_pass", more)), tmp_path / "old"
    )
    options = ["--from", tmp_path / "old", "--fast", "--epochs", 1]
    assert main([str(part) for part in ("fit", analyst_file, "-o", tmp_path / "a", *options)]) == 0
    assert any("language_head" in name for name in weights(tmp_path / "old"))
    assert not any("language_head" in name for name in weights(tmp_path / "a"))
    assert bertmasker_plugin.load(tmp_path / "a")._model.network._parts["shared"].layers == 2


def test_from_goes_on_with_a_new_domain_and_class_and_keeps_what_it_knew(fitted, tmp_path):
    rows = [
        {"text": f"the saddle {n} is odd", "label": ["mixed", "positive"][n % 2], "domain": "Bikes"}
        for n in range(40)
    ]
    old = shutil.copy(fitted / "model.tar.gz", tmp_path)
    arguments = ["fit", write_rows(tmp_path / "rows.jsonl", rows), "-o", tmp_path / "a"]
    assert main([*map(str, arguments), "--from", str(old), "--epochs", "1"]) == 0
    before, after = (bertmasker_plugin.load(path)._model for path in (old, tmp_path / "a"))
    assert set(after.domains) == {*before.domains, "Bikes"}
    assert set(after.labels) == {*before.labels, "mixed"}

    def of(model, domain, word):
        counts, n = model.network.shared_gate.counts, model.domains.index(domain)
        count = counts.by_domain[counts.rows(torch.tensor([word_key(word)]))[0], n]
        return count, model.network.descriptors.table[n]

    assert of(after, "Bikes", "saddle")[0] > 0
    assert of(after, "camping", "tent")[0] == of(before, "camping", "tent")[0] > 0
    torch.testing.assert_close(
        of(after, "camping", "tent")[1], of(before, "camping", "tent")[1], rtol=0, atol=0.01
    )


@pytest.mark.parametrize("given", ["folder", "archive alone"])
def test_twelve_corrections_of_one_class_move_the_model(fitted, tmp_path, capsys, given):
    rows = [{"text": f"The tent {n} is odd", "label": 0, "domain": "camping"} for n in range(12)]
    old = fitted if given == "folder" else shutil.copy(fitted / "model.tar.gz", tmp_path)
    source, new = write_rows(tmp_path / "rows.jsonl", rows), tmp_path / "new"
    assert main(["fit", str(source), "-o", str(new), "--from", str(old), "--epochs", "3"]) == 0
    assert "of 12 corrections" in capsys.readouterr().out
    before, after = (bertmasker_plugin.load(path) for path in (old, new))
    assert after.labels == before.labels
    metrics = json.loads((new / "metrics.json").read_text())
    assert ("test" in metrics) is (given == "folder")
    gates = [model._model.network.shared_gate for model in (before, after)]
    assert gates[0].threshold == gates[1].threshold
    if given != "folder":
        odds = [own.predict_json(rows[0])["probs"]["negative"] for own in (before, after)]
        assert odds[1] > odds[0]


def test_an_unfinished_run_of_an_earlier_release_keeps_its_config(fitted, tmp_path):
    today = json.loads((fitted / "config.json").read_text())
    old = json.loads((fitted / "config.json").read_text())
    old["model"]["shared_gate"] = {"type": "contextual", "mask_rate": 0.11}
    old["trainer"] |= {"cuda_device": None, "callbacks": [{"type": "bertmasker"}]}
    nothing = Splits([], [], [], [], 0)
    Workspace(tmp_path, force=False, recover=False).prepare(nothing, old)
    (tmp_path / "unfinished-run/model_state_e0_b1.th").touch()
    Workspace(tmp_path, force=False, recover=True).prepare(nothing, today)
    assert json.loads((tmp_path / "unfinished-run/config.json").read_text()) == old


def test_a_corrected_output_of_predict_teaches_only_its_corrections(fitted, tmp_path):
    source = write_rows(tmp_path / "new.jsonl", [{"text": row["text"]} for row in read_rows(DEV)])
    old, output = shutil.copy(fitted / "model.tar.gz", tmp_path), tmp_path / "out.csv"
    assert main(["predict", old, str(source), "-o", str(output), "--no-deciding-words"]) == 0
    rows = list(csv.DictReader(output.read_text("utf-8-sig").splitlines()))
    for row in rows[:3]:
        row["label"] = {"positive": "negative", "negative": "positive"}[row["label"]]
    with output.open("w", newline="") as file:
        csv.writer(file).writerows([rows[0].keys(), *(row.values() for row in rows)])
    assert main(["fit", str(output), "-o", str(tmp_path / "a"), "--from", old]) == 0
    trained = {row["text"]: row["label"] for row in read_rows(tmp_path / "a/splits/train.jsonl")}
    assert trained == {row["text"]: row["label"] for row in rows[:3]}


def test_an_unfinished_run_of_two_passes_goes_on_with_its_splits(
    analyst_file, tmp_path, monkeypatch
):
    arguments = [
        own for own in fit_arguments(analyst_file, tmp_path) if own not in ("--epochs", "3")
    ]
    with monkeypatch.context() as patch:
        patch.setattr(Workspace, "model_to_recover", lambda self: {"type": "bertmasker"})
        patch.setattr(training, "_train", Mock(side_effect=KeyboardInterrupt))
        assert main(arguments) == 130
    (tmp_path / "unfinished-run/model_state_e0_b1.th").touch()
    monkeypatch.setattr(training, "_train", Mock(side_effect=KeyboardInterrupt))
    assert main([*arguments, "--recover"]) == 130
    assert "readout" not in json.loads((tmp_path / "config.json").read_text())["model"]
    assert read_rows(tmp_path / "splits/test.jsonl")
