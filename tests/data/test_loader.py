import pytest
from allennlp.common import Params
from allennlp.data import DataLoader, Vocabulary

from tests.helpers import make_reader, write_rows


def epochs(folder, **settings):
    rows = [
        {"id": n, "text": "tent " * (1 + n * 7 % 40), "label": n % 2 if n < 10 else None}
        | {"domain": "abc"[n % 3]}
        for n in range(40)
    ]
    loader = DataLoader.from_params(
        Params({"type": "review_batches", "batch_size": 4} | settings),
        reader=make_reader(),
        data_path=str(write_rows(folder / "rows.jsonl", rows)),
    )
    loader.index_with(Vocabulary.from_instances(loader.iter_instances()))
    found = [list(loader), list(loader)]
    assert len(found[0]) == len(loader)
    return found


def ids(epoch):
    return [row["id"] for batch in epoch for row in batch["metadata"]]


@pytest.mark.parametrize("shuffle", [False, True])
def test_every_row_comes_once_with_little_padding(tmp_path, shuffle):
    first, second = epochs(tmp_path, shuffle=shuffle)
    assert sorted(ids(first)) == list(range(40))
    assert (ids(first) != ids(second)) is shuffle
    present = [batch["text"]["present"] for batch in first]
    assert sum(p.sum() for p in present) > 0.85 * sum(p.numel() for p in present)


@pytest.mark.parametrize(("ratio", "drawn"), [(0, 0), (0.5, 5), (100, 30)])
def test_an_epoch_takes_every_labelled_row_and_draws_from_the_others(tmp_path, ratio, drawn):
    first, second = (sorted(ids(e)) for e in epochs(tmp_path, shuffle=True, unlabelled_ratio=ratio))
    assert first[:10] == second[:10] == list(range(10))
    assert len(set(first)) == 10 + drawn
    assert (first != second) is (drawn == 5)


def test_by_domain_mixes_domains_only_where_one_ends(tmp_path):
    epoch, _ = epochs(tmp_path, shuffle=True, by_domain=True)
    assert sorted(ids(epoch)) == list(range(40))
    assert sum(len(batch["domain"].unique()) > 1 for batch in epoch) == 2


@pytest.mark.parametrize(
    "settings", [{}, {"batch_size": None, "batch_sampler": {"type": "bucket", "batch_size": 4}}]
)
def test_a_process_with_fewer_rows_takes_as_many_batches(tmp_path, monkeypatch, settings):
    monkeypatch.setattr(
        "bertmasker_plugin.data.loader.from_all_processes", lambda batches: [batches, batches + 1]
    )
    epoch, _ = epochs(tmp_path, **settings)
    assert (len(epoch), sorted(ids(epoch))) == (11, list(range(40)))
