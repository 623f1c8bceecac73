import math
from functools import partial

import numpy as np
import pytest
import torch
from sklearn.linear_model import LogisticRegression

from bertmasker_plugin.nn.fitted_gates.contextual import ContextualGate
from bertmasker_plugin.nn.fitted_gates.counting import CountingGate, affinity
from bertmasker_plugin.nn.fitted_gates.naive_bayes import NaiveBayes
from bertmasker_plugin.nn.fitted_gates.probes import _spend
from bertmasker_plugin.nn.fitted_gates.word_counts import CountedText
from bertmasker_plugin.nn.inputs import Inputs

contextual = partial(ContextualGate, sentiment_weight=1)
both = pytest.mark.parametrize("form", [CountingGate, contextual], ids=["counting", "contextual"])
PROTECTED = 1
DOMAINS, WORDS = 4, 3000


def fitted(form, texts, rate, domains=2):
    gate = form(num_domains=domains, mask_rate=rate)
    gate.fit([CountedText(tuple(w), tuple(k != PROTECTED for k in w), d) for w, d in texts], None)
    return gate.eval()


def masks(gate, texts):
    words, domains = map(torch.tensor, zip(*texts, strict=True))
    places = torch.arange(words.size(1)).expand_as(words)
    return gate(None, None, Inputs(words, words > 0, words > PROTECTED, places, words, domains))[0]


@pytest.fixture(scope="module")
def corpus():
    """Every domain uses every word, at a rate of its own. A long tail of words is rare."""
    rng = np.random.default_rng(0)
    rates = np.exp(rng.normal(0, 0.8, (DOMAINS, WORDS))) / np.arange(10, WORDS + 10)
    rates /= rates.sum(axis=1, keepdims=True)
    texts = [
        ((1 + rng.choice(WORDS, 30, p=rates[n % DOMAINS])).tolist(), n % DOMAINS)
        for n in range(3200)
    ]
    return texts[:1600], texts[1600:]


def test_affinity():
    entropy = -(0.9 * math.log(0.9) + 0.1 * math.log(0.1))
    expected = [0.9 * (1 - entropy / math.log(2)), 0, 0]
    found = affinity(torch.tensor([[0.7, 8.7], [5, 5], [0, 0]]))
    assert found.tolist() == pytest.approx(expected, abs=1e-6)


def test_counting_masks_a_word_of_any_domain_in_every_domain():
    # Word 2 is as common in the small domain as in the large one; words 3 and 4 tell them apart.
    texts = [([PROTECTED, 2, 3 + (n >= 90), 100 + n], int(n >= 90)) for n in range(100)]
    gate = fitted(CountingGate, texts, 0.25)
    found = masks(gate, [([PROTECTED, 2, 3, 4, 5], domain) for domain in (0, 1, -1)])
    assert found.tolist() == [[0, 0, 1, 1, 0]] * 3


@both
@pytest.mark.parametrize(("rate", "copies"), [(0.1, 1), (0.2, 3)])
def test_the_rate_holds_on_new_texts_as_in_training(form, rate, copies, corpus):
    train, new = corpus
    gate = fitted(form, train * copies, rate, DOMAINS)
    assert masks(gate.train(), train).mean() == pytest.approx(rate, abs=0.005)
    assert masks(gate.eval(), new).mean() == pytest.approx(rate, abs=0.015)


def test_context_hides_the_domain_better_than_counting_without_being_told_it(corpus):
    train, new = corpus
    words, domains = map(np.array, zip(*new, strict=True))

    def probe(mask):
        bags = np.array([np.bincount(row, minlength=WORDS + 1) for row in words * ~mask]) > 0
        return LogisticRegression().fit(bags[:800], domains[:800]).score(bags[800:], domains[800:])

    gate = fitted(contextual, train, 0.15, DOMAINS)
    learned = masks(gate, new).bool().numpy()
    counted = masks(fitted(CountingGate, train, 0.15, DOMAINS), new).bool().numpy()
    assert probe(learned) < probe(counted) - 0.03
    assert set(words[learned]) & set(words[~learned]), "no word is both masked and kept"
    assert not set(words[counted]) & set(words[~counted])
    assert PROTECTED in words and PROTECTED not in words[learned]
    assert np.array_equal(masks(gate, [(text, 0) for text, _ in new]), learned)


@both
@pytest.mark.parametrize(
    "texts",
    [
        [([PROTECTED], 0), ([PROTECTED], 1)],
        [([2], 0), ([3], 1), ([], 1), ([2, 3], -1)],
    ],
    ids=["all protected", "no word twice"],
)
def test_nothing_is_masked_when_no_word_tells_a_domain(form, texts):
    assert not masks(fitted(form, texts, 0.5), [([PROTECTED, 2, 3], 0)]).any()


@both
def test_a_fitted_gate_loads_into_a_new_one(form, corpus):
    train, new = corpus
    gate, loaded = fitted(form, train[:200], 0.1, DOMAINS), form(num_domains=DOMAINS, mask_rate=0.5)
    assert not loaded.is_fitted
    loaded.load_state_dict(gate.state_dict())
    assert loaded.is_fitted
    assert torch.equal(masks(loaded.eval(), new), masks(gate, new))


def test_the_counts_tell_the_domain_of_a_new_text(corpus):
    train, new = corpus
    words, domains = map(torch.tensor, zip(*new, strict=True))
    places = torch.arange(words.size(1)).expand_as(words)
    inputs = Inputs(words, words > 0, words > 0, places, words, torch.zeros_like(domains))
    logits = fitted(CountingGate, train, 0.1, DOMAINS).domain_evidence(inputs)
    assert (logits.argmax(dim=-1) == domains).float().mean() > 0.9


def test_soft_masks_spend_the_budget_and_no_gradient_changes_that():
    logits, cost = torch.randn(50, requires_grad=True), torch.rand(50) + 1
    spent = _spend(logits, cost, 12.0) @ cost
    spent.backward()
    assert spent.item() == pytest.approx(12, abs=1e-3)
    assert logits.grad.abs().max() < 1e-5


def test_naive_bayes_judges_a_text_by_the_visible_words_of_the_others():
    # Texts {7, 8} and {7} are of class 0, and {8, 9} of class 1. The last has no class.
    rows, sizes = torch.tensor([7, 8, 7, 8, 9, 7]), torch.tensor([2, 1, 2, 1])
    reader = NaiveBayes(rows, sizes, torch.tensor([0, 0, 1, -1]))
    found = reader._evidence(torch.tensor([1.0, 0, 1, 1, 0]))
    by_hand = torch.tensor([[2 / 5, 1 / 4], [2 / 5, 1 / 4], [1 / 5, 1 / 4]]).log() / 2**0.5
    torch.testing.assert_close(found, by_hand - by_hand.mean(dim=0))
