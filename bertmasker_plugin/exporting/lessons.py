"""What a teacher makes of the user's texts, for a student to learn."""

import random
import re
from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from bertmasker_plugin.predictors.predictor import BertMaskerPredictor
from bertmasker_plugin.terminal import Progress
from bertmasker_plugin.text.reviews import Review

_AT_ONCE = 512
_PAUSE = re.compile(r"(?<=[.!?;,\n])\s+")


class Lesson(NamedTuple):
    """Of one text, without a batch's axis."""

    inputs: dict[str, Tensor]
    """The fields of `nn.inputs.Inputs`."""
    outputs: dict[str, Tensor]


def excerpts(reviews: Sequence[Review]) -> list[Review]:
    """A clause or two of each text. They cost little, and show which words gave a verdict."""
    rng, found = random.Random(0), []
    for parts in (_PAUSE.split(review.text) for review in reviews):
        for start in rng.sample(range(len(parts)), min(len(parts) // 2, 2)):
            found.append(Review(" ".join(parts[start : start + rng.randint(1, 2)])))
    return found


def lessons_of(teacher: BertMaskerPredictor, reviews: Sequence[Review]) -> list[Lesson]:
    found, progress = [], Progress("Texts that the teacher has read", len(reviews))
    for start in range(0, len(reviews), _AT_ONCE):
        chunk = reviews[start : start + _AT_ONCE]
        instances = [teacher._dataset_reader._instance(review) for review in chunk]
        outputs = teacher._outputs(instances, explain=True)
        for review, instance, output in zip(chunk, instances, outputs, strict=True):
            text = instance["text"]
            inputs = text.as_tensor(text.get_padding_lengths())
            inputs["domain"] = torch.tensor(teacher._domain_index(review))
            # All but the probabilities have the batch's padding.
            values = {
                key: torch.tensor(own if key.endswith("probs") else own[: len(text)])
                for key, own in output.items()
            }
            if text.pieces.words:
                found.append(Lesson(inputs, values))
        progress.advance(len(chunk))
    return found
