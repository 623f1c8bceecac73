"""What a release offered still works, and what it stored still opens.

The JSON, CSV and zip files beside this one are records of a release, and are never edited.
"""

import inspect
import json
import zipfile
from pkgutil import resolve_name

import pytest
from allennlp.commands.train import train_model
from allennlp.common import Params, Registrable

import bertmasker_plugin
from bertmasker_plugin.commands import _parser
from bertmasker_plugin.files.label_file import LabelFile
from tests.helpers import ROOT
from tests.released.stored import HERE, movements, unpack, unpack_checkpoint


def arguments(kind):
    signatures = (inspect.signature(own.__init__) for own in kind.__mro__ if is_ours(own))
    return {name for own in signatures for name in own.parameters} - {"self", "args", "kwargs"}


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
    return found | {"configs": {path.name for path in ROOT.glob("training_config/*.jsonnet")}}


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


@pytest.mark.parametrize("path", sorted(HERE.glob("interface-*.json")), ids=lambda path: path.stem)
def test_every_released_name_key_and_flag_remains(path):
    today = interface()
    for name, parts in json.loads(path.read_bytes()).items():
        assert set(parts) <= today[name], name


@pytest.mark.parametrize("path", sorted(HERE.glob("archive-*.json")), ids=lambda path: path.stem)
def test_a_released_archive_gives_the_same_records(path, tmp_path):
    stored = json.loads(path.read_bytes())
    model = bertmasker_plugin.load(unpack(stored, tmp_path))
    found = model.predict(stored["texts"], stored["domains"], contributions=True)
    assert_holds(found, stored["records"])


def recorded(pattern):
    return pytest.mark.parametrize("path", sorted(HERE.glob(pattern)), ids=lambda path: path.stem)


@recorded("paths-*.json")
def test_every_released_config_and_import_path_remains(path):
    paths = json.loads(path.read_bytes())
    assert [own for own in paths["configs"] if not (ROOT / "training_config" / own).is_file()] == []
    assert all(callable(resolve_name(f"bertmasker_plugin.{own}")) for own in paths["imports"])


@recorded("export-*.json")
def test_a_released_export_gives_the_same_records(path, tmp_path):
    stored = json.loads(path.read_bytes())
    zipfile.ZipFile(path.with_suffix(".zip")).extractall(tmp_path)
    for graph, records in stored["records"].items():
        model = bertmasker_plugin.load(tmp_path / graph)
        found = model.predict(stored["texts"], stored["domains"], contributions=True)
        # Another processor's last digit can tip a rounding to 8 bits.
        assert_holds(found, records, 0.01 if graph == "int8.onnx" else 1e-4)


@recorded("checkpoint-*.json")
def test_a_released_checkpoint_goes_on_as_it_would_have(path, tmp_path):
    stored = json.loads(path.read_bytes())
    archive = json.loads((HERE / stored["archive"]).read_bytes())
    unpack_checkpoint(stored, tmp_path)
    train_model(Params(stored["config"]), tmp_path, recover=True)
    assert movements(tmp_path, archive) == pytest.approx(stored["moved"], rel=0.01, abs=1e-5)
    found = bertmasker_plugin.load(tmp_path).predict(archive["texts"], archive["domains"])
    assert_holds(found, stored["records"])


@recorded("labels-*.csv")
def test_a_released_sheet_of_labels_opens(path):
    found = [
        (row.review.label, row.review.domain, row.review.text) for row in LabelFile(path).rows()
    ]
    assert found == [("positive", "tents", "- dry, and light"), (None, None, "It is a tent")]
