"""Which layers each loss trains, and how strongly. The reversal of equation 10 is part of that.

The paper leaves this open. Read plainly, every loss trains all that it reaches, and the gates then
learn nothing: the domain losses weigh too little beside the sentiment's. So `mdsc.jsonnet` sets
`gate_training` to "apart", and the losses' gradients get these factors:

    Loss             Its classifier  Its gate    The encoder: domain phase  joint phase
    shared domain    c               -g          1                          -lambda_ds
    private domain   c               g           0                          lambda_dp
    sentiment        gamma           0           (switched off)             gamma

The domain phase has only the first two rows, and the sentiment phase only the last. The descriptors
train with the gates. c is `classifier_strength` and g is `gate_strength`: they make up for a
learning rate that is meant for a pretrained encoder.

The adversary is the classifier of the shared domain loss. In the domain phase the encoder helps it,
since a gate can only learn from an adversary that tells the domain. The shared gate takes its
gradient from a pass of its own, in `additions/halfway.py`, and none from the second pass.
"""

from typing import Any, NamedTuple

import torch
from torch import Tensor


def scale_gradient(values: Tensor, factor: float) -> Tensor:
    """Returns `values` unchanged, and multiplies their gradient by `factor`.

    At 0 the backward pass costs nothing, and still visits every weight, as DDP requires.
    """
    return _Scale.apply(values, factor)


def reverse_gradient(features: Tensor) -> Tensor:
    """Equation 10: the identity, with the sign of its gradient flipped."""
    return scale_gradient(features, -1.0)


class Strengths(NamedTuple):
    """The factors on a domain loss's gradient, where it reaches its classifier and its gate."""

    classifier: float
    gate: float


class GradientRoutes:
    """As printed: every loss trains all that it reaches.

    Each method returns the values that it is given. A subclass changes their gradients.
    """

    def to_gates(self, states: Tensor) -> Tensor:
        """Returns the first pass's states as the gates read them."""
        return states

    def to_second_pass(self, chosen: Tensor) -> Tensor:
        """Returns the shared gate's choice as the second pass hides it."""
        return chosen

    def to_adversary(self, features: Tensor) -> Tensor:
        """Returns h_shared as the adversary reads it."""
        return reverse_gradient(features)

    def to_private_classifier(self, states: Tensor, chosen: Tensor) -> tuple[Tensor, Tensor]:
        """Returns the arguments of equation 14 as the private domain loss trains them."""
        return states, chosen

    def to_query(self, chosen: Tensor) -> Tensor:
        """Returns the private gate's choice as the sentiment losses train it."""
        return chosen


AS_PRINTED = GradientRoutes()


class DomainPhaseRoutes(GradientRoutes):
    """The encoder and the adversary learn to tell the domain, and the shared gate to stop them.

    Args:
        strengths: Both domain losses arrive with the classifier's, which the routes take out again.
    """

    def __init__(self, strengths: Strengths) -> None:
        self._strengths = strengths

    def to_gates(self, states: Tensor) -> Tensor:
        return states.detach()

    def to_second_pass(self, chosen: Tensor) -> Tensor:
        return scale_gradient(chosen, 0)

    def to_adversary(self, features: Tensor) -> Tensor:
        return scale_gradient(features, self._factor(1))

    def to_private_classifier(self, states: Tensor, chosen: Tensor) -> tuple[Tensor, Tensor]:
        return states.detach(), scale_gradient(chosen, self._factor(self._strengths.gate))

    def to_query(self, chosen: Tensor) -> Tensor:
        return chosen.detach()

    def _factor(self, strength: float) -> float:
        """Returns what turns the gradient that leaves a domain classifier into `strength`."""
        return strength / self._strengths.classifier


class JointPhaseRoutes(DomainPhaseRoutes):
    """The encoder learns by equation 22, while the gates go on learning from the domain alone.

    Args:
        strengths: As in the domain phase.
        shared_weight: lambda_ds, the strength of the reversal for the encoder.
        private_weight: lambda_dp, the weight of the private domain loss for the encoder.
    """

    def __init__(
        self, strengths: Strengths, *, shared_weight: float, private_weight: float
    ) -> None:
        super().__init__(strengths)
        self._shared_weight, self._private_weight = shared_weight, private_weight

    def to_adversary(self, features: Tensor) -> Tensor:
        return scale_gradient(features, -self._factor(self._shared_weight))

    def to_private_classifier(self, states: Tensor, chosen: Tensor) -> tuple[Tensor, Tensor]:
        return (
            scale_gradient(states, self._factor(self._private_weight)),
            scale_gradient(chosen, self._factor(self._strengths.gate)),
        )


class _Scale(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, values: Tensor, factor: float) -> Tensor:
        ctx.factor = factor
        ctx.set_materialize_grads(False)
        return values.view_as(values)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor | None) -> tuple[Tensor | None, None]:
        return (None if gradient is None or not ctx.factor else ctx.factor * gradient), None
