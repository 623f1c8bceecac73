"""The layer, and the state that it reads."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from bertmasker_plugin.nn.inputs import Inputs


def pool(states: Tensor, inputs: Inputs, *, mask_id: int) -> Tensor:
    """Returns the mean state of the prompt's blanks, or of all pieces if it has none.

    (batch, pieces, hidden) -> (batch, hidden)
    """
    blanks = (inputs.ids == mask_id) & (inputs.word_key == 0) & inputs.present
    # Shape: (batch, pieces)
    included = (blanks | (inputs.present & (blanks.sum(dim=1, keepdim=True) == 0))).float()
    mean = (included.unsqueeze(1) @ states).squeeze(1) / included.sum(dim=1, keepdim=True)
    return functional.layer_norm(mean, [int(mean.size(-1))])


class Readout(nn.Module):
    """Logits from a standardised pooled state. Its weights are 0 until it is fitted.

    A model of two classes cannot call a text neutral. So `doubt` scores how far neutral is ahead of
    either side, and the logits of such a text shrink towards even chances.
    """

    mean: Tensor
    spread: Tensor
    doubt: Tensor

    def __init__(self, *, state_size: int, num_classes: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.zeros(num_classes, state_size))
        self.bias = nn.Parameter(torch.zeros(num_classes))
        self.register_buffer("mean", torch.zeros(state_size))
        self.register_buffer("spread", torch.ones(state_size))
        self.register_buffer("doubt", torch.zeros(2, state_size + 1))

    def forward(self, pooled: Tensor) -> Tensor:
        state = self.standardised(pooled)
        # Shape: (batch, 1)
        doubt = functional.linear(state, self.doubt[:, :-1], self.doubt[:, -1]).amin(-1, True)
        return functional.linear(state, self.weight, self.bias) / (1 + doubt.relu())

    def classify(self, states: Tensor, inputs: Inputs, *, mask_id: int) -> Tensor:
        """Returns the logits of a batch's states. (batch, pieces, hidden) -> (batch, classes)"""
        return self(pool(states, inputs, mask_id=mask_id))

    def standardised(self, pooled: Tensor) -> Tensor:
        return (pooled - self.mean) / self.spread
