import pytest

from bertmasker_plugin.errors import InputError
from bertmasker_plugin.files.columns import Options
from bertmasker_plugin.files.review_files import open_reviews
from tests.files.helpers import MID, NO, YES, write_files
from tests.helpers import read_reviews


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
        ("label", "+|-|\u2212|0|", [YES, NO, NO, MID, None]),
        ("stars", "5|-|1", [YES, None, NO]),
        ("label", "4 of 5 stars|Rated 1 out of 5|Three Stars|2 von 5 Sternen", [YES, NO, MID, NO]),
        (
            "label",
            "\u2b50\ufe0f|\U0001f31f\U0001f31f\U0001f31f|\u2605\u2605\u2605\u2605½",
            [NO, MID, YES],
        ),
        ("label", "4/10|7 out of 10|5/10|90%", [NO, YES, MID, YES]),
        ("rating", '4 of 5 bubbles|="1"', [YES, NO]),
        ("starRating", "FIVE|ONE|N/A", [YES, NO, None]),
        ("rating", "5 - Very good|1 (poor)|Fair (3)|4 gwiazdki", [YES, NO, MID, YES]),
        ("label", "\U0001f44d\U0001f3fd|\U0001f44e", [YES, NO]),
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
        ("04-May 01-May", "line 2: '04-may' is a date"),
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
    lines = ["first,later,stars,shop", "Light to carry,Pegs bend badly,4,North"]
    with pytest.raises(InputError, match=r"'first', 'later'\. Choose with --text-column"):
        read(*lines)
    found = read(*lines, text_columns=["First", "2"], label_column="none", domain_column="shop")
    assert found == [("Light to carry\nPegs bend badly", None, "North")]
    with pytest.raises(InputError, match=r"no column 'body'\. Choose from 'first', 'later'"):
        read(*lines, text_columns=["body"])


@pytest.mark.parametrize(
    ("scale", "values", "labels"),
    [
        ("0-10", "9.6|3|4|6|7|3 stars|1/5", [YES, NO, MID, MID, YES, NO, NO]),
        ("1-10", "4|5|7", [NO, MID, YES]),
        ("-2-2", "-1|0|1", [NO, MID, YES]),
        ("0 to 100", "20|50|85", [NO, MID, YES]),
        ("6-1", "1|6", [YES, NO]),
    ],
)
def test_ratings_on_another_scale(read, scale, values, labels):
    lines = ["text;score", *(f"It leaks;{value}" for value in values.split("|"))]
    assert [label for _, label, _ in read(*lines, label_scale=scale)] == labels


def test_a_scale_holds_every_rating_but_no_plain_binary_label(read):
    with pytest.raises(InputError, match="line 3: the label 11 is not on the scale 0-10"):
        read("text,score", "Dry,1", "Wet,11", label_scale="0-10")
    with pytest.raises(InputError, match="'ten' is no scale"):
        read("text", "Dry", label_scale="ten")
    assert [row[1] for row in read("text,label", "Dry,1", "Wet,0", label_scale="0-10")] == [YES, NO]
    ratings = (f"It leaks,{n / 10}" for n in range(101))
    assert len(read("text,rating", *ratings, label_scale="0-10")) == 101


def test_a_label_map_reaches_signs_words_for_nothing_and_stars(read):
    lines = ["text,label", "Wet,-", "So so,none", "Fine,3 stars"]
    found = read(*lines, label_map={"-": "negative", "none": "neutral", "3": "positive"})
    assert [label for _, label, _ in found] == [NO, MID, YES]


def test_a_nearly_empty_column_does_not_tie_with_a_full_one(read):
    rows = ["It leaks a lot,Sent to the depot,neg,pos", *["It leaks a lot,,neg,"] * 9]
    found = read("said,remark,verdict,gold", *rows)
    assert set(found) == {("It leaks a lot", NO, "tents")}


@pytest.mark.parametrize(
    "time",
    ["Mon Apr 06 22:19:4{} PDT 2009", "March {}, 2025 at 10:15 AM", "{} weeks ago", "{}. Mai 2024"],
)
def test_a_timestamp_is_no_text(read, time):
    rows = [f"{n % 2};146781036{n};{time.format(n)};It leaks {n} times" for n in (2, 3)]
    assert [text for text, _, _ in read(*rows)] == ["It leaks 2 times", "It leaks 3 times"]


def test_a_models_column_is_no_label(read):
    assert read("text,predicted sentiment", "It leaks,positive")[0][1] is None


def test_a_product_is_the_domain_only_if_there_are_few(read):
    few = read("Product name,text", *(f"Pot {n % 2},It leaks" for n in range(4)))
    many = read("Product name,text", *(f"Pot {n // 5},It leaks" for n in range(300)))
    assert ({row[2] for row in few}, {row[2] for row in many}) == ({"Pot 0", "Pot 1"}, {"tents"})


def test_long_ids_stay_apart(read):
    rows = [
        f'{{"text": "It leaks", "category": {n}}}' for n in (1234567.0, 1234568.0, 1234567, 1.5)
    ]
    assert [row[2] for row in read(*rows)] == ["1234567", "1234568", "1234567", "1.5"]


TEXTS = ["The lid leaks badly.", "It boils very fast.", "Fine for the price.", "I love this pot."]
STARS = [1, 5, 3, 5]
READ = [(text, label, "tents") for text, label in zip(TEXTS, [NO, YES, MID, YES], strict=True)]


def lines(header, form):
    rows = enumerate(zip(TEXTS, STARS, strict=True), start=1)
    return [header, *(form.format(n=n, text=text, stars=stars) for n, (text, stars) in rows)]


@pytest.mark.parametrize(
    ("header", "form"),
    [
        ("lp;opinia;ocena", "{n};{text};{stars}"),
        ("yorum;puan;adet;kod", "{text};{stars};1;A{n}"),
        ("Rating;Note", "{stars};{text}"),
        ("Sentiment;Score", "{text};{stars}"),
        ("Review;Comment;Ref", "{stars};{text};A{n}"),
        ("stars;comment;reply.text", "{stars};{text};Thank you for telling us about it."),
        ("stars;omdöme;Owner answer", "{stars};{text};Thank you for telling us about it."),
        ("id;fields", "{n};{{'rating': {stars}, 'ok': True, 'body': '{text}'}}"),
        ("id;fields", '{n};{{"rating": {stars}, "ok": null, "body": "{text}"}}'),
    ],
)
def test_content_outweighs_an_unknown_or_misleading_name(read, header, form):
    assert read(*lines(header, form)) == READ


def test_an_answer_to_a_question_is_no_reply(read):
    with pytest.raises(InputError, match="'question', 'answer'"):
        read(*lines("question;answer", "How did you like it?;{text}"))


@pytest.mark.parametrize(
    ("name", "values"), [("helpful", STARS), ("Menge", [1, 1, 2, 4]), ("nr", [1, 2, 3, 4])]
)
def test_counts_are_no_stars(read, name, values):
    rows = (f"{text};{n};A" for text, n in zip(TEXTS, values, strict=True))
    assert {label for _, label, _ in read(f"text;{name};code", *rows)} == {None}


def test_a_record_that_cannot_be_unpacked_is_refused(read):
    with pytest.raises(InputError, match="'fields' holds printed records"):
        read(*lines("id;fields", "{n};{{'at': datetime(2025, 1, 1), 'body': '{text}'}}"))


@pytest.mark.parametrize("form", ["{}#price", "price|{}", "{}, price", "Price: {}", "{} (price)"])
def test_a_sentiment_is_unpacked_from_its_topic(read, form):
    rows = read("text;label", f"Dry;{form.format('Positive')}", f"Wet;{form.format('neg')}")
    assert [label for _, label, _ in rows] == [YES, NO]


@pytest.mark.parametrize("label", ["positive#negative", "5#price", "good|cheap"])
def test_a_packed_label_without_one_sentiment_is_refused(read, label):
    with pytest.raises(InputError, match=r"line 2: the label .* holds several"):
        read("text;label", f"Dry;{label}")


@pytest.mark.parametrize(
    "header",
    [
        *("Cons;Pros", "Nachteile;Vorteile", "review_negative;review_positive"),
        *("What did you dislike?;What did you like best?", "Negative;Positive"),
    ],
)
def test_likes_and_dislikes_are_halves_of_one_review(tmp_path, header):
    liked = "It is light to carry and quick to pitch"
    rows = [f"{header};stars", f"Nothing;{liked};5", "Pegs bend;;1", f";{liked};4"]
    with open_reviews(write_files(tmp_path, {"a": "\n".join(rows)}), Options()) as files:
        reviews = [row.review for row in files.rows()]
    assert reviews[0].text == f"{liked}\nNothing"
    assert [{side: r.text[start:end] for side, start, end in r.halves} for r in reviews] == [
        {"liked": liked, "disliked": "Nothing"},
        {"disliked": "Pegs bend"},
        {"liked": liked},
    ]


@pytest.mark.parametrize(("values", "scale"), [("1 4 10", "1-10"), ("0 4 10", "0-10")])
def test_the_suggested_scale_starts_where_the_ratings_do(read, values, scale):
    with pytest.raises(InputError, match=f"--label-scale {scale}"):
        read("text,rating", *(f"It leaks,{value}" for value in values.split()))
