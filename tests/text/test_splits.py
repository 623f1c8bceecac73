import random
from collections import Counter

import pytest

from bertmasker_plugin.errors import InputError
from bertmasker_plugin.text.reviews import Review
from bertmasker_plugin.text.splits import folds_of, split

ROWS = [Review(f"review {n}", "no" if n % 5 else "yes", "ab"[n < 100]) for n in range(400)]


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
    assert (sum(map(len, splits[:3])), splits.copies) == (700, 800 + 300)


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
        split(rows, seed=1)


@pytest.mark.parametrize("count", [6, 19, 20, 99])
def test_until_they_are_divided_every_label_trains(count):
    splits = split([*ROWS[:count], Review("no label")], seed=1, divide_from=100)
    assert (len(splits.train), splits.cross_validated) == (count, count >= 20)


def test_folds_share_out_each_label_and_keep_copies_together():
    folds = folds_of([*ROWS[:100], Review("Review 7!", "no", "c")])
    assert folds[7] == folds[100]
    assert set(Counter(zip(folds, (r.label for r in ROWS[:100]), strict=False)).values()) == {4, 16}
