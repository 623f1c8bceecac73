"""How long a large report takes to write, to open and to search, in Chromium.

The texts are FDU-MTL's, repeated. Their products, dates, ratings and mentions are made up.
"""

import argparse
import random
import re
import shutil
import time
from datetime import date, timedelta
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

from _scoring import read_split
from playwright.sync_api import sync_playwright

from bertmasker_plugin.insights.answers.findings import Findings
from bertmasker_plugin.insights.answers.options import ReportOptions
from bertmasker_plugin.insights.answers.selection import select
from bertmasker_plugin.insights.pages.report import build_report
from bertmasker_plugin.insights.pages.workbook import build_workbook
from bertmasker_plugin.insights.topics.mentions import Mention
from bertmasker_plugin.insights.topics.results import TopicResults
from bertmasker_plugin.text.labels import SENTIMENTS, class_on_scale
from bertmasker_plugin.text.reviews import Review, Stars
from bertmasker_plugin.text.topic import Topic

_TOPICS = [f"topic {n}" for n in range(1, 31)]
_RECORD = {"status": "ok", "label": "positive", "unsure": False, "truncated": False}


def made_up(rows: int, lines: int) -> tuple[list[Review], list[list[Mention]]]:
    """Returns `rows` reviews of `lines` products. Every other sentence has a mention."""
    draw, reviews, mentions = random.Random(0), [], []
    weights = [1 / n for n in range(1, len(_TOPICS) + 1)]
    for n, source in enumerate(islice(cycle(read_split("dev")), rows)):
        stars, day = draw.randint(1, 5), date(2024, 1, 1) + timedelta(draw.randrange(730))
        label, line = class_on_scale(stars, 1, 5), f"product {draw.randrange(lines)}"
        # The number keeps the repeats from counting as copies.
        reviews.append(
            Review(f"{source.text} {n}", label, line, date=day, stars=Stars(stars, 1, 5))
        )
        spans = [match.span() for match in re.finditer(r"[^.!?]+", source.text)][::2]
        topics = draw.choices(_TOPICS, weights, k=len(spans))
        mentions.append([Mention(t, label, *span) for t, span in zip(topics, spans, strict=True)])
    return reviews, mentions


def time_page(path: Path, runs: int = 3) -> None:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for _ in range(runs):
            page, start = browser.new_page(), time.perf_counter()
            page.goto(path.as_uri())
            page.locator("#list article").first.wait_for()
            opened = time.perf_counter()
            page.fill("#search", "refund")
            page.locator("#list mark").first.wait_for()
            searched = time.perf_counter() - opened
            print(f"Opens in {opened - start:.2f} s; a search, {searched:.2f} s")
            page.close()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--lines", type=int, default=16)
    args = parser.parse_args()
    reviews, mentions = made_up(args.rows, args.lines)
    options, start = ReportOptions(), time.process_time()
    results = TopicResults(list(map(Topic, _TOPICS)), mentions, {}, [], made=[[] for _ in reviews])
    findings = Findings(
        select(reviews, options), [_RECORD] * args.rows, results, SENTIMENTS, options
    )
    page = build_report(findings, None, scores=None, remarks=[])
    build_workbook(findings, scores=None)
    print(
        f"{len(page) / 1e6:.0f} MB, with {sum(len(r.mentions) for r in findings.rows):,} mentions"
    )
    print(f"The figures, the page and the workbook take {time.process_time() - start:.0f} s")
    with TemporaryDirectory() as folder:
        (path := Path(folder, "report.html")).write_bytes(page)
        time_page(path)


if __name__ == "__main__":
    main()
