import io
import zipfile
from unittest.mock import Mock

import nltk
import pytest
import requests

from bertmasker_plugin.data import downloads, lexicons
from bertmasker_plugin.data.lexicons import load_word_list
from bertmasker_plugin.errors import InputError


@pytest.fixture
def nltk_data(tmp_path, monkeypatch):
    monkeypatch.setattr(nltk.data, "path", [str(tmp_path)])
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setattr(requests, "get", Mock(side_effect=requests.ConnectionError))
    return tmp_path


@pytest.mark.parametrize(
    ("name", "word"),
    [
        ("wordcloud", "the"),
        ("vader", "awful"),
        ("vader_negations", "never"),
        ("vader_boosters", "extremely"),
    ],
)
def test_named_lists(name, word):
    assert word in load_word_list(name)
    assert "kettle" not in load_word_list(name)


def test_hu_liu_is_read_where_nltk_keeps_it(nltk_data, caplog):
    folder = nltk_data / "corpora/opinion_lexicon"
    folder.mkdir(parents=True)
    (folder / "positive-words.txt").write_bytes(b"; a header\r\n\r\nfine\r\n")
    (folder / "negative-words.txt").write_bytes("naïve\n".encode())
    assert load_word_list("hu_liu") == load_word_list("hu_liu_or_vader") == ["fine", "naïve"]
    assert "VADER" not in caplog.text


def test_hu_liu_is_never_swapped_silently(nltk_data, caplog):
    with pytest.raises(InputError, match=r"download failed.*NLTK_DATA"):
        load_word_list("hu_liu")
    assert load_word_list("hu_liu_or_vader") == load_word_list("vader")
    assert "VADER's is used" in caplog.text


def test_a_linked_lexicon_is_read(nltk_data, tmp_path_factory):
    elsewhere = tmp_path_factory.mktemp("elsewhere")
    for side in ("positive", "negative"):
        (elsewhere / f"{side}-words.txt").write_text(side)
    (nltk_data / "corpora").mkdir()
    (nltk_data / "corpora/opinion_lexicon").symlink_to(elsewhere)
    assert load_word_list("hu_liu") == ["negative", "positive"]


def test_hu_liu_is_downloaded_once_and_checked(nltk_data, monkeypatch):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for side in ("positive", "negative"):
            archive.writestr(f"opinion_lexicon/{side}-words.txt", side)
    monkeypatch.setattr(requests, "get", Mock(return_value=Mock(content=content.getvalue())))
    with pytest.raises(InputError, match="wrong SHA-256"):
        load_word_list("hu_liu")
    monkeypatch.setattr(lexicons, "HU_LIU_SHA256", downloads.checksum(content.getvalue()))
    assert load_word_list("hu_liu") == load_word_list("hu_liu") == ["negative", "positive"]
    assert requests.get.call_count == 2


def test_a_file_of_words(tmp_path):
    path = tmp_path / "words.txt"
    with pytest.raises(InputError, match="one word a line"):
        load_word_list(str(path))
    path.write_text("très\nbien\n", encoding="utf-8-sig")
    assert load_word_list(str(path)) == ["bien", "très"]
    path.write_text("bien", encoding="utf-16")
    assert load_word_list(str(path)) == ["bien"]
    path.write_bytes(bytes(100))
    with pytest.raises(InputError, match="Save the file as UTF-8"):
        load_word_list(str(path))


def test_a_list_in_a_code_page_is_read_with_a_warning(tmp_path, caplog):
    words = ["отличный", "плохой", "ужасный", "хороший"]
    (tmp_path / "words.txt").write_text("\n".join(words), encoding="cp1251")
    assert load_word_list(str(tmp_path / "words.txt")) == words
    assert "guessed to be cp1251" in caplog.text


def test_spacy_gives_other_languages_their_stop_words():
    assert "und" in load_word_list("spacy:de")
    with pytest.raises(InputError, match="spaCy has no language 'zz'"):
        load_word_list("spacy:zz")
