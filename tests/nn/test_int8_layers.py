from copy import deepcopy

import pytest
import torch
from transformers import AutoModel

from bertmasker_plugin.nn.encoder import Encoder
from bertmasker_plugin.nn.speed import int8_layers
from tests.helpers import MINILM, tiny_encoder

pytestmark = pytest.mark.skipif(not int8_layers.is_available(), reason="needs AVX2")
LENGTHS = torch.tensor([17, 9, 9, 3, 17])
PRESENT = torch.arange(17) < LENGTHS[:, None]


def encoder_of(name, **settings):
    return Encoder(AutoModel.from_pretrained(name), mask_id=4, **settings).eval()


def read(encoder, ids, present=PRESENT):
    with torch.no_grad():
        return encoder.read(ids, present).states * present[..., None]


@pytest.mark.parametrize("family", ["bert", "roberta"])
def test_it_is_near_fp32_and_follows_new_weights(family, tmp_path):
    encoder = encoder_of(tiny_encoder(family, tmp_path / "a"), frozen=True, int8=True)
    ids = torch.randint(5, 200, PRESENT.shape)
    read(encoder, ids)
    exact = encoder_of(tiny_encoder(family, tmp_path / "b"), frozen=True)
    encoder.load_state_dict(exact.state_dict())
    for own in (encoder, deepcopy(encoder)):
        assert 0 < (read(own, ids) - read(exact, ids)).norm() / read(exact, ids).norm() < 0.03


def test_a_text_gets_the_very_same_states_in_any_batch():
    encoder, ids = encoder_of(MINILM, frozen=True, int8=True), torch.randint(999, 9999, (5, 17))
    together = read(encoder, ids)
    for row, length in enumerate(LENGTHS):
        alone = read(encoder, ids[row, None, :length], PRESENT[row, None, :length])
        assert torch.equal(alone[0], together[row, :length])


def test_gradients_and_a_tuned_encoder_stay_in_fp32(tmp_path):
    name, ids = tiny_encoder("bert", tmp_path), torch.randint(5, 200, PRESENT.shape)
    exact, rounded = encoder_of(name, frozen=True), encoder_of(name, frozen=True, int8=True)
    assert torch.equal(read(encoder_of(name, int8=True), ids), read(exact, ids))
    embeddings = exact.embed(ids).requires_grad_()
    slopes = (
        torch.autograd.grad(own(embeddings, PRESENT)[:, 0, 0].sum(), embeddings)[0]
        for own in (exact, rounded)
    )
    assert torch.equal(*slopes)
