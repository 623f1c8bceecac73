"""Domain descriptors, and their mixture for the private gate (equations 5 to 9)."""

import torch
from torch import Tensor, nn

from bertmasker_plugin.nn.layers import MLP, Sizes


class DomainDescriptors(nn.Module):
    """D = {d_1, ..., d_M} of section 3.3."""

    def __init__(self, sizes: Sizes) -> None:
        super().__init__()
        # Near unit length, so that the inner products of equation 7 start unsaturated.
        self.table = nn.Parameter(
            torch.randn(sizes.domains, sizes.descriptor) / sizes.descriptor**0.5
        )

    def forward(self, domain: Tensor, domain_logits: Tensor | None = None) -> Tensor:
        """Returns each text's descriptor d_j. (batch,) -> (batch, descriptor)

        Domain -1 takes the mean of the descriptors, weighted by the softmax of `domain_logits` if
        given.
        """
        if domain_logits is None:
            mean = self.table.mean(dim=0)
        else:
            mean = domain_logits.softmax(dim=-1) @ self.table
        return torch.where((domain >= 0).unsqueeze(-1), self.table[domain.clamp(min=0)], mean)


class DescriptorMixture(nn.Module):
    """Weighs all descriptors by their relatedness to one text."""

    def __init__(self, sizes: Sizes) -> None:
        super().__init__()
        self.mlp = MLP(
            input_size=sizes.state + sizes.descriptor,
            hidden_size=sizes.hidden,
            output_size=sizes.descriptor,
        )

    def forward(self, cls_state: Tensor, descriptor: Tensor, table: Tensor) -> Tensor:
        """Returns the mixture of the descriptors in `table`, given the text's `descriptor`."""
        # Equations 5 and 6. Shape: (batch, descriptor)
        query = self.mlp(torch.cat([cls_state, descriptor], dim=-1))
        # Equations 7 and 8. Shape: (batch, domains)
        weights = (query @ table.T).softmax(dim=-1)
        # Equation 9. Shape: (batch, descriptor)
        return weights @ table
