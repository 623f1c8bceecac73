import math

import pytest
import torch

import bertmasker_plugin
from bertmasker_plugin.commands import main
from bertmasker_plugin.nn.additions import explainer
from tests.helpers import DEV, TRAIN, fit_arguments, read_rows, write_rows


def test_it_recovers_what_words_add_to_the_odds_if_that_is_linear_in_their_features():
    features, truth = torch.randn(600, 30, 5) * torch.tensor([1, 9, 1, 1, 0]), torch.randn(5) / 9
    pieces = torch.arange(30) < torch.randint(3, 30, (600, 1))
    probs = torch.tensor([[0.9, 0.1]]).expand(600, 2)
    wanted = explainer.estimate(features, truth.expand(2, 5), probs=probs, pieces=pieces)
    assert wanted.sum(dim=1).tolist() == pytest.approx([math.log(9)] * 600, abs=1e-3)
    assert not wanted[~pieces].any()
    rows = []
    for own, shares, present in zip(features, wanted, pieces, strict=True):
        odds = math.log(9) - torch.cat([torch.zeros(1), shares[present]])
        deleted = torch.stack([odds.sigmoid(), (-odds).sigmoid()], dim=1)
        rows += [explainer.examples(own, deleted, torch.arange(30).where(present, -1))] * 5
    found = explainer.fit(*map(torch.cat, zip(*rows, strict=True)))
    assert found[0].tolist() == pytest.approx([*truth[:4].tolist(), 0], rel=0.07, abs=0.005)
    torch.testing.assert_close(found[1], -found[0])


def agreement(model, texts):
    """Of each word's contribution with the fall in the log-odds when it is deleted."""
    sides = []
    for text, record in zip(texts, model.predict(texts, contributions=True), strict=True):
        shortened = [f"{text[: w['start']]} {text[w['end'] :]}" for w in record["words"]]
        left = [own["probs"][record["label"]] for own in model.predict(shortened)]
        shares = [word["contribution"] for word in record["words"]]
        both = torch.stack([torch.tensor(shares), -torch.tensor(left).logit(1e-6)])
        sides.append(both - both.mean(dim=1, keepdim=True))
    return float(torch.cat(sides, dim=1).corrcoef()[0, 1])


def test_a_new_model_explains_much_as_deleting_words_does_and_with_no_backward_pass(
    fitted, monkeypatch
):
    model, texts = bertmasker_plugin.load(fitted), [row["text"] for row in read_rows(DEV)]
    assert 0.6 < agreement(model, texts) < 0.9999
    monkeypatch.delattr(torch.autograd, "grad")
    for record in model.predict(texts, contributions=True):
        odds = math.log(max(record["probs"].values()) / min(record["probs"].values()))
        assert sum(word["contribution"] for word in record["words"]) == pytest.approx(
            odds, abs=0.01
        )


def test_going_on_from_a_model_refits_it_for_a_third_class_too(fitted, tmp_path):
    rows = [r | {"label": "neutral"} if n % 5 == 0 else r for n, r in enumerate(read_rows(TRAIN))]
    arguments = fit_arguments(write_rows(tmp_path / "more.jsonl", rows), tmp_path / "new")
    assert main([*arguments[:4], "--from", str(fitted)]) == 0
    model = bertmasker_plugin.load(tmp_path / "new")
    assert len(model._model.explainer) == 3
    # However unsure it is, some words speak for its verdict.
    for record in model.predict([row["text"] for row in read_rows(DEV)], contributions=True):
        top = max(record["probs"].values())
        total = sum(word["contribution"] for word in record["words"])
        assert 0 < total == pytest.approx(math.log(2 * top / (1 - top)), abs=0.01)
