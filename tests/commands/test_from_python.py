import json
import logging
import pickle
import sys

import pandas as pd
import pytest

import bertmasker_plugin
from bertmasker_plugin.commands import main
from bertmasker_plugin.errors import InputError
from tests.helpers import DEV, TRAIN, fit_arguments, read_rows, run, succeeded

MARKUP = "A great tent <script>alert(1)</script>"


@pytest.fixture(scope="module")
def model(fitted):
    return bertmasker_plugin.load(fitted)


def test_a_dataframe_gives_what_the_command_gives_from_the_file(analyst_file, fitted, tmp_path):
    table = pd.DataFrame(read_rows(analyst_file)).rename(columns={"text": 7, "domain": "shelf"})
    table["label"] = table["label"].map({"negative": 2, "positive": 9}).astype("Int64")
    table.index = ["same"] * len(table)
    table["shelf"] = table["shelf"].astype("category")
    handlers = logging.getLogger().handlers[:]
    model = bertmasker_plugin.fit(
        table,
        tmp_path / "mine",
        text_column=7,
        domain_column="shelf",
        label_map={2: "negative", 9: "positive"},
        encoder=fit_arguments(analyst_file, fitted)[5],
        epochs=3,
        sentiment_words="vader",
        mask_rate=None,
    )
    assert logging.getLogger().handlers == handlers
    found, expected = (
        json.loads((own / "metrics.json").read_text()) for own in (tmp_path / "mine", fitted)
    )
    assert (found["rows"], found["test"]) == (expected["rows"], expected["test"])
    assert model.predict(["A tent"])[0]["status"] == "ok"


@pytest.mark.parametrize(
    ("data", "options", "problem"),
    [
        (pd.DataFrame({"text": ["a", ["b"]]}, ["x", "y"]), {}, "DataFrame, index 'y': the text"),
        (pd.DataFrame([["a", "b"]], columns=["text", "text"]), {}, "two columns are named"),
        (pd.DataFrame({"text": []}), {}, "DataFrame is empty"),
        ([{"text": "a"}], {}, "takes DataFrames and paths"),
        ([TRAIN, "absent.csv"], {}, "absent.csv"),
        (TRAIN, {"epochs": 0}, "epochs: give a whole number"),
        (TRAIN, {"label_column": "text2"}, "no column 'text2'"),
    ],
)
def test_bad_input_is_named(data, options, problem, tmp_path):
    with pytest.raises(InputError, match=problem):
        bertmasker_plugin.fit(data, tmp_path / "mine", **options)


def test_messages_speak_of_keywords(fitted):
    with pytest.raises(InputError, match=r"add --force.*force=True"):
        bertmasker_plugin.fit(TRAIN, fitted)
    with pytest.raises(TypeError, match=r"no option 'labels'.*label_column"):
        bertmasker_plugin.fit(TRAIN, fitted, labels="stars")


@pytest.mark.parametrize("kind", [object, "string", "category"])
def test_a_series_with_gaps_gives_a_table_on_its_index(model, kind):
    index = pd.MultiIndex.from_tuples([("b", 9), ("a", 1), ("a", 1), ("c", 0)])
    texts = pd.Series(["A great tent", None, "The plot is dull", float("nan")], index, kind)
    domains = pd.Series(["camping", "books", None, None], index, kind)
    table, records = (
        model.predict_table(texts, domains, aspects=True),
        model.predict(texts, domains),
    )
    assert table.index.equals(index)
    assert table["status"].tolist() == ["ok", "no_text", "ok", "no_text"]
    assert table["label"].dropna().tolist() == [own["label"] for own in records[::2]]
    assert table["probability"].isna().tolist() == [False, True, False, True]
    assert table["aspects"].iloc[0].startswith("tent (") and table["deciding_words"].iloc[0]
    assert list(model.predict_table(texts[:0], aspects=True)) == list(table)
    with pytest.raises(InputError, match="different indexes"):
        model.predict_table(texts, domains[::-1])


def test_the_topics_are_those_of_the_command(fitted, model, tmp_path):
    options = ["-o", tmp_path / "a.html", "--topics", tmp_path / "a.csv", "--label-column", "none"]
    assert main(["report", *map(str, [fitted, TRAIN, *options])]) == 0
    rows = pd.DataFrame(read_rows(TRAIN))
    found = model.topics(rows["text"], rows["domain"])
    assert len(found) > 3
    pd.testing.assert_frame_equal(found, pd.read_csv(tmp_path / "a.csv"), check_exact=True)
    assert model.topics([None]).empty


def test_a_record_shows_its_masks_and_deciding_words_and_is_plain_otherwise(model):
    records = model.predict([MARKUP, None, *(row["text"] for row in read_rows(DEV))])
    assert "&lt;" in (one := records[0]._repr_html_()) and "<script" not in one
    assert "Decided by" in one and "contribution" not in records[0]["words"][0]
    assert "20 of 34" in (page := records._repr_html_()) and page.count('class="masked ') > 3
    assert json.loads(json.dumps(records)) == records
    assert b"bertmasker" not in pickle.dumps(records)


def test_all_else_works_without_pandas(student):
    code = """
import sys
sys.modules["pandas"] = None
import bertmasker_plugin
model = bertmasker_plugin.load(sys.argv[1])
print(model.predict(["A tent"])[0]["status"])
try:
    model.predict_table(["A tent"])
except ModuleNotFoundError as error:
    print(error)
"""
    assert succeeded(run(sys.executable, "-c", code, student)).stdout.startswith(
        "ok\npandas is not installed. Run: pip install pandas"
    )
