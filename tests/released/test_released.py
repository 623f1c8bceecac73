"""What a release's user docs showed still works, and what it stored still opens.

The files beside this one, but for `stored.py`, are records of a release, and are never edited.
"""

import inspect
import json
import zipfile
from pathlib import Path
from pkgutil import resolve_name

import pytest
import torch
from allennlp.commands.train import train_model
from allennlp.common import Params, Registrable

import bertmasker_plugin
from bertmasker_plugin.commands import _parser, main
from bertmasker_plugin.files.label_file import LabelFile
from bertmasker_plugin.files.point_list import read_point_list
from bertmasker_plugin.text.topic import Point, Topic
from tests.helpers import ROOT, fit_arguments, write_rows
from tests.released.stored import HERE, movements, unpack, unpack_checkpoint
from tests.sheets import labels_of

# Another processor's last digit can tip a rounding to 8 bits.
INT8_TOLERANCE = 0.01


def arguments(kind):
    signatures = (inspect.signature(base.__init__) for base in kind.__mro__ if is_ours(base))
    return {name for signature in signatures for name in signature.parameters} - {
        "self",
        "args",
        "kwargs",
    }


def is_ours(kind):
    return kind.__module__.startswith("bertmasker_plugin.")


def interface():
    found = {
        f"{base.__name__} {name}": arguments(kind)
        for base, registered in Registrable._registry.items()
        for name, (kind, _) in registered.items()
        if is_ours(kind)
    }
    for name, parser in _parser()._subparsers._group_actions[0].choices.items():
        found[f"bertmasker {name}"] = set(parser._option_string_actions)
    return found


def assert_holds(found, recorded, within=1e-4):
    """A later release may add fields."""
    if isinstance(recorded, dict):
        for key, value in recorded.items():
            assert_holds(found[key], value, within)
    elif isinstance(recorded, list):
        for pair in zip(found, recorded, strict=True):
            assert_holds(*pair, within)
    else:
        assert found == pytest.approx(recorded, abs=within)


def assert_keeps_topics(model, stored):
    if "topics" in stored:
        kept = model.topic_model
        assert kept.classifier.topics == [Topic(*topic) for topic in stored["topics"]]
        assert_holds(kept.encoder.vectors(stored["texts"]).tolist(), stored["vectors"], 0.01)
        assert {name for name, *_ in stored["topics"]} & set(model.topics(stored["texts"])["topic"])
        assert_holds(model.backend.reading, stored["reading"])
    if "groups" in stored:
        assert len(kept.classifier.background.means) == stored["groups"]


def recorded(pattern):
    return pytest.mark.parametrize("path", sorted(HERE.glob(pattern)), ids=lambda path: path.stem)


@recorded("documented-*.json")
def test_what_the_docs_showed_remains_unless_the_changelog_says_otherwise(path):
    documented, today = json.loads(path.read_bytes()), interface()
    changelog = (ROOT / "CHANGELOG.md").read_text()
    for name, parts in documented["names"].items():
        assert [part for part in set(parts) - today[name] if f"`{part}`" not in changelog] == []
    gone = [
        name for name in documented["configs"] if not (ROOT / "training_config" / name).exists()
    ]
    assert [name for name in gone if f"`{name}`" not in changelog] == []
    assert all(
        callable(resolve_name(f"bertmasker_plugin.{name}")) for name in documented["imports"]
    )


@recorded("archive-*.json")
def test_a_released_archive_gives_the_same_records(path, tmp_path):
    stored = json.loads(path.read_bytes())
    model = bertmasker_plugin.load(unpack(stored, tmp_path))
    found = model.predict(stored["texts"], stored["domains"], contributions=True)
    in_int8 = stored["files"]["config.json"]["model"].get("int8")
    assert_holds(found, stored["records"], INT8_TOLERANCE if in_int8 else 1e-4)
    assert_keeps_topics(model, stored)


@recorded("export-*.json")
def test_a_released_export_gives_the_same_records(path, tmp_path):
    stored = json.loads(path.read_bytes())
    zipfile.ZipFile(path.with_suffix(".zip")).extractall(tmp_path)
    for graph, records in stored["records"].items():
        model = bertmasker_plugin.load(tmp_path / graph)
        found = model.predict(stored["texts"], stored["domains"], contributions=True)
        assert_holds(found, records, INT8_TOLERANCE if graph == "int8.onnx" else 1e-4)
        assert_keeps_topics(model, stored)


@recorded("checkpoint-*.json")
def test_a_released_checkpoint_goes_on_as_it_would_have(path, tmp_path):
    stored = json.loads(path.read_bytes())
    archive = json.loads((HERE / stored["archive"]).read_bytes())
    unpack_checkpoint(stored, tmp_path)
    train_model(Params(stored["config"]), tmp_path, recover=True)
    assert movements(torch.load(tmp_path / "best.th"), archive) == pytest.approx(
        stored["moved"], rel=0.01, abs=1e-5
    )
    found = bertmasker_plugin.load(tmp_path).predict(archive["texts"], archive["domains"])
    assert_holds(found, stored["records"])


@recorded("unfinished-fit-*.json")
def test_a_released_unfinished_fit_is_recovered_by_the_same_command(path, tmp_path, monkeypatch):
    stored = json.loads(path.read_bytes())
    monkeypatch.chdir(tmp_path)
    source = write_rows(Path("reviews.jsonl"), stored["rows"])
    unpack_checkpoint(stored, tmp_path / "mine/unfinished-run")
    # It writes the encoder that the command names.
    fit_arguments(source, "mine")
    assert main([*stored["arguments"], "--recover"]) == 0
    weights = bertmasker_plugin.load("mine")._model.state_dict()
    assert movements(weights, stored) == pytest.approx(stored["moved"], rel=0.01, abs=1e-5)
    assert_holds(json.loads(Path("mine/metrics.json").read_bytes()), stored["metrics"])


@recorded("labels-*.csv")
def test_a_released_sheet_of_labels_opens(path):
    found = [
        (row.review.label, row.review.domain, row.review.text) for row in LabelFile(path).rows()
    ]
    assert found == [("positive", "tents", "- dry, and light"), (None, None, "It is a tent")]


@recorded("emoji-labels-*.csv")
def test_a_released_sheets_keys_tell_apart_texts_whose_emoji_a_spreadsheet_lost(path, tmp_path):
    labels = {"Tent 👎": "negative", "Tent 👍": "positive"}
    source = write_rows(tmp_path / "tents.jsonl", [{"text": text} for text in labels])
    assert labels_of(source, path) == labels


@recorded("point-list-*.csv")
def test_a_released_list_of_points_opens(path):
    assert read_point_list(path) == [
        Point("- it leaks", "negative", ("rain gets in", "wet, inside"), ("a damp bag",)),
        Point("More pegs", "request"),
        Point("Light", "positive"),
    ]
