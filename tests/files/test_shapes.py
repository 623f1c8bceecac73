"""The shapes that labelling tools, stores and data sets give their reviews."""

import json
import shutil

import pytest

from bertmasker_plugin.errors import InputError
from tests.files.helpers import NO, YES, noted, summary_of, write_files
from tests.helpers import read_reviews

GOOD, BAD = "It boils fast.", "The lid leaks."
TABLE = f"text,label\n{GOOD},pos\n{BAD},neg\n"


def task(text, *answers, **more):
    results = [[{"from_name": "verdict", "value": {"choices": [own]}}] for own in answers]
    annotations = [{"result": result} for result in results]
    return {"id": 1, "annotations": annotations, "data": {"text": text, "label": "neutral"}} | more


def entry(text, stars):
    fields = {"im:rating": stars, "title": "A kettle of ours", "im:voteSum": "0", "id": "7"}
    wrapped = {name: {"label": value} for name, value in fields.items()}
    return wrapped | {"content": {"label": text, "attributes": {"type": "text"}}}


def both(row):
    return [row(GOOD, 5), row(BAD, 1)]


SHAPES = {
    "fastText": f"__label__pos {GOOD}\n{BAD} __label__neg\n",
    "fastText with commas": f"__label__1 , {GOOD}\n__label__0 , {BAD}\n",
    "fastText's labels in a CSV": f"__label__pos,{GOOD}\n__label__neg,{BAD}\n",
    "doccano": [{"data": GOOD, "label": ["pos"]}, {"data": BAD, "label": ["neg"]}],
    "doccano through pandas": f"text,label\n{GOOD},['pos']\n{BAD},['neg']\n",
    "Label Studio": [task(GOOD, "Positive", "Positive"), task(BAD, "Negative")],
    "Apple's feed": {
        "feed": {"entry": [{"im:name": {"label": "Kettle"}}, entry(GOOD, "5"), entry(BAD, "1")]}
    },
    "App Store Connect": {"data": both(lambda t, n: {"attributes": {"rating": n, "body": t}})},
    "Google Play": {
        "reviews": both(lambda t, n: {"comments": [{"userComment": {"text": t, "starRating": n}}]})
    },
    "an API's answer": {"message": "ok", "data": both(lambda t, n: {"text": t, "stars": n})},
    "unknown keys": {"antwoord": {"lijst": both(lambda t, n: {"a": {"tekst": t}, "stars": n})}},
    "a post and its comments": {
        "message": "Tell us about our kettle",
        "comments": {"data": both(lambda t, n: {"message": t, "stars": n})},
    },
    "lists in lists": {"shops": both(lambda t, n: {"reviews": [{"text": t, "stars": n}]})},
    "a reply in each review": both(
        lambda t, n: {"comment": t, "stars": n, "reply": {"comment": "Thank you very much."}}
    ),
    "replies in each review": both(
        lambda t, n: {"tekst": t, "stars": n, "replies": [{"text": "Thank you very much."}] * 2}
    ),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_each_shape_gives_its_reviews(tmp_path, shape):
    content = SHAPES[shape] if isinstance(SHAPES[shape], str) else json.dumps(SHAPES[shape])
    (path,) = write_files(tmp_path, {"a": content})
    assert read_reviews(path) == [(GOOD, YES, "a"), (BAD, NO, "a")]


@pytest.mark.parametrize("rows", [[GOOD, BAD], {"k1": {"text": GOOD}, "k2": {"text": BAD}}])
def test_wrapped_rows_may_be_bare_texts_or_keyed(tmp_path, rows):
    (path,) = write_files(tmp_path, {"a": json.dumps({"app": "x", "kommentare": rows})})
    assert [text for text, _, _ in read_reviews(path)] == [GOOD, BAD]


def test_only_what_people_agree_on_is_a_label_in_label_studio(tmp_path):
    guess = task(GOOD, predictions=task(GOOD, "Positive")["annotations"])
    tasks = [guess, task(GOOD, "Positive", "Negative"), task(BAD, "Negative")]
    (path,) = write_files(tmp_path, {"a": "\n".join(map(json.dumps, tasks))})
    assert [label for _, label, _ in read_reviews(path)] == [None, None, NO]
    assert "disagree" in noted(path)["line 2"]


@pytest.mark.parametrize(
    "content",
    [f"__label__pos __label__neg {GOOD}", json.dumps({"text": GOOD, "label": ["a", "b"]})],
)
def test_two_labels_of_one_review_are_refused(tmp_path, content):
    with pytest.raises(InputError, match=r"line 1: the label .* is a list"):
        read_reviews(*write_files(tmp_path, {"a": content}))


def test_a_product_that_holds_its_reviews_is_their_domain(tmp_path):
    products = [{"product": name, "reviews": both(lambda t, n: {"text": t})} for name in "AB"]
    assert summary_of(*write_files(tmp_path, {"a": json.dumps(products)}))["domains"] == {
        "A": 2,
        "B": 2,
    }


def test_folders_of_classes_hold_one_review_a_file(tmp_path):
    names = ["train/neg/1.txt", "train/pos/1.txt", "train/pos/2.txt", "train/unsup/1.txt"]
    paths = write_files(tmp_path / "films", dict.fromkeys(names, "Slow, 1\nand long.\n"))
    expected = [("Slow, 1\nand long.", label, "films") for label in (NO, YES, YES, None)]
    assert read_reviews(tmp_path / "films") == expected
    shutil.make_archive(tmp_path / "films", "zip", tmp_path / "films")
    assert read_reviews(tmp_path / "films.zip") == expected
    assert summary_of(*paths)["labels"] == {YES: 2, NO: 1}


@pytest.mark.parametrize(
    "names", [("pos/all.txt", "neg/all.txt"), ("positive.txt", "negative.txt")]
)
def test_a_list_of_reviews_takes_the_class_that_its_name_says(tmp_path, names):
    write_files(tmp_path / "pots", dict(zip(names, [f"{GOOD}\n" * 9, f"{BAD}\n" * 8], strict=True)))
    found = summary_of(tmp_path / "pots")
    assert (found["labels"], found["domains"]) == ({YES: 9, NO: 8}, {"pots": 17})


@pytest.mark.parametrize(
    ("names", "domains"),
    [
        (["books/train.csv", "pots/train.csv"], ["books", "pots"]),
        (["books/data/reviews.csv", "pots/data/reviews.csv"], ["books", "pots"]),
        (["tents/train.csv", "tents/test.csv", "tents/dev/val-01.csv"], ["tents"]),
        (["tents_train.csv", "tents_test.csv", "crash_test.csv"], ["tents", "crash_test"]),
        (["2024/tents.csv", "2025/tents.csv"], ["tents"]),
        (["reviews.csv"], ["reviews"]),
    ],
    ids=str,
)
def test_a_files_place_gives_its_domain(tmp_path, names, domains):
    paths = write_files(tmp_path, dict.fromkeys(names, TABLE))
    assert set(summary_of(*paths)["domains"]) == set(summary_of(tmp_path)["domains"]) == {*domains}


def test_a_lone_abbreviation_is_no_class(tmp_path):
    assert read_reviews(*write_files(tmp_path, {"POS/a.csv": f"text\n{GOOD}"}))[0][1] is None


def test_a_run_in_the_folder_is_no_data(tmp_path):
    write_files(tmp_path, dict.fromkeys(["a.csv", "mine/splits/unlabelled.jsonl"], TABLE))
    assert summary_of(tmp_path)["rows"] == 2
