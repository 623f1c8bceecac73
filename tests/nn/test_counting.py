import math
import random
from statistics import fmean
from types import SimpleNamespace

import pytest
import torch

from bertmasker_plugin.nn.counting import CountingGate, affinity


def masks(gate, texts):
    words, domains = map(torch.tensor, zip(*texts, strict=True))
    return gate(None, None, SimpleNamespace(word_id=words, maskable=words > 0, domain=domains))[0]


def test_affinity():
    entropy = -(0.9 * math.log(0.9) + 0.1 * math.log(0.1))
    expected = [0.9 * (1 - entropy / math.log(2)), 0, 0]
    found = affinity(torch.tensor([[0.7, 8.7], [5, 5], [0, 0]]))
    assert found.tolist() == pytest.approx(expected, abs=1e-6)


def test_a_word_of_any_domain_is_masked_in_every_domain():
    # Word 1 is as common in the small domain as in the large one; words 2 and 3 tell them apart.
    gate = CountingGate(num_words=5, num_domains=2, mask_rate=0.3)
    gate.fit([([0, 1, 2], 0)] * 90 + [([0, 1, 3], 1)] * 10)
    found = masks(gate.eval(), [([0, 1, 2, 3, 4], domain) for domain in (0, 1, -1)])
    assert found[0].tolist()[:3] == [0, 0, 1]
    assert found[0, 4] == 0
    assert found[0].tolist() == found[1].tolist() == found[2].tolist()


@pytest.mark.parametrize("rate", [0.1, 0.2])
def test_the_rate_holds_on_new_texts_as_in_training(rate):
    rng = random.Random(0)

    def text(domain):
        # A long tail of rare words, which would inflate scores taken in the sample.
        own = [1 + domain + 4 * int(rng.expovariate(1 / 150)) for _ in range(6)]
        return own + [int(rng.expovariate(1 / 2000)) for _ in range(14)], domain

    train, new = ([text(n % 4) for n in range(800)] for _ in range(2))
    gate = CountingGate(num_words=50_000, num_domains=4, mask_rate=rate)
    gate.fit(train)
    assert fmean(masks(gate.train(), train).flatten().tolist()) == pytest.approx(rate, abs=0.015)
    assert fmean(masks(gate.eval(), new).flatten().tolist()) == pytest.approx(rate, abs=0.015)


def test_nothing_is_masked_when_no_word_tells_a_domain():
    gate = CountingGate(num_words=2, num_domains=2, mask_rate=0.5)
    gate.fit([([0, 0], 0), ([0, 0], 1)])
    assert not masks(gate.eval(), [([0, 1], 0)]).any()
