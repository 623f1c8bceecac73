"""The paper's network with our readout as its classifier."""

from typing import Any

from torch import Tensor

from bertmasker_plugin.nn.bertmasker import BertMaskerNetwork
from bertmasker_plugin.nn.encoder import Encoder, FirstPass
from bertmasker_plugin.nn.inputs import Inputs
from bertmasker_plugin.nn.layers import Sizes
from bertmasker_plugin.nn.readout.layer import Readout


class BertMaskerWithReadout(BertMaskerNetwork):
    """The readout gives the verdict, and the second pass trains the shared gate or the encoder.

    It takes the arguments of `BertMaskerNetwork`.
    """

    def __init__(self, encoder: Encoder, *, sizes: Sizes, **settings: Any) -> None:
        super().__init__(encoder, sizes=sizes, **settings)
        del self.sentiment_head
        self.readout = Readout(state_size=sizes.state, num_classes=sizes.classes)

    def sentiment_logits(self, inputs: Inputs, embeddings: Tensor) -> Tensor:
        states = self.encoder(embeddings, inputs.present, self.first_pass_layers)
        return self.readout.classify(states, inputs, mask_id=self.encoder.mask_id)

    def _classify(self, features: list[Tensor], first: FirstPass, inputs: Inputs) -> Tensor:
        return self.readout.classify(first.states, inputs, mask_id=self.encoder.mask_id)
