import pytest

from bertmasker_plugin.errors import InputError
from tests.helpers import read_reviews

NO, MID, YES = "negative", "neutral", "positive"


@pytest.fixture
def read(tmp_path):
    def read(*lines, **options):
        (tmp_path / "tents.csv").write_text("\n".join(lines), encoding="utf-8")
        return read_reviews(tmp_path / "tents.csv", **options)

    return read


@pytest.mark.parametrize(
    ("column", "values", "labels"),
    [
        ("label", "0|1|1.0|1e+00|", [NO, YES, YES, YES, None]),
        ("label", "-1|+1|0|\u22121", [NO, YES, MID, NO]),
        ("score", "4|4.0|4,0|3|2|1|3.5", [YES, YES, YES, MID, NO, NO, MID]),
        ("stars", "1|2", [NO, NO]),
        ("stars", "1|1", [NO, NO]),
        ("rating", "1 star|4/5|2.0 out of 5 stars|\u2605\u2605\u2605\u2606", [NO, YES, NO, MID]),
        ("sentiment", " POS |Negative.|Neutral|Mixed|N/A", [YES, NO, MID, "mixed", None]),
        ("voted_up", "True|FALSE", [YES, NO]),
    ],
)
def test_labels(read, column, values, labels):
    rows = read(f"text;{column}", *(f"It leaks;{value}" for value in values.split("|")))
    assert [label for _, label, _ in rows] == labels


@pytest.mark.parametrize(
    ("values", "problem"),
    [
        ("1 2", "line 3: what the label 2 means is unclear"),
        ("0 1 2", "line 2: what the label 0 means is unclear"),
        ("1 5 10", "line 4: what the label 10 means is unclear"),
        ("1 5 five", "line 4: 'five' stands among the numbers"),
    ],
)
def test_labels_that_could_mean_two_things_are_refused(read, values, problem):
    with pytest.raises(InputError, match=f"tents.csv, {problem}.*--label-map"):
        read("text,label", *(f"It leaks,{value}" for value in values.split()))


def test_a_label_map_and_dropping_neutral(read):
    lines = ["text,stars", *(f"Row {n},{n}" for n in (0, 1, 3, 4))]
    found = read(*lines, label_map={"0": "", "4": "Mixed"}, drop_neutral=True)
    assert [row[:2] for row in found] == [("Row 0", None), ("Row 1", NO), ("Row 4", "mixed")]
    assert read("text,label", "Dry,0", "Wet,1", "Odd,9", label_map={"9": ""})[0][1] == NO
    with pytest.raises(InputError, match="Use a word"):
        read(*lines, label_map={"0": "1"})


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("summary,reviewText,overall", "Two stars,It leaks at the seams,2"),
        ("rating,variation,verified_reviews,feedback", "2,Grey Fabric,It leaks at the seams,0"),
        (
            "userName,content,score,thumbsUpCount,replyContent",
            "A B,It leaks at the seams,1,4,So sorry",
        ),
        (",Review Text,Rating,Class Name", "0,It leaks at the seams,1,Tops"),
        ("What did you think?,Would buy again", "It leaks at the seams,0"),
        ("text,stars,sentiment", "It leaks at the seams,5,negative"),
        ("reviews.title,reviews.text,reviews.rating", "Bad one,It leaks at the seams,1"),
    ],
)
def test_columns_are_found_by_name_and_content(read, header, row):
    other = row.replace(",1", ",5")
    assert read(header, row, other)[0] == ("It leaks at the seams", NO, "tents")


def test_a_domain_keeps_its_first_spelling(read):
    rows = read("text,domain", *(f"It leaks,{d}" for d in ("Café", "CAFE\u0301", "ｃafé.")))
    assert {domain for _, _, domain in rows} == {"Café"}


def test_a_small_number_under_an_unknown_name_is_no_label(read):
    assert read("text,votes,size", "It leaks,1,XL")[0][1] is None


def test_ambiguity_names_the_candidates_and_options_settle_it(read):
    lines = ["pros,cons,stars,shop", "Light to carry,Pegs bend badly,4,North"]
    with pytest.raises(InputError, match=r"'pros', 'cons'\. Choose with --text-column"):
        read(*lines)
    found = read(*lines, text_columns=["Pros", "2"], label_column="none", domain_column="shop")
    assert found == [("Light to carry\nPegs bend badly", None, "North")]
    with pytest.raises(InputError, match=r"no column 'body'\. Choose from 'pros', 'cons'"):
        read(*lines, text_columns=["body"])
