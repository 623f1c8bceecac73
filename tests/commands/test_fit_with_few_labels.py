import csv
import json

import pytest

import bertmasker_plugin
from bertmasker_plugin.commands import main
from bertmasker_plugin.errors import InputError
from tests.helpers import TRAIN, fit_arguments, read_rows, write_rows

ROWS = read_rows(TRAIN)[::2]


def fit(source, folder, *more):
    arguments = fit_arguments(source, folder)
    del arguments[arguments.index("--epochs") : arguments.index("--epochs") + 2]
    assert main([arguments[0], *map(str, more), *arguments[1:]]) == 0
    return json.loads((folder / "metrics.json").read_text())


def label_sheet(path, count):
    rows = list(csv.DictReader(path.read_text("utf-8-sig").splitlines()))
    truth = {row["text"]: row["label"] for row in ROWS}
    for row in rows[:count]:
        row["label"] = truth[row["text"]]
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([rows[0].keys(), *(row.values() for row in rows)])


def test_from_no_labels_to_a_scored_model_by_the_sheet_that_fit_writes(tmp_path, capsys):
    rows = [
        {"body": row["text"], "domain": row["domain"], "mood_score": n % 3}
        for n, row in enumerate(ROWS)
    ]
    source, folder = write_rows(tmp_path / "reviews.jsonl", rows), tmp_path / "mine"
    metrics = fit(source, folder, "--text-column", "body")
    first = capsys.readouterr().out.splitlines()[0]
    assert first.startswith("Found no labels") and "--label-column mood_score" in first
    assert not {"test", "calibration"} & metrics.keys() and "masks" in metrics
    assert {row["label"] for row in read_rows(folder / "splits/unlabelled.jsonl")} == {None}
    page = (folder / "report.html").read_text()
    assert "No accuracy was measured" in page and "to-label.csv" in page
    assert bertmasker_plugin.load(folder).labels == ["negative", "neutral", "positive"]

    for count in (3, 30):
        label_sheet(sheet := folder / "to-label.csv", count)
        before = sheet.read_bytes()
        metrics = fit(source, folder, "--force", "--text-column", "body", sheet)
        assert sheet.read_bytes() == before
        assert (metrics["rows"]["train"], metrics["rows"]["unlabelled"]) == (count, 80 - count)
        assert ("test" in metrics) is (count == 30)
    assert (metrics["scored_by"], metrics["test"]["overall"]["rows"]) == ("cross_validation", 30)


def test_one_domain_and_labels_of_one_class_give_a_model_of_both(tmp_path, capsys):
    rows = [{"text": row["text"], "label": "positive" * (n < 25)} for n, row in enumerate(ROWS)]
    metrics = fit(write_rows(tmp_path / "reviews.jsonl", rows), tmp_path / "mine")
    assert "Every label is 'positive'" in capsys.readouterr().out and "test" not in metrics
    assert sorted(bertmasker_plugin.load(tmp_path / "mine").labels) == ["negative", "positive"]


@pytest.mark.parametrize("labels", [0, 10])
def test_a_file_of_three_reviews_or_ten_labels_is_enough(tmp_path, labels):
    rows = [row | {"label": row["label"] if labels else None} for row in ROWS[: labels or 3]]
    metrics = fit(write_rows(tmp_path / "reviews.jsonl", rows), tmp_path / "mine")
    assert metrics["rows"]["train"] == labels


def test_without_the_topics_encoder_all_else_is_written_and_the_cause_named(
    tmp_path, monkeypatch, capsys
):
    monkeypatch.setenv("BERTMASKER_TOPIC_ENCODER", str(tmp_path / "missing"))
    fit(write_rows(tmp_path / "reviews.jsonl", ROWS[:10]), tmp_path / "mine")
    for said in (capsys.readouterr().out, (tmp_path / "mine/report.html").read_text()):
        assert "No topics were sought" in said and "BERTMASKER_TOPIC_ENCODER" in said
    with pytest.raises(InputError, match="cannot be loaded"):
        bertmasker_plugin.load(tmp_path / "mine").topics(["The lid leaks."])
