import pytest

from bertmasker_plugin.errors import InputError
from bertmasker_plugin.text.pieces import words_of
from tests.helpers import make_reader, write_rows

TEXT = "the tent, kettle, phone and novel are great"
MASK = 4


def record(**changes):
    words = [
        {"text": word, "start": (at := TEXT.index(word, n)), "end": at + len(word)}
        | {"shared_mask": word in ("tent", "phone")}
        for word, n in zip(words_of(TEXT), (0, 4, 8, 9, 16, 17, 23, 27, 33, 37), strict=True)
    ]
    fields = {"id": 1, "status": "ok", "domain": "Camping", "domain_source": "given"}
    return fields | {"words": words} | changes


def view(name, folder, rows=None):
    path = write_rows(folder / "predictions.jsonl", rows or [record(), {"status": "no_text"}])
    (instance,) = make_reader(type="mask_probe", view=name).read(path)
    assert instance["label"].label == "Camping"
    return instance["text"]


def test_the_views(tmp_path):
    assert view("original", tmp_path).review.text == TEXT
    assert view("masked_words", tmp_path).review.text == "tent phone"
    plain, masked, drawn = (view(n, tmp_path).pieces for n in ("original", "masked", "random"))
    pairs = list(zip(plain.ids, plain.word_index, strict=True))
    assert masked.ids == [MASK if word in (1, 5) else own for own, word in pairs]
    hidden = {plain.word_index[n] for n, own in enumerate(drawn.ids) if own == MASK}
    # Two of tent, kettle, phone and novel: the others are protected.
    assert len(hidden) == 2 and hidden <= {1, 3, 5, 7}
    assert view("random", tmp_path).pieces == drawn
    last = {"start": 90, "end": 99, "shared_mask": False}
    others = (record(words=[*record()["words"], last | {"text": "." * n}]) for n in range(1, 5))
    assert len({view("random", tmp_path, [row]).pieces.ids.index(MASK) for row in others}) > 1


@pytest.mark.parametrize("row", [record(domain_source="inferred"), {"text": "a review"}, []])
def test_other_lines_are_refused(row, tmp_path):
    with pytest.raises(InputError, match="line 2: not a prediction with a given domain"):
        view("masked", tmp_path, [record(), row])
