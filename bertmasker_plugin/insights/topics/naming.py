"""Names a cluster of terms."""

from collections.abc import Iterator, Sequence

import numpy as np

from bertmasker_plugin.insights.topics.encoder import unit
from bertmasker_plugin.insights.topics.settings import SETTINGS
from bertmasker_plugin.insights.topics.terms import Term, Vocabulary
from bertmasker_plugin.text.topic import Topic

# Reviews say "easy" and "broke", where a manager says "ease of use" and "breakage". Each of these
# model-written names goes to a cluster whose meaning is that of the words after it.
_QUALITIES = {
    "ease of use": "easy, simple, difficult",
    "speed": "fast, slow, quickly",
    "size": "large, small, huge",
    "weight": "heavy, lightweight",
    "comfort": "comfortable, uncomfortable",
    "cleanliness": "clean, dirty",
    "noise": "quiet, noisy, loud",
    "temperature": "hot, cold, warm",
    "taste": "delicious, tasty, bland",
    "price": "price, money, cheap, expensive",
    "breakage": "broke, broken, cracked",
    "reliability": "works, worked, stopped working",
    "sturdiness": "sturdy, flimsy, durable",
    "friendliness": "friendly, rude, helpful",
    "delivery": "arrived, shipped, delivered",
    "waiting time": "wait, waited, delayed",
    "returns": "returned, return, refund",
    "installation": "install, installed, uninstall",
    "appearance": "stylish, cute, ugly",
    "boredom": "boring, dull, tedious",
    "humor": "funny, hilarious, laugh",
}
_DESCRIBED_BY = 15


def described(clusters: Sequence[Sequence[Term]], vocabulary: Vocabulary) -> Iterator[Topic]:
    """Yields the topic of each cluster that can be named, and is no mere opinion."""
    qualities = vocabulary.vectors(list(_QUALITIES.values()))
    # A language without articles shows few of its nouns.
    shows_nouns = sum(t.is_noun for terms in clusters for t in terms) > sum(map(len, clusters)) / 5
    taken = set()
    for cluster in clusters:
        terms = sorted(cluster, key=lambda term: -len(term.rows))
        center = unit(np.sum([len(term.rows) * term.vector for term in terms], axis=0))
        nouns = [term for term in terms if term.is_noun or not shows_nouns]
        nearness = qualities @ center
        has_few_nouns = _uses(nouns) < _uses(terms) / 2
        is_a_quality = vocabulary.is_english and nearness.max() >= SETTINGS.same_as_quality
        if vocabulary.is_opinion(center):
            continue
        if is_a_quality or (has_few_nouns and nearness.max() >= SETTINGS.near_quality):
            name = list(_QUALITIES)[nearness.argmax()]
        elif _uses(nouns) >= _uses(terms) / 5:
            name = _name(nouns, terms, center, of_two=shows_nouns)
        else:
            continue
        if name not in taken:
            taken.add(name)
            yield Topic(name, ", ".join(term.text for term in terms[:_DESCRIBED_BY]))


def _uses(terms: Sequence[Term]) -> int:
    return sum(len(term.rows) for term in terms)


def _name(nouns: Sequence[Term], terms: Sequence[Term], center: np.ndarray, *, of_two: bool) -> str:
    """The commonest and most central noun, and if `of_two` a second one that adds something."""

    def in_full(word: Term) -> Term:
        """Gives "customer service" for "customer"."""
        rows = set(word.rows)
        pairs = (term for term in terms if word.text in term.text.split() and term is not word)
        return next(
            (t for t in pairs if len(rows.intersection(t.rows)) >= SETTINGS.in_full * len(rows)),
            word,
        )

    ranked = sorted(nouns, key=lambda term: -len(term.rows) * max(term.vector @ center, 0) ** 2)
    first, *others = map(in_full, ranked)
    for other in others[:2] if of_two else ():
        is_new = other.vector @ first.vector < SETTINGS.synonym
        is_new &= other.vector @ center >= SETTINGS.central
        # "Works" and "work" are one word.
        is_new &= {w[:4] for w in first.text.split()}.isdisjoint(w[:4] for w in other.text.split())
        if is_new and len(set(other.rows) - set(first.rows)) >= SETTINGS.second_noun * len(
            first.rows
        ):
            return f"{first.text} & {other.text}"
    return first.text
