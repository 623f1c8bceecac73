"""Bad input ends the real `allennlp` command with one message."""

import json

import pytest
from allennlp.commands.evaluate import evaluate_from_archive
from allennlp.commands.predict import _PredictManager
from allennlp.common import Params

from bertmasker_plugin.errors import InputError
from bertmasker_plugin.training.error_messages import message_for
from tests.helpers import DEV, EXPERIMENT, allennlp, write_rows


def only_message(process):
    output = process.stdout + process.stderr
    assert process.returncode == 1
    assert "Traceback" not in output, output[-3000:]
    assert output.count("error: ") == 1
    return process.stderr.strip().splitlines()[-1]


def test_train_with_a_bad_label_in_a_loader_worker(tmp_path):
    path = write_rows(tmp_path / "rows.jsonl", [{"text": "a", "label": 7}])
    overrides = json.dumps({"train_data_path": str(path), "data_loader.num_workers": 2})
    process = allennlp("train", EXPERIMENT, "-s", tmp_path / "run", "-o", overrides)
    assert f"{path}, line 1: what the label 7" in only_message(process)


def test_evaluate_with_a_truncated_archive(archive, tmp_path):
    path = tmp_path / "cut.tar.gz"
    path.write_bytes(archive.read_bytes()[:5000])
    with pytest.raises(InputError) as caught:
        evaluate_from_archive(path, str(DEV))
    assert f"{path}: the archive is truncated" in message_for(caught.value)


@pytest.mark.parametrize(
    ("line", "problem"),
    [(b"oops", "not valid JSON"), (b'{"txt": 1}', 'no "text"'), (b'"\xe9"', "not UTF-8")],
)
def test_predict_names_the_bad_line(loaded, tmp_path, line, problem):
    path = tmp_path / "in.jsonl"
    path.write_bytes(b'{"text": "fine"}\n\n' + line + b"\n")
    with pytest.raises((InputError, UnicodeDecodeError)) as caught:
        _PredictManager(loaded, str(path), None, 4, False, False).run()
    assert message_for(caught.value).startswith(f"{path}, line 3: {problem}")


@pytest.mark.parametrize(
    ("config", "overrides", "problem"),
    [("{\n a: }", "", "mine.jsonnet:2"), ("{a: {}}", '{"b.c": 1}', "unused keys: ['b.c']")],
)
def test_a_bad_config_is_named(tmp_path, config, overrides, problem):
    path = tmp_path / "mine.jsonnet"
    path.write_text(config)
    with pytest.raises((RuntimeError, ValueError)) as caught:
        Params.from_file(path, overrides)
    assert problem in message_for(caught.value)


def test_a_bug_keeps_its_traceback():
    assert message_for(KeyError("x")) is None
