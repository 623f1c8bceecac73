"""The three training phases of section 4.2."""

from collections.abc import Mapping
from enum import Enum
from typing import Any

import torch
from torch import Tensor, nn


class Phase(Enum):
    DOMAIN = "domain"
    SENTIMENT = "sentiment"
    JOINT = "joint"


class Schedule(nn.Module):
    """Counts steps: `domain_steps` of domain losses, `sentiment_steps` of the others, then all."""

    def __init__(self, *, domain_steps: int, sentiment_steps: int) -> None:
        super().__init__()
        self.domain_steps = domain_steps
        self.sentiment_steps = sentiment_steps
        # A plain number, so that no step waits for a GPU to read it.
        self.step = 0

    @property
    def phase(self) -> Phase:
        if self.step < self.domain_steps:
            return Phase.DOMAIN
        joint = self.step >= self.domain_steps + self.sentiment_steps
        return Phase.JOINT if joint else Phase.SENTIMENT

    def advance(self) -> None:
        self.step += 1

    def _save_to_state_dict(self, state: Any, prefix: str, keep_vars: bool) -> None:
        # Saved with the weights, because the trainer's own count restarts at 0 on recovery.
        state[f"{prefix}step"] = torch.tensor(self.step)

    def _load_from_state_dict(
        self,
        state: Mapping[str, Tensor],
        prefix: str,
        metadata: Any,
        strict: bool,
        missing_keys: list[str],
        *args: Any,
    ) -> None:
        if (key := f"{prefix}step") in state:
            self.step = int(state[key])
        else:
            missing_keys.append(key)
