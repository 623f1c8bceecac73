"""What a user would assemble in place of `fit`: BERTopic, and a sentiment pipeline.

It needs `pip install bertopic`. Only its speed is compared, since its model was tuned on SST-2.
"""

import time
from typing import Any

from bertmasker_plugin.predictors.sentence_encoder import ENGLISH_ENCODER

_SENTIMENT = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
_WARM_UP = 200


def bertopic(encoder: str = ENGLISH_ENCODER, **settings: Any) -> Any:
    """Returns BERTopic with its defaults, seeded, on our sentence encoder."""
    from bertopic import BERTopic
    from umap import UMAP

    reduction = UMAP(15, 5, "cosine", min_dist=0.0, random_state=0)
    return BERTopic(embedding_model=encoder, umap_model=reduction, **settings)


def seconds_for(texts: list[str]) -> float:
    """Returns the processor's time for topics and verdicts, without imports or compilation."""
    from transformers import pipeline

    bertopic().fit(texts[:_WARM_UP])
    start = time.process_time()
    bertopic().fit(texts)
    classify = pipeline("text-classification", _SENTIMENT)
    classify(sorted(texts, key=len), batch_size=32, truncation=True)
    return time.process_time() - start
