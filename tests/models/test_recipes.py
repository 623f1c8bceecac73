"""The recipes of training_config, on the fixture."""

import json

import pytest
from allennlp.commands.train import train_model_from_file

import bertmasker_plugin
from tests.helpers import DEV, EXPERIMENT, ROOT, read_rows


def trained(recipe, folder, extra="{}"):
    fixture, recipes = (
        json.dumps(str(path)) for path in (EXPERIMENT, ROOT / "training_config/recipes.libsonnet")
    )
    config = folder / "config.jsonnet"
    config.write_text(f"(import {fixture}) + (import {recipes}).{recipe} + {extra}")
    train_model_from_file(config, folder / "run")
    return bertmasker_plugin.load(folder / "run/model.tar.gz")


@pytest.fixture(scope="module")
def recommended(tmp_path_factory):
    return trained("recommended", tmp_path_factory.mktemp("recommended"))


def test_the_domain_words_are_masked_whatever_domain_is_given(recommended):
    domains = ["camping", "books", "cycling", None]
    records = recommended.predict(["The Tent and the kettle are a waste of money."] * 4, domains)
    assert {record["masked_text"] for record in records} == {
        "The [MASK] and the [MASK] are a waste of money."
    }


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
    model = trained("pooled", tmp_path, "{ model+: { load_weights: false } }")
    books, camping = model.predict(["A fine tent"] * 2, ["books", "camping"])
    assert books["label"] in ("negative", "positive")
    assert books["probs"] == camping["probs"]
    assert "words" not in books
