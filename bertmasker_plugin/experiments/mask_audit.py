"""Checks whether the masks hide the domain, with a probe that is trained on the masked texts."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from typing import Any, NamedTuple, Protocol, TypeVar

import numpy as np
from scipy.stats import entropy
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from bertmasker_plugin.text import GATES
from bertmasker_plugin.text.constraints import Constraints
from bertmasker_plugin.text.records import Record
from bertmasker_plugin.text.reviews import Review

Figures = dict[str, Any]
_FOLDS = 4
_FEWEST_TEXTS, _MOST_TEXTS = 2 * _FOLDS, 6400
_SMOOTHING = 0.3
# If the two reference maskers' accuracies lie closer than this, the score is undefined.
_MIN_REFERENCE_GAP = 0.02
_WORD_PART = r"\w+"
# In scripts without spaces, each character stands for a word.
_PROBE_WORD = r"\w\w+|[^\W\x00-\u0dff]"


class _InDomain(Protocol):
    @property
    def domain(self) -> str: ...


_Text = TypeVar("_Text", bound=_InDomain)


class Masked(NamedTuple):
    domain: str
    words: list[str]
    masks: dict[str, list[bool]]
    """Which of the words each gate hides."""


def masked_texts(
    pairs: Iterable[tuple[str | None, Record]], gates: Sequence[str] = GATES
) -> list[Masked]:
    """Returns the texts of (true domain, record) pairs, less those without a domain or masks."""
    texts = []
    for domain, record in pairs:
        if domain is not None and (words := record.get("words")):
            present = (gate for gate in gates if f"{gate}_mask" in words[0])
            if masks := {gate: [word[f"{gate}_mask"] for word in words] for gate in present}:
                texts.append(Masked(domain, [word["text"].lower() for word in words], masks))
    return texts


def audit(
    texts: Sequence[Masked], constraints: Constraints, training_rows: Sequence[Review] = ()
) -> dict[str, Figures]:
    """Returns each gate's figures, or none without two domains of enough texts.

    The two reference maskers hide as many words as the gate does, and none that `constraints`
    protects. One draws them at random. The other takes those that are spread most unevenly over the
    domains of `training_rows`. `score` is 0 at the first and 1 at the second.
    """
    texts = sample_of(texts)
    sizes = Counter(text.domain for text in texts)
    if len(sizes) < 2:
        return {}
    words = [word for text in texts for word in text.words]
    # A reference masker wastes no mask on what the probe ignores.
    probed = [bool(re.search(_PROBE_WORD, w)) and any(map(str.isalpha, w)) for w in words]
    if sum(probed) < len(texts):
        return {}
    protected = [flag for text in texts for flag in constraints.protects(text.words)]
    maskable = ~np.array(protected) & probed
    priorities = {"random": np.random.default_rng(0).random(len(words))}
    if len({review.domain for review in training_rows} - {None}) > 1:
        priorities["counting"] = _affinities(words, training_rows)
    ranks = {name: np.lexsort((-own, ~maskable)).argsort() for name, own in priorities.items()}
    unmasked = _probe(texts, np.zeros(len(words), bool))

    def figures_of(gate: str) -> Figures:
        mask = np.array([hidden for text in texts for hidden in text.masks[gate]])
        accuracies = {"unmasked": unmasked, "model": _probe(texts, mask)}
        accuracies |= {name: _probe(texts, own < mask.sum()) for name, own in ranks.items()}
        gap = accuracies["random"] - accuracies.get("counting", 1)
        return {
            "texts": len(texts),
            "domains": len(sizes),
            "mask_rate": round(float(mask.mean()), 4),
            "chance": round(max(sizes.values()) / len(texts), 4),
            "probe": {name: round(value, 4) for name, value in accuracies.items()},
            "score": round((accuracies["random"] - accuracies["model"]) / gap, 3)
            if gap > _MIN_REFERENCE_GAP
            else None,
        }

    return {gate: figures_of(gate) for gate in texts[0].masks}


def audit_shared(
    pairs: Iterable[tuple[str | None, Record]],
    constraints: Constraints,
    training_rows: Sequence[Review] = (),
) -> Figures | None:
    """Audits only the gate whose words are hidden, from (true domain, record) pairs."""
    return audit(masked_texts(pairs, ["shared"]), constraints, training_rows).get("shared")


def scores_in(audited: Mapping[str, Figures]) -> dict[str, float | None]:
    """Returns the score of every gate, under its name as a metric."""
    return {f"{gate}_mask_score": audited.get(gate, {}).get("score") for gate in GATES}


def sentence(figures: Figures | None) -> str:
    """Returns a gate's figures in words."""
    if figures is None:
        return f"The masks are not checked: that takes two domains of {_FEWEST_TEXTS} texts each."
    probe = {name: f"{value:.0%}" for name, value in figures["probe"].items()}
    return (
        f"The model masks {figures['mask_rate']:.0%} of the words. A word-counting probe tells "
        f"which of {figures['domains']} domains a text is from in {probe['unmasked']} of "
        f"{figures['texts']:,} unmasked texts, in {probe['random']} with as many random masks, and "
        f"in {probe['model']} with the model's. Lower is better hidden; guessing gets "
        f"{figures['chance']:.0%}."
    )


def sample_of(texts: Iterable[_Text]) -> list[_Text]:
    """Returns the first texts of each large domain, so that their mixing changes no figure."""
    groups: dict[str, list[_Text]] = {}
    for text in texts:
        groups.setdefault(text.domain, []).append(text)
    limit = max(_MOST_TEXTS // max(len(groups), 1), _FEWEST_TEXTS)
    large = (groups[name] for name in sorted(groups) if len(groups[name]) >= _FEWEST_TEXTS)
    return [text for group in large for text in group[:limit]]


def _affinities(words: Sequence[str], training_rows: Sequence[Review]) -> np.ndarray:
    """Returns each word's largest P(domain | word), scaled down as P nears the uniform."""
    rows = [review for review in training_rows if review.domain is not None]
    counter = CountVectorizer(token_pattern=_WORD_PART, binary=True)
    occurrences = counter.fit_transform(review.text for review in rows)
    domains = np.array([review.domain for review in rows])
    # Shape: (domains, vocabulary)
    counts = np.array([occurrences[domains == name].sum(axis=0).A1 for name in np.unique(domains)])
    shares = (counts + _SMOOTHING) / (counts + _SMOOTHING).sum(axis=0)
    values = shares.max(axis=0) * (1 - entropy(shares, base=len(shares)))
    by_word = dict(zip(counter.get_feature_names_out(), values, strict=True))
    parts = (re.findall(_WORD_PART, word) for word in words)
    return np.array([max((by_word.get(part, 0) for part in word), default=0) for word in parts])


def _probe(texts: Sequence[Masked], mask: np.ndarray) -> float:
    """Returns the cross-validated accuracy of TF-IDF and a linear SVM at telling the domain."""
    hidden = iter(mask)
    visible_texts = [
        " ".join(np.where(list(islice(hidden, len(text.words))), "MASK", text.words))
        for text in texts
    ]
    classifier = make_pipeline(
        TfidfVectorizer(sublinear_tf=True, token_pattern=_PROBE_WORD),
        LinearSVC(C=0.5, random_state=0),
    )
    folds = StratifiedKFold(_FOLDS, shuffle=True, random_state=0)
    domains = [text.domain for text in texts]
    return float(cross_val_score(classifier, visible_texts, domains, cv=folds).mean())
