"""What is a row, and what is left out with a note."""

import pytest

from bertmasker_plugin.errors import InputError
from tests.files.helpers import MID, NO, YES, csv_lines, noted, summary_of, workbook
from tests.helpers import read_reviews

HEADER = ["review", "rating"]
ROWS = [["The lid leaks badly.", 1], ["It boils very fast.", 5], ["Fine for the price.", 3]]
READ = [(ROWS[0][0], NO, "a"), (ROWS[1][0], YES, "a"), (ROWS[2][0], MID, "a")]


@pytest.fixture(params=["csv", "xlsx"])
def save(request, tmp_path):
    def save(rows):
        path = tmp_path / f"a.{request.param}"
        if request.param == "csv":
            path.write_text(csv_lines(rows), encoding="utf-8", newline="")
        else:
            workbook({"Sheet1": rows}).save(path)
        return path

    return save


def lines_noted(path):
    return sorted(int(place.split()[1]) for place in noted(path))


@pytest.mark.parametrize(
    "footer",
    [
        [["Total", 9]],
        [["Grand Total:", 3], ["Average rating", 3]],
        [["Average", 3.25]],
        [[], ["Average", 3]],
        [["Moyenne", "3,0"]],
        [["Avg.", 3], ["Median", 3]],
        [["Kettles Average", "3,3"]],
        [[None, "Mean"]],
        [["Total reviews: 3"]],
        [["Total", "3 reviews"]],
        [["Number of reviews", 3]],
        [["Gesamt", "=SUMME(B2:B4)"]],
        [["(3 rows affected)"], ["Exported on 3 March 2025"]],
    ],
    ids=str,
)
def test_sums_and_remarks_below_the_rows_are_noted(save, footer):
    path = save([HEADER, *ROWS, *footer])
    assert read_reviews(path) == READ
    assert lines_noted(path) == [n for n, row in enumerate(footer, start=5) if row]


@pytest.mark.parametrize(
    "text", ["Average", "Pretty average", "Total rubbish", "Overall good", "Number 1", "Review"]
)
def test_a_short_review_is_no_sum(save, text):
    path = save([HEADER, ROWS[0], [text, 3], *ROWS[1:], [text, 3]])
    assert read_reviews(path) == [READ[0], (text, MID, "a"), *READ[1:], (text, MID, "a")]
    assert lines_noted(path) == ([6] if text == "Average" else [])


def test_a_review_below_a_blank_line_is_no_pivot_table(save):
    rows = [["review", "title"], *[[text, "Kettle"] for text, _ in ROWS]]
    assert len(read_reviews(save([*rows, [], ["It is fine", "Average"], rows[1]]))) == 5


@pytest.mark.parametrize("header", [["Rating", "Count"], ["Row Labels", "Count of review"]])
def test_a_pivot_table_below_the_rows_is_refused(save, header):
    with pytest.raises(InputError, match=r" 6: a second table begins"):
        read_reviews(save([HEADER, *ROWS, [], header, [1, 1], [5, 2]]))


@pytest.mark.parametrize(
    "headers",
    [
        [HEADER, ["What did you think?", "How many stars?"]],
        [HEADER, [None, "-"]],
        [HEADER, ["Tell us more.", "Rate us"], ['{"ImportId":"Q1"}', '{"ImportId":"Q2"}']],
        [["Q1", "Q2"], ["Tell us more", "Rate us"], ['{"ImportId":"Q1"}', '{"ImportId":"Q2"}']],
        [["What did you think?", "Rate us"], ["Open-Ended Response", "Response"]],
    ],
    ids=str,
)
def test_a_surveys_further_headers_are_noted(save, headers):
    path = save([*headers, *ROWS])
    assert read_reviews(path) == READ
    assert set(range(2, len(headers) + 1)) <= set(lines_noted(path))


@pytest.mark.parametrize("header", [[HEADER], []], ids=["header", "no header"])
@pytest.mark.parametrize(
    "titles",
    [
        [["Kettle reviews"]],
        [["Kettle reviews", None], ["Second quarter", None]],
        [["Review export", "March"], []],
        [["Shop:", 2], ["Exported", "2025-03-01"], ["All of our reviews."], []],
    ],
    ids=str,
)
def test_titles_are_noted(save, titles, header):
    path = save([*titles, *header, *ROWS])
    assert read_reviews(path) == READ
    assert lines_noted(path) == [n for n, row in enumerate(titles, start=1) if row]


def test_averages_of_each_domain_are_noted(save):
    rows = [[*row, "pots"] for row in ROWS]
    sums = [["Average rating", 3, "pots"], [None, 3.25, "Tents Average"], ["Average", 3.5, "all"]]
    path = save([[*HEADER, "category"], *rows, ["Average", 3, "pots"], *sums])
    assert (len(read_reviews(path)), lines_noted(path)) == (4, [6, 7, 8])


def test_a_line_may_name_the_separator(tmp_path):
    (tmp_path / "a.csv").write_text("sep=;\n" + csv_lines(ROWS, delimiter=";"), newline="")
    assert read_reviews(tmp_path / "a.csv") == READ
    assert "names the separator" in noted(tmp_path / "a.csv")["line 1"]


def test_a_first_review_with_a_faulty_label_is_no_header(save):
    with pytest.raises(InputError, match="1: 'about 2' stands among the numbers"):
        read_reviews(save([["It sags in the rain.", "about 2"], *ROWS]))


def test_an_unlabelled_first_review_is_no_title(save):
    path = save([["It came on a Tuesday.", None], *ROWS])
    assert read_reviews(path) == [("It came on a Tuesday.", None, "a"), *READ]


@pytest.mark.parametrize("copies", [1, 20, 100])
def test_rows_above_a_late_header_are_read(save, copies):
    assert read_reviews(save([*ROWS * copies, HEADER, *ROWS])) == READ * (copies + 1)


def test_a_header_of_unknown_names_stands_above_dates_too(save):
    rows = [[f"2025-03-0{n} 10:00", row[0]] for n, row in enumerate(ROWS, start=1)]
    path = save([["Sent", "What did you think?"], *rows])
    assert [text for text, _, _ in read_reviews(path)] == [row[0] for row in ROWS]


def test_joined_files_may_order_their_columns_differently(save):
    assert read_reviews(save([HEADER, ROWS[0], HEADER[::-1], *(r[::-1] for r in ROWS[1:])])) == READ
    with pytest.raises(InputError, match=r" 5: a second table begins"):
        read_reviews(save([HEADER, *ROWS, ["category", "comment"], ["tents", "Dry."]]))


@pytest.mark.parametrize(
    ("title", "rows"),
    [
        ("Sheet2", [["Row Labels", "Average of rating"], ["kettles", 3], ["Grand Total", 3]]),
        ("Sheet2", [["Rating", "Meaning"], [1, "We would never buy it again"], [5, "Superb"]]),
        ("Sheet2", [["Very poor", 1], ["Poor", 2], ["Fair", 3]]),
        ("Legend", [["Stars", "Text"], [1, "Very poor"], [5, "Superb"]]),
        ("Sheet2", [["product", "Mean"], ["kettles", 7.5], ["tents", 12]]),
        ("Sheet2", [["These are the reviews that we got in March."]]),
    ],
    ids=str,
)
@pytest.mark.parametrize("order", [1, -1])
def test_a_sheet_about_the_reviews_is_skipped(tmp_path, title, rows, order):
    workbook(dict([("March", [HEADER, *ROWS]), (title, rows)][::order])).save(tmp_path / "a.xlsx")
    assert read_reviews(tmp_path / "a.xlsx") == READ
    assert "skipped" in noted(tmp_path / "a.xlsx")[f"sheet {title}"]


def test_a_hidden_sheet_is_skipped(tmp_path):
    book = workbook({"New": [HEADER, *ROWS], "Old": [HEADER, *ROWS]})
    book["Old"].sheet_state = "hidden"
    book.save(tmp_path / "a.xlsx")
    assert read_reviews(tmp_path / "a.xlsx") == READ
    assert "hidden" in noted(tmp_path / "a.xlsx")["sheet Old"]


@pytest.mark.parametrize(
    ("titles", "domains"),
    [
        (["Sheet1", "Sheet2"], {"a": 3}),
        (["March", "March (2)"], {"a": 3}),
        (["train", "test"], {"a": 3}),
        (["Pots", "Tents"], {"Pots": 1, "Tents": 2}),
    ],
)
def test_a_sheet_may_continue_another(tmp_path, titles, domains):
    workbook({titles[0]: [HEADER, ROWS[0]], titles[1]: ROWS[1:]}).save(tmp_path / "a.xlsx")
    found = summary_of(tmp_path / "a.xlsx", text_columns=["review"])
    assert (found["labels"], found["domains"]) == ({NO: 1, YES: 1, MID: 1}, domains)


def test_a_merged_cell_stands_in_each_of_its_rows(tmp_path):
    rows = [["All reviews"], [*HEADER, "category"], [*ROWS[0], "pots"], *ROWS[1:]]
    book = workbook({"a": rows})
    book.active.merge_cells("A1:C1")
    book.active.merge_cells("C3:C4")
    book.save(tmp_path / "a.xlsx")
    assert [row[2] for row in read_reviews(tmp_path / "a.xlsx")] == ["pots", "pots", None]


def test_a_heading_merged_across_the_columns_is_no_review(tmp_path):
    rows = [[text, None, stars] for text, stars in [HEADER, ["Pots", None], *ROWS, ["Meh", None]]]
    book = workbook({"a": rows})
    for area in ("A2:C2", "A3:B3", "A6:B6"):
        book.active.merge_cells(area)
    book.save(tmp_path / "a.xlsx")
    assert read_reviews(tmp_path / "a.xlsx") == [*READ, ("Meh", None, "a")]
    assert "heading" in noted(tmp_path / "a.xlsx")["row 2"]


def test_formatted_empty_cells_are_no_columns_and_no_rows(tmp_path):
    book = workbook({"a": [HEADER, *ROWS]})
    for name in ("XFD2", "A1048576"):
        book.active[name].number_format = "0.0"
    book.save(tmp_path / "a.xlsx")
    assert read_reviews(tmp_path / "a.xlsx") == READ
    book.active["XFD2"] = "stray"
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(InputError, match="row 2: over 2,000 columns"):
        read_reviews(tmp_path / "a.xlsx")


@pytest.mark.parametrize("text", ["total", "Totale", "Sum", "Average rating"])
def test_a_review_with_a_date_is_no_total_whatever_it_says(save, text):
    rows = [[n, *row, f"2025-03-0{n}"] for n, row in enumerate([*ROWS, [text, 5]], start=1)]
    path = save([["id", *HEADER, "date"], *rows, [None, "Total", 14, None]])
    assert read_reviews(path) == [*READ, (text, YES, "a")]


def test_a_review_that_says_total_among_the_rows_is_read_and_noted(save):
    path = save([HEADER, ROWS[0], ["total", 5], *ROWS[1:]])
    assert read_reviews(path) == [READ[0], ("total", YES, "a"), *READ[1:]]
    assert lines_noted(path) == [3]


@pytest.mark.parametrize(
    ("header", "classes"),
    [
        (["omdöme", "betyg"], ["negativt", "positivt"]),
        (["yorum", "durum"], ["olumsuz", "olumlu"]),
        (["Wat vond u ervan?", "soort"], ["pan", "tent"]),
        (["tekst van de klant", "oordeel"], ["goed", "slecht"]),
        (["tekst"], []),
    ],
)
def test_a_header_in_any_language_is_told_by_its_shape(save, header, classes):
    rows = [[text, *classes[n % 2 :][:1]] for n, (text, _) in enumerate(ROWS * 2)]
    summary = summary_of(save([header, *rows]))
    assert (summary["rows"], summary["domains"]) == (6, {"a": 6})
    assert summary_of(save(rows))["rows"] == 6


def test_a_sum_is_told_by_its_size_and_a_review_not_by_an_empty_cell(save):
    rows = [*([*row, "pots"] for row in ROWS), ["Not bad overall", 4], ["Overall score 9/10", 5]]
    path = save([[*HEADER, "category"], *rows, ["Total", 18, "pots"]])
    assert summary_of(path)["rows"] == 5


def test_a_short_first_review_is_no_header(save):
    rows = [[text, "pots"] for text in ("Superb", *(text for text, _ in ROWS))]
    assert len(read_reviews(save(rows))) == 4
