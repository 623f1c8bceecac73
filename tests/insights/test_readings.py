"""A report from what `fit` has read."""

import csv
import shutil
import sys

import pytest

import bertmasker_plugin
from bertmasker_plugin.commands import main
from bertmasker_plugin.insights.topics import finding
from bertmasker_plugin.predictors.torch_backend import TorchBackend
from bertmasker_plugin.stored.readings import Readings, path_beside
from tests.helpers import read_rows, run, succeeded, write_rows

WITHOUT_TORCH = """
import sys
from bertmasker_plugin.commands import main
sys.exit(main(sys.argv[1:]) or "torch" in sys.modules)
"""


@pytest.fixture
def folder(fitted, tmp_path):
    return shutil.copytree(fitted, tmp_path / "mine")


def report(folder, source, *more):
    out = folder.parent
    outputs = ["-o", out / "r.html", "--mentions", out / "m.csv", "--points", out / "p.csv"]
    return list(map(str, ["report", folder, source, *outputs, "--force", *more]))


def tables(folder):
    return [(folder.parent / name).read_bytes() for name in ("m.csv", "p.csv")]


def test_only_new_keys_are_made_and_each_once(tmp_path):
    asked = []

    def make(places):
        asked.append(places)
        return [b"%d" % place for place in places]

    assert Readings(tmp_path / "r").each("k", ["a", "b", "a"], make) == [b"2", b"1", b"2"]
    assert Readings(tmp_path / "r").each("k", ["c", "b"], make) == [b"0", b"1"]
    assert asked == [[2, 1], [0]]


def test_a_report_after_fit_needs_no_torch_and_gives_the_same(folder, analyst_file):
    succeeded(run(sys.executable, "-c", WITHOUT_TORCH, *report(folder, analyst_file)))
    of_fit = [(folder / name).read_bytes() for name in ("mentions.csv", "points.csv")]
    assert tables(folder) == of_fit


@pytest.mark.parametrize(
    "harm", [lambda path: path.unlink(), lambda path: path.write_text("x" * 999)]
)
def test_deleted_or_damaged_readings_change_nothing(harm, folder, analyst_file):
    harm(path_beside(folder))
    assert main(report(folder, analyst_file)) == 0
    assert tables(folder)[0] == (folder / "mentions.csv").read_bytes()


def test_another_model_has_other_readings_and_a_bare_archive_none(folder, archive):
    before = path_beside(folder)
    shutil.copy(archive, folder / "model.tar.gz")
    assert before.exists() and not path_beside(folder).exists()
    assert path_beside(archive) is None


def test_a_part_of_the_reviews_needs_no_torch_either(folder, analyst_file):
    part = report(folder, analyst_file, "--where", "domain=books")
    succeeded(run(sys.executable, "-c", WITHOUT_TORCH, *part))


def test_a_file_of_another_name_is_not_read_again(folder, tmp_path):
    rows = [{"text": "The tent is awful"}, {"text": "What a fine kettle, and so quick"}]
    assert main(report(folder, write_rows(tmp_path / "march.jsonl", rows))) == 0
    april = write_rows(tmp_path / "april.jsonl", rows)
    succeeded(run(sys.executable, "-c", WITHOUT_TORCH, *report(folder, april)))


def test_a_second_look_matches_nothing_anew_unless_a_list_has_changed(
    folder, analyst_file, monkeypatch
):
    def look(*more):
        assert main(report(folder, analyst_file, *more)) == 0
        return (folder.parent / "r.html").read_bytes(), *tables(folder)

    calls, find = [], finding.find_mentions
    monkeypatch.setattr(finding, "find_mentions", lambda *a, **k: calls.append(1) or find(*a, **k))
    first = look()
    assert look() == first and len(calls) == 1
    (topics := folder.parent / "topics.txt").write_text("tent\nbook\n")
    assert look("--topic-list", topics) != first and len(calls) == 2


def test_an_edited_list_needs_no_allennlp(folder, analyst_file):
    (topics := folder.parent / "topics.txt").write_text("noisy fan\n")
    script = WITHOUT_TORCH.replace("torch", "allennlp")
    succeeded(
        run(sys.executable, "-c", script, *report(folder, analyst_file, "--topic-list", topics))
    )


def test_python_reads_nothing_that_fit_has_read(folder, analyst_file, monkeypatch):
    rows, model = read_rows(analyst_file), bertmasker_plugin.load(folder)
    monkeypatch.setattr(TorchBackend, "run", lambda _, reviews, __: pytest.fail(str(reviews)))
    assert len(model.topics(*([row[key] for row in rows] for key in ("text", "domain")))) > 0


def test_rows_that_trained_are_no_test(folder, analyst_file, capsys):
    assert main(report(folder, analyst_file)) == 0
    assert "so they are not scored again" in capsys.readouterr().out


def test_where_counts_one_segment_by_the_inputs_rows(folder, analyst_file, capsys):
    rows = [row | {"Shop": "ab"[n % 2]} for n, row in enumerate(read_rows(analyst_file))]
    source = write_rows(folder.parent / "shops.jsonl", rows)

    def mentions(*more):
        assert main(report(folder, source, "--topic-list", topics, *more)) == 0
        with (folder.parent / "m.csv").open(encoding="utf-8-sig") as file:
            return list(csv.DictReader(file))

    (topics := folder.parent / "topics.txt").write_text("tent\nbook\n")
    of_b = [(row["row"], row["topic"]) for row in mentions() if row["Shop"] == "b"]
    assert of_b and [(row["row"], row["topic"]) for row in mentions("--where", "shop=B")] == of_b
    assert "Shop" not in mentions("--not-segment", "shop")[0]
    assert main(report(folder, source, "--where", "Shop=c")) != 0
    assert "No row has 'c' as its 'Shop'. Choose from 'a', 'b'." in capsys.readouterr().err
