import random
from collections import Counter

import pytest

from bertmasker_plugin.errors import InputError
from bertmasker_plugin.text.reviews import Review
from bertmasker_plugin.text.splits import split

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
    [([Review("a")], "No row has a label"), (ROWS[1:5], "Every label"), (ROWS[:9] * 9, "Only 9")],
)
def test_too_little_to_learn_from(rows, problem):
    with pytest.raises(InputError, match=problem):
        split(rows, seed=1)
