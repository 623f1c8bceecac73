import pytest
import torch

from bertmasker_plugin.nn.additions.contributions import contributions, log_odds
from bertmasker_plugin.nn.inputs import Inputs
from tests.helpers import build


def test_a_linear_model_gets_its_own_weights_back_signed_for_the_label():
    weights = torch.tensor([3.0, -1.0, 5.0])

    def classify(hidden):
        return torch.stack([torch.zeros(2), (1 - hidden) @ weights], dim=-1)

    pieces = torch.tensor([[True, True, False]] * 2)
    found = contributions(classify, label=torch.tensor([1, 0]), pieces=pieces, steps=2)
    assert found.tolist() == [[3, -1, 0], [-3, 1, 0]]


def test_they_add_up_to_the_rise_in_log_odds_from_a_text_of_masks():
    # Gates that choose everything and nothing cannot jump on the way.
    model, batch = build(batch_size=4)
    network, inputs = model.eval().network, Inputs(**batch["text"], domain=batch["domain"])
    network.shared_gate.mlp[-1].bias.data = torch.tensor([50.0, -50.0])
    network.private_gate.mlp[-1].bias.data = torch.tensor([-50.0, 50.0])
    blank = inputs._replace(
        ids=inputs.ids.masked_fill(inputs.word_key > 0, network.encoder.mask_id)
    )
    whole, none = (
        log_odds(network(x).logits["sentiment"], batch["label"]) for x in (inputs, blank)
    )
    found = model.integrated_gradients(batch["text"], batch["domain"], batch["label"], 200).sum(
        dim=1
    )
    assert found.tolist() == pytest.approx((whole - none).tolist(), abs=2e-3)
    assert found.abs().max() > 0.02
