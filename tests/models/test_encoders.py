"""The real pretrained encoders. The first run downloads them."""

import pytest
import torch
from transformers import AutoModel, AutoTokenizer

from tests.helpers import MINILM, build

ENCODERS = [
    MINILM,
    "google-bert/bert-base-uncased",
    "distilbert/distilbert-base-uncased",
    "FacebookAI/roberta-base",
]


def build_on(encoder, **model):
    overrides = {f"model.{key}": value for key, value in model.items()}
    overrides |= {"model.encoder": encoder, "dataset_reader.encoder": encoder}
    overrides |= {"model.load_weights": True, "model.domain_steps": 0, "model.sentiment_steps": 0}
    return build(overrides=overrides, batch_size=3)


@pytest.mark.parametrize("encoder", ENCODERS)
def test_second_pass_equals_the_stock_encoder_on_ids_with_mask_substituted(encoder):
    model, batch = build_on(encoder)
    text, passes = batch["text"], []
    model.network.shared_gate.mlp[-1].bias.data = torch.tensor([-50.0, 50.0])
    model.network.encoder.register_forward_hook(lambda module, args, out: passes.append(out))
    tokenizer, stock = AutoTokenizer.from_pretrained(encoder), AutoModel.from_pretrained(encoder)
    with torch.no_grad():
        chosen = model.eval()(**batch)["shared_mask"].bool()
        assert chosen.any() and not text["present"].all()
        ids = text["ids"].masked_fill(~text["present"], tokenizer.pad_token_id)
        masked = ids.masked_fill(chosen, tokenizer.mask_token_id)
        for ours, given in zip(passes, (ids, masked), strict=True):
            theirs = stock(given, attention_mask=text["present"].long()).last_hidden_state
            torch.testing.assert_close(ours[text["present"]], theirs[text["present"]])


@pytest.mark.parametrize("frozen", [False, True])
@pytest.mark.parametrize("encoder", ENCODERS)
def test_trains_fine_tuned_or_frozen(encoder, frozen):
    model, batch = build_on(encoder, freeze_encoder=frozen)
    model.train()(**batch)["loss"].backward()
    assert model.network.encoder.transformer.training is not frozen
    for name, parameter in model.named_parameters():
        if frozen and ".encoder." in name:
            assert parameter.grad is None, name
        else:
            assert parameter.grad.isfinite().all(), name
    assert model.network.shared_gate.mlp[0].weight.grad.norm() > 0
