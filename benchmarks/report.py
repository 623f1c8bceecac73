"""How long a large report takes to open and to search, in Chromium.

The reviews are FDU-MTL's, repeated, with made-up dates.
"""

import argparse
import shutil
import time
from datetime import date, timedelta
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

from _scoring import read_split
from playwright.sync_api import sync_playwright

from bertmasker_plugin.analysis.answers.findings import findings_of
from bertmasker_plugin.analysis.answers.rows import read_all, row_of
from bertmasker_plugin.pages.model_section import ModelSection
from bertmasker_plugin.pages.report import build_report
from bertmasker_plugin.predictors.loading import load_for_files


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--distinct", type=int, default=800, help="reviews that the model reads")
    args = parser.parse_args()
    model, reviews = load_for_files(args.model), read_split("dev")
    cases = list(read_all(reviews[:: len(reviews) // args.distinct], model.predict_reviews))
    rows = [
        row._replace(date=date(2024, 1, 1) + timedelta(n % 730))
        for n, row in enumerate(islice(cycle([row_of(*case) for case in cases]), args.rows))
    ]
    section = ModelSection(cases, lambda shown: model.predict_reviews(shown, contributions=True))
    content = build_report(findings_of(rows, model.labels), section, scores=None, remarks=[])
    print(f"{len(content) / 1e6:.0f} MB, with {sum(len(row.mentions) for row in rows):,} mentions")
    with TemporaryDirectory() as folder, sync_playwright() as playwright:
        (path := Path(folder, "report.html")).write_bytes(content)
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for _ in range(3):
            page, start = browser.new_page(), time.perf_counter()
            page.goto(path.as_uri())
            page.locator("#list article").first.wait_for()
            opened = time.perf_counter()
            page.fill("#search", "refund")
            page.locator("#list mark").first.wait_for()
            print(
                f"Opens in {opened - start:.2f} s; a search, {time.perf_counter() - opened:.2f} s"
            )
            page.close()


if __name__ == "__main__":
    main()
