import random
import shutil
from collections import Counter
from pathlib import Path

import pytest

from bertmasker_plugin.analysis.folds import folds_of
from bertmasker_plugin.data import jsonnet
from bertmasker_plugin.errors import InputError
from bertmasker_plugin.fitting.options import Options
from bertmasker_plugin.fitting.plan import choose_plan
from bertmasker_plugin.fitting.splits import distinct_rows
from bertmasker_plugin.text.reviews import Review

ROWS = [Review(f"review {n}", "no" if n % 5 else "yes", "ab"[n < 100]) for n in range(400)]


def split(rows, seed):
    return distinct_rows(rows, seed=seed).divided()


def plan(rows, **options):
    return choose_plan(rows, Options(Path("unused"), device="cpu", **options))


def test_every_domain_and_label_gives_its_share_to_each_side():
    splits = split(ROWS, seed=1)
    whole = Counter((r.domain, r.label) for r in ROWS)
    for side in (splits.dev, splits.test):
        found = Counter((r.domain, r.label) for r in side)
        assert all(abs(found[kind] - 0.15 * size) <= 1 for kind, size in whole.items())
    assert set(splits.test) != set(split(ROWS, seed=2).test)


def test_copies_stay_on_one_side_and_every_row_is_accounted_for():
    copies = [Review(f"Review  {n}!", label, "c") for n in range(300) for label in ("yes", None)]
    rows = ROWS * 3 + copies + [Review("no label"), Review(" ", "yes")]
    random.Random(0).shuffle(rows)
    splits = split(rows, seed=1)
    numbers = [{r.text.strip("!").split()[-1] for r in side} for side in splits[:4]]
    assert sum(map(len, numbers)) == len(set().union(*numbers)) == 401
    assert splits.unlabelled == [Review("no label")]
    assert (sum(map(len, splits[:3])), distinct_rows(rows, seed=1).copies) == (700, 800 + 300)


def test_a_class_of_one_row_is_trained():
    for seed in range(10):
        assert "odd" in {r.label for r in split([*ROWS[:30], Review("x", "odd")], seed=seed).train}


@pytest.mark.parametrize(
    ("rows", "problem"),
    [
        ([Review(" ")], "No row has text"),
        (ROWS[1:5], "Every label"),
        ([Review(n, n) for n in "abcdef"], "of its own"),
    ],
)
def test_too_little_to_learn_from(rows, problem):
    with pytest.raises(InputError, match=problem):
        plan(rows)


@pytest.mark.parametrize(
    ("count", "scored_by"),
    [(6, None), (19, None), (20, "cross_validation"), (99, "cross_validation"), (100, "test_rows")],
)
def test_every_label_trains_until_they_are_enough_to_tune_the_encoder(count, scored_by):
    chosen = plan([*ROWS[:count], Review("no label")], encoder="another-encoder")
    assert (chosen.scored_by, chosen.tunes_encoder) == (scored_by, count == 100)
    assert len(chosen.splits.train) == (70 if count == 100 else count)
    assert chosen.config["model"]["freeze_encoder"] is not chosen.tunes_encoder


@pytest.mark.parametrize("epochs", [None, 1])
def test_from_a_model_fewer_labels_never_tune_what_more_would_not(fitted, epochs):
    plans = [plan(ROWS[:count], start_from=fitted, epochs=epochs) for count in (10, 30, 100)]
    assert [chosen.tunes_encoder for chosen in plans] == [bool(epochs), bool(epochs), True]
    assert [chosen.corrections for chosen in plans] == [10, 0, 0]


def test_the_recipes_are_read_from_a_folder_with_an_accent(tmp_path, monkeypatch):
    folder = shutil.copytree(jsonnet.CONFIGS, tmp_path / "José")
    monkeypatch.setattr(jsonnet, "CONFIGS", folder)
    assert plan(ROWS[:6], encoder="modèle").config["model"]["encoder"] == "modèle"


def test_folds_share_out_each_label_and_keep_copies_together():
    folds = folds_of([*ROWS[:100], Review("Review 7!", "no", "c")])
    assert folds[7] == folds[100]
    assert set(Counter(zip(folds, (r.label for r in ROWS[:100]), strict=False)).values()) == {4, 16}
