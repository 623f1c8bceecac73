"""A clean table, saved in any of the ways that people save one, reads the same or is refused."""

import json

from hypothesis import given, settings
from hypothesis import strategies as st

from bertmasker_plugin.errors import InputError
from tests.files.helpers import MID, NO, YES, csv_lines, workbook, write_files
from tests.helpers import read_reviews

TEXTS = [
    "The lid leaks, and the handle gets hot.",
    'A "small" tent; it sags in the rain.',
    "Total rubbish from start to end!",
    "Average at best, and noisy too.",
    "2 poles snapped on night 1.",
    "Works well | would buy it again.",
    "Très bien, the café liked it.",
]
SPELLINGS = [
    lambda n: n,
    lambda n: f"{n},0",
    lambda n: f"{n} of 5 stars",
    lambda n: f"{2 * n}/10" if n != 2 else "3/10",
    lambda n: "\u2b50\ufe0f" * n,
    lambda n: "\u2605" * n + "\u2606" * (5 - n),
    lambda n: ["NEG", "negative", "Neutral", "pos", "Positive"][n - 1],
]
CLASSES = [NO, NO, MID, YES, YES]
REVIEWS = st.lists(
    st.tuples(st.sampled_from(TEXTS), st.integers(1, 5), st.sampled_from(["pots", "tents"])),
    min_size=2,
    max_size=6,
).map(lambda rows: [*rows, (TEXTS[0], 5, "pots"), (TEXTS[1], 1, "pots")])


@st.composite
def grids(draw, reviews):
    spell, order = draw(st.sampled_from(SPELLINGS)), draw(st.permutations(range(3)))
    rows = [[text, spell(stars), domain] for text, stars, domain in reviews]
    header = [["Review", "Rating", "Category"]]
    questions = [["What did you think?", "How many stars?", "What did you buy?"]]
    at = draw(st.integers(1, len(rows)))
    body = draw(
        st.sampled_from(
            [
                rows,
                header + rows,
                header + questions + rows,
                rows[:at] + header + rows[at:],
                header + rows[:at] + header + rows[at:],
            ]
        )
    )
    below = draw(st.sampled_from([[], [["Total", 17, None]], [[None] * 3, ["Average", 3.2, None]]]))
    above = draw(st.sampled_from([[], [["Reviews of March"]], [["Export", "March"], []]]))
    return above + [[row[n] for n in order] for row in body + below]


def save(draw, folder, reviews):
    """The path, and the reviews in the order in which it holds them."""
    form = draw(st.sampled_from(["csv", "csv", "csv", "xlsx", "json", "folders"]))
    if form == "csv":
        separator = draw(st.sampled_from(",;\t|"))
        hint = draw(st.sampled_from(["", f"sep={separator}\r\n"]))
        text = hint + csv_lines(draw(grids(reviews)), delimiter=separator)
        encoding = draw(st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]))
        (folder / "a").write_bytes(text.encode(encoding))
    elif form == "xlsx":
        pivot = [["Row Labels", "Count of Review"], ["pots", 3]]
        aside = draw(st.sampled_from([{}, {"Sheet2": pivot}]))
        workbook({"Sheet1": draw(grids(reviews))} | aside).save(folder / "a")
    elif form == "json":
        spell = draw(st.sampled_from([*SPELLINGS, lambda n: [CLASSES[n - 1]]]))
        rows = [{"text": text, "rating": spell(n), "domain": name} for text, n, name in reviews]
        (folder / "a").write_text(json.dumps(draw(st.sampled_from([rows, {"reviews": rows}]))))
    else:
        files = {f"{d}/{CLASSES[n - 1]}/{i}.txt": text for i, (text, n, d) in enumerate(reviews)}
        write_files(folder / "a", files)
    return folder / "a"


def test_a_clean_table_reads_the_same_or_is_refused(tmp_path_factory):
    refused = []

    @settings(max_examples=150)
    @given(REVIEWS, st.data())
    def check(reviews, data):
        path = save(data.draw, tmp_path_factory.mktemp("saved"), reviews)
        try:
            found = read_reviews(path)
        except InputError as error:
            assert str(path) in str(error)
            refused.append(str(error))
        else:
            assert sorted(found) == sorted((t, CLASSES[n - 1], d) for t, n, d in reviews)

    check()
    assert len(refused) <= 10, refused
