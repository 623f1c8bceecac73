from datetime import date, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl import Workbook

from bertmasker_plugin.errors import InputError
from bertmasker_plugin.files.columns import Options
from bertmasker_plugin.files.days import ORDERS, day_of
from bertmasker_plugin.files.merging import each_review_once
from bertmasker_plugin.files.review_files import open_reviews
from tests.helpers import write_rows

DAYS = [date(2025, 3, 4), date(2025, 3, 28), date(2024, 12, 1)]


def read(path, **options):
    with open_reviews([path], Options(**{"date_column": None} | options)) as files:
        return [row.review.date for row in files.rows()], " ".join(files.notes.as_lines())


def written(folder, cells, column="date", **more):
    rows = [{"text": "It leaks badly", column: cell} | more for cell in cells]
    return write_rows(folder / "reviews.jsonl", rows)


@pytest.mark.parametrize(
    "form",
    [
        *("%Y-%m-%d", "%Y/%m/%d", "%Y-%m-%dT23:59:00Z", "%Y-%m-%d 11:35:52 -0800", "%Y%m%d"),
        *("%d/%m/%Y", "%m/%d/%Y", "%m/%d/%y 9:05 PM", "%d.%m.%Y", "%d-%m-%Y", "%m %d, %Y"),
        *("%d %B %Y", "%b %d, %Y", "%d-%b-%y", "%a %b %d 11:35:52 +0000 %Y", "%A, %B %d, %Y"),
        "Reviewed in the United States on %B %d, %Y",
    ],
)
def test_any_spelling_gives_the_same_days(tmp_path, form):
    assert read(written(tmp_path, [day.strftime(form) for day in DAYS])) == (DAYS, "")


@pytest.mark.parametrize(
    "cell",
    [45720, 45720.5, 1741089600, "1741089600000", "4. März 2025", "4 de marzo de 2025", "4.3.25"],
)
def test_numbers_and_other_languages(tmp_path, cell):
    assert read(written(tmp_path, [cell], "Review Date")) == (DAYS[:1], "")


def test_a_spreadsheets_own_dates_under_any_name(tmp_path):
    book = Workbook()
    for row in (["text", "when"], ["It leaks badly", datetime(2025, 3, 4, 10)]):
        book.active.append(row)
    book.save(tmp_path / "reviews.xlsx")
    assert read(tmp_path / "reviews.xlsx") == (DAYS[:1], "")


@pytest.mark.parametrize("cells", [["03/04/2025", "01/02/2025"], ["13/04/2025", "04/13/2025"]])
def test_a_doubtful_order_is_named_and_never_guessed(tmp_path, cells):
    days, notes = read(path := written(tmp_path, cells))
    assert days == [None, None]
    assert "day and month cannot be told apart" in notes and "--date-order mdy" in notes
    with pytest.raises(InputError, match=r"reviews\.jsonl.*cannot be told apart"):
        read(path, date_column="date")
    assert read(path, date_order="dmy")[0][0] == date(2025, 4, int(cells[0][:2]))


def test_an_unreadable_date_is_noted_and_its_row_stays(tmp_path):
    days, notes = read(written(tmp_path, ["2025-03-04"] * 4 + ["last week", "March 4", None]))
    assert days == DAYS[:1] * 4 + [None] * 3
    assert notes.startswith("3 × row without a readable date") and "line 5" in notes


def test_another_date_is_taken_only_when_it_is_named(tmp_path):
    path = written(tmp_path, ["2025-03-04"], "purchase date")
    days, notes = read(path)
    assert days == [None] and "--date-column one of 'purchase date'" in notes
    assert read(path, date_column="Purchase_Date")[0] == DAYS[:1]
    with pytest.raises(InputError, match="no column 'posted'"):
        read(path, date_column="posted")


@given(st.text("0123456789 /.-:TZ+Marh,", max_size=30) | st.floats() | st.integers() | st.text())
def test_no_cell_is_an_error(cell):
    assert all(day_of(cell, order) is None or day_of(cell, order).year > 1969 for order in ORDERS)


def test_a_sheet_of_labels_counts_no_review_twice(tmp_path):
    rows = [{"text": text, "domain": "pans", "date": "2025-03-04"} for text in ("Bad", "Bad", "Ok")]
    labels = [{"text": text, "domain": "pans", "label": "negative"} for text in ("Bad", "New")]
    paths = [write_rows(tmp_path / "a.jsonl", rows), write_rows(tmp_path / "b.jsonl", labels)]
    with open_reviews(paths, Options(date_column=None)) as files:
        assert [(own.text, own.label, own.date) for own in each_review_once(files)] == [
            ("Bad", "negative", DAYS[0]),
            ("Bad", None, DAYS[0]),
            ("Ok", None, DAYS[0]),
            ("New", "negative", None),
        ]


@pytest.mark.parametrize(
    "cell",
    [
        *("09 out. 2025", "9 de outubro de 2025", "9 października 2025", "9 Ekim 2025 14:05"),
        *("9 октября 2025 г.", "9. lokakuuta 2025", "2025. október 9.", "2025年10月9日"),
        *(
            "9 thg 10, 2025",
            "mar 9 ott 2025",
            "9 d’octubre de 2025",
            "October 9th, 2025 at 1:05 PM",
        ),
        "Avaliado no Brasil em 9 de outubro de 2025",
    ],
)
def test_the_worlds_months_under_any_name(tmp_path, cell):
    assert read(written(tmp_path, [cell], "x")) == ([date(2025, 10, 9)], "")


@pytest.mark.parametrize("cell", ["09 xyzzy 2025", "Q3 2025", "week 9 2025", "9 listopada 2025"])
def test_a_month_that_is_not_understood_is_never_guessed(tmp_path, cell):
    days, notes = read(written(tmp_path, [cell]))
    assert days == [None] and "cannot be read" in notes


@pytest.mark.parametrize(("other", "month"), [("3 stycznia 2025", 11), ("3 siječnja 2025", 10)])
def test_a_columns_other_months_show_its_language(tmp_path, other, month):
    days, _ = read(written(tmp_path, ["9 listopada 2025", other]))
    assert days == [date(2025, month, 9), date(2025, 1, 3)]


@pytest.mark.parametrize("column", ["date", "review_creation_date", "createTime"])
@pytest.mark.parametrize(
    "other", ["reply.date", "review_answer_time", "Antwortdatum", "updateTime"]
)
def test_the_reviews_date_wins_over_a_later_one(tmp_path, column, other):
    row = {"text": "It leaks", other: "2025-03-28", column: "2025-03-04"}
    assert read(write_rows(tmp_path / "a", [row])) == (DAYS[:1], "")
