import math

import pytest
import torch

import bertmasker_plugin
from bertmasker_plugin.commands import main
from bertmasker_plugin.nn.additions import explainer
from tests.helpers import DEV, TRAIN, fit_arguments, read_rows, write_rows


def test_it_recovers_gradients_that_are_linear_in_the_features_whatever_the_padding():
    features, truth = torch.randn(4000, 30, 5) * torch.tensor([1, 9, 1, 1, 0]), torch.randn(5)
    pieces = torch.arange(30) < torch.randint(3, 30, (4000, 1))
    probs = torch.tensor([[0.9, 0.1]]).expand(4000, 2)
    wanted = explainer.estimate(features, truth.expand(2, 5), probs=probs, pieces=pieces)
    assert wanted.sum(dim=1).tolist() == pytest.approx([math.log(9)] * 4000, abs=1e-3)
    assert not wanted[~pieces].any()
    found = explainer.fit(explainer.examples(features, wanted, pieces))
    assert found.tolist() == pytest.approx([*truth[:4].tolist(), 0], rel=0.07)


def agreement(model, texts):
    """Of the two kinds of contribution, within each text."""
    sides = []
    for kind in (True, "gradients"):
        records = model.predict(texts, contributions=kind)
        shares = [torch.tensor([word["contribution"] for word in own["words"]]) for own in records]
        sides.append(torch.cat([own - own.mean() for own in shares]))
    return float(torch.corrcoef(torch.stack(sides))[0, 1])


def test_a_new_model_explains_much_as_its_gradients_do_and_with_no_backward_pass(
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
