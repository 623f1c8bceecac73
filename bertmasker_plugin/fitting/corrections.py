"""A few corrected rows, which are too few to train and judge by on their own."""

import json
import random
from pathlib import Path

from bertmasker_plugin.text.jsonl import parse_review
from bertmasker_plugin.text.reviews import Review, text_key
from bertmasker_plugin.text.splits import Splits

_REHEARSED = 80


def split_beside(model: Path, name: str) -> Path:
    """Where `fit` left that split of a model's rows."""
    return (model if model.is_dir() else model.parent) / "splits" / f"{name}.jsonl"


def with_earlier_rows(splits: Splits, model: Path, *, seed: int) -> Splits:
    """Adds from the splits that `fit` left beside `model`, if they are there.

    Some training rows keep the model from forgetting, and the others show whether it did.
    """
    paths = [split_beside(model, name) for name in ("train", "dev", "test")]
    if not all(path.is_file() for path in paths):
        return splits
    corrected = {text_key(review.text) for review in splits.train}

    def read(path: Path) -> list[Review]:
        reviews = (parse_review(json.loads(line)) for line in path.read_bytes().splitlines())
        return [review for review in reviews if text_key(review.text) not in corrected]

    train, dev, test = map(read, paths)
    rehearsed = random.Random(seed).sample(train, min(len(train), _REHEARSED))
    return splits._replace(train=splits.train + rehearsed, dev=dev, test=test)
