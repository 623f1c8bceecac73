"""On made-up summaries, in which one direction holds the verdict and a stronger one the domain."""

import pytest
import torch
from torch.nn import functional

from bertmasker_plugin.nn.inputs import Inputs
from bertmasker_plugin.nn.readout import fitting
from bertmasker_plugin.nn.readout.layer import pool
from bertmasker_plugin.nn.readout.self_training import self_train
from bertmasker_plugin.text.labels import SENTIMENTS

SIZE, FACTUAL, CLASSES = 64, 5, ["negative", "positive"]


def texts(count, positive=0.5):
    labels = (torch.arange(count) < positive * count).long()
    states = torch.randn(count, SIZE)
    states[:, :4] += 2 * labels[:, None] - 1
    states[:, 4] += 4 * torch.randint(2, (count,))
    return states, labels


def anchors(bias=0.0):
    """They know one of the verdict's four dimensions well, and may be off centre."""
    states = torch.zeros(12, 3, SIZE)
    states[..., :4] = torch.tensor([-1.0, 0.0, 1.0])[:, None] * torch.tensor([3, 1, 0.5, 0])
    states[..., 0] += bias
    states[:, 1, FACTUAL] = 4
    return states.flatten(end_dim=1)


def with_facts(count, share):
    """Its labels index SENTIMENTS."""
    states, labels = texts(count)
    facts = torch.rand(count) < share
    # Like real reviews, the opinions are somewhat less plain than the anchors.
    states[:, :4] += 0.7 * (2 * labels[:, None] - 1)
    states[facts, :4] = torch.randn(int(facts.sum()), 4)
    states[:, FACTUAL] += 1 + 2.5 * facts
    return states, torch.where(facts, 1, 2 * labels)


def accuracy(readout, states, labels):
    return (readout(states).argmax(dim=1) == labels).float().mean().item()


@pytest.mark.parametrize("positive", [0.15, 0.5, 0.85])
def test_without_labels_it_improves_on_its_anchors_whatever_the_class_sizes(positive):
    (states, labels), poles = texts(1000, positive), anchors(bias=0.2)
    features = functional.pad(states - states.mean(dim=0), (0, 1), value=1)
    low, high = functional.pad(poles[[0, 2]] - states.mean(dim=0), (0, 1), value=1)
    given = high - low
    given[-1] = -given @ (low + high) / 2
    by_anchors, self_taught = (
        ((features @ weights > 0) == labels).float().mean()
        for weights in (given, self_train(given, features, low, high))
    )
    assert by_anchors < 0.93 and self_taught > 0.96
    # The readout is the mean of the two.
    readout = fitting.self_trained(states, poles, CLASSES)
    assert accuracy(readout, states, labels) > (by_anchors + self_taught) / 2


@pytest.mark.parametrize("positive", [0, 1])
def test_a_file_of_one_class_is_not_halved(positive):
    states, labels = texts(1000, positive)
    assert accuracy(fitting.self_trained(states, anchors(), CLASSES), states, labels) > 0.88


@pytest.mark.parametrize("count", [1, 2, 60])
def test_a_few_equal_texts_give_finite_weights(count):
    readout = fitting.self_trained(torch.ones(count, SIZE), anchors(), CLASSES)
    assert readout(anchors()[[0, 2]]).argmax(dim=1).tolist() == [0, 1]


@pytest.mark.parametrize("share", [0, 0.2, 0.8])
def test_the_neutral_range_follows_the_share_of_facts(share):
    states, labels = with_facts(2000, share)
    readout = fitting.self_trained(states, anchors(), SENTIMENTS)
    assert (readout(states).argmax(dim=1) == 1).float().mean() == pytest.approx(share, abs=0.07)
    assert accuracy(readout, states, labels) > 0.85
    assert readout(anchors()[:3]).argmax(dim=1).tolist() == [0, 1, 2]


def test_two_classes_doubt_a_fact_whichever_way_it_leans():
    readout = fitting.self_trained(with_facts(2000, 0.2)[0], anchors(), CLASSES)
    leaning = anchors()[[0, 2]] / 2
    facts = leaning + 1.5 * anchors()[1]
    assert readout(facts).argmax(dim=1).tolist() == readout(leaning).argmax(dim=1).tolist()
    assert readout(facts).softmax(dim=1).max() < 0.8 < readout(leaning).softmax(1).amax(1).min()


def test_the_order_of_the_classes_changes_no_verdict():
    states, _ = texts(200)
    first, second = (
        fitting.self_trained(states, anchors(), own) for own in (CLASSES, CLASSES[::-1])
    )
    torch.testing.assert_close(first(states), second(states).flip(1))


def test_labels_overrule_the_guess_by_degrees():
    states, labels = texts(4000)
    guess = fitting.self_trained(states[::4], anchors(), CLASSES)
    # The user's labels follow the domain, of which the guess knows nothing.
    labels, order = (states[:, 4] > 2).long(), torch.randperm(4000)
    found = [
        accuracy(
            fitting.fitted_to_labels(
                guess, states[rows], labels[rows], torch.ones(n), classes=CLASSES
            ),
            states,
            labels,
        )
        for n in (0, 200, 1000, 4000)
        for rows in [order[:n]]
    ]
    assert found == sorted(found) and found[0] < 0.55 and found[-1] > 0.75


def test_a_class_without_anchors_is_learned_from_a_few_labels():
    states, labels = texts(600)
    states[::3, :4], labels[::3] = 0.3 * torch.randn(200, 4), 2
    guess = fitting.self_trained(states, anchors(), classes := [*CLASSES, "mixed"])
    fitted = fitting.fitted_to_labels(
        guess, states[::4], labels[::4], torch.ones(150), classes=classes
    )
    assert accuracy(guess, states[::3], labels[::3]) == 0
    assert accuracy(fitted, states[::3], labels[::3]) > 0.5
    assert accuracy(fitted, states, labels) > accuracy(guess, states, labels) + 0.1


def test_cross_validation_never_shows_a_row_its_own_label():
    states, labels = torch.randn(40, 1000), torch.arange(40) % 2
    guess = fitting.self_trained(states, torch.randn(24, 1000), ["a", "b"])
    lesson = (states, labels, torch.ones(40))
    assert accuracy(fitting.fitted_to_labels(guess, *lesson, classes="ab"), states, labels) == 1
    probs = fitting.held_out_probs(guess, *lesson, classes="ab", folds=torch.arange(40) // 8)
    assert (probs.argmax(dim=1) == labels).float().mean() < 0.75


def test_the_summary_is_of_the_blanks_or_else_of_all_that_is_no_padding():
    ids, present = torch.tensor([[1, 9, 5, 9], [1, 9, 2, 9]]), torch.tensor([[1] * 4, [1, 1, 1, 0]])
    # In the second text, the one piece 9 that is present belongs to a word.
    keys = torch.tensor([[0, 0, 7, 0], [0, 7, 0, 0]])
    states = torch.randn(2, 4, 8)
    found = pool(states, Inputs(ids, present.bool(), ids, ids, keys, ids[:, 0]), mask_id=9)
    means = torch.stack([states[0, 1::2].mean(dim=0), states[1, :3].mean(dim=0)])
    torch.testing.assert_close(found, functional.layer_norm(means, [8]))
