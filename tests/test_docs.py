"""What the docs show works."""

import re
import shutil
from functools import partial

import pytest
from allennlp.commands.train import train_model_from_file

import bertmasker_plugin
from bertmasker_plugin.commands import main
from tests.helpers import FIXTURE_OVERRIDE, ROOT, needs_benchmark, write_config

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


@pytest.mark.parametrize("example", [0, 1, 2], ids=["gate", "learning gate", "baseline"])
def test_an_extension_trains_and_predicts(example, tmp_path):
    page = (ROOT / "docs/extending.md").read_text()
    code, config = re.findall(r"```python\n(.*?)```\s*```jsonnet\n(.*?)```", page, re.S)[example]
    exec(code, {})
    config = config.replace("training_config/", f"{ROOT}/training_config/")
    path = write_config(tmp_path, f"{config} {{ size:: 'quick' }} + {FIXTURE_OVERRIDE}")
    model = train_model_from_file(path, tmp_path / "run")
    (record,) = bertmasker_plugin.load(tmp_path / "run").predict(["the tent and the zyx"])
    assert record["status"] == "ok"
    if example == 1:
        assert "[MASK]" in record["masked_text"]
        assert model.network.shared_gate.score.weight.grad.any()
    else:
        assert record.get("masked_text") == ["the tent and the [MASK]", None, None][example]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / (name or page.name)
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", line).replace(" ", "-") for line in headings]


def test_the_readmes_python_runs(fitted, tmp_path, monkeypatch, capsys):
    (code,) = re.findall(r"```python\n(.*?)```", (ROOT / "README.md").read_text(), re.S)
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("BERTMASKER_TOPIC_ENCODER")
    # A folder of the default encoder's name takes the download's place.
    shutil.copytree(fitted.with_name("encoder"), tmp_path / "intfloat/e5-small-v2")
    monkeypatch.setattr(bertmasker_plugin, "fit", partial(bertmasker_plugin.fit, max_pieces=64))
    assert main(["samples"]) == 0
    exec(code, {})
    printed = capsys.readouterr().out
    assert re.search(r"label +deciding_words\n0 +(positive|negative) ", printed)
    assert re.search(r"domain +topic .*\n0 ", printed)
    assert (tmp_path / "kitchen/report.html").is_file()


@needs_benchmark
@pytest.mark.parametrize(
    ("name", "options", "systems"),
    [
        ("table2", "--size full --rows mdsc plain recommended", 3),
        ("few_labels", "--size quick --seeds 13 1 2", 4),
        ("pairs", "--size quick", 4),
        ("three_epochs", "--size quick", 2),
    ],
)
def test_the_published_runs_give_the_figures_of_the_docs(name, options, systems, tmp_path):
    arguments = f"experiment {name} --results results --dry-run {options}".split()
    assert main([*arguments, "-o", str(tmp_path)]) == 0
    page = (ROOT / "docs/results.md").read_text().replace("\u2212", "-")
    table = next(tmp_path.glob(f"*/tables/test/{name}.md")).read_text()
    # The docs have the mask scores in place of the paper's figure.
    table = table.replace("| 91.47   |", "|").replace("|         |\n", "|\n")
    finished = re.findall(r"^\| (\w+) +\| (\d) of \2 +(.*)", table, re.MULTILINE)
    assert len(finished) == systems
    for system, _, figures in finished:
        assert f"| `{system}` {' '.join(figures.split())}" in page
