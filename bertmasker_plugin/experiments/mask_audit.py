"""Checks whether the masks hide the domain, with a probe that is trained on the masked texts."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple, Protocol, TypeVar

import numpy as np
from scipy.sparse import csr_matrix
from scipy.stats import entropy
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer
from sklearn.model_selection import StratifiedKFold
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
    texts: Sequence[Masked],
    constraints: Constraints,
    affinities: Mapping[str, float],
    known: dict[bytes, float] | None = None,
) -> dict[str, Figures]:
    """Returns each gate's figures, or none without two domains of enough texts.

    The two reference maskers hide as many words as the gate does, and none that `constraints`
    protects. One draws them at random. The other takes those with the highest `affinities`, which
    `domain_affinities` gives. `score` is 0 at the first and 1 at the second. `known` keeps the
    probe's accuracy under each mask, for another audit of the same texts.
    """
    texts = sample_of(texts)
    sizes = Counter(text.domain for text in texts)
    if len(sizes) < 2:
        return {}
    probe = _Probe(texts, {} if known is None else known)
    words, numbers = probe.words, probe.word_numbers
    # A reference masker wastes no mask on what the probe ignores.
    probed = [bool(re.search(_PROBE_WORD, w)) and any(map(str.isalpha, w)) for w in words]
    if (is_probed := np.array(probed)[numbers]).sum() < len(texts):
        return {}
    protected = [flag for text in texts for flag in constraints.protects(text.words)]
    maskable = ~np.array(protected) & is_probed
    priorities = {"random": np.random.default_rng(0).random(len(numbers))}
    if affinities:
        priorities["counting"] = np.array([_affinity(word, affinities) for word in words])[numbers]
    ranks = {name: np.lexsort((-own, ~maskable)).argsort() for name, own in priorities.items()}
    unmasked = probe.accuracy(np.zeros(len(numbers), bool))

    def figures_of(gate: str) -> Figures:
        mask = np.array([hidden for text in texts for hidden in text.masks[gate]])
        accuracies = {"unmasked": unmasked, "model": probe.accuracy(mask)}
        accuracies |= {name: probe.accuracy(own < mask.sum()) for name, own in ranks.items()}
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
    texts = masked_texts(pairs, ["shared"])
    return audit(texts, constraints, domain_affinities(training_rows)).get("shared")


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


def domain_affinities(training_rows: Sequence[Review]) -> dict[str, float]:
    """Returns each word's largest P(domain | word), scaled down as P nears the uniform.

    It returns none for rows of a single domain.
    """
    worded = (review for review in training_rows if re.search(_WORD_PART, review.text))
    rows = [review for review in worded if review.domain is not None]
    domains = np.array([review.domain for review in rows])
    if len(names := np.unique(domains)) < 2:
        return {}
    counter = CountVectorizer(token_pattern=_WORD_PART, binary=True)
    occurrences = counter.fit_transform(review.text for review in rows)
    # Shape: (domains, vocabulary)
    counts = np.array([occurrences[domains == name].sum(axis=0).A1 for name in names])
    shares = (counts + _SMOOTHING) / (counts + _SMOOTHING).sum(axis=0)
    values = shares.max(axis=0) * (1 - entropy(shares, base=len(shares)))
    return dict(zip(counter.get_feature_names_out(), values, strict=True))


def _affinity(word: str, affinities: Mapping[str, float]) -> float:
    return max((affinities.get(part, 0) for part in re.findall(_WORD_PART, word)), default=0)


class _Probe:
    """TF-IDF and a linear SVM, which tell the texts' domains.

    Attributes:
        words: The texts' different words.
        word_numbers: For each word of each text in turn, its place among `words`.
    """

    def __init__(self, texts: Sequence[Masked], known: dict[bytes, float]) -> None:
        self._known = known
        numbers: dict[str, int] = {}
        self.word_numbers = np.array(
            [numbers.setdefault(word, len(numbers)) for text in texts for word in text.words]
        )
        self.words = list(numbers)
        # Each word is split into terms once, for all masks. Shape: (words + 1, terms)
        self._terms = CountVectorizer(token_pattern=_PROBE_WORD).fit_transform([*numbers, "MASK"])
        self._rows = np.repeat(np.arange(len(texts)), [len(text.words) for text in texts])
        self._domains = np.array([text.domain for text in texts])

    def accuracy(self, mask: np.ndarray) -> float:
        """Returns its cross-validated accuracy with the words of `mask` hidden."""
        if (key := np.packbits(mask).tobytes()) not in self._known:
            self._known[key] = self._cross_validate(mask)
        return self._known[key]

    def _cross_validate(self, mask: np.ndarray) -> float:
        visible, domains = np.where(mask, len(self.words), self.word_numbers), self._domains
        shape = len(domains), len(self.words) + 1
        # Shape: (texts, terms)
        counts = csr_matrix((np.ones(len(visible)), (self._rows, visible)), shape) @ self._terms
        classifier = make_pipeline(
            TfidfTransformer(sublinear_tf=True), LinearSVC(C=0.5, random_state=0)
        )
        scores = []
        folds = StratifiedKFold(_FOLDS, shuffle=True, random_state=0)
        for train, test in folds.split(counts, domains):
            known = counts[:, counts[train].getnnz(axis=0) > 0]
            classifier.fit(known[train], domains[train])
            scores.append(classifier.score(known[test], domains[test]))
        return float(np.mean(scores))
