import random

import pytest

from bertmasker_plugin.experiments.mask_audit import Masked, audit, domain_affinities, sentence
from bertmasker_plugin.text.constraints import Constraints
from bertmasker_plugin.text.reviews import Review

FILLERS = [f"filler{letter}" for letter in "abcdefghijklmnopqrst"]
CONSTRAINTS = Constraints(["the"], punctuation=True)


def corpus(size=60, domains=("tents", "books")):
    """The first word of each text names its domain. Only the shared gate hides that one."""
    rng = random.Random(0)
    rows = [(name, [name, *rng.sample(FILLERS, 8), "the"]) for name in domains * size]
    masks = {"shared": [n == 0 for n in range(10)], "private": [n == 3 for n in range(10)]}
    texts = [Masked(name, words, masks) for name, words in rows]
    return texts, [Review(" ".join(words), domain=name) for name, words in rows]


@pytest.mark.parametrize(("gate", "score"), [("shared", 1), ("private", 0)])
def test_the_score_is_1_for_the_domains_word_and_0_for_another(gate, score):
    texts, counted = corpus()
    found = audit(texts, CONSTRAINTS, domain_affinities(counted))[gate]
    assert found["score"] == pytest.approx(score, abs=0.2)
    assert (found["mask_rate"], found["probe"]["unmasked"], found["chance"]) == (0.1, 1, 0.5)
    assert "in 100% of 120 unmasked texts" in sentence(found)


def test_a_gates_figures_do_not_depend_on_the_other_gate():
    texts, counted = corpus()
    wider = {"private": [n in (3, 4, 5) for n in range(10)]}
    both = audit(
        [text._replace(masks=text.masks | wider) for text in texts],
        CONSTRAINTS,
        domain_affinities(counted),
    )
    alone = audit(
        [text._replace(masks=wider) for text in texts], CONSTRAINTS, domain_affinities(counted)
    )
    assert alone == {"private": both["private"]}


def test_without_rows_to_count_there_is_no_score():
    found = audit(corpus()[0], CONSTRAINTS, {})["shared"]
    assert (found["score"], set(found["probe"])) == (None, {"unmasked", "random", "model"})


@pytest.mark.parametrize("texts", [corpus(size=7)[0], corpus(domains=("tents",))[0], []])
def test_too_few_texts_or_domains_are_not_audited(texts):
    assert "not checked" in sentence(audit(texts, CONSTRAINTS, {}).get("shared"))
