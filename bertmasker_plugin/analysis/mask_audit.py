"""Do the masks hide the domain? A probe that is trained afresh on the masked texts tells."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from scipy.stats import entropy
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from bertmasker_plugin.text.constraints import Constraints
from bertmasker_plugin.text.records import Record
from bertmasker_plugin.text.reviews import Review

_FOLDS = 4
_FEWEST_TEXTS, _MOST_TEXTS = 2 * _FOLDS, 6400
_SMOOTHING = 0.3
# Where the two reference maskers lie closer than this, they place no third.
_LEAST_SPAN = 0.02
_PART = r"\w+"
# In scripts without spaces, each character stands for a word.
_PROBE_WORD = r"\w\w+|[^\W\x00-\u0dff]"


class Masked(NamedTuple):
    domain: str
    words: list[str]
    mask: list[bool]


def masked_texts(pairs: Iterable[tuple[str | None, Record]]) -> list[Masked]:
    """From each text's true domain and its record. Texts without either are left out."""
    return [
        Masked(domain, [w["text"].lower() for w in words], [w["shared_mask"] for w in words])
        for domain, record in pairs
        if domain is not None and "masked_text" in record and (words := record["words"])
    ]


def audit(
    texts: Sequence[Masked], constraints: Constraints, counted: Sequence[Review] = ()
) -> dict[str, Any] | None:
    """The probe's accuracy under each masker, or None without two domains of enough texts.

    The reference maskers hide as many words as the model does: one at random, and one those that
    are spread most unevenly over the domains of `counted`. `score` is 0 at the first and 1 at the
    second.
    """
    texts = _sample(texts)
    sizes = Counter(text.domain for text in texts)
    if len(sizes) < 2:
        return None
    words = [word for text in texts for word in text.words]
    model = np.array([hidden for text in texts for hidden in text.mask])
    protected = [own for text in texts for own in constraints.protects(text.words)]
    # A reference masker wastes no mask on what the probe ignores.
    read = [bool(re.search(_PROBE_WORD, w)) and any(map(str.isalpha, w)) for w in words]
    if sum(read) < len(texts):
        return None
    free = ~np.array(protected) & read

    def top(scores: np.ndarray) -> np.ndarray:
        order = np.lexsort((-scores, ~free))
        return np.isin(np.arange(len(words)), order[: model.sum()])

    masks = {
        "unmasked": np.zeros_like(model),
        "random": top(np.random.default_rng(0).random(len(words))),
        "model": model,
    }
    if len({review.domain for review in counted} - {None}) > 1:
        masks["counting"] = top(_affinities(words, counted))
    probe = {name: _probe(texts, mask) for name, mask in masks.items()}
    span = probe["random"] - probe.get("counting", 1)
    return {
        "texts": len(texts),
        "domains": len(sizes),
        "mask_rate": round(float(model.mean()), 4),
        "chance": round(max(sizes.values()) / len(texts), 4),
        "probe": {name: round(value, 4) for name, value in probe.items()},
        "score": round((probe["random"] - probe["model"]) / span, 3)
        if span > _LEAST_SPAN
        else None,
    }


def sentence(figures: dict[str, Any] | None) -> str:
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


def _sample(texts: Sequence[Masked]) -> list[Masked]:
    """By domain, so that the way in which the domains are mixed changes no figure."""
    groups: dict[str, list[Masked]] = {}
    for text in texts:
        groups.setdefault(text.domain, []).append(text)
    most = max(_MOST_TEXTS // max(len(groups), 1), _FEWEST_TEXTS)
    large = (groups[name] for name in sorted(groups) if len(groups[name]) >= _FEWEST_TEXTS)
    return [text for group in large for text in group[:most]]


def _affinities(words: Sequence[str], counted: Sequence[Review]) -> np.ndarray:
    """The largest P(domain | word), scaled down as that distribution nears the uniform one."""
    rows = [review for review in counted if review.domain is not None]
    counter = CountVectorizer(token_pattern=_PART, binary=True)
    holds, domains = counter.fit_transform(r.text for r in rows), np.array([r.domain for r in rows])
    # Shape: (domains, vocabulary)
    counts = np.array([holds[domains == name].sum(axis=0).A1 for name in np.unique(domains)])
    shares = (counts + _SMOOTHING) / (counts + _SMOOTHING).sum(axis=0)
    values = shares.max(axis=0) * (1 - entropy(shares, base=len(shares)))
    known = dict(zip(counter.get_feature_names_out(), values, strict=True))
    return np.array(
        [max((known.get(part, 0) for part in re.findall(_PART, w)), default=0) for w in words]
    )


def _probe(texts: Sequence[Masked], mask: np.ndarray) -> float:
    """TF-IDF and a linear SVM, by cross-validation."""
    hidden = iter(mask)
    seen = [
        " ".join(np.where(list(islice(hidden, len(text.words))), "MASK", text.words))
        for text in texts
    ]
    reader = make_pipeline(
        TfidfVectorizer(sublinear_tf=True, token_pattern=_PROBE_WORD),
        LinearSVC(C=0.5, random_state=0),
    )
    folds = StratifiedKFold(_FOLDS, shuffle=True, random_state=0)
    return float(cross_val_score(reader, seen, [text.domain for text in texts], cv=folds).mean())
