"""The sheet that `label` writes, and what `fit` makes of it."""

import csv
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import bertmasker_plugin
from bertmasker_plugin.commands import label, main
from bertmasker_plugin.files.columns import Options
from bertmasker_plugin.files.label_file import LabelFile
from bertmasker_plugin.files.merging import each_review_once
from bertmasker_plugin.files.review_files import open_reviews
from bertmasker_plugin.files.summary import summarise
from bertmasker_plugin.pages.labelling import Labelling
from bertmasker_plugin.text.reviews import Review
from bertmasker_plugin.text.splits import drawn
from tests.helpers import DEV, TRAIN, read_rows, write_rows

POLES = ["negative", "positive"]
TEXTS = ["=1+1 très bien", "- leaks\n- rusts", "Total", "It works", "it works!", "👎"]


@pytest.fixture
def start(monkeypatch):
    """Runs the command, and gives a function that posts to its page."""

    def started(*arguments):
        apps = []
        monkeypatch.setattr(label, "run_server", lambda app, *_, **__: apps.append(app))
        assert main(["label", *map(str, arguments)]) == 0
        client = apps[0].test_client()
        return lambda action, **sent: client.post(f"/{action}", json={"tab": "a", **sent}).json

    return started


def answer(post, labels):
    state = post("next")
    for own in labels:
        state = post("answer", key=state["review"]["key"], label=own)
    return state


@pytest.mark.parametrize(
    "options",
    [
        Options(["Meinung"], "none", "Regal", encoding="utf-16"),
        Options(["2"], domain_column="none", label_scale="0-10"),
        Options(["Meinung"], "Note", label_map={"9": "positive"}),
    ],
)
def test_fit_counts_each_review_once_whatever_the_users_columns(start, tmp_path, options):
    source, sheet = tmp_path / "export.csv", tmp_path / "labels.csv"
    with source.open("w", encoding="utf-16", newline="") as file:
        csv.writer(file).writerows([["Regal", "Meinung", "Note"], *(["a", t, ""] for t in TEXTS)])
    before = source.read_bytes()
    state = answer(
        start(source, "-o", sheet, "--text-column", "Meinung"), ["positive"] * 4 + [None]
    )
    assert (state["review"], state["labelled"], state["skipped"]) == (None, 4, 1)
    assert source.read_bytes() == before
    with open_reviews([source], options) as files:
        alone = each_review_once(files)
    with open_reviews([sheet, source], options) as files:
        reviews = each_review_once(files)
        assert summarise(files)["rows"] == len(TEXTS)
    assert [replace(own, label=None) for own in reviews] == alone
    assert len({own.text.lower().strip("!") for own in reviews if own.label == "positive"}) == 4


@settings(max_examples=40)
@given(
    st.lists(
        st.text("a1 ,;\"\n\r\t=-'é👎\0") | st.sampled_from(["text", "Average", "NA"]), max_size=5
    )
)
def test_no_text_is_asked_twice_after_a_restart(tmp_path_factory, texts):
    path = tmp_path_factory.mktemp("sheet") / "labels.csv"
    reviews = drawn(map(Review, texts), 9)
    for n in range(len(reviews)):
        labelling = Labelling(reviews, LabelFile(path), POLES)
        state = labelling.state("a")
        assert (state["review"]["text"], state["left"]) == (reviews[n].text, len(reviews) - n)
        labelling.answer("a", state["review"]["key"], [None, *POLES][n % 3])
    assert Labelling(reviews, LabelFile(path), POLES).state("a")["review"] is None


def test_two_commands_and_a_spreadsheet_lose_nothing_of_each_other(start, tmp_path):
    (folder := tmp_path / "exports").mkdir()
    write_rows(folder / "tents.jsonl", [{"text": row["text"]} for row in read_rows(DEV)])
    sheet = folder / "labels.csv"
    first = start(folder, "-o", sheet)
    key = answer(first, ["positive"])["review"]["key"]
    second = start(folder, "-o", sheet)
    assert answer(second, ["negative"])["labelled"] == 2
    refused = first("answer", key=key, label="positive")
    assert (refused["saved"], refused["labelled"]) == (False, 2) and "negative" in refused["notice"]
    assert not first("undo", key=key, label="positive")["saved"]

    rows = list(csv.reader(sheet.read_text("utf-8-sig").splitlines()))
    rows = [[*row, note] for row, note in zip(rows, ["note", "sure", ""], strict=True)]
    rows[0][:4], rows[2][0] = ["Label", "DOMAIN", "Text", "Drawn from"], "Neutral"
    with sheet.open("w", newline="") as file:
        csv.writer(file, delimiter=";").writerows(rows)
    answer(first, ["negative"])
    saved = [(row.review.label, row.cells["note"]) for row in LabelFile(sheet).rows()]
    assert [(a, b or None) for a, b in saved] == [
        ("positive", "sure"),
        ("neutral", None),
        ("negative", None),
    ]


def test_the_accuracy_is_the_models_on_labels_that_it_never_learned(start, fitted, tmp_path):
    post = start(TRAIN, "-o", tmp_path / "a.csv", "--label-column", "none", "--model", fitted)
    assert set(post("next")["review"]) == {"key", "text", "domain"}
    found = answer(post, ["positive"] * 80)["accuracy"]
    labelled = {row.review.text for row in LabelFile(tmp_path / "a.csv").rows()}
    texts = list(labelled & {row["text"] for row in read_rows(fitted / "splits/test.jsonl")})
    guesses = [own["label"] for own in bertmasker_plugin.load(fitted).predict(texts)]
    assert (found["right"], found["rows"]) == (guesses.count("positive"), len(texts))
    assert found["interval"][0] < found["right"] / found["rows"] < found["interval"][1]


def test_a_label_that_cannot_be_written_is_not_taken(start, tmp_path, monkeypatch):
    post = start(DEV, "-o", tmp_path / "a.csv", "--label-column", "none")
    before = answer(post, ["positive"])

    def full(file):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("os.fsync", full)
    assert "No space left" in answer(post, ["positive"])["error"]
    assert post("next") | {"saved": True} == before


@pytest.mark.parametrize(
    ("output", "more", "problem"),
    [
        ("own.csv", [], "is never written"),
        ("other.csv", [], "is never written"),
        ("a.xlsx", [], "Name a .csv file"),
        ("a.csv", [], "no text lacks a label. Add --label-column none"),
        ("a.csv", ["--label-column", "none", "--classes", "good"], "Name 2 to 9"),
    ],
)
def test_refusals(tmp_path, capsys, output, more, problem):
    for name in ("own.csv", "other.csv"):
        (tmp_path / name).write_text("text,label\nIt works,positive\n")
    assert main(["label", str(tmp_path / "own.csv"), "-o", str(tmp_path / output), *more]) == 1
    assert problem in capsys.readouterr().err
    assert {path.read_text() for path in tmp_path.iterdir()} == {"text,label\nIt works,positive\n"}
