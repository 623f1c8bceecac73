"""The shared gate's gradient, taken halfway between the text and [MASK].

Equation 4's straight-through gradient is the slope of the adversary's loss where a word is whole or
gone. A tuned encoder is nearly flat at both ends, and its slope there can have the wrong sign. The
slope halfway is the midpoint rule for the difference between the two ends.
"""

import torch
from torch import Tensor

from bertmasker_plugin.nn.bertmasker import BertMaskerNetwork
from bertmasker_plugin.nn.inputs import Inputs
from bertmasker_plugin.nn.objective import cross_entropy

# Every other text is enough for the gate, and halves the cost of the further pass.
_TEXTS = slice(None, None, 2)


def halfway_loss(network: BertMaskerNetwork, inputs: Inputs, chosen: Tensor) -> Tensor:
    """Returns 0, with the shared domain loss's gradient for `chosen`, and none for other layers.

    The gradient is taken with every maskable piece half masked. Dropout would only add noise to it.
    """
    inputs, chosen = Inputs(*(values[_TEXTS] for values in inputs)), chosen[_TEXTS]
    encoder, adversary = network.encoder, network.get_submodule("shared_domain_head")
    # Shape: (texts, pieces)
    halfway = (0.5 * inputs.maskable).requires_grad_()
    masked = encoder.substitute_mask(encoder.embed(inputs.ids), halfway)
    with encoder.without_dropout():
        shared = encoder(masked, inputs.present, network.second_pass_layers, only_first=True)[:, 0]
    (slopes,) = torch.autograd.grad(cross_entropy(adversary(shared), inputs.domain), halfway)
    return (slopes * (chosen - chosen.detach())).sum()
