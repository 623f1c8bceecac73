"""Each config of training_config/ablations removes what it names."""

import pytest
import torch
from allennlp.common import Params

from bertmasker_plugin.nn.inputs import Inputs
from tests.helpers import ROOT, build, on_the_fixture, write_config, write_rows

ABLATIONS = {
    "no_shared_part": "model.shared_part",
    "no_private_part": "model.private_part",
    "no_shared_mask": "model.shared_gate.type",
    "no_private_mask": "model.private_gate.type",
    "no_sentiment_words": "reader.sentiment_words",
    "no_stop_words": "reader.stop_words",
}


@pytest.fixture
def ablated(tmp_path):
    """The model, its batch, its output, and each pass's input and states. The gates take all."""

    def run(name):
        rows = [{"text": "the kettle is great", "label": 1}, {"text": "tent", "label": 0}]
        config = write_config(tmp_path, on_the_fixture(name, "{ as_printed:: true }"))
        model, batch = build(config, rows=write_rows(tmp_path / "rows.jsonl", rows))
        for gate in filter(None, (model.network.shared_gate, model.network.private_gate)):
            gate.mlp[-1].bias.data = torch.tensor([-50.0, 50.0])
        passes = []
        model.network.encoder.register_forward_hook(lambda _, args, out: passes.append(out))
        output = model.eval().network(Inputs(**batch["text"], domain=batch["domain"]))
        return model.network, output, passes

    return run


@pytest.mark.parametrize(("name", "key"), ABLATIONS.items())
def test_it_changes_one_setting_and_every_weight_still_learns(name, key, tmp_path):
    full, changed = (
        Params.from_file(ROOT / f"training_config/{config}.jsonnet").as_flat_dict()
        for config in ("mdsc", f"ablations/{name}")
    )
    differing = {name.split("dataset_")[-1] for name in changed if full[name] != changed[name]}
    assert differing == {key}
    model, batch = build(write_config(tmp_path, on_the_fixture(f"ablations/{name}")))
    model.schedule.step = 4
    model(**batch)["loss"].backward()
    assert [name for name, parameter in model.named_parameters() if parameter.grad is None] == []


def test_no_shared_part_runs_one_pass_and_classifies_from_the_attention(ablated):
    network, output, (states,) = ablated("ablations/no_shared_part")
    assert set(output.masks) == {"private"}
    assert set(output.logits) == {"sentiment", "private_domain", "private_sentiment"}
    private = (output.attention.unsqueeze(1) @ states).squeeze(1)
    torch.testing.assert_close(output.logits["sentiment"], network.sentiment_head(private))


def test_no_private_part_classifies_from_the_masked_text(ablated):
    network, output, (first, second) = ablated("ablations/no_private_part")
    assert (set(output.masks), output.attention) == ({"shared"}, None)
    assert set(output.logits) == {"sentiment", "shared_domain", "shared_sentiment"}
    assert not torch.allclose(first[:, 0], second[:, 0])
    torch.testing.assert_close(output.logits["sentiment"], network.sentiment_head(second[:, 0]))


def test_no_shared_mask_reads_the_unmasked_text_once(ablated):
    network, output, (states,) = ablated("ablations/no_shared_mask")
    assert set(output.masks) == {"private"}
    expected = network.shared_sentiment_head(states[:, 0])
    torch.testing.assert_close(output.logits["shared_sentiment"], expected)


def test_no_private_mask_averages_all_words(ablated):
    network, output, (states, _) = ablated("ablations/no_private_mask")
    clues = torch.stack([states[0, 1:5].mean(dim=0), states[1, 1]])
    torch.testing.assert_close(output.logits["private_domain"], network.private_domain_head(clues))


@pytest.mark.parametrize(
    ("name", "masked"),
    [
        ("mdsc", [0, 1, 0, 0]),
        ("ablations/no_sentiment_words", [0, 1, 0, 1]),
        ("ablations/no_stop_words", [1, 1, 1, 0]),
    ],
)
def test_a_list_that_is_removed_protects_nothing(ablated, name, masked):
    _, output, _ = ablated(name)
    for mask in (output.masks["shared"], output.masks["private"]):
        assert mask.chosen[0, 1:5].tolist() == masked


def test_random_masks_hide_as_many_words_as_the_gates_and_other_ones_at_each_step(tmp_path):
    def masks(model):
        return model.network(Inputs(**batch["text"], domain=batch["domain"])).masks

    learned, batch = build(write_config(tmp_path, on_the_fixture("mdsc")))
    drawn, _ = build(write_config(tmp_path, on_the_fixture("ablations/random_masks")))
    inputs = Inputs(**batch["text"], domain=batch["domain"])
    for gate, mask in masks(drawn.eval()).items():
        words = [
            (own.chosen * inputs.word_starts).sum(1) for own in (mask, masks(learned.eval())[gate])
        ]
        assert words[0].any() and torch.equal(*words)
        assert not (mask.chosen * ~inputs.maskable).any()
        assert torch.equal(mask.chosen, masks(drawn.eval())[gate].chosen)
        assert not torch.equal(*(masks(drawn.train())[gate].chosen for _ in range(2)))
