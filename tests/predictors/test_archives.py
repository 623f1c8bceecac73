"""An archive is data: opening one runs nothing, and writes nowhere else."""

import io
import json
import random
import shutil
import sys
import tarfile
from pathlib import Path

import pytest
import torch
from allennlp.commands.train import train_model_from_file

import bertmasker_plugin
from bertmasker_plugin.data.pretrained import build_transformer
from bertmasker_plugin.errors import InputError
from bertmasker_plugin.stored.archive import unpacked, verify
from tests.helpers import DEV, EXPERIMENT, TINY_ENCODER, read_rows


@pytest.fixture
def folder(archive, tmp_path):
    shutil.unpack_archive(archive, tmp_path / "model")
    return tmp_path / "model"


def test_a_pickle_among_the_weights_is_not_run(folder, tmp_path):
    class Toucher:
        def __reduce__(self):
            return Path.touch, (tmp_path / "ran",)

    torch.save({"weight": Toucher()}, folder / "weights.th")
    with pytest.raises(InputError, match="something else than tensors"):
        bertmasker_plugin.load(folder)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("block", "key", "value", "opens"),
    [
        ("model", "type", "planted.Thing", False),
        ("model", "type", "from_archive", False),
        ("model", "shared_gate", "planted.Thing", False),
        ("model", "private_gate", {"type": "planted.Thing"}, False),
        ("model", "shared_gate", {"_pretrained": {"archive_file": "other"}}, False),
        ("model", "regularizer", {"regexes": [[".*", "planted.Thing"]]}, True),
        ("validation_dataset_reader", "type", "planted.Thing", True),
        ("validation_dataset_reader", "truncation", "planted.Thing", False),
        ("validation_dataset_reader", "stop_words", "setup.py", False),
    ],
)
def test_a_config_imports_and_reads_nothing(
    folder, tmp_path, monkeypatch, block, key, value, opens
):
    (tmp_path / "planted.py").write_text("Thing = None")
    monkeypatch.syspath_prepend(tmp_path)
    config = json.loads((folder / "config.json").read_text())
    config[block][key] = value
    (folder / "config.json").write_text(json.dumps(config))
    if opens:
        assert bertmasker_plugin.load(folder).predict(["a tent"])[0]["status"] == "ok"
    else:
        with pytest.raises(
            InputError, match=r"not registered|not one of ours|another arch|it lacks"
        ):
            bertmasker_plugin.load(folder)
    assert "planted" not in sys.modules


def test_a_run_that_was_cut_off_opens_with_its_best_weights(folder, loaded):
    (folder / "weights.th").rename(folder / "best.th")
    assert bertmasker_plugin.load(folder).predict(["a tent"]) == loaded.predict(["a tent"])


def test_weights_without_their_step_are_incomplete(folder):
    weights = torch.load(folder / "weights.th")
    del weights["schedule.step"]
    torch.save(weights, folder / "weights.th")
    with pytest.raises(InputError, match=r"not a complete model.*schedule\.step"):
        bertmasker_plugin.load(folder)


def test_an_architecture_cannot_name_code(folder):
    architecture = json.loads((folder / "assets/architecture.json").read_text())
    architecture |= {"auto_map": {"AutoModel": "planted.Thing"}, "attn_implementation": "eager"}
    config = build_transformer(architecture, weights_from=None, dropout=None).config
    assert not hasattr(config, "auto_map")
    assert config._attn_implementation != "eager"


@pytest.mark.parametrize(
    ("name", "kind"),
    [("../out", tarfile.REGTYPE), ("{}/out", tarfile.REGTYPE), ("link", tarfile.SYMTYPE)],
)
def test_a_member_cannot_leave_the_folder(tmp_path, monkeypatch, name, kind):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    member = tarfile.TarInfo(name.format(tmp_path))
    member.type, member.linkname = kind, str(tmp_path)
    with tarfile.open(tmp_path / "a.tar.gz", "w:gz") as archive:
        archive.addfile(member, io.BytesIO())
    with pytest.raises(InputError, match="which no model does"):
        bertmasker_plugin.load(tmp_path / "a.tar.gz")
    assert [path.name for path in tmp_path.iterdir()] == ["a.tar.gz"]


@pytest.mark.parametrize("open_it", [bertmasker_plugin.load, verify], ids=["load", "allennlp"])
def test_one_flipped_bit_is_refused(archive, tmp_path, open_it):
    content, rng = archive.read_bytes(), random.Random(0)
    for _ in range(12):
        damaged = bytearray(content)
        # The header's name and date have no checksum, and no effect.
        damaged[rng.randrange(100, len(content))] ^= 1 << rng.randrange(8)
        (tmp_path / "model.tar.gz").write_bytes(damaged)
        with pytest.raises(InputError, match="damaged"):
            open_it(tmp_path / "model.tar.gz")


def contents(archive):
    with tarfile.open(archive) as files:
        assert {(member.uname, member.gname) for member in files} == {("", "")}
        return b"".join(files.extractfile(member).read() for member in files if member.isfile())


def test_an_archive_holds_no_path_of_its_author(fitted, tmp_path):
    home = tmp_path / "secret-client"
    encoder = str(shutil.copytree(TINY_ENCODER, home / "encoder"))
    overrides = {"model.encoder": encoder, "train_data_path": shutil.copy(DEV, str(home))}
    for reader in ("dataset_reader", "validation_dataset_reader"):
        overrides[f"{reader}.encoder"] = encoder
        # Two lists of one name stay two lists.
        for key, word in (("stop_words", "kettle"), ("negations", "tent")):
            (home / key).mkdir(exist_ok=True)
            (home / key / "words.txt").write_text(word)
            overrides[f"{reader}.{key}"] = str(home / key / "words.txt")
    train_model_from_file(EXPERIMENT, tmp_path / "run", overrides=overrides)
    archive = (tmp_path / "run/model.tar.gz").rename(tmp_path / "model.tar.gz")
    assert b"secret-client" not in contents(archive)
    assert str(fitted.parent).encode() not in contents(fitted / "model.tar.gz")
    packed, run = map(bertmasker_plugin.load, (archive, tmp_path / "run"))
    assert packed.constraints.settings == run.constraints.settings
    assert packed.predict_batch_json(read_rows(DEV)) == run.predict_batch_json(read_rows(DEV))


def test_an_archive_that_is_in_use_is_not_unpacked_again(archive):
    with unpacked(archive) as outer:
        with unpacked(archive.parent) as inner:
            assert inner == outer
        assert (outer / "config.json").is_file()
    with unpacked(archive) as later:
        assert (later / "config.json").is_file() and not outer.exists()
