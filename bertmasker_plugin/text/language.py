"""Whether texts are English, which the default encoder and word lists assume."""

from collections.abc import Iterable

import regex

MULTILINGUAL_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
WARNING = (
    "Most texts do not look English. Train with --encoder "
    f"{MULTILINGUAL_ENCODER}, and give word lists in their language, as in --stop-words spacy:de."
)
# Common in English, and rare in other languages that use its alphabet.
_ENGLISH = frozenset(
    regex.split(
        " ",
        "the and this that it with for not but have has are were they you my very of to "
        "be from would after will when than good great bad one at its our your too out",
    )
)
_SHORTEST = 6


def is_mostly_foreign(texts: Iterable[str]) -> bool:
    votes = [vote for text in texts if (vote := _is_foreign(text[:500])) is not None]
    return sum(votes) > len(votes) / 2


def _is_foreign(text: str) -> bool | None:
    """None if the text is too short to tell."""
    if len(regex.findall(r"(?V1)[\p{L}--\p{Latin}]", text)) > len(
        regex.findall(r"\p{Latin}", text)
    ):
        return True
    words = regex.findall(r"\p{L}+", text.lower())
    if len(words) < _SHORTEST:
        return None
    return sum(word in _ENGLISH for word in words) < len(words) / 15
