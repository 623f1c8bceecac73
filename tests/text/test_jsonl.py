import re

import pytest

from bertmasker_plugin.errors import InputError
from bertmasker_plugin.text.jsonl import read_jsonl
from tests.helpers import write_rows


def test_labels(tmp_path):
    given = [0, 1, "0", "1", 1.0, " Neutral ", "POSITIVE.", "\uff4e\uff4f", None, ""]
    path = write_rows(tmp_path / "rows", [{"text": "x", "label": label} for label in given])
    no, yes = "negative", "positive"
    expected = [no, yes, no, yes, yes, "neutral", yes, "no", None, None]
    assert [review.label for review in read_jsonl(path)] == expected


def test_bom_crlf_blank_lines_and_unicode_line_breaks(tmp_path):
    path = tmp_path / "rows"
    path.write_bytes('\ufeff{"text": "a\x85b\u2028c"}\r\n\r\n{"text": "d", "domain": 7}'.encode())
    assert [(review.text, review.domain, review.source) for review in read_jsonl(path)] == [
        ("a\x85b\u2028c", None, f"{path}, line 1"),
        ("d", "7", f"{path}, line 3"),
    ]


@pytest.mark.parametrize(
    ("line", "problem"),
    [
        (b'{"text": "x"', "not valid JSON at column 13"),
        (b"[" * 100_000, "too deeply nested"),
        (b'["x"]', "not a JSON object"),
        (b'{"review": "x"}', """no "text" among the keys ['review']"""),
        (b'{"text": 5}', "the text 5 is not a string"),
        (b'{"text": "caf\xe9"}', "not UTF-8"),
        (b'{"text": "x", "label": 5}', "the label 5 is not usable"),
        (b'{"text": "x", "label": "-1"}', "the label '-1' is not usable"),
        (b'{"text": "x", "label": NaN}', "the label nan is not usable"),
        (b'{"text": "x", "label": true}', "the label True is not usable"),
        (b'{"text": "x", "domain": ["a"]}', "the domain ['a'] is not a name"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_line_is_named(line, problem, tmp_path):
    path = tmp_path / "rows"
    path.write_bytes(b'{"text": "fine"}\n\n' + line)
    with pytest.raises(InputError, match=re.escape(f"{path}, line 3: {problem}")):
        list(read_jsonl(path))
