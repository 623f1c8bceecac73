import json
import sys

import pytest

from bertmasker_plugin.commands import main
from tests.helpers import ROOT, TRAIN, run, succeeded

SHARED = ROOT.parent / "shared"


def inspect(capsys, *arguments):
    assert main(["inspect", "--json", *map(str, arguments)]) == 0
    return json.loads(capsys.readouterr().out)


def test_every_row_is_accounted_for(tmp_path, capsys):
    lines = [
        "March",
        "category;text;stars",
        "Tents;Dry;5",
        ";;",
        "tents ;dry!;1",
        "Pots;;2",
        "Pots;Hot;",
    ]
    (tmp_path / "a.csv").write_text("\n".join(lines))
    found = inspect(capsys, tmp_path / "a.csv")
    counts = ("rows", "no_text", "unlabelled", "duplicates", "texts_with_conflicting_labels")
    assert [found[name] for name in counts] == [4, 1, 1, 1, 1]
    assert found["labels"] == {"positive": 1, "negative": 1}
    assert found["domains"] == {"Tents": 2, "Pots": 1}
    assert [note["first"][0][-6:] for note in found["notes"]] == ["line 1", "line 4", "line 6"]


@pytest.mark.parametrize(
    "text", ["Der Deckel klemmt und das Wasser schmeckt nach Plastik", "水壶漏水，很失望"]
)
def test_another_language_is_noticed(tmp_path, capsys, text):
    (tmp_path / "a.txt").write_text(f"{text}\t0\n", encoding="utf-8")
    assert "multilingual" in inspect(capsys, tmp_path / "a.txt")["warnings"][0]
    assert inspect(capsys, TRAIN)["warnings"] == []


def test_a_review_cannot_steer_the_terminal(tmp_path, capsys):
    (tmp_path / "a.json").write_text(json.dumps({"text": "a \x1b[2J b \ud83d"}))
    assert main(["inspect", str(tmp_path / "a.json")]) == 0
    assert "a  [2J b" in capsys.readouterr().out


def test_it_loads_no_heavy_library():
    script = "import sys; from bertmasker_plugin.commands import main; main(sys.argv[1:]); "
    script += "assert not {'torch', 'allennlp', 'numpy'} & sys.modules.keys()"
    assert "160 labelled" in succeeded(run(sys.executable, "-c", script, "inspect", TRAIN)).stdout


@pytest.mark.skipif(not SHARED.is_dir(), reason="needs the reference inputs")
def test_the_reference_inputs(capsys):
    for name, expected in json.loads((SHARED / "inputs/expected.json").read_bytes()).items():
        if "refused" in expected:
            assert main(["inspect", str(SHARED / "inputs" / name)]) == 1
            assert "'pros', 'cons'. Choose with --text-column" in capsys.readouterr().err
        else:
            assert expected.items() <= inspect(capsys, SHARED / "inputs" / name).items(), name
    assert list(inspect(capsys, SHARED / "data/uci-sentences")["domains"].values()) == [1000] * 3
