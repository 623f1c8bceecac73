import numpy as np
import pytest

from bertmasker_plugin.errors import InputError
from bertmasker_plugin.text.jsonl import parse_review
from bertmasker_plugin.text.labels import SENTIMENTS
from bertmasker_plugin.text.reviews import parse_domain, parse_label, rare_label_warnings
from tests.helpers import read_reviews, write_rows


@pytest.mark.parametrize(
    ("values", "label"),
    [
        ([1, 1.0, "1", True, "+", "Yes", "POS.", "4 stars", "9/10", ["pos"]], "positive"),
        ([0, "0,0", False, "no", "\u2605\u2606\u2606\u2606\u2606", "1 star"], "negative"),
        ([None, "", "N/A", "null", float("nan"), []], None),
        ([" Mixed "], "mixed"),
    ],
)
def test_a_label_means_the_same_alone_as_in_a_file(tmp_path, values, label):
    for value in values:
        path = write_rows(tmp_path / "a", [{"text": "It leaks", "label": value}])
        assert parse_label(value) == read_reviews(path)[0][1] == label, value


@pytest.mark.parametrize("value", [2, "4", "7 stars", ["pos", "neg"], {"a": 1}])
def test_a_label_that_needs_its_column_is_refused_alone(value):
    with pytest.raises(InputError, match="is not usable"):
        parse_label(value)


@pytest.mark.parametrize("missing", [None, float("nan"), np.float32("nan")])
def test_nan_is_missing(missing):
    review = parse_review({"text": missing, "domain": missing, "label": missing})
    assert (review.text, review.domain, review.label) == ("", None, None)


def test_whole_numbers_are_domains():
    assert {parse_domain(n) for n in (1234567, np.int64(1234567), 1234567.0)} == {"1234567"}
    for value in (True, 1.5, float("inf"), ["books"]):
        with pytest.raises(InputError, match="is not a name"):
            parse_domain(value)


@pytest.mark.parametrize(
    "words",
    ["negatief neutraal positief", "Negatywna Neutralna Pozytywna", "négative neutre pozitif"],
)
def test_the_sentiments_in_other_languages(words):
    assert tuple(map(parse_label, words.split())) == SENTIMENTS


def test_only_a_rare_class_that_is_no_sentiment_may_be_misspelt():
    (warning,) = rare_label_warnings({"positive": 500, "neutral": 2, "negative": 1, "nuetral": 1})
    assert "'nuetral'" in warning
