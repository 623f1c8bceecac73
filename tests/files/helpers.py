import csv
import io
import shlex

import openpyxl

from bertmasker_plugin.files.columns import Options
from bertmasker_plugin.files.review_files import open_reviews
from bertmasker_plugin.files.summary import summarise

NO, MID, YES = "negative", "neutral", "positive"


def csv_lines(rows, **dialect):
    buffer = io.StringIO()
    csv.writer(buffer, **dialect).writerows(rows)
    return buffer.getvalue()


def workbook(sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    return book


def write_files(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content, encoding="utf-8")
    return [folder / name for name in files]


def summary_of(*paths, **options):
    with open_reviews(paths, Options(**options)) as files:
        return summarise(files)


def noted(*paths, **options):
    """The end of each noted place, such as `line 3`, with its reason."""
    notes = summary_of(*paths, **options)["notes"]
    return {place.rpartition(", ")[2]: note["reason"] for note in notes for place in note["first"]}


def pasted(message, option):
    """The words of a message's remedy, as a shell splits them."""
    words = shlex.split(message[message.index(option) :])
    return [part for n, word in enumerate(words) if word == option for part in words[n : n + 2]]
