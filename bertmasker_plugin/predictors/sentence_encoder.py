"""The topics' sentence encoder in torch: from a model hub, or from an archive."""

import json
import os
from functools import cached_property

import numpy as np
import torch
from transformers import PreTrainedModel

from bertmasker_plugin.data import pretrained
from bertmasker_plugin.errors import InputError
from bertmasker_plugin.nn.encoder import Encoder
from bertmasker_plugin.nn.inputs import padded
from bertmasker_plugin.nn.speed.batches import in_batches
from bertmasker_plugin.predictors.backend import Network
from bertmasker_plugin.stored.topic_weights import dump_weights, parse_weights
from bertmasker_plugin.stored.topics import TopicFiles, undamaged
from bertmasker_plugin.text.language import MULTILINGUAL_ENCODER

ENGLISH_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
ENCODER_VARIABLE = "BERTMASKER_TOPIC_ENCODER"
# A key of the architecture. An encoder that was stored without it goes on reading in fp32.
_INT8 = "reads_in_int8"


class ArchivedTopics:
    """The topics in an archive's `files`, whose encoder runs on the GPU `device`, or -1."""

    def __init__(self, files: TopicFiles, device: int = -1) -> None:
        self.files, self.device = files, device
        self.definition, self.tokenizer = files.topics, files.tokenizer

    @cached_property
    def network(self) -> Network:
        with undamaged():
            return _network(self.files, self.device)


def fetch_files(*, multilingual: bool) -> TopicFiles:
    """Returns a pretrained encoder as an archive keeps it, with no topics yet."""
    default = MULTILINGUAL_ENCODER if multilingual else ENGLISH_ENCODER
    name = os.environ.get(ENCODER_VARIABLE) or default
    try:
        architecture = pretrained.fetch_architecture(name) | {"_name_or_path": "", _INT8: True}
        transformer = pretrained.build_transformer(architecture, weights_from=name, dropout=0)
        tokenizer = pretrained.fetch_tokenizer(name)["definition"]
    except InputError as error:
        raise InputError(f"{error} For the topics, {ENCODER_VARIABLE} names it.") from None
    weights = {key: value.numpy() for key, value in _unpooled(transformer).state_dict().items()}
    return TopicFiles(
        b"", tokenizer.encode(), json.dumps(architecture).encode(), dump_weights(weights)
    )


def transformer_of(files: TopicFiles) -> PreTrainedModel:
    architecture = json.loads(files.architecture)
    transformer = pretrained.build_transformer(architecture, weights_from=None, dropout=0)
    weights = {key: torch.from_numpy(value) for key, value in parse_weights(files.weights).items()}
    _unpooled(transformer).load_state_dict(weights)
    return transformer.eval().requires_grad_(False)


def _network(files: TopicFiles, device: int) -> Network:
    int8 = json.loads(files.architecture).get(_INT8, False)
    encoder = Encoder(transformer_of(files), mask_id=0, frozen=True, int8=int8)
    encoder = encoder if device < 0 else encoder.cuda(device)

    @torch.no_grad()
    def read(texts: list[list[int]]) -> list[np.ndarray]:
        ids = padded(texts, -1, encoder.table.device)
        states = encoder(encoder.embed(ids.clamp(min=0)), ids >= 0).cpu().numpy()
        return [own[: len(text)] for text, own in zip(texts, states, strict=True)]

    return lambda texts: in_batches(
        lambda rows: read([texts[row] for row in rows]), list(map(len, texts)), encoder.table.device
    )


def _unpooled(transformer: PreTrainedModel) -> PreTrainedModel:
    if getattr(transformer, "pooler", None) is not None:
        transformer.pooler = None
    return transformer
