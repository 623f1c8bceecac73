"""A text's words, each with its part of speech and the opinion that it holds."""

from collections.abc import Collection, Iterator
from functools import cache, lru_cache
from importlib.metadata import distribution
from importlib.resources import files
from pathlib import Path
from typing import Any, NamedTuple

from bertmasker_plugin.insights.topics.aspects import english
from bertmasker_plugin.text.pieces import Span, word_spans
from bertmasker_plugin.text.records import without_markup

NOUN, ADJECTIVE, VERB, ADVERB, OTHER = "NN", "JJ", "VB", "RB", ""
NAME, PUNCTUATION = "NNP", "."
_PLURALS = (("ies", "y"), ("s", ""), ("es", ""), ("ves", "fe"), ("ves", "f"))


class Token(NamedTuple):
    word: str
    """In lower case."""
    start: int
    end: int
    tag: str
    """Of the Penn Treebank."""
    valence: float
    """From -1 for blame to 1 for praise, whatever the context."""

    @property
    def kind(self) -> str:
        return self.tag[:2]


def tokens_of(text: str) -> list[Token]:
    """Links, tags and @names are left out."""
    text = without_markup(text).replace("\u2019", "'")
    spans = list(_joined(text))
    words = [text[start:end].lower() for start, end in spans]
    words = ["and" if word == "&" else word for word in words]
    tags = [_usual_tag(word) for word in words]
    for n, tag in enumerate(tags):
        before = (words[n - 1], tags[n - 1]) if n else ("", OTHER)
        after = tags[n + 1] if n + 1 < len(tags) else OTHER
        tags[n] = _in_context(words[n], tag, *before, after)
    return [
        Token(word, *span, tag, valence_of(word))
        for word, span, tag in zip(words, spans, tags, strict=True)
    ]


def _joined(text: str) -> Iterator[Span]:
    """ "pop-ups" is one word, and so is the "'ve" of a text that was saved in tokens."""
    spans: list[Span] = []
    for start, end in word_spans(text):
        before = text[max(start - 2, 0) : start]
        if len(spans) > 1 and text[start].isalnum() and before[:1].isalnum() and before[1:] == "-":
            del spans[-1]
            spans[-1] = (spans[-1][0], end)
        elif before == " '" and text[start:end] in english.ENDINGS:
            spans[-1] = (start - 1, end)
        else:
            spans.append((start, end))
    return (span for span in spans if text[max(span[0] - 1, 0)] != "@")


def valence_of(word: str) -> float:
    return _valences().get(word) or _valences().get(word.rpartition("-")[2], 0.0)


def is_verb(token: Token) -> bool:
    return token.kind in (VERB, "MD")


@lru_cache(maxsize=1 << 16)
def singular(word: str) -> str:
    """So that "bags" and "bag" are counted as one."""
    word = word.removesuffix("'s")
    if not word.endswith("s") or word.endswith(("ss", "us", "is")) or len(word) < 4:
        return word
    known = _lexicon()
    forms = [word[: -len(end)] + ending for end, ending in _PLURALS if word.endswith(end)]
    if known.get(word) == NOUN:
        return word
    return next((form for form in forms if known.get(form, "")[:2] in (NOUN, VERB)), word[:-1])


def known_tag(word: str) -> str:
    """Returns the usual tag of an English word in lower case, or OTHER if it is none."""
    return _lexicon().get(word) or _lexicon().get(word.title(), OTHER)


def are_english(words: Collection[str]) -> bool:
    """Tells whether most are. If not, `known_tag` misleads: it takes Spanish "mesa" for a name."""
    return sum(known_tag(word) not in (OTHER, NAME) for word in words) > len(words) / 2


@lru_cache(maxsize=1 << 16)
def _usual_tag(word: str) -> str:
    if not any(map(str.isalpha, word)):
        return "CD" if word.isalnum() else PUNCTUATION
    if word.endswith("n't"):
        return "MD"
    stem, _, ending = word.partition("'")
    if not stem:
        return "POS" if ending == "s" else "MD"
    if ending and (ending != "s" or _usual_tag(stem)[:2] != NOUN):
        return "PRP"
    if word == "i":
        return "PRP"
    if "-" in word and word not in _lexicon():
        last = word.rpartition("-")[2]
        return NOUN if _usual_tag(last)[:2] == NOUN or last in english.PARTICLES else ADJECTIVE
    tag: str = _textblob().parser.find_tags([stem])[0][1]
    return NOUN if tag == "FW" else tag


def _in_context(word: str, tag: str, word_before: str, tag_before: str, tag_after: str) -> str:
    """Many words are both noun and verb: "they charge", "the wait"."""
    if tag[:2] == NOUN and (word_before in english.SUBJECTS or tag_before == "MD"):
        return tag if word_before in ("to", "not") and tag_after[:2] != "DT" else VERB
    opens_phrase = word_before in english.DETERMINERS - {"this", "these", "those", "her"}
    ends_phrase = tag_after[:2] not in (NOUN, ADJECTIVE, "CD")
    if tag in ("VB", "VBP", "VBZ") and word not in english.AUXILIARIES:
        return NOUN if opens_phrase or tag_before == ADJECTIVE else tag
    if tag == "VBG" and ends_phrase and (opens_phrase or tag_before == ADJECTIVE):
        return NOUN
    return tag


@cache
def _lexicon() -> dict[str, str]:
    """TextBlob's usual tag of each word. Its file is read in a tenth of the time of its import."""
    path = Path(str(distribution("textblob").locate_file("textblob/en/en-lexicon.txt")))
    entries = (line.split() for line in path.read_text("utf-8").splitlines() if line[:3] != ";;;")
    return {entry[0]: entry[1] for entry in entries if entry}


@cache
def _textblob() -> Any:
    """On first use, since it imports NLTK."""
    from textblob import en

    return en


@cache
def _valences() -> dict[str, float]:
    """VADER's, and for adjectives that it lacks, TextBlob's."""
    adjectives = _textblob().sentiment.items()
    valences = {word: senses[None][0] for word, senses in adjectives if abs(senses[None][0]) >= 0.2}
    for line in (files("vaderSentiment") / "vader_lexicon.txt").read_text("utf-8").splitlines():
        word, mean, *_ = line.split("\t")
        valences[word] = float(mean) / 4
    return valences
