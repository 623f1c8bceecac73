"""Where a predictor's topics come from: its archive, its export, or a new sentence encoder."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Protocol

from bertmasker_plugin.errors import InputError
from bertmasker_plugin.files.writing import write_whole
from bertmasker_plugin.stored.archive import ASSETS
from bertmasker_plugin.stored.topics import TopicFiles, dump_topics, parse_topics
from bertmasker_plugin.topics.classifier import TopicClassifier
from bertmasker_plugin.topics.encoder import SentenceEncoder
from bertmasker_plugin.topics.mentions import TopicResults


class KeptTopics(Protocol):
    """A model's topics. They are opened on first use, since most predictions need none."""

    @property
    def encoder(self) -> SentenceEncoder: ...

    @property
    def classifier(self) -> TopicClassifier | None: ...


class ArchivedTopics:
    """The topics in an archive's `files`, whose encoder runs on the GPU `device`, or -1."""

    def __init__(self, files: TopicFiles, device: int = -1) -> None:
        self.files, self.device = files, device

    @cached_property
    def encoder(self) -> SentenceEncoder:
        from bertmasker_plugin.predictors.torch_topics import encoder_of

        with undamaged():
            return encoder_of(self.files, self.device)

    @cached_property
    def classifier(self) -> TopicClassifier | None:
        return classifier_of(self.files.topics) if self.files.topics else None


def classifier_of(stored: bytes) -> TopicClassifier:
    with undamaged():
        return TopicClassifier.from_json(parse_topics(stored))


@contextmanager
def undamaged() -> Iterator[None]:
    try:
        yield
    except (InputError, ImportError):
        raise
    except Exception as error:  # Whatever a file lacks, some library trips over it.
        reason = " ".join(str(error).split())[:160]
        raise InputError(f"This model's topics are damaged ({reason}). Fit it again.") from error


def without_topics(device: int, *, multilingual: bool) -> ArchivedTopics:
    """Returns a pretrained encoder for a model that keeps none."""
    try:
        from bertmasker_plugin.predictors.torch_topics import fetch_files
    except ModuleNotFoundError:
        raise InputError(
            "This export has no topics, and finding them takes the full installation. "
            "Run this there, or export a model that this release of `bertmasker fit` wrote."
        ) from None
    return ArchivedTopics(fetch_files(multilingual=multilingual), device)


def keep_topics(kept: KeptTopics | None, results: TopicResults, run: Path) -> None:
    """Writes topics into the assets of a run, whose archive then assigns them.

    Args:
        kept: The `kept_topics` of the predictor that gave the results.
        results: What its `find_mentions` returned.
        run: The run's folder.
    """
    assert isinstance(kept, ArchivedTopics) and results.classifier is not None
    files = kept.files._replace(topics=dump_topics(results.classifier.as_json()))
    for name, content in files.by_name().items():
        write_whole(run / ASSETS / name, content)
