"""What a spreadsheet does with a sheet of labels."""

import csv

from bertmasker_plugin.files.columns import Options
from bertmasker_plugin.files.merging import each_review_once
from bertmasker_plugin.files.review_files import open_reviews


def load(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def save(path, rows, encoding="utf-8", delimiter=","):
    with path.open("w", encoding=encoding, errors="replace", newline="") as file:
        csv.writer(file, delimiter=delimiter).writerows(rows)


def reviews_of(*paths):
    with open_reviews(paths, Options()) as files:
        return each_review_once(files)


def labels_of(*paths):
    return {review.text: review.label for review in reviews_of(*paths) if review.label}
