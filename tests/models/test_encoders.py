"""Each architecture, tiny and random. `make test-encoders` runs the same on real weights."""

import shutil

import pytest
import torch
from transformers import AutoModel, AutoModelForMaskedLM, AutoTokenizer

from bertmasker_plugin.data.pretrained import fetch_tokenizer
from bertmasker_plugin.errors import InputError
from tests.helpers import AS_PRINTED, MINILM, TINY_ENCODER, build, tiny_encoder

REAL = [
    MINILM,
    "google-bert/bert-base-uncased",
    "distilbert/distilbert-base-uncased",
    "FacebookAI/roberta-base",
]
FAMILIES = ["bert", "distilbert", "roberta", "modernbert"]


@pytest.fixture(
    scope="module",
    params=[*FAMILIES, *(pytest.param(name, marks=pytest.mark.other_encoders) for name in REAL)],
)
def encoder(request, tmp_path_factory):
    if request.param in REAL:
        return request.param
    torch.manual_seed(0)
    return tiny_encoder(request.param, tmp_path_factory.mktemp("encoder"))


def assert_same_states(ours, theirs, present):
    """The second pass gives [CLS] alone."""
    present, theirs = present[:, : ours.size(1)], theirs[:, : ours.size(1)]
    torch.testing.assert_close(ours[present], theirs[present], atol=1e-4, rtol=1e-4)


def build_on(encoder, **model):
    overrides = {f"model.{key}": value for key, value in model.items()}
    overrides |= {"model.encoder": encoder, "dataset_reader.encoder": encoder}
    overrides |= {"model.load_weights": True, "model.domain_steps": 0, "model.sentiment_steps": 0}
    return build(overrides=AS_PRINTED | overrides, batch_size=3)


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
            assert_same_states(ours, theirs, text["present"])


@pytest.mark.parametrize("frozen", [False, True])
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


def test_a_short_first_pass_and_a_partly_trained_encoder(encoder):
    model, batch = build_on(encoder, first_pass_layers=2, trained_layers=1)
    text, passes = batch["text"], []
    model.network.encoder.register_forward_hook(lambda module, args, out: passes.append(out))
    model.network.shared_gate.mlp[-1].bias.data = torch.tensor([50.0, -50.0])
    model.eval()(**batch)
    stock = AutoModel.from_pretrained(encoder)
    ids = text["ids"].masked_fill(~text["present"], stock.config.pad_token_id)
    states = stock(ids, text["present"].long(), output_hidden_states=True).hidden_states
    # ModernBERT normalises whatever layer is its last.
    early = getattr(stock, "final_norm", torch.nn.Identity())(states[2])
    for ours, theirs in zip(passes, (early, states[-1]), strict=True):
        assert_same_states(ours, theirs, text["present"])
    trained = [name for name, p in model.network.encoder.named_parameters() if p.requires_grad]
    assert trained
    assert all(f".{len(states) - 2}." in name for name in trained)


def test_the_language_head_starts_as_the_pretrained_one(encoder):
    if encoder == MINILM:
        pytest.skip("it was published without one")
    model, batch = build_on(encoder, masked_language_weight=1)
    ids, ours = batch["text"]["ids"][:1, :6], model.eval().network.encoder
    states = ours(ours.embed(ids), torch.ones_like(ids).bool())[0]
    logits = AutoModelForMaskedLM.from_pretrained(encoder)(ids).logits[0]
    expected = torch.nn.functional.cross_entropy(logits, ids[0])
    found = model.network.language_head(states, ours.table, ids[0])
    assert found.item() == pytest.approx(expected.item(), abs=1e-3)


def test_the_encoder_gate_reads_layers_that_neither_train_nor_drop_out(encoder):
    model, batch = build_on(encoder, shared_gate="encoder")
    ours, ids, present = model.train().network.encoder, *map(batch["text"].get, ("ids", "present"))
    lower = ours.lower_states(ours.embed(ids), present)
    assert not lower.requires_grad
    assert any(parameter.requires_grad for parameter in ours.parameters())
    assert torch.equal(lower, ours.eval().lower_states(ours.embed(ids), present))
    whole = ours(ours.embed(ids), present)
    assert not torch.allclose(lower, whole)
    assert_same_states(ours.continued(lower, ours.embed(ids), present, None), whole, present)


def test_without_a_pretrained_head_the_language_loss_is_left_out(tmp_path, caplog):
    model, batch = build_on(tiny_encoder("bert", tmp_path, head=False), masked_language_weight=1)
    assert "has no masked-language head" in caplog.text
    model.train()(**batch)["loss"].backward()
    assert "masked_language_loss" not in model.get_metrics(reset=True)
    assert not any(weight.grad.any() for weight in model.network.language_head.parameters())


def test_a_folder_without_tokenizer_files_is_refused(tmp_path):
    shutil.copy(f"{TINY_ENCODER}/config.json", tmp_path)
    with pytest.raises(InputError, match="no tokenizer files"):
        fetch_tokenizer(str(tmp_path))
