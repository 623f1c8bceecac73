import csv
import json
import math
import subprocess
from statistics import fmean, stdev

import pytest
from allennlp.commands.train import train_model_from_file

import bertmasker_plugin
from bertmasker_plugin.commands import main
from bertmasker_plugin.data import fdu_mtl
from bertmasker_plugin.experiments import evidence
from bertmasker_plugin.experiments.catalogue import DOMAINS, paper_figure
from bertmasker_plugin.experiments.formats import Figure, Table, write_table
from bertmasker_plugin.experiments.plan import Plan
from bertmasker_plugin.nn.phases import Schedule
from bertmasker_plugin.text.reviews import Review
from tests.helpers import DEV, FIXTURE_OVERRIDE, ROOT, TINY_ENCODER, TRAIN, read_rows, write_rows

TARGETS = sorted({row["domain"] for row in read_rows(DEV)})


@pytest.fixture
def experiment(tmp_path):
    """The test split is the development rows, and a training row of each domain."""
    seen = list({row["domain"]: row for row in read_rows(TRAIN)}.values())
    test = write_rows(tmp_path / "test.jsonl", read_rows(DEV) + seen)

    def run(*arguments, more="{}", targets=TARGETS):
        override = f"""{FIXTURE_OVERRIDE} + {{
          test_data_path: '{test}',
          reader+:: if 'max_pieces' in (super.reader) then {{ max_pieces: 12 }} else {{}},
        }} + {more}"""
        options = ["-o", tmp_path, "--size", "quick", "--override", override, "--targets", *targets]
        return main(["experiment", *map(str, [*arguments, *options])])

    return run


@pytest.fixture
def commands(monkeypatch):
    """Trains in this process, which spares each run the start of another."""
    seen = []

    def call(command, **streams):
        seen.append(command)
        flags = {"recover": "--recover" in command, "force": "--force" in command}
        train_model_from_file(command[4], command[6], **flags)
        return 0

    monkeypatch.setattr(subprocess, "call", call)
    return seen


def table(folder, name):
    with (folder / f"quick/tables/test/{name}.csv").open() as lines:
        return list(csv.DictReader(lines))


def test_a_row_trains_in_a_process_of_its_own_and_a_failure_shows(
    experiment, tmp_path, capsys, monkeypatch
):
    def call(command, stdout, real=subprocess.call, **others):
        if "broken" not in command[4]:
            return real(command, stdout=stdout, **others)
        stdout.write(b"ConfigurationError: Extra parameters: typo\n")
        return 1

    monkeypatch.setattr(subprocess, "call", call)
    shipped = json.dumps(str(ROOT / "training_config/baselines/tfidf_svm.jsonnet"))
    (tmp_path / "broken.jsonnet").write_text(f"(import {shipped}) {{ model+: {{ typo: 1 }} }}")
    added = ["--add", tmp_path / "broken.jsonnet"]
    assert experiment("table2", "--rows", "tfidf_svm", "broken", *added) == 1
    said = capsys.readouterr().out
    assert said.index("An added config's time is known only") < said.index("should take roughly")
    assert said.index("should take roughly") < said.index("1 of 2") < said.index("typo")
    rows = {row["System"]: row for row in table(tmp_path, "table2")}
    assert (rows["broken"]["Accuracy"], rows["broken"]["Seeds"]) == ("failed", "0 of 1, 1 failed")
    assert rows["cnn"]["Accuracy"] == "not run"
    assert float(rows["tfidf_svm"]["Accuracy"]) > 60
    log = (tmp_path / "quick/tfidf_svm/seed-13/train.log").read_text()
    assert "loading instances" in log
    assert "Metrics" in log


def test_a_failure_names_the_error_and_not_a_progress_bar(experiment, monkeypatch, capsys):
    def call(command, stdout, **others):
        stdout.write(b"RuntimeError: out of memory\nloss: 0.7 ||: 1/9 [00:02<00:16, 2.01s/it]\n\n")
        return 1

    monkeypatch.setattr(subprocess, "call", call)
    assert experiment("table2", "--rows", "tfidf_svm") == 1
    assert "status 1: RuntimeError: out of memory See" in capsys.readouterr().out


def test_the_figures_are_those_of_the_archives(experiment, commands, tmp_path):
    assert experiment("table4", "table5", "--rows", "mdsc", "no_shared_part", "--seeds", 1, 2) == 0
    rows, runs = read_rows(tmp_path / "test.jsonl"), []
    for seed in (1, 2):
        model = bertmasker_plugin.load(tmp_path / f"quick/mdsc/seed-{seed}/run")
        runs.append(list(zip(rows, model.predict_batch_json(rows), strict=True)))
    full, ablated, *_ = table(tmp_path, "table4")
    for column, size in (("Accuracy", 36), ("Unseen texts", 32)):
        each = [100 * fmean(a["label"] == b["label"] for a, b in run[:size]) for run in runs]
        assert float(full[column]) == pytest.approx(fmean(each), abs=0.006)
        assert float(full[f"{column}, sd"]) == pytest.approx(stdev(each), abs=0.006)
    losses = [-math.log(record["probs"][row["label"]]) for run in runs for row, record in run]
    assert float(full["Log loss"]) == pytest.approx(fmean(losses), abs=0.001)
    difference = float(ablated["Accuracy"]) - float(full["Accuracy"])
    assert float(ablated["Less mdsc (95%)"].strip("'").split()[0]) == pytest.approx(
        difference, abs=0.02
    )

    overall = table(tmp_path, "table5")[len(TARGETS)]
    words = [sum(w["private_mask"] for w in record["words"]) for run in runs for _, record in run]
    assert 0 < float(overall["Private: words"]) == pytest.approx(fmean(words), abs=0.006)
    whole = [len(model._dataset_reader.tokenizer.backend.encode(r["text"])) - 2 for r in rows]
    assert float(overall["Pieces a text"]) == pytest.approx(fmean(whole), abs=0.006)
    assert float(overall["Private: of the whole text"]) < float(overall["Private: of those read"])


def test_it_resumes_what_was_cut_off_and_skips_what_is_finished(
    experiment, commands, tmp_path, monkeypatch, capsys
):
    def run(batches=3):
        more = f"{{ trainer+: {{ checkpointer+: {{ save_every_num_batches: {batches} }} }} }}"
        return experiment("table3", "--rows", "mdsc", more=more, targets=["books", "camping"])

    def advance_or_stop(schedule):
        if schedule.step == 7 and len(commands) == 2:
            raise KeyboardInterrupt
        schedule.step += 1

    monkeypatch.setattr(Schedule, "advance", advance_or_stop)
    assert [run(), run(), run()] == [130, 0, 0]
    assert ["--recover" in command for command in commands] == [False, False, True]
    predictions = read_rows(tmp_path / "quick/mdsc/to-camping/seed-13/predictions-test.jsonl")
    assert [record["domain"] for record in predictions] == ["camping"] * 9
    assert run(batches=4) == 1
    assert "differs from what the config gives now" in capsys.readouterr().err


def test_table6_trains_a_probe_on_each_view(experiment, commands, tmp_path):
    assert experiment("table6", "masks", "--rows", "recommended") == 0
    assert len(commands) == 5
    untrained, *_, ours, private = table(tmp_path, "masks")
    assert untrained["Mask score"] == "not run"
    records = read_rows(tmp_path / "quick/recommended/seed-13/predictions-test.jsonl")
    for row in (ours, private):
        masked = fmean(w[f"{row['Gate']}_mask"] for record in records for w in record["words"])
        assert 0 < float(row["Words masked, %"]) == pytest.approx(100 * masked, abs=0.02)
    assert (ours["Gate"], private["Gate"]) == ("shared", "private")
    rows = {row["The probe reads"]: row for row in table(tmp_path, "table6")[8:]}
    for view, row in rows.items():
        matrix = table(tmp_path, f"figure5-recommended-{view}")
        right = fmean(float(line[line["True domain"]]) for line in matrix)
        assert float(row["Domain accuracy"]) == pytest.approx(right, abs=0.02)
        assert (tmp_path / f"quick/tables/test/figure5-recommended-{view}.png").is_file()

    assert experiment("table6", "--rows", "recommended", targets=TARGETS[-1:]) == 0
    (line,) = table(tmp_path, f"figure5-recommended-{view}")
    assert line == matrix[-1]
    assert table(tmp_path, "table6")[-1]["Domain accuracy"] == line[TARGETS[-1]]


def test_pairs_trains_each_source_for_each_target(experiment, commands, tmp_path):
    assert experiment("pairs", targets=["books", "camping"]) == 0
    assert len(commands) == 8
    by_pair = {row["Domain"]: row for row in table(tmp_path, "pairs-domains")}
    assert list(by_pair) == ["books-to-camping", "camping-to-books"]
    records = read_rows(tmp_path / "quick/mdsc/books-to-camping/seed-13/predictions-test.jsonl")
    assert {record["domain"] for record in records} == {"camping"}
    right = 100 * fmean(record["label"] == record["truth"] for record in records)
    assert float(by_pair["books-to-camping"]["mdsc"]) == pytest.approx(right, abs=0.006)
    paired = table(tmp_path, "pairs")[0]
    assert " to " in paired["Less plain (95%)"] and " to " in paired["Less random_masks (95%)"]


@pytest.mark.parametrize("size", ["full", "quick"])
def test_the_four_models_get_the_same_labels_for_as_many_epochs(size, tmp_path):
    plan = Plan(tmp_path, size, [1], DOMAINS, "test", [], "{}")
    configs = [plan.runs("few_labels", row, 1)[0].config for row in plan.rows("few_labels")]
    assert len(configs) == 4
    for config in configs:
        reader = config["dataset_reader"]
        assert (reader["labelled_per_domain"], reader["labelled_seed"]) == (100, 1)
        assert reader["max_instances"] is None
        assert (config["trainer"]["num_epochs"], config["validation_data_path"]) == (10, None)
        first_phases = sum(
            config["model"].get(f"{name}_steps", 0) for name in ("domain", "sentiment")
        )
        # The shortest of these runs has 1,000 steps.
        assert first_phases < 500


def test_published_results_give_the_same_table_without_the_runs(
    commands, tmp_path, monkeypatch, capsys
):
    def read_split(split, **_):
        rows = enumerate(read_rows(DEV if split == "test" else TRAIN), start=1)
        return [
            Review(r["text"], r["label"], r["domain"], f"{r['domain']}.task.test:{n}")
            for n, r in rows
        ]

    def run(folder, more="{}"):
        override = f"""{FIXTURE_OVERRIDE} + {{
          encoder:: '{TINY_ENCODER}',
          train_data_path: 'fdu-mtl:train', validation_data_path: null }} + {more}"""
        arguments = ["few_labels", "-o", tmp_path / folder, "--results", tmp_path / "results"]
        arguments += ["--size", "quick", "--rows", "mdsc", "plain", "--override", override]
        return main(["experiment", *map(str, [*arguments, "--targets", *TARGETS])])

    monkeypatch.setattr(fdu_mtl, "read_split", read_split)
    monkeypatch.setattr(evidence, "_benchmark", evidence._benchmark.__wrapped__)
    assert [run("here"), run("elsewhere")] == [0, 0]
    assert len(commands) == 2
    rows = table(tmp_path / "here", "few_labels")
    assert rows == table(tmp_path / "elsewhere", "few_labels")
    assert " to " in rows[0]["Less plain (95%)"]

    published = tmp_path / "results/quick-mdsc-few_labels-seed-13"
    files = {path.name: path.read_text() for path in published.iterdir()}
    assert set(files) == {"config.json", "metrics.json", "gates.csv", "test-predictions.csv"}
    secrets = [str(ROOT), *(row["text"] for row in read_rows(DEV))]
    assert not [secret for secret in secrets for content in files.values() if secret in content]

    assert run("other", more="{ epochs:: 2 }") == 1
    assert "config.json differs" in capsys.readouterr().err
    with (published / "test-predictions.csv").open("a") as file:
        file.write("books,999,positive,0.5\n")
    assert run("elsewhere") == 1
    assert "test-predictions.csv, line 34: no prediction" in capsys.readouterr().err
    lines = files["test-predictions.csv"].splitlines(keepends=True)
    (published / "test-predictions.csv").write_text("".join(lines[:-1]))
    assert run("elsewhere") == 1
    assert "missing or repeated" in capsys.readouterr().err


def test_an_added_config_gets_no_time_that_is_anothers(tmp_path, capsys):
    arguments = ["--add", "training_config/mdsc_bert_cpu.jsonnet", "--rows", "mdsc_bert_cpu"]
    arguments += ["--size", "cpu", "--dry-run", "-o", str(tmp_path)]
    assert main(["experiment", "table2", *arguments]) == 0
    said = capsys.readouterr().out
    assert "time is known only once" in said and "roughly" not in said


def test_pairs_has_twelve_runs_a_row(tmp_path, capsys):
    assert main(["experiment", "pairs", "--rows", "mdsc", "--dry-run", "-o", str(tmp_path)]) == 0
    assert "0 of 12 runs are finished" in capsys.readouterr().out


def test_only_the_benchmarks_tables_show_the_papers_figures(experiment, tmp_path):
    assert experiment("table3", "table5", "table6", "--dry-run", targets=["books"]) == 0
    written = [path.read_text() for path in (tmp_path / "quick/tables/test").iterdir()]
    assert len(written) == 12 and not [text for text in written if "paper" in text.lower()]
    assert main(["experiment", "table3", "--size", "quick", "--dry-run", "-o", str(tmp_path)]) == 0
    assert table(tmp_path, "table3-domains")[0]["mdsc, paper"] == "87.75"


def test_a_single_domain_row_has_a_run_for_each_domain(experiment, commands, tmp_path):
    assert experiment("table2", "--rows", "cnn", "--dry-run") == 0
    assert commands == []
    assert experiment("table2", "--rows", "cnn", targets=TARGETS[:2]) == 0
    assert len(commands) == 2
    assert table(tmp_path, "table2")[1]["Seeds"] == "1 of 1"
    assert experiment("table2", "--dry-run") == 0
    assert table(tmp_path, "table2")[1]["Accuracy"] == "unfinished"


@pytest.mark.parametrize(
    ("arguments", "problem"),
    [
        (["--rows", "lstm"], "no row lstm. The rows are blstm"),
        (["--targets", "boks"], "no domain 'boks'"),
        (["--add", "gone.jsonnet"], "gone.jsonnet: no such file"),
        (["--add", "training_config/mdsc.jsonnet"], "there is a row mdsc already"),
        (["--results", "results", "--split", "dev"], "FDU-MTL's test split alone"),
        (["--override", "{"], "Correct it, or --override"),
        (["--override", "{ seed:: 5 }"], "does not follow the seed"),
        (["--override", "{ train_data_path: 'mine.csv' }"], "no test_data_path"),
    ],
)
def test_a_bad_argument_stops_it_before_any_training(arguments, problem, tmp_path, capsys):
    assert main(["experiment", "table2", "-o", str(tmp_path), *arguments]) == 1
    assert problem in capsys.readouterr().err
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize(("name", "system"), [("table2", "mdsc"), ("table3", "daea")])
def test_the_papers_domains_add_up_to_its_average(name, system):
    by_domain = [paper_figure(name, system, [domain]) for domain in DOMAINS]
    assert fmean(by_domain) == pytest.approx(paper_figure(name, system), abs=0.005)


def test_names_stay_text_in_every_format(tmp_path):
    write_table(Table("t", ["Name", "Score"], [["=a_b|&", Figure([1, 3])]]), tmp_path, "Caption")
    assert r"| =a_b\|& | 2.00 ± 1.41 |" in (tmp_path / "t.md").read_text()
    assert r"=a\_b|\& & 2.00 $\pm$ 1.41" in (tmp_path / "t.tex").read_text()
    assert "'=a_b|&,2.00,1.41" in (tmp_path / "t.csv").read_text()
