"""What a release offered still works, and what it stored still opens.

The JSON files beside this one are records of a release, and are never edited.
"""

import inspect
import json
import math
import zlib
from pathlib import Path

import pytest
import torch
from allennlp.common import Registrable

import bertmasker_plugin
from bertmasker_plugin.commands import _parser
from tests.helpers import ROOT

HERE = Path(__file__).parent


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


def made_up_weights(name, shape):
    """A formula stands in for trained weights, which the repository does not hold."""
    places = torch.arange(math.prod(shape), dtype=torch.float64)
    values = 0.3 * (places**2 + zlib.crc32(name.encode()) % 1000).sin()
    return (values + name.endswith("LayerNorm.weight")).view(shape).float()


def unpack(stored, folder):
    for name, content in stored["files"].items():
        (folder / name).parent.mkdir(exist_ok=True)
        text = json.dumps(content) if name.endswith(".json") else content
        (folder / name).write_text(text, "utf-8")
    state = {name: made_up_weights(name, shape) for name, shape in stored["shapes"].items()}
    state |= {name: torch.tensor(values) for name, values in stored["counts"].items()}
    torch.save(state, folder / "weights.th")
    return folder


def assert_holds(found, recorded):
    """A later release may add fields."""
    if isinstance(recorded, dict):
        for key, value in recorded.items():
            assert_holds(found[key], value)
    elif isinstance(recorded, list):
        for pair in zip(found, recorded, strict=True):
            assert_holds(*pair)
    else:
        assert found == pytest.approx(recorded, abs=1e-4)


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
