"""A student against its teacher."""

import csv
import json
import sys

import pytest

import bertmasker_plugin
from bertmasker_plugin.commands import main, predict
from bertmasker_plugin.exporting import writing
from bertmasker_plugin.predictors import processes
from tests.exporting.test_export import DOMAINS, TEXTS, WITHOUT_TORCH
from tests.helpers import DEV, TRAIN, read_reviews, read_rows, run, succeeded, write_rows


def predicted(model, source, target, *options):
    assert main(["predict", *map(str, [model, source, "-o", target, "--force", *options])]) == 0
    return read_rows(target) if target.suffix == ".jsonl" else target.read_bytes()


def shape(value):
    if isinstance(value, dict):
        # These hold what depends on the verdict.
        varying = ("unsure_reason", "deciding_words")
        return {key: key in varying or shape(own) for key, own in value.items()}
    return list(map(shape, value)) if isinstance(value, list) else type(value)


@pytest.mark.parametrize("asked", [{}, {"contributions": True}])
def test_it_gives_the_teachers_kind_of_record(fitted, student, asked):
    found, expected = (
        bertmasker_plugin.load(own).predict(TEXTS, DOMAINS, **asked) for own in (student, fitted)
    )
    assert shape(found) == shape(expected)


def test_it_has_learned_the_teachers_verdicts_and_masks(fitted, student):
    texts = [row["text"] for row in read_rows(TRAIN)]
    found, expected = (bertmasker_plugin.load(own).predict(texts) for own in (student, fitted))
    pairs = list(zip(found, expected, strict=True))
    assert {own["label"] for own in expected} == {"negative", "positive"}
    assert sum(a["label"] == b["label"] for a, b in pairs) > 0.8 * len(pairs)
    figures = json.loads((student / "export.json").read_text())["distilled"]
    assert (figures["taught"], figures["held_out"]) == (154, 38)
    assert figures["mask_f1"] > 0.5


def test_with_many_texts_the_teacher_reads_in_int8(fitted, tmp_path, monkeypatch):
    monkeypatch.setattr(writing, "_WORTH_ROUNDING", 100)
    graphs, targets = [], writing.teacher_targets

    def noted(teacher, reviews):
        graphs.append(teacher.path.name)
        return targets(teacher, reviews)

    monkeypatch.setattr(writing, "teacher_targets", noted)
    assert main(["export", str(fitted), "-o", str(tmp_path), "--distil", str(TRAIN)]) == 0
    assert graphs == ["int8.onnx"]
    texts = [row["text"] for row in read_rows(TRAIN)]
    found, expected = (bertmasker_plugin.load(own).predict(texts) for own in (tmp_path, fitted))
    assert shape(found) == shape(expected)


def test_predict_and_serve_take_it_without_torch_and_so_does_report(student, tmp_path):
    process = succeeded(
        run(sys.executable, "-c", WITHOUT_TORCH, student, DEV, tmp_path / "a.jsonl")
    )
    assert "<article" in process.stdout
    assert any(row["deciding_words"] for row in read_rows(tmp_path / "a.jsonl"))
    assert main(["report", str(student), str(DEV), "-o", str(tmp_path / "report.html")]) == 0


def test_several_processes_write_what_one_does(student, tmp_path, monkeypatch):
    monkeypatch.setattr(predict, "_ROWS_AT_ONCE", 7)
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    alone = predicted(student, TRAIN, tmp_path / "out.csv", "--aspects")
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    pools = []
    pool = processes.ProcessPoolExecutor
    monkeypatch.setattr(
        processes, "ProcessPoolExecutor", lambda *a, **k: pools.append(a) or pool(*a, **k)
    )
    assert predicted(student, TRAIN, tmp_path / "out.csv", "--aspects") == alone
    assert pools == [(2,)]


def test_unsure_rows_go_on_to_the_teacher_and_no_others(fitted, student, tmp_path):
    rows = [{"text": row["text"]} for row in read_rows(DEV)] + [{"text": ""}]
    source, target = write_rows(tmp_path / "in.jsonl", rows), tmp_path / "out.jsonl"
    small, large = (predicted(own, source, target) for own in (student, fitted))
    below = sorted(row["probability"] for row in small[:-1])[10]
    both = predicted(student, source, target, "--unsure-to", fitted, "--unsure-below", below)
    assert sum(row["sent_on"] for row in both) == 10
    for row, ours, theirs in zip(both[:-1], small, large, strict=False):
        expected = theirs if ours["probability"] < below else ours
        assert row["probs"] == pytest.approx(expected["probs"], abs=1e-5)

    predicted(student, source, sheet := tmp_path / "out.csv", "--unsure-to", fitted)
    sent = [row["sent_on"] for row in csv.DictReader(sheet.read_text("utf-8-sig").splitlines())]
    assert sent == [str(bool(row["unsure"])) for row in small]
    assert {label for _, label, _ in read_reviews(sheet)} == {None}


def test_too_few_texts_are_refused_at_once(tmp_path, capsys):
    assert main(["export", "no-model", "-o", str(tmp_path / "out"), "--distil", str(DEV)]) == 1
    assert "32 different texts are too few" in capsys.readouterr().err
