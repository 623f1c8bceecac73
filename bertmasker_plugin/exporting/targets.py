"""What a teacher makes of the user's texts, for a student to learn."""

import random
import re
from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from bertmasker_plugin.predictors.backend import Backend, domain_index
from bertmasker_plugin.progress import Progress
from bertmasker_plugin.text.reviews import Review

_AT_ONCE = 512
_PAUSE = re.compile(r"(?<=[.!?;,\n])\s+")


class Example(NamedTuple):
    """One text and the teacher's outputs for it, without a batch's axis."""

    inputs: dict[str, Tensor]
    """The fields of `nn.inputs.Inputs`."""
    targets: dict[str, Tensor]


def excerpts(reviews: Sequence[Review]) -> list[Review]:
    """Returns a clause or two of each text. They are cheap, and show which words decide."""
    rng, parts_drawn = random.Random(0), []
    for parts in (_PAUSE.split(review.text) for review in reviews):
        for start in rng.sample(range(len(parts)), min(len(parts) // 2, 2)):
            parts_drawn.append(Review(" ".join(parts[start : start + rng.randint(1, 2)])))
    return parts_drawn


def teacher_targets(teacher: Backend, reviews: Sequence[Review]) -> list[Example]:
    """Returns an example for each review that has a word."""
    examples, progress = [], Progress("Texts that the teacher has read", len(reviews))
    for start in range(0, len(reviews), _AT_ONCE):
        chunk = list(reviews[start : start + _AT_ONCE])
        for review, (pieces, values) in zip(chunk, teacher.run(chunk, True), strict=True):
            arrays = pieces.as_arrays(review.text, length := len(pieces.ids))
            inputs = {name: torch.from_numpy(array) for name, array in arrays.items()}
            inputs["domain"] = torch.tensor(domain_index(review, teacher.domains))
            # All but the probabilities have the batch's padding.
            targets = {
                name: torch.tensor(value if name.endswith("probs") else value[:length])
                for name, value in values.items()
            }
            if pieces.words:
                examples.append(Example(inputs, targets))
        progress.advance(len(chunk))
    return examples
