"""The recipes of training_config, on the fixture."""

import json

import pytest
from allennlp.commands.train import train_model_from_file

import bertmasker_plugin
from bertmasker_plugin.text.records import domain_words
from tests.helpers import DEV, ROOT, read_rows


def trained(recipe, folder, extra="{}"):
    recipes = json.dumps(str(ROOT / "training_config/recipes.libsonnet"))
    config = folder / "config.jsonnet"
    config.write_text(
        f"""(import {recipes}).{recipe}(size='quick', encoder='fixtures/encoder') {{
          reader+:: {{ sentiment_words: 'vader' }},
          train_data_path: 'fixtures/reviews/train.jsonl',
          validation_data_path: 'fixtures/reviews/dev.jsonl',
          model+: {{ load_weights: false, hidden_size: 16 }},
          trainer+: {{ num_epochs: 4, learning_rate_scheduler: null }},
        }} + {extra}"""
    )
    train_model_from_file(config, folder / "run")
    return bertmasker_plugin.load(folder / "run/model.tar.gz")


@pytest.fixture(scope="module")
def recommended(tmp_path_factory):
    return trained("recommended", tmp_path_factory.mktemp("recommended"))


def test_the_domain_words_are_masked_whatever_domain_is_given(recommended):
    domains = ["camping", "books", "cycling", None]
    records = recommended.predict(["Great Charger, it fills my phone."] * 4, domains)
    camping, books, new, missing = (set(domain_words(record)) for record in records)
    assert {"Charger"} <= camping == books <= new == missing <= {"Charger", "fills", "phone"}


def test_a_missing_domain_is_inferred_and_a_new_one_is_treated_alike(recommended):
    given, new, missing = recommended.predict(["A fine tent"] * 3, ["books", "cycling", None])
    assert [r["domain_source"] for r in (given, new, missing)] == ["given", "new", "inferred"]
    assert missing["domain"] in {row["domain"] for row in read_rows(DEV)}
    assert 0.25 < missing["domain_prob"] <= 1
    assert (new["domain"], new["probs"]) == ("cycling", missing["probs"])
    assert recommended.predict([""])[0]["domain"] is None


def test_the_verdict_at_the_end_is_read(recommended):
    (record,) = recommended.predict(["It is in the box. " * 200 + "It is awful"])
    assert record["truncated"]
    assert record["masked_text"].count(" [\u2026] ") == 1
    assert record["masked_text"].endswith("It is awful")


def test_the_pooled_baseline_predicts_without_masks(tmp_path):
    model = trained("pooled", tmp_path)
    books, camping = model.predict(["A fine tent"] * 2, ["books", "camping"])
    assert books["label"] in ("negative", "positive")
    assert books["probs"] == camping["probs"]
    assert "words" not in books
    (explained,) = model.predict(["A tent"], contributions=True)
    assert [list(word) for word in explained["words"]] == [
        ["text", "start", "end", "contribution"]
    ] * 2


def test_contributions_come_on_request_and_change_nothing_else(recommended):
    texts = ["The tent is a waste of money.", ""]
    explained = recommended.predict(texts, contributions=True)
    assert all(word.pop("contribution") != 0 for word in explained[0]["words"])
    assert [bool(record.pop("deciding_words")) for record in explained] == [True, False]
    assert explained == recommended.predict(texts)


def test_the_masked_language_loss_falls_in_training_and_is_off_afterwards(tmp_path):
    trained("two_pass", tmp_path, "{ model+: { masked_language_weight: 0.5 } }")
    first, last = (
        json.loads((tmp_path / f"run/metrics_epoch_{n}.json").read_text()) for n in (0, 3)
    )
    assert last["training_masked_language_loss"] < first["training_masked_language_loss"]
    assert "validation_masked_language_loss" not in last
