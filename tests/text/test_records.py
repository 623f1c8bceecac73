import re

import pytest

from bertmasker_plugin.text.constraints import Constraints
from bertmasker_plugin.text.pieces import Pieces
from bertmasker_plugin.text.records import PieceScores, domain_words, format_record
from bertmasker_plugin.text.reviews import Review


def test_pieces_add_up_to_whole_words():
    # [CLS] 🔥 reno ##wn [SEP], and one word that was not read
    pieces = Pieces([0] * 5, [-1, 0, 1, 1, -1], [True] * 5, [(0, 1), (3, 9)], truncated=True)
    record = format_record(
        Review("🔥  Renown editor", domain="Software", id=7),
        pieces,
        domains=["software"],
        probs={"positive": 0.75, "negative": 0.25},
        domain_probs=None,
        scores=PieceScores([0, 0, 1, 0, 0], [0, 1, 0, 0, 0], [0.1, 0.2, 0.3, 0.15, 0.25]),
        constraints=Constraints([], punctuation=False),
    )
    keys = ("text", "start", "end", "shared_mask", "private_mask", "attention")
    words = [("🔥", 0, 1, False, True, 0.2), ("Renown", 3, 9, True, False, 0.45)]
    assert record == {
        "id": 7,
        "status": "ok",
        "label": "positive",
        "probs": {"negative": 0.25, "positive": 0.75},
        "unsure": True,
        "unsure_reason": "low_probability",
        "domain": "software",
        "domain_source": "given",
        "domain_prob": None,
        "truncated": True,
        "masked_text": "🔥  [MASK]",
        "words": [dict(zip(keys, word, strict=True)) for word in words],
    }


def test_links_entities_and_bare_numbers_are_no_domain_words():
    text = "Flight 4 &amp; bag&#39;s tag<br /> http://t.co/x9 www.air.com/a me@air.com A380 R&D"
    words = [
        {"text": found[0], "start": found.start(), "end": found.end(), "shared_mask": True}
        for found in re.finditer(r"\w+|\S", text)
    ]
    assert domain_words({"words": words}) == ["Flight", "bag", "s", "tag", "A380", "R", "D"]


def test_domain_words_are_those_that_the_model_read():
    text = "&eacute;clair cafÃ© www.x.org/?a&amp;b"
    words = [
        {"text": match[0], "start": match.start(), "end": match.end(), "shared_mask": True}
        for match in re.finditer(r"&amp;|www\S+a(?=&)|\S+", text)
    ]
    assert domain_words({"words": words}) == ["éclair", "café"]


@pytest.mark.parametrize(
    ("contributions", "deciding"),
    [
        ({"and": 3, "not": 2.5, "sturdy": 1, "lid": 0.5}, ["not", "sturdy"]),
        ({"and": 9, "sturdy": 1}, ["sturdy"]),
        ({"nicht": 3, "und": 1.5, "dicht": 1.2}, ["nicht", "dicht"]),
        ({"und": 1, "nicht": 0.9, "Deckel": -1}, []),
    ],
)
def test_a_function_word_decides_only_if_it_may_bear_a_verdict_and_is_far_ahead(
    contributions, deciding
):
    text, count = " ".join(contributions), len(contributions)
    spans = [match.span() for match in re.finditer(r"\w+", text)]
    record = format_record(
        Review(text),
        Pieces([0] * count, list(range(count)), [True] * count, spans, truncated=False),
        domains=[],
        probs={"positive": 0.1, "negative": 0.9},
        domain_probs=None,
        scores=PieceScores(contribution=list(contributions.values())),
        constraints=Constraints(
            [], punctuation=False, function_words=["And", "und", "nicht"], empty_words=["and"]
        ),
    )
    assert record["deciding_words"] == deciding
