"""The fast path through the layers, against transformers' own."""

from collections import Counter

import pytest
import torch
from allennlp.common import Params
from allennlp.training.optimizers import Optimizer
from transformers import AutoConfig, AutoModel

from bertmasker_plugin.nn.encoder import Encoder
from bertmasker_plugin.nn.inputs import Inputs
from bertmasker_plugin.nn.speed import bert_layers
from tests.helpers import build, needs_gpu

SIZES = dict(hidden_size=12, num_attention_heads=3, intermediate_size=20, num_hidden_layers=3)


def encoder_of(family, dropout):
    rates = dict(hidden_dropout_prob=dropout, attention_probs_dropout_prob=dropout)
    config = AutoConfig.for_model(family, vocab_size=9, **SIZES, **rates)
    transformer = AutoModel.from_config(config)
    # Fresh biases are 0, and would hide a forgotten one.
    for parameter in transformer.parameters():
        torch.nn.init.normal_(parameter, std=0.4)
    encoder = Encoder(transformer, mask_id=1, bf16=False)
    assert encoder.is_bert
    return encoder


@pytest.mark.parametrize("only_first", [False, True])
@pytest.mark.parametrize("layers", [None, 1])
@pytest.mark.parametrize("lengths", [[7, 2, 4], [20, 20, 19]], ids=["packed", "padded"])
@pytest.mark.parametrize("family", ["bert", "roberta", "xlm-roberta"])
def test_states_and_gradients_are_those_of_the_plain_path(family, lengths, layers, only_first):
    encoder = encoder_of(family, dropout=0)
    present = torch.arange(max(lengths)) < torch.tensor(lengths).unsqueeze(1)
    ids = torch.randint(2, 9, present.shape)

    def results(fast):
        encoder.is_bert = fast
        encoder.zero_grad()
        states = encoder(encoder.embed(ids), present, layers, only_first=only_first)
        states = states[present[:, : states.size(1)]]
        states.sin().sum().backward()
        return states, {name: own.grad for name, own in encoder.named_parameters()}

    torch.testing.assert_close(results(True), results(False), atol=2e-4, rtol=1e-3)


@pytest.mark.parametrize("only_first", [False, True])
def test_dropout_shakes_the_states_as_the_plain_path_does(only_first):
    encoder = encoder_of("bert", dropout=0.2)
    embeddings = torch.randn(1, 5, 12).expand(6000, 5, 12)
    present = (torch.arange(5) < 4).expand(6000, 5)

    def moments(fast):
        encoder.is_bert = fast
        with torch.no_grad():
            return torch.std_mean(encoder(embeddings, present, only_first=only_first)[:, 0], dim=0)

    ours = moments(True)
    assert ours[0].max() > 0.1
    torch.testing.assert_close(ours, moments(False), atol=0.02, rtol=0.03)


def test_dropout_keeps_its_rate_and_the_mean_and_follows_torchs_seed():
    def draw(seed):
        torch.manual_seed(seed)
        return bert_layers.Dropout(0.25)(torch.ones(100_001))

    shares = Counter(draw(0).tolist())
    assert sorted(shares) == pytest.approx([0, 4 / 3])
    assert shares[0] / 100_001 == pytest.approx(0.25, abs=0.005)
    assert torch.equal(draw(0), draw(0))
    assert not torch.equal(draw(0), draw(1))


def test_fused_adamw_takes_the_steps_of_adamw():
    def trained(kind):
        torch.manual_seed(0)
        layer = torch.nn.Linear(4, 4)
        settings = Params({"type": kind, "parameter_groups": [[["bias"], {"lr": 0.1}]]})
        optimizer = Optimizer.from_params(settings, model_parameters=list(layer.named_parameters()))
        for _ in range(5):
            optimizer.zero_grad()
            layer(torch.randn(3, 4)).square().sum().backward()
            optimizer.step()
        return layer.state_dict()

    torch.testing.assert_close(trained("fused_adamw"), trained("adamw"))


@pytest.mark.parametrize("gates", [("gumbel", "gumbel"), ("encoder", "top_words")])
def test_the_network_compiles_to_one_graph_with_its_gates(gates):
    overrides = {"model.shared_gate": gates[0], "model.private_gate": gates[1]}
    model, batch = build(overrides=overrides | {"model.encoder_dropout": 0})
    inputs = Inputs(**batch["text"], domain=batch["domain"])

    def logits(network):
        torch.manual_seed(1)
        return network(inputs).logits

    compiled = torch.compile(model.network.forward, backend="eager", fullgraph=True)
    torch.testing.assert_close(logits(compiled), logits(model.network))


def test_a_training_step_reads_no_tensor_back():
    """A tensor on the meta device has no values, so that any reading of one fails."""
    model, batch = build(overrides={"model.private_gate": "top_words", "model.infer_domain": True})
    batch |= {name: batch[name].to("meta") for name in ("label", "domain")}
    batch["text"] = {name: values.to("meta") for name, values in batch["text"].items()}
    model.to("meta")(**batch)["loss"].backward()
    with pytest.raises(NotImplementedError, match="meta"):
        model.get_metrics()


@needs_gpu
def test_a_compiled_model_trains_on_a_gpu():
    model, batch = build(overrides={"model.compile": True, "model.bf16": True})
    batch |= {name: batch[name].cuda() for name in ("label", "domain")}
    batch["text"] = {name: values.cuda() for name, values in batch["text"].items()}
    model.cuda()(**batch)["loss"].backward()
    assert all(parameter.grad.isfinite().all() for parameter in model.parameters())
