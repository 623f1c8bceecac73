"""What including the package changes about the `allennlp` command."""

import csv
import json
import sys
from unittest.mock import Mock

import pytest
import requests
from allennlp.commands import main, train

from bertmasker_plugin.errors import InputError
from bertmasker_plugin.nn.phases import Schedule
from bertmasker_plugin.training import gate_log
from tests.helpers import DEV, EXPERIMENT, ROOT, allennlp, on_the_fixture, succeeded, write_config

INCLUDED = ["--include-package", "bertmasker_plugin"]
SHORT = {"trainer.num_epochs": 1}


@pytest.fixture
def command(tmp_path, monkeypatch):
    """In this process, from a folder of its own."""
    (tmp_path / "fixtures").symlink_to(ROOT / "fixtures")
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["allennlp", *map(str, arguments)])
        main()

    return run


def test_no_file_of_the_users_runs_and_the_run_gets_a_new_folder(tmp_path):
    ours = [path.name for path in (ROOT / "bertmasker_plugin").iterdir() if path.is_dir()]
    for name in (*ours, "export", "baselines", "formats", "wordcloud", "openpyxl", "flask"):
        (tmp_path / f"{name}.py").write_text(f"open('ran-{name}', 'w')")
    (tmp_path / "fixtures").symlink_to(ROOT / "fixtures")
    (tmp_path / "runs/experiment").mkdir(parents=True)
    process = succeeded(allennlp("train", EXPERIMENT, "-o", json.dumps(SHORT), cwd=tmp_path))
    assert list(tmp_path.glob("ran-*")) == []
    assert "This run's folder is runs/experiment-2" in process.stderr
    assert "training on " in (process.stdout + process.stderr).lower()
    assert (tmp_path / "runs/experiment-2/model.tar.gz").is_file()
    assert not any((tmp_path / "runs/experiment").iterdir())


def test_without_the_package_the_folder_is_still_required(command, capsys):
    with pytest.raises(SystemExit):
        command("train", EXPERIMENT, "--include-package", "other")
    assert "required: -s" in capsys.readouterr().err


def test_recovery_asks_for_the_folder(command):
    with pytest.raises(InputError, match="Add -s"):
        command("train", EXPERIMENT, "--recover", *INCLUDED)


@pytest.mark.parametrize("folder", [[], ["-s", "runs/mine"]])
def test_an_unreachable_lexicon_leaves_nothing_in_the_way(command, folder, tmp_path, monkeypatch):
    monkeypatch.setattr("nltk.data.path", [])
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setattr(requests, "get", Mock(side_effect=requests.ConnectionError))
    overrides = json.dumps({"dataset_reader.sentiment_words": "hu_liu"})
    with pytest.raises(InputError, match=r"download failed.*NLTK_DATA"):
        command("train", EXPERIMENT, *folder, "-o", overrides, *INCLUDED)
    assert not any((tmp_path / "runs").iterdir())


def test_a_folder_that_was_there_before_is_kept(command, tmp_path):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/notes.txt").write_text("mine")
    with pytest.raises(Exception, match="already exists"):
        command("train", EXPERIMENT, "-s", "mine", *INCLUDED)
    assert (tmp_path / "mine/notes.txt").read_text() == "mine"


@pytest.mark.parametrize(
    ("name", "flag"),
    [
        ("predict", "--output-file"),
        ("evaluate", "--output-file"),
        ("evaluate", "--predictions-output-file"),
    ],
)
@pytest.mark.parametrize("target", ["rows.jsonl", "model.tar.gz"])
def test_no_input_is_overwritten(command, archive, tmp_path, name, flag, target):
    contents = {"rows.jsonl": DEV.read_bytes(), "model.tar.gz": archive.read_bytes()}
    for file, content in contents.items():
        (tmp_path / file).write_bytes(content)
    with pytest.raises(InputError, match="is an input"):
        command(name, "model.tar.gz", "rows.jsonl", flag, tmp_path / target, *INCLUDED)
    assert (tmp_path / target).read_bytes() == contents[target]


@pytest.mark.parametrize("flag", [None, "--output-file", "--predictions-output-file"])
def test_evaluate_shows_its_metrics_once(command, archive, tmp_path, caplog, flag):
    caplog.set_level("INFO")
    command("evaluate", archive, DEV, *([flag, "out.json"] if flag else []), *INCLUDED)
    (shown,) = (text for text in caplog.messages if text.startswith("Metrics: "))
    metrics = json.loads(shown.removeprefix("Metrics: "))
    assert {"accuracy", "accuracy/books"} <= metrics.keys()
    if flag == "--output-file":
        assert json.loads((tmp_path / "out.json").read_bytes()) == metrics


@pytest.mark.parametrize(("size", "loud"), [("full", True), ("quick", False)])
def test_a_full_size_config_on_the_cpu_is_loud(size, loud, tmp_path):
    more = f"""{{ size:: '{size}', reader+:: {{ max_pieces: 16 }},
                  dataset_reader+: {{ max_instances: 40 }},
                  trainer+: {{ num_epochs: 1, cuda_device: -1 }} }}"""
    config = write_config(tmp_path, on_the_fixture("baselines/pooled", more))
    train.train_model_from_file(config, tmp_path / "run")
    assert ("TRAINING ON THE CPU" in (tmp_path / "run/out.log").read_text()) is loud


def test_the_gates_are_logged_once_for_each_stretch_even_after_a_recovery(tmp_path, monkeypatch):
    def advance_or_fail(schedule):
        if schedule.step == 12 and not failed:
            failed.append(True)
            raise RuntimeError("power cut")
        schedule.step += 1

    failed, overrides = [], SHORT | {"trainer.checkpointer.save_every_num_batches": 7}
    monkeypatch.setattr(gate_log, "STEPS", 5)
    monkeypatch.setattr(Schedule, "advance", advance_or_fail)
    with pytest.raises(RuntimeError, match="power cut"):
        train.train_model_from_file(EXPERIMENT, tmp_path, overrides)
    train.train_model_from_file(EXPERIMENT, tmp_path, overrides, recover=True)
    rows = list(csv.DictReader((tmp_path / "gates.csv").read_text().splitlines()))
    expected = [(str(step), gate) for step in (5, 10, 15, 20) for gate in ("shared", "private")]
    assert [(row["step"], row["gate"]) for row in rows] == expected
    assert all(float(row["spread"]) > 0 < float(row["sampled_rate"]) for row in rows)
