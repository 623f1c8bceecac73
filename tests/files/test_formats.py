"""One small table, saved in every way that users save it."""

import csv
import gzip
import io
import json
import tracemalloc
import zipfile

import openpyxl
import pyarrow
import pyarrow.parquet
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bertmasker_plugin.errors import InputError
from bertmasker_plugin.files.formats.json_rows import json_rows
from bertmasker_plugin.files.table import Notes, Source
from bertmasker_plugin.files.text_file import TextFile
from bertmasker_plugin.text import limits
from tests.files.helpers import summary_of
from tests.helpers import read_reviews

HEADER = ["Product line", "reviewText", "overall"]
ROWS = [
    ["Tents", 'Dry; but a "light" tent, it is not', 2],
    ["Café gear", "Perfect crème\nand it\u2019s quiet", 5],
    ["tents ", "NA", 3],
    ["Tents", "Came on a Tuesday | a day late", None],
]
OBJECTS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]
EXPECTED = [
    (ROWS[0][1], "negative", "Tents"),
    (ROWS[1][1], "positive", "Café gear"),
    ("NA", "neutral", "Tents"),
    (ROWS[3][1], None, "Tents"),
]


def delimited(rows=(HEADER, *ROWS), **dialect):
    buffer = io.StringIO()
    csv.writer(buffer, **dialect).writerows(rows)
    return buffer.getvalue()


def zipped(**members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def xlsx(**sheets):
    book, buffer = openpyxl.Workbook(), io.BytesIO()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(buffer)
    return buffer.getvalue()


def parquet():
    buffer = io.BytesIO()
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(OBJECTS), buffer)
    return buffer.getvalue()


def blitzer():
    names = ("product_type", "review_text", "rating")
    fields = (zip(names, row, strict=True) for row in ROWS)
    bodies = ("".join(f"<{k}>\n{v or ''}\n</{k}>\n" for k, v in row) for row in fields)
    return "".join(f"<review>\n{body}</review>\n" for body in bodies)


FILES = {
    **{f"separator {s!r}": delimited(delimiter=s).encode() for s in ",;\t|"},
    **{e: delimited().encode(e) for e in ("utf-8-sig", "utf-16", "utf-16-be", "utf-32", "cp1252")},
    "all quoted": delimited(quoting=csv.QUOTE_ALL).encode(),
    "backslashes": delimited(quoting=csv.QUOTE_ALL, doublequote=False, escapechar="\\").encode(),
    "old Mac": delimited(lineterminator="\r", quoting=csv.QUOTE_ALL).encode(),
    "titles": ("sep=;\nReviews, March\n\n" + delimited(delimiter=";") + ";;\n").encode(),
    "joined": (delimited([HEADER, *ROWS[:2]]) + "\ufeff" + delimited([HEADER, *ROWS[2:]])).encode(),
    "JSON Lines": "\n\n".join(map(json.dumps, OBJECTS)).encode(),
    "JSON array": json.dumps(OBJECTS, indent=2).encode("utf-16"),
    "JSON wrapped": json.dumps({"page": 1, "data": {"reviews": OBJECTS}}).encode(),
    "JSON nested": json.dumps([{"id": 1, "review": row} for row in OBJECTS]).encode(),
    "JSON by column": json.dumps(
        {name: {n: row[name] for n, row in enumerate(OBJECTS)} for name in HEADER}
    ).encode(),
    "xlsx": xlsx(Cover=[["Exported for the March meeting"]], Data=[["Reviews"], [], HEADER, *ROWS]),
    "Parquet": parquet(),
    ".review": blitzer().encode(),
    ".review in a root": f"<data>\n{blitzer()}</data>".encode(),
    "gzip": gzip.compress(delimited().encode()),
    "zip": zipped(**{"../a.csv.x": "", "a.gz": gzip.compress(parquet()), "README": "Hello"}),
}


@pytest.mark.parametrize("form", FILES)
def test_every_form_gives_the_same_rows(form, tmp_path):
    (tmp_path / "export.dat").write_bytes(FILES[form])
    assert read_reviews(tmp_path / "export.dat") == EXPECTED


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1251", "Очень хороший чайник, вода закипает быстро и без шума"),
        ("cp1250", "Świetny czajnik, szybko gotuje wodę i ładnie wygląda, żałuję zwłoki"),
        ("cp1252", "La tienda es pequeña, pero la montó un niño"),
        ("koi8-r", "Очень хороший чайник, вода закипает быстро и без шума"),
        ("euc-jp", "とても良いケトルです。お湯がすぐに沸きますし、音も静かです。"),
        ("cp932", "とても良いケトルです。お湯がすぐに沸きますし、音も静かです。"),
        ("cp1252", "Très bonne bouilloire, livrée à temps \u2013 ça coûte 20 €"),
    ],
)
def test_code_pages(encoding, text, tmp_path):
    (tmp_path / "a.csv").write_bytes(
        delimited([["text", "stars"]] + [[text, 5]] * 5).encode(encoding)
    )
    assert read_reviews(tmp_path / "a.csv")[0][0] == text


def test_a_guessed_encoding_shows_a_word_and_can_be_overridden(tmp_path):
    (tmp_path / "a.csv").write_bytes("text\nIt leaks\nniño\n".encode("cp1252"))
    (note,) = summary_of(tmp_path / "a.csv")["notes"]
    assert "--encoding" in note["reason"]
    assert note["first"][0].endswith(f"line 3, which reads {read_reviews(tmp_path)[1][0]!r}")
    assert read_reviews(tmp_path / "a.csv", encoding="cp1252")[1][0] == "niño"


@pytest.mark.parametrize(("encoding", "fault"), [("utf-8", b"\xff"), ("utf-16", b"\x00\xdc")])
def test_what_cannot_be_decoded_is_refused_with_its_line(encoding, fault, tmp_path):
    (tmp_path / "a").write_bytes("text\nIt leaks\nIt is ".encode(encoding) + fault)
    with pytest.raises(InputError, match=f"a, line 3: not valid {encoding}"):
        read_reviews(tmp_path / "a", encoding=encoding)


def test_a_file_may_be_ascii_for_longer_than_the_sample(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "ENCODING_SAMPLE_BYTES", 100)
    (tmp_path / "a").write_bytes(("It leaks\n" * 20 + "café").encode())
    assert read_reviews(tmp_path / "a")[-1][0] == "café"


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(("separator", "title"), [("\t", []), ("\t", ["Films"]), (";", [])])
def test_stray_quotes_join_no_lines_of_text_and_label(order, separator, title, tmp_path):
    texts = ['" A slow start', "I waited\x85 and waited, then left", 'Even the credits dragged "']
    lines = title + [separator.join([text, str(n % 2)][::order]) for n, text in enumerate(texts)]
    (tmp_path / "films.txt").write_text("\n".join(lines), encoding="utf-8")
    labels = ["negative", "positive", "negative"]
    assert read_reviews(tmp_path / "films.txt") == [
        (text, label, "films") for text, label in zip(texts, labels, strict=True)
    ]


def test_plain_lines_keep_their_commas(tmp_path):
    texts = ["Light, and quick to pitch", "Roomy, if damp", "Cheap, but it leaks"]
    (tmp_path / "tents.txt").write_text("\n".join(texts))
    assert read_reviews(tmp_path / "tents.txt") == [(text, None, "tents") for text in texts]


def test_markup_in_a_review_file_is_text_and_its_folder_is_the_domain(tmp_path):
    text = "Tom & Jerry <3\n</review>\n<b>fun"
    (tmp_path / "dvd").mkdir()
    path = tmp_path / "dvd/positive.review"
    path.write_text(
        f"<review>\n<rating>5.0</rating>\n<review_text>\n{text}\n</review_text>\n</review>"
    )
    assert read_reviews(tmp_path) == read_reviews(path) == [(text, "positive", "dvd")]


def test_each_sheet_of_reviews_is_a_domain(tmp_path):
    rows = [["Review", "Stars"], ["It leaks", 1]]
    (tmp_path / "a.xlsx").write_bytes(xlsx(Tents=rows, Kettles=rows))
    assert [domain for _, _, domain in read_reviews(tmp_path / "a.xlsx")] == ["Tents", "Kettles"]


def test_a_value_may_straddle_the_blocks_of_a_long_json_file(tmp_path):
    rows = [{"text": "é\\" * (n % 50) + "x" * 70_000 * (n == 9), "n": 1e-7} for n in range(5000)]
    (tmp_path / "a.json").write_text(json.dumps(rows))
    assert [text for text, _, _ in read_reviews(tmp_path / "a.json")] == [r["text"] for r in rows]


@pytest.mark.parametrize(
    ("content", "problem"),
    [
        (b'text,stars\nFine,5\n"Never closed,1\nFine,5\n', "a, line 3: the quoting is broken"),
        (b"text,stars\nFine,5\nDry, but heavy,4\n", "a, line 3: 3 cells, where the table has 2"),
        (b'{"text": "a"}\n\n{"text": "b"\n{"text": "c"}', "a, line 3: not valid JSON"),
        (b'[{"text": "a"},\n{"text": "b"},', "a, line 2: the array is cut off"),
        (b'{"text": "a"}\n"b"', "a, line 2: not a JSON object"),
        (b'{"text": "a"}\n{"text": ["b"]}', "a, line 2: the text ['b'] is a list"),
        (b'{"text": "a", "b": ' + b"[" * 40 + b"]" * 40 + b"}", "a, line 1: nested more than 32"),
        (b'{"text": "a", "b": ' + b"[" * 100_000, "a, line 1: nested more than 32"),
        (b"text\n" + b"a " * limits.TEXT_CHARACTERS, "a, line 2: the text has 400,000 characters"),
        (b"<review>\n<review_text>\nFine\n<review>", "a, line 1: this review lacks </review_text>"),
        (FILES["gzip"][:-20], "a: damaged or encrypted"),
        (FILES["xlsx"][:-20], "a: damaged or encrypted"),
        (FILES["Parquet"][:-20], "a: not a readable Parquet file"),
        (gzip.compress(gzip.compress(FILES["gzip"])), "a: packed more than 2 deep"),
        (b"\xd0\xcf\x11\xe0", "a: this is an old or encrypted Excel file"),
        (b"<rows>\n<row>Fine</row>", "a: this is XML"),
        (b"id,category,stars\n1,kettles,5", "a: none of the columns 'id', 'category', 'stars'"),
        (b"It leaks\t0\nIt is fine\t1\nIt sags\t#DIV/0!", "a, line 3: '#div/0' stands among"),
        (b'// March\n{"text": "a"}', "a, line 1: not valid JSON"),
        (bytes(100), "a: not a text file"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_refusal_names_file_and_line(content, problem, tmp_path):
    (tmp_path / "a").write_bytes(content)
    with pytest.raises(InputError) as caught:
        read_reviews(tmp_path / "a")
    assert problem in str(caught.value)


@pytest.mark.parametrize("pack", [gzip.compress, lambda content: zipped(a=content)])
def test_a_file_that_unpacks_beyond_the_limit_is_refused(pack, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "_ALWAYS_UNPACKED_BYTES", 1 << 20)
    (tmp_path / "a").write_bytes(pack(b"\n" * (4 << 20)))
    with pytest.raises(InputError, match="unpacks to more than 1 MB"):
        read_reviews(tmp_path / "a")


@settings(max_examples=400)
@given(
    st.sampled_from(sorted(FILES)),
    st.lists(st.tuples(st.floats(0, 1), st.integers(0, 3), st.binary(max_size=3)), max_size=4),
)
def test_a_damaged_file_is_read_or_refused_by_name(tmp_path_factory, form, edits):
    content = bytearray(FILES[form])
    for share, length, new in edits:
        start = int(share * len(content))
        content[start : start + length] = new
    path = tmp_path_factory.getbasetemp() / "damaged"
    path.write_bytes(content)
    try:
        assert all(isinstance(text, str) for text, _, _ in read_reviews(path))
    except InputError as error:
        assert str(path) in str(error)


@given(
    st.lists(st.text(st.sampled_from('ab ,;|\t"\n\\é\x85'), max_size=12), min_size=1, max_size=6),
    st.sampled_from(",;\t|"),
)
def test_what_the_csv_module_writes_comes_back(tmp_path_factory, texts, separator):
    texts = [f"a{text}" for text in texts]
    path = tmp_path_factory.getbasetemp() / "written"
    rows = [["text", "label"], *([text, 1] for text in texts)]
    path.write_bytes(delimited(rows, delimiter=separator).encode())
    assert read_reviews(path) == [(text, "positive", "written") for text in texts]


@pytest.mark.parametrize("layout", ["wrapped", "by column", "split"])
def test_a_long_json_object_is_read_in_parts(tmp_path, monkeypatch, layout):
    monkeypatch.setattr(limits, "ROW_CHARACTERS", 1000)
    rows = [{"text": f"It leaks {n} times", "n": n * 1e-7} for n in range(3000)]
    content = {
        "wrapped": {"data": {"reviews": rows}, "count": 3000},
        "by column": {key: {n: row[key] for n, row in enumerate(rows)} for key in rows[0]},
        "split": {"columns": [*rows[0]], "data": [[*row.values()] for row in rows]},
    }
    (tmp_path / "a").write_text(json.dumps(content[layout]))
    assert [text for text, _, _ in read_reviews(tmp_path / "a")] == [row["text"] for row in rows]


def test_the_rows_of_a_long_json_object_are_not_held_in_memory(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "ROW_CHARACTERS", 10_000)
    (path := tmp_path / "a").write_text(
        json.dumps({"reviews": [{"text": "It leaks " * 500}] * 900})
    )
    tracemalloc.start()
    rows = sum(1 for _ in json_rows(TextFile(Source(path, "a", path), "utf-8"), Notes()))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert rows == 900 and peak < path.stat().st_size / 4
