"""The three training phases of section 4.2."""

from enum import Enum

import torch
from torch import Tensor, nn


class Phase(Enum):
    DOMAIN = "domain"
    SENTIMENT = "sentiment"
    JOINT = "joint"


class Schedule(nn.Module):
    """Domain losses first, then sentiment losses, then both."""

    step: Tensor

    def __init__(self, *, domain_steps: int, sentiment_steps: int) -> None:
        super().__init__()
        self.domain_steps = domain_steps
        self.sentiment_steps = sentiment_steps
        # Saved with the weights, because the trainer's own count restarts at 0 on recovery.
        self.register_buffer("step", torch.zeros((), dtype=torch.long))

    @property
    def phase(self) -> Phase:
        step = int(self.step)
        if step < self.domain_steps:
            return Phase.DOMAIN
        return Phase.SENTIMENT if step < self.domain_steps + self.sentiment_steps else Phase.JOINT

    def advance(self) -> None:
        self.step += 1
