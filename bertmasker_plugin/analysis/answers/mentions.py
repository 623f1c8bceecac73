"""What one review praises and blames, by topic."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from bertmasker_plugin.text.anchors import POLES
from bertmasker_plugin.text.aspects import english, thesaurus
from bertmasker_plugin.text.aspects.tokens import is_name, singular, valence_of
from bertmasker_plugin.text.records import Record, without_markup
from bertmasker_plugin.text.reviews import Review

NEGATIVE, POSITIVE = POLES
# Below this, an aspect is rather a mere mention.
_SURE = 0.8
# In characters.
_BEFORE, _NEAR = 24, 40
_WORD = re.compile(r"[^\W_]+(?:-[^\W_]+)*(?:'s)?")
_FAULT = re.compile(rf"\b(?:{'|'.join(thesaurus.FAULTS)})\b", re.IGNORECASE | re.ASCII)
_NEGATED = re.compile(
    rf"(?:\b(?:{'|'.join(english.NEGATIONS)})|n['\u2019]t)\s+(?:\w+\s+){{0,2}}$", re.I
)
# "On my laptop" says nothing of the laptop.
_SETTING = re.compile(
    r"\b(?:on|onto|in|into|to|from|for)\s+(?:my|your|our|his|her|an?)\s+(?:\w+\s+)?$", re.I
)
_MID_SENTENCE = re.compile(r"[\w,]\s+$")


class Mention(NamedTuple):
    topic: str
    blames: bool
    start: int
    end: int
    sureness: float
    worded: bool = True
    """Whether a word of praise or blame stands near it."""


def mentions_of(review: Review, record: Record, verdict: str) -> list[Mention]:
    """At most one for each topic: the surest on the side that most of them take."""
    by_topic: dict[str, list[Mention]] = {}
    faults = _faults(review.text) if verdict == NEGATIVE else ()
    for mention in (*_aspects(review, record, verdict), *faults):
        by_topic.setdefault(mention.topic, []).append(mention)
    surest = []
    for mentions in by_topic.values():
        lead = sum(1 if mention.blames else -1 for mention in mentions)
        blames = lead > 0 if lead else verdict == NEGATIVE
        side = (mention for mention in mentions if mention.blames == blames)
        surest.append(max(side, key=lambda mention: (mention.worded, mention.sureness)))
    return surest


def _aspects(review: Review, record: Record, verdict: str) -> Iterator[Mention]:
    """Praise has its word, such as "great". Blame often has none: "the lid came off"."""
    for aspect in record["aspects"]:
        label, start, end = aspect["label"], aspect["start"], aspect["end"]
        before = review.text[max(start - _BEFORE, 0) : start]
        worded = any(
            valence_of(opinion["text"].split()[-1].lower())
            for opinion in aspect["opinion"]
            if max(opinion["start"] - end, start - opinion["end"]) <= _NEAR
        )
        meant = (worded or label == verdict == NEGATIVE) and not _SETTING.search(before)
        if meant and label in POLES and aspect["probs"][label] >= _SURE:
            last_word = "".join(_WORD.findall(before)[-1:]) if before.endswith(" ") else ""
            inside = bool(_MID_SENTENCE.search(before))
            if topic := _topic(aspect["text"], last_word.lower(), inside, review.domain or ""):
                yield Mention(topic, label == NEGATIVE, start, end, aspect["probs"][label], worded)


def _faults(text: str) -> Iterator[Mention]:
    for match in _FAULT.finditer(without_markup(text).replace("\u2019", "'")):
        if not _NEGATED.search(text[max(match.start() - _BEFORE, 0) : match.start()]):
            yield Mention(thesaurus.FAULTS[match[0].lower()], True, *match.span(), _SURE)


@lru_cache(maxsize=1 << 16)
def _topic(phrase: str, word_before: str, inside_sentence: bool, domain: str) -> str | None:
    written = _WORD.findall(phrase.replace("\u2019", "'"))
    words = [singular(word.lower().replace("-", "")) for word in written]
    if compound := thesaurus.COMPOUNDS.get(" ".join([word_before, *words][-2:])):
        return compound
    while len(words) > 1 and words[-1] in thesaurus.MEASURES:
        words.pop()
    if not words or words[-1] in thesaurus.FILLER or words[-1] in _names_of_domain(domain):
        return None
    word, capital = words[-1], written[len(words) - 1].istitle()
    if word in thesaurus.OFTEN_JUDGED or word in thesaurus.FAULTS:
        return thesaurus.SYNONYMS.get(word) or thesaurus.FAULTS.get(word, word)
    named = is_name(word, capital=capital and (inside_sentence or len(words) > 1))
    return None if named or len(word) < 2 or not word.isalpha() else word


@lru_cache(maxsize=1 << 10)
def _names_of_domain(domain: str) -> set[str]:
    """ "US Airways" is also written "usairways" and "airway"."""
    words = re.findall(r"[^\W_]+", domain.lower())
    names = {singular(word) for word in (*words, "".join(words))}
    meanings = {thesaurus.SYNONYMS.get(name) for name in names}
    return names | {word for word, meaning in thesaurus.SYNONYMS.items() if meaning in meanings}
