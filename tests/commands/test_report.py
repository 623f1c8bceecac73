"""`bertmasker report` and the report's files of `fit`, with a real model."""

import csv
from collections import Counter

import pytest
from openpyxl import load_workbook

from bertmasker_plugin.commands import main
from bertmasker_plugin.files.columns import Options
from bertmasker_plugin.files.remembered import reading_of
from bertmasker_plugin.files.review_files import open_reviews
from bertmasker_plugin.predictors import loading
from tests.files.helpers import csv_lines, write_files
from tests.helpers import DEV, read_rows


def read_csv(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def report(*arguments):
    return main(["report", *map(str, arguments)])


def test_fits_files_agree_with_each_other_and_hold_no_path(fitted, analyst_file):
    texts = [row["text"] for row in read_rows(analyst_file)]
    mentions, topics = read_csv(fitted / "mentions.csv"), read_csv(fitted / "topics.csv")
    assert list(mentions[0]) == ["row", "domain", "date", "topic", "verdict", "quote"]
    assert list(topics[0])[:5] == ["domain", "topic", "negative", "positive", "phrases"]
    assert all(row["quote"] and row["quote"] in texts[int(row["row"]) - 1] for row in mentions)
    counts = Counter((row["domain"], row["topic"], row["verdict"]) for row in mentions)
    for row in topics:
        for verdict in ("negative", "neutral", "positive"):
            assert counts[row["domain"], row["topic"], verdict] == int(row[verdict])
    ranking = list(load_workbook(fitted / "report.xlsx")["Ranking"].values)
    counted = sum(row[2] or 0 for row in ranking[1:])
    assert counted == len({(row["domain"], row["text"]) for row in read_rows(analyst_file)})
    page = (fitted / "report.html").read_text("utf-8")
    assert f"Of {counted} reviews" in page and str(analyst_file.parent) not in page


def test_next_months_file_is_read_as_by_fit_and_can_be_sent(fitted, tmp_path, monkeypatch, capsys):
    rows = [
        [f"={row['domain']}", row["text"], 1 + 4 * (n % 2), f"2025-0{1 + n % 3}-05"]
        for n, row in enumerate(read_rows(DEV))
    ]
    files = {"new.csv": csv_lines([["shop", "body", "score", "day"], *rows])}
    source, topics = write_files(tmp_path, files | {"list.csv": "topic\nCharger\nTent\nNovel\n"})
    model = loading.load_for_files(fitted)
    with open_reviews([source], Options(domain_column="shop")) as opened:
        model.reading = reading_of(opened)
    monkeypatch.setattr(loading, "load_for_files", lambda *_: model)
    page, book, mentions = (tmp_path / name for name in ("r.html", "r.xlsx", "m.csv"))
    options = ["--topic-list", topics, "--since", "2025-02", "--no-reviews", "--mentions", mentions]
    assert report(fitted, source, "-o", page, "--workbook", book, *options) == 0
    assert "read as by `fit`, with --text-column body" in capsys.readouterr().out

    ranking = list(load_workbook(book)["Ranking"].values)
    assert {row[0] for row in ranking if row[2]} == {"Product line", *(row[0] for row in rows)}
    found = read_csv(mentions)
    assert found and {row["topic"] for row in found} <= {"Charger", "Tent", "Novel"}
    for row in found:
        shop, _, _, day = rows[int(row["row"]) - 1]
        assert (row["domain"], row["date"], row["quote"]) == (
            f"'{shop}",
            day,
            "",
        ) and day > "2025-02"
    html = page.read_text("utf-8")
    assert 'type="application/' not in html and "<article" not in html and "<svg" not in html


@pytest.mark.parametrize(
    ("options", "problem"),
    [
        (["-o", "r.pdf"], "which a browser prints as a PDF"),
        (["-o", "r.xlsx", "--topics", "r.xlsx"], "Give --topics another name"),
        (["-o", "r.html", "--workbook", "r.csv"], "ends in .xlsx"),
        (["-o", "r.html", "--mentions", "list.csv"], "list.csv exists"),
        (
            ["-o", "r.html", "--topics", "list.csv", "--topic-list", "list.csv", "--force"],
            "an input",
        ),
        (["-o", "r.html", "--figures", "images", "--no-reviews"], "The figures show reviews"),
        (["-o", "r.html", "--since", "March"], "is no date"),
    ],
)
def test_bad_options_are_refused_before_any_work(options, problem, tmp_path, monkeypatch, capsys):
    write_files(tmp_path, {"a.csv": "text\nIt broke\n", "list.csv": "topic\nLid\n"})
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(loading, "load_for_files", pytest.fail)
    assert report("model", "a.csv", *options) == 1
    assert problem in capsys.readouterr().err
