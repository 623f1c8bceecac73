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
# The reverse. Terse English has few words of either list, so the lack of the first proves nothing.
_FOREIGN = frozenset(
    regex.split(
        " ",
        "der die das und ist nicht sehr ein eine ich mit aber auch zu nach gut "
        "le la les et est pas un une des du je pour mais que qui ne il ce de en "
        "el los las es muy y por para pero una lo se del con che di non molto ma sono um uma muito "
        "com het een niet ik van voor maar zeer och att inte jag som det og ikke jeg er "
        "nie jest bardzo na ale jsem bir ve bu yang dan tidak ini ang ng ja ei oli az egy nem este",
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
    english = sum(word in _ENGLISH for word in words)
    foreign = sum(word in _FOREIGN or not word.isascii() for word in words)
    return english < len(words) / 15 and foreign > max(english, len(words) / 15, 1)
