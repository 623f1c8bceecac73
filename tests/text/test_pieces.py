from copy import copy
from functools import cache
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st
from transformers import AutoTokenizer

from bertmasker_plugin.text.cleaning import clean
from bertmasker_plugin.text.constraints import Constraints
from bertmasker_plugin.text.pieces import NO_WORD, PieceTokenizer, word_key
from tests.helpers import MINILM

both_families = pytest.mark.parametrize("encoder", [MINILM, "FacebookAI/roberta-base"])
PROTECTED = ("the", "unimpressive", "top-notch", "don't", "kind of", "it's")


@cache
def stock(encoder):
    return AutoTokenizer.from_pretrained(encoder)


@cache
def tokenizer(encoder, max_pieces=64, punctuation=True, tail=0):
    constraints = Constraints(PROTECTED, punctuation=punctuation)
    definition = stock(encoder).backend_tokenizer.to_str()
    return PieceTokenizer(definition, constraints, max_pieces=max_pieces, tail_pieces=tail)


def words(text, pieces):
    return [text[start:end] for start, end in pieces.words]


def maskable_words(text, pieces):
    found = {word for word, free in zip(pieces.word_index, pieces.maskable, strict=True) if free}
    return [words(text, pieces)[word] for word in sorted(found)]


@both_families
def test_ids_are_the_encoders_own(encoder):
    text = "Crème brûlée torch 🦆  is unputdownable!!!\nDon't wait."
    assert tokenizer(encoder)(text).ids == stock(encoder)(text)["input_ids"]


@both_families
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("The UNIMPRESSIVE renown kettle.", ["renown", "kettle"]),
        ("top-notch top shelf", ["top", "shelf"]),
        ("don\u2019t buy , do n't buy", ["buy", "buy"]),
        ("it 's kind of a kind lid", ["a", "kind", "lid"]),
        ("th e", ["th", "e"]),
    ],
)
def test_every_piece_of_a_protected_word_is_protected(encoder, text, expected):
    assert maskable_words(text, tokenizer(encoder)(text)) == expected


def test_punctuation_can_be_made_maskable():
    assert maskable_words("the lid.", tokenizer(MINILM, 64, False)("the lid.")) == ["lid", "."]


@both_families
def test_a_special_token_in_a_review_is_text(encoder):
    ids = tokenizer(encoder)("the [MASK] [SEP] <mask> </s> keys").ids
    assert not set(ids[1:-1]) & set(stock(encoder).all_special_ids)


def test_a_long_text_is_cut_between_words():
    text = "a good unputdownable book"
    pieces = tokenizer(MINILM, 6)(text)
    assert (words(text, pieces), len(pieces.ids), pieces.truncated) == (["a", "good"], 4, True)
    assert not tokenizer(MINILM, 6)("a good big book").truncated


@both_families
def test_head_and_tail_keep_whole_words_from_both_ends(encoder):
    text = "a good unputdownable book but unputdownable is bad"
    pieces = tokenizer(encoder, 8, tail=3)(text)
    assert (words(text, pieces), pieces.first_tail_word) == (["a", "good", "is", "bad"], 2)
    assert pieces.ids == stock(encoder)("a good is bad")["input_ids"]


def test_one_word_longer_than_the_budget_is_still_read():
    pieces = tokenizer(MINILM, 4)("unputdownable")
    assert (pieces.words, len(pieces.ids), pieces.truncated) == ([(0, 13)], 4, True)


def test_each_character_is_a_word_in_scripts_without_spaces():
    assert words("很好 ok", tokenizer(MINILM)("很好 ok")) == ["很", "好", "ok"]


@both_families
@pytest.mark.parametrize("tail", [0, 5, 99])
@given(text=st.text() | st.text(" \n\t\x1f\x85\u200b\u0301\xad\ud83d'-.!ab很🔥", max_size=40))
def test_any_text_gives_ordered_words_that_its_pieces_point_to(encoder, tail, text):
    pieces = tokenizer(encoder, 16, tail=tail)(text)
    assert 2 <= len(pieces.ids) == len(pieces.word_index) == len(pieces.maskable) <= 16
    assert pieces.word_index[0] == pieces.word_index[-1] == NO_WORD
    assert set(pieces.word_index) - {NO_WORD} == set(range(len(pieces.words)))
    assert all(0 <= start < end <= len(text) for start, end in pieces.words)
    assert all(left[1] <= right[0] for left, right in pairwise(pieces.words))


def test_word_keys_never_change_because_archives_hold_them():
    assert word_key("Tent") == word_key("tent") == 5265971408394418479


@pytest.mark.parametrize(
    ("text", "read_as"),
    [
        ("Useless😡", "useless angry"),
        ("👍🏽lid❤️", "great lid love"),
        ("👎", "terrible"),
        ("lid🦆leaks", "lid 🦆 leaks"),
    ],
)
def test_an_emoji_erases_no_word_and_keeps_its_verdict(text, read_as):
    pieces = tokenizer(MINILM)(text)
    assert pieces.ids == tokenizer(MINILM)(read_as).ids
    assert "".join(words(text, pieces)) == text
    assert len(pieces.words) == len(read_as.split())


@both_families
@pytest.mark.parametrize(
    ("escaped", "plain"),
    [
        ("I don&#39;t like the &quot;lid&quot;", 'I don\'t like the "lid"'),
        ("It isnâ€™t a cafÃ© ðŸ‘Ž", "It isn’t a café 👎"),
        ("<b>Dry</b> &amp;amp; light<br />Cheap", "Dry & light\nCheap"),
    ],
)
def test_an_escaped_text_is_read_as_the_plain_one(encoder, escaped, plain):
    pieces, expected = tokenizer(encoder)(escaped), tokenizer(encoder)(plain)
    assert (pieces.ids, pieces.maskable) == (expected.ids, expected.maskable)
    assert pieces.word_keys(escaped) == expected.word_keys(plain)
    assert [clean(word).text for word in words(escaped, pieces)] == words(plain, expected)


@given(text=st.text() | st.text(" \n\x1f\u200b\u200d\u0301\xad'-.!aB很🔥👍", max_size=60))
def test_remembered_words_are_read_as_the_whole_text_is(text):
    remembering, whole = tokenizer(MINILM, 16, tail=5), copy(tokenizer(MINILM, 16, tail=5))
    whole._drops_spaces = False
    assert remembering._drops_spaces
    assert remembering(text) == remembering(text) == whole(text)
