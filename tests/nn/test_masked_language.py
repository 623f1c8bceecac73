import pytest
import torch

from bertmasker_plugin.nn.additions.masked_language import MaskedLanguage
from tests.helpers import build, write_rows


def test_15_percent_are_predicted_and_split_80_10_10():
    head = MaskedLanguage(state_size=2, embedding_size=2, num_pieces=10_000)
    ids, allowed = torch.full((400, 400), 7), (torch.arange(400) < 200).expand(400, -1)
    changed, targets = head.corrupt(ids, allowed, mask_id=3)
    assert not targets[~allowed].any()
    assert (changed[~targets] == 7).all()
    fates = changed[targets]
    shares = [part.float().mean() for part in (targets[allowed], fates == 3, fates == 7)]
    assert shares == pytest.approx([0.15, 0.8, 0.1], abs=0.01)


def test_an_unlabelled_row_trains_the_language_and_domain_heads_alone(tmp_path):
    rows = [{"text": "the tent is in the box " * 9, "domain": "a"}]
    rows += [{"text": "kettle", "label": label, "domain": "b"} for label in (0, 1)]
    overrides = {"masked_language_weight": 1, "domain_steps": 0, "sentiment_steps": 0}
    model, batch = build(
        overrides={f"model.{key}": value for key, value in overrides.items()},
        rows=write_rows(tmp_path / "rows.jsonl", rows),
        batch_size=1,
    )
    model(**batch)["loss"].backward()
    network = model.network
    assert network.language_head.dense.weight.grad.any()
    assert network.shared_domain_head[0].weight.grad.any()
    assert not network.sentiment_head[0].weight.grad.any()
