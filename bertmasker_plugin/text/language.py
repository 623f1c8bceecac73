"""Whether texts are English, which the default encoder and word lists assume."""

from collections.abc import Iterable

import regex

from bertmasker_plugin.text.constraints import Constraints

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
    """Tells whether most of the `texts` that are long enough to judge are not English."""
    votes = [vote for text in texts if (vote := _is_foreign(text[:500])) is not None]
    return sum(votes) > len(votes) / 2


def mismatch(text: str, constraints: Constraints) -> str | None:
    """Returns a warning if `text` is not in the language of a model's `constraints`."""
    if constraints.protects(["the"])[0]:
        wrong, why = (
            _is_foreign(text[:500], shortest=2),
            "does not look English, and the model is set up for English",
        )
    else:
        words = regex.findall(r"\p{L}+", text[:500].lower())
        english = sum(word in _ENGLISH for word in words) > max(len(words) / 5, 1)
        wrong = english and sum(constraints.protects(sorted(_FOREIGN))) >= _SHORTEST
        why = "looks English, and the model is set up for another language"
    return f"This text {why}. Do not rely on the verdict." if wrong else None


def _is_foreign(text: str, shortest: int = _SHORTEST) -> bool | None:
    """None if the text is too short to tell."""
    if len(regex.findall(r"(?V1)[\p{L}--\p{Latin}]", text)) > len(
        regex.findall(r"\p{Latin}", text)
    ):
        return True
    words = regex.findall(r"\p{L}+", text.lower())
    if len(words) < shortest:
        return None
    english = sum(word in _ENGLISH for word in words)
    foreign = sum(word in _FOREIGN or not word.isascii() for word in words)
    return english < len(words) / 15 and foreign > max(english, len(words) / 15, 1)
