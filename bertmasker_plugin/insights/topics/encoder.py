"""The sentence encoder, whether torch or onnxruntime runs it."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from tokenizers import Tokenizer

from bertmasker_plugin.predictors.backend import KeptTopics
from bertmasker_plugin.stored.readings import Readings
from bertmasker_plugin.stored.topics import undamaged
from bertmasker_plugin.text.pieces import Span, word_spans

_MOST_PIECES = 128


class Encoded(NamedTuple):
    """What the encoder makes of a text.

    Attributes:
        text: The text.
        vector: Its meaning. Shape: (hidden,)
        words: Its words, in lower case.
        spans: Where each of them starts and ends.
    """

    text: str
    vector: np.ndarray
    words: list[str]
    spans: list[Span]


class SentenceEncoder:
    """Gives texts vectors, which lie near each other if their meanings do.

    Args:
        files: The encoder's tokenizer and network, which are opened for the first new text.
        readings: What it has read before.
    """

    def __init__(self, files: KeptTopics, readings: Readings) -> None:
        self._files, self._readings = files, readings

    def __call__(self, texts: Sequence[str]) -> list[Encoded]:
        kept = self._readings.each("vector", texts, lambda new: self._read([texts[n] for n in new]))
        return list(map(_unpacked, texts, kept))

    def vectors(self, texts: Sequence[str]) -> np.ndarray:
        """Shape: (texts, hidden)"""
        return np.stack([encoded.vector for encoded in self(texts)])

    @cached_property
    def _tokenizer(self) -> Tokenizer:
        with undamaged():
            tokenizer = Tokenizer.from_buffer(self._files.tokenizer)
        tokenizer.no_padding()
        tokenizer.enable_truncation(_MOST_PIECES)
        return tokenizer

    def _read(self, texts: list[str]) -> Iterator[bytes]:
        """Yields the number of words, their spans, and the vector in half precision."""
        pieces = self._tokenizer.encode_batch(texts)
        states = self._files.network([text.ids for text in pieces])
        for text, encoding, own in zip(texts, pieces, states, strict=True):
            spans = _spans(text, {end for _, end in encoding.offsets})
            numbers = np.array([len(spans), *(edge for span in spans for edge in span)], np.int32)
            yield numbers.tobytes() + own.mean(axis=0).astype(np.float16).tobytes()


def unit(vectors: np.ndarray) -> np.ndarray:
    """Scales each of the vectors to the length 1."""
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9)


def coherence(vectors: np.ndarray) -> float:
    """Returns the mean cosine of two of the vectors, which have the length 1."""
    count = len(vectors)
    return float((np.square(vectors.sum(axis=0)).sum() - count) / (count * (count - 1)))


def softmax(logits: np.ndarray) -> np.ndarray:
    powers = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return powers / powers.sum(axis=-1, keepdims=True)


def _spans(text: str, piece_ends: set[int]) -> list[Span]:
    spans: list[Span] = []
    read = max(piece_ends)
    for start, end in word_spans(text):
        if start < read and text[start].isalnum():
            # In a script without spaces, the characters of one piece are a word.
            goes_on = spans and spans[-1][1] == start and start not in piece_ends
            spans.append((spans.pop()[0] if goes_on else start, end))
    return spans


def _unpacked(text: str, content: bytes) -> Encoded:
    numbers = 1 + 2 * int(np.frombuffer(content, np.int32, 1)[0])
    edges = np.frombuffer(content, np.int32, numbers)[1:].tolist()
    spans = list(zip(edges[::2], edges[1::2], strict=True))
    vector = np.frombuffer(content, np.float16, offset=4 * numbers).astype(np.float32)
    return Encoded(text, vector, [text[start:end].lower() for start, end in spans], spans)
