"""Model-written sentences that show an encoder what blame, a mere fact and praise are."""

from importlib.resources import files

POLES = ("negative", "positive")
NEUTRAL = "neutral"


def read_anchors() -> list[str]:
    """Returns the sentences, which take turns in the order of `labels.SENTIMENTS`.

    Each line of the file speaks of one thing in three ways, so that only the verdicts differ.
    """
    lines = (files("bertmasker_plugin.text") / "anchors.tsv").read_text("utf-8").splitlines()
    return [sentence for line in lines for sentence in line.split("\t")]
