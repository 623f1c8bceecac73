"""Each product line's topics, with how many reviews blame and praise them."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from scipy.stats import hypergeom

from bertmasker_plugin.analysis.answers.mentions import Mention
from bertmasker_plugin.analysis.answers.rows import Row
from bertmasker_plugin.text.aspects import thesaurus
from bertmasker_plugin.text.aspects.tokens import singular

Said = list[tuple[Row, Mention]]
# One review makes no topic, unless there are hardly any.
_FEWEST, _FEW_ROWS = 2, 100
_UNUSUAL_RATIO, _FALSE_ALARMS = 1.5, 0.05


@dataclass(eq=False)
class Topic:
    key: str
    blamed: Said = field(default_factory=list)
    praised: Said = field(default_factory=list)
    unusual: bool = False
    """Whether it is more of this line's complaints than of the others'."""

    @property
    def phrases(self) -> list[str]:
        """The commonest first."""
        return [phrase for phrase, _ in self._phrases.most_common()]

    @cached_property
    def name(self) -> str:
        """The reviews' own commonest noun for it, or the phrase that most of them use."""
        phrase, count = self._phrases.most_common(1)[0]
        if self.key in thesaurus.FAULTS.values():
            return self.key
        if " " in phrase and 2 * count > self._phrases.total() > 2:
            return phrase
        nouns = (singular(wording.split()[-1]) for wording in self.phrases)
        return next(
            (wording for wording in nouns if thesaurus.SYNONYMS.get(wording) == self.key), self.key
        )

    @cached_property
    def _phrases(self) -> Counter[str]:
        said = (
            row.text[mention.start : mention.end] for row, mention in self.blamed + self.praised
        )
        return Counter(" ".join(phrase.lower().split()) for phrase in said)


def complaints(rows: Sequence[Row]) -> int:
    """The reviews that blame any topic."""
    return sum(any(mention.blames for mention in row.mentions) for row in rows)


def topics_of(lines: Mapping[str, Sequence[Row]]) -> dict[str, list[Topic]]:
    """Most blamed first."""
    by_line: dict[str, dict[str, Topic]] = {line: {} for line in lines}
    for line, rows in lines.items():
        for row in rows:
            for mention in row.mentions:
                key, by_key = mention.topic, by_line[line]
                topic = by_key.get(key) or by_key.setdefault(key, Topic(key))
                (topic.blamed if mention.blames else topic.praised).append((row, mention))
    everywhere: Counter[str] = Counter()
    for by_key in by_line.values():
        everywhere.update({key: len(topic.blamed) for key, topic in by_key.items()})
    sizes = {line: complaints(rows) for line, rows in lines.items()}
    kept = {}
    for line, by_key in by_line.items():
        fewest = _FEWEST if len(lines[line]) > _FEW_ROWS else 1
        topics = [t for t in by_key.values() if len(t.blamed) + len(t.praised) >= fewest]
        kept[line] = sorted(topics, key=lambda t: (-len(t.blamed), len(t.praised), t.key))
        _mark_unusual(kept[line], everywhere, sizes[line], sum(sizes.values()))
    return kept


def _mark_unusual(topics: list[Topic], everywhere: Counter[str], size: int, total: int) -> None:
    """Fisher's exact test, with Benjamini and Hochberg's rule over the line's topics."""
    tested = [topic for topic in topics if len(topic.blamed) > _FEWEST]
    if size == total or not tested:
        return
    here = [len(topic.blamed) for topic in tested]
    overall = [everywhere[topic.key] for topic in tested]
    chances = hypergeom.sf([count - 1 for count in here], total, overall, size)
    passing = (p for n, p in enumerate(sorted(chances), 1) if p <= _FALSE_ALARMS * n / len(tested))
    limit = max(passing, default=-1)
    for topic, count, every, chance in zip(tested, here, overall, chances, strict=True):
        elsewhere = (every - count) / (total - size)
        topic.unusual = bool(chance <= limit) and count / size >= _UNUSUAL_RATIO * elsewhere
