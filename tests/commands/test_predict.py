import csv
import datetime

import openpyxl
import pytest

import bertmasker_plugin
from bertmasker_plugin.commands import main
from bertmasker_plugin.predictors.predictor import ReviewPredictor
from bertmasker_plugin.text.records import deciding_words
from tests.helpers import DEV, ROOT, read_reviews, read_rows, write_rows

HARD = ROOT.parent / "shared/inputs/hard-texts.jsonl"
TEXTS = ["=1+1 great charger", "", 'a \x0b _x0041_ tent,\nand a "phone"', "@SUM(A1)"]
ROWS = [{"ID": f"00{n}", "review": text, "label": "?!", "n": -n} for n, text in enumerate(TEXTS)]
OURS = ["status", "predicted_label", "probability", "unsure", "domain_words", "deciding_words"]


def predict(model, source, target, *options):
    return main(["predict", str(model), str(source), "-o", str(target), *options])


@pytest.fixture
def source(tmp_path):
    return write_rows(tmp_path / "in.json", ROWS)


def test_csv_keeps_the_users_columns_and_runs_no_formula(fitted, source, tmp_path):
    assert predict(fitted, source, tmp_path / "out.csv") == 0
    with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert list(rows[0])[:10] == [*ROWS[0], *OURS]
    assert [row["review"] for row in rows] == [f"'{TEXTS[0]}", *TEXTS[1:3], f"'{TEXTS[3]}"]
    assert [(row["ID"], row["n"]) for row in rows] == [(r["ID"], str(r["n"])) for r in ROWS]
    assert [row["status"] for row in rows] == ["ok", "no_text", "ok", "ok"]
    assert rows[0]["domain_source"] == "inferred"


def test_the_deciding_words_are_those_of_the_record(fitted, tmp_path):
    assert predict(fitted, DEV, tmp_path / "out.csv") == 0
    with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as file:
        found = [row["deciding_words"] for row in csv.DictReader(file)]
    texts = [row["text"] for row in read_rows(DEV)]
    records = bertmasker_plugin.load(fitted).predict(texts, contributions=True)
    assert any(found)
    assert found == [", ".join(deciding_words(record)) for record in records]


def test_xlsx_keeps_text_as_text_and_dates_as_dates(fitted, source, tmp_path):
    assert predict(fitted, source, tmp_path / "a.xlsx") == 0
    book = openpyxl.load_workbook(tmp_path / "a.xlsx")
    assert (book.active["B2"].value, book.active["B2"].data_type) == (TEXTS[0], "s")
    assert [text for text, _, _ in read_reviews(tmp_path / "a.xlsx", label_column="none")] == TEXTS
    book.active["D2"] = day = datetime.datetime(2024, 3, 1)
    book.save(tmp_path / "a.xlsx")
    assert predict(fitted, tmp_path / "a.xlsx", tmp_path / "b.xlsx") == 0
    assert openpyxl.load_workbook(tmp_path / "b.xlsx").active["D2"].value == day


def test_batches_give_what_single_texts_give(fitted, tmp_path):
    assert predict(fitted, DEV, tmp_path / "out.jsonl") == 0
    rows = read_rows(DEV)
    texts, domains = ([row[key] for row in rows] for key in ("text", "domain"))
    alone = bertmasker_plugin.load(fitted).predict(texts, domains, contributions=True)
    for row, line, record in zip(rows, read_rows(tmp_path / "out.jsonl"), alone, strict=True):
        assert row.items() <= line.items()
        assert (line["predicted_label"], line["masked_text"]) == (
            record["label"],
            record["masked_text"],
        )
        assert line["probs"] == pytest.approx(record["probs"], abs=1e-4)
        found, expected = ([w["contribution"] for w in r["words"]] for r in (line, record))
        assert found == pytest.approx(expected, abs=1e-3)


@pytest.mark.skipif(not HARD.is_file(), reason="needs the reference inputs")
def test_hard_texts(fitted, tmp_path):
    assert predict(fitted, HARD, tmp_path / "out.jsonl") == 0
    lines = {line["id"]: line for line in read_rows(tmp_path / "out.jsonl")}
    stock = bertmasker_plugin.load(fitted).predict_batch_json(read_rows(HARD))
    for records in (lines.values(), stock):
        unread = [record["id"] for record in records if record["status"] != "ok"]
        assert unread == ["empty", "spaces", "null", "zero-width"]
    assert lines["verdict-last"]["words"][-1]["end"] == len(lines["verdict-last"]["text"])


def test_an_output_is_whole_or_absent_and_replaced_only_when_asked(
    fitted, source, tmp_path, monkeypatch, capsys
):
    target = tmp_path / "out.csv"
    target.write_text("mine")
    assert predict(fitted, source, target) == predict(fitted, target, target, "--force") == 1
    errors = capsys.readouterr().err
    assert "add --force" in errors and "is an input" in errors

    def stop(*args, **kwargs):
        raise KeyboardInterrupt

    monkeypatch.setattr(ReviewPredictor, "predict_reviews", stop)
    assert predict(fitted, source, target, "--force") == 130
    assert target.read_text() == "mine"
    assert set(tmp_path.iterdir()) == {source, target}
