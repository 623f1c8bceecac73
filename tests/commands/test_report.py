"""`bertmasker report` and the report's files of `fit`, with a real model."""

import csv
import re
from collections import Counter
from datetime import date

import pytest
from openpyxl import load_workbook

from bertmasker_plugin.commands import main
from bertmasker_plugin.files.columns import Options
from bertmasker_plugin.files.remembered import reading_of
from bertmasker_plugin.files.review_files import open_reviews
from bertmasker_plugin.insights.answers.cases import Case
from bertmasker_plugin.insights.fitting.workspace import REPORTS
from bertmasker_plugin.insights.remembering import RememberingPredictor
from bertmasker_plugin.insights.reporting import Outputs, model_section, write_report
from bertmasker_plugin.insights.topics.mentions import Mention
from bertmasker_plugin.insights.topics.results import TopicResults
from tests.files.helpers import csv_lines, write_files
from tests.helpers import DEV, read_rows
from tests.reports import airlines, findings, planted


def read_csv(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def report(*arguments):
    return main(["report", *map(str, arguments)])


def by_keywords(reviews, records, topic_list, point_list):
    """Stands in for the sentence encoder, which in the tests has random weights."""
    mentions = [
        [
            Mention(topic.name, record["label"], 0, len(review.text))
            for topic in topic_list
            if topic.name.lower() in review.text
        ]
        for review, record in zip(reviews, records, strict=True)
    ]
    return TopicResults(topic_list, mentions, {}, [], made=[[] for _ in reviews])


def test_fits_report_counts_every_row_and_holds_no_path(fitted, analyst_file):
    page = (fitted / "report.html").read_text("utf-8")
    assert "Of 192 reviews" in page and str(analyst_file.parent) not in page


def test_fits_files_agree_with_each_other_and_with_the_rows_of_the_input(fitted, tmp_path):
    loaded = RememberingPredictor.of(fitted, "cpu")
    copied = planted(["bags"], domain="Skyway", date=date(2025, 8, 1), text="Flight 99.")
    cases = [planted(text=" "), copied, copied, *airlines(rows=60)]
    reviews, found = [case.review for case in cases], findings(cases, since="2025-07")
    counted = found.selection.reviews
    section = model_section(loaded, list(map(Case, counted, loaded.predict_reviews(counted))))
    outputs = Outputs(*(tmp_path / name for name in REPORTS))
    write_report(outputs, found, section, scores=None, remarks=[])
    mentions, topics = read_csv(tmp_path / "mentions.csv"), read_csv(tmp_path / "topics.csv")
    assert list(mentions[0]) == ["row", "domain", "date", "topic", "verdict", "quote", "Cabin"]
    assert list(topics[0])[:5] == ["domain", "topic", "negative", "positive", "phrases"]
    assert [(int(row["row"]), row["date"], row["quote"]) for row in mentions] == [
        (number, str(review.date), review.text[mention.start : mention.end])
        for number, (review, _, own, _) in enumerate(cases, start=1)
        for mention in own
        if review.date.month >= 7 and number != 3
    ]
    counts = Counter((row["domain"], row["topic"], row["verdict"]) for row in mentions)
    for row in topics:
        for verdict, column in (("negative",) * 2, ("positive",) * 2, ("request", "requests")):
            assert counts[row["domain"], row["topic"], verdict] == int(row[column])
    shown = set(re.findall(r"Flight (\d+)", (tmp_path / "report.html").read_text("utf-8")))
    assert shown == {re.search(r"\d+", r.text)[0] for r in reviews[1:] if r.date.month >= 7}


def test_next_months_file_is_read_as_by_fit_and_can_be_sent(fitted, tmp_path, monkeypatch, capsys):
    rows = [
        [f"={row['domain']}", row["text"], 1 + 4 * (n % 2), f"2025-0{1 + n % 3}-05"]
        for n, row in enumerate(read_rows(DEV))
    ]
    files = {"new.csv": csv_lines([["shop", "body", "score", "day"], *rows])}
    source, topics = write_files(tmp_path, files | {"list.csv": "topic\nCharger\nTent\nNovel\n"})
    model = RememberingPredictor.of(fitted, "cpu")
    with open_reviews([source], Options(domain_column="shop", date_column=None)) as opened:
        model.backend.reading = reading_of(opened.tables, opened.options)
    monkeypatch.setattr(model, "find_mentions", by_keywords)
    monkeypatch.setattr(RememberingPredictor, "of", lambda *_: model)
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
    monkeypatch.setattr(RememberingPredictor, "of", pytest.fail)
    assert report("model", "a.csv", *options) == 1
    assert problem in capsys.readouterr().err
