"""The report's counts, filters and layout, in a real browser."""

import csv
from dataclasses import replace

import pytest

from bertmasker_plugin.commands import main
from bertmasker_plugin.pages.model_section import ModelSection
from bertmasker_plugin.pages.report import build_report
from tests.helpers import write_rows
from tests.reports import airlines, findings

LONG = "Zephyr_International_Airways_and_Holidays_" * 3
REVIEWS = [
    replace(review, domain=LONG) if review.domain == "Zephyr" else review
    for review in airlines(rows=2500, lost_from=9)
]


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    path = tmp_path_factory.mktemp("report") / "report.html"
    nothing = ModelSection([], lambda reviews: [])
    path.write_bytes(build_report(findings(REVIEWS), nothing, scores=None, remarks=[]))
    return path.as_uri()


def expect_count(page, number):
    page.locator("#found b").get_by_text(f"{number:,}", exact=True).wait_for()


def number_in(link):
    return int(link.text_content().split()[0].replace(",", ""))


def test_the_first_screen_answers_also_without_a_script(browser, address):
    page = browser.new_page(java_script_enabled=False)
    page.goto(address)
    assert "Skyway does worst" in " ".join(page.inner_text(".answer").split())
    rows = page.locator("#ranking tr[data-domain]")
    assert ["tied with" in text for text in rows.all_inner_texts()] == [False, True, True]
    assert rows.last.bounding_box()["y"] < 600
    assert "from Sep 2025 on" in page.locator(".rise", has_text="bag").inner_text()
    page.close()


def test_each_count_leads_to_as_many_reviews(page, address):
    page.goto(address)
    counts = "#ranking td:nth-child(3) a, #line-1 .counts a, #trend-1 tr:last-child a"
    links = page.locator(counts).all()
    assert len(links) == 6 + 8 + 12
    for link in links:
        link.click()
        expect_count(page, number_in(link))
        page.go_back()
        expect_count(page, len(REVIEWS))

    lost = [review for review in REVIEWS if review.domain == "Skyway" and "lost" in review.text]
    for _ in range(2):
        page.locator("#line-1 .name").first.click()
        expect_count(page, len(lost))
        assert set(page.locator("#list mark").all_text_contents()) == {"bag", "bags", "luggage"}
        page.select_option("#label", "positive")
        expect_count(page, 0)


def test_a_search_follows_the_filters(page, address):
    page.goto(address)
    page.get_by_label("Search").fill("FOOD  was")
    wanted = [review for review in REVIEWS if "food was" in review.text]
    expect_count(page, len(wanted))
    page.select_option("#domain", "Nimbus")
    page.select_option("#label", "negative")
    expect_count(
        page, sum(review.domain == "Nimbus" and "awful" in review.text for review in wanted)
    )
    assert page.locator(".domain:visible h3").all_text_contents() == ["Nimbus", "Nimbus"]
    page.get_by_label("Search").fill("(.*")
    expect_count(page, 0)
    page.click("#clear")
    expect_count(page, len(REVIEWS))


def test_on_a_phone_nothing_is_hidden_or_pushed_off_the_screen(page, address):
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto(address)
    page.select_option("#domain", LONG)
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    for link in page.locator("nav a, #ranking tr:visible th a").all():
        link.click()
        bar = page.locator("nav").bounding_box()
        heading = page.locator(f"{link.get_attribute('href')} :is(h2, h3)").first.bounding_box()
        assert bar["y"] + bar["height"] <= heading["y"] < 300


def test_on_a_phone_a_tap_shows_a_words_contribution(browser, fitted):
    page = browser.new_page(has_touch=True, viewport={"width": 390, "height": 800})
    page.goto((fitted / "report.html").as_uri())
    page.tap("#examples summary")
    (word := page.locator("#examples .text .for").first).tap()
    assert word.get_attribute("title") in word.evaluate(
        "e => getComputedStyle(e, ':after').content"
    )
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    page.close()


def test_fits_report_counts_every_row_and_holds_no_path(fitted, analyst_file):
    page = (fitted / "report.html").read_text("utf-8")
    assert "All 192 reviews" in page and str(analyst_file.parent) not in page


def test_the_topics_come_as_a_spreadsheet(fitted, tmp_path, capsys):
    rows = [
        {"text": "It broke", "label": 0, "domain": "=pans", "day": f"2025-03-0{n}"} for n in "12"
    ]
    source, sheet = write_rows(tmp_path / "rows.jsonl", rows), tmp_path / "topics.csv"
    command = ["report", *map(str, [fitted, source, "-o", tmp_path / "r.html", "--topics", sheet])]
    assert main(command) == 0
    with sheet.open(encoding="utf-8-sig", newline="") as file:
        assert list(csv.reader(file)) == [
            ["domain", "topic", "negative", "positive", "phrases"],
            ["'=pans", "breakage", "2", "0", "broke"],
        ]
    assert "Is it changing" in (tmp_path / "r.html").read_text("utf-8")
    (tmp_path / "r.html").unlink()
    assert main(command) == 1 and "topics.csv exists" in capsys.readouterr().err
