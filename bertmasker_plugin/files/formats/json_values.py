"""Reads the values of a JSON file without holding the file in memory."""

import json
import pickle
import re
from collections.abc import Iterator
from itertools import islice
from tempfile import TemporaryFile
from typing import Any, TextIO

from bertmasker_plugin.errors import InputError
from bertmasker_plugin.files.text_file import TextFile
from bertmasker_plugin.text import limits

REMEDY = 'Write one object for each review, such as {"text": "It leaks."}.'
_BETWEEN = re.compile(r"[^\s,:\ufeff]|\Z")
_BLOCK, _SAMPLE_ITEMS = 1 << 16, 20
# Scrapers leave raw tabs and line breaks in strings.
_DECODER = json.JSONDecoder(strict=False)


class _LongList(list[Any]):
    """Holds its first items, and keeps the rest on disk for iteration."""

    def __init__(self, items: Iterator[Any]) -> None:
        super().__init__(islice(items, _SAMPLE_ITEMS))
        self._file = TemporaryFile()  # noqa: SIM115
        self._file.writelines(map(pickle.dumps, items))

    def __iter__(self) -> Iterator[Any]:
        yield from self[:]
        self._file.seek(0)
        while self._file.peek(1):
            yield pickle.load(self._file)

    def __del__(self) -> None:
        self._file.close()


class JsonReader:
    """Reads `stream`, which is the opened `file`."""

    def __init__(self, file: TextFile, stream: TextIO) -> None:
        self._file, self._stream = file, stream
        self._text, self._at, self._line, self._read_so_far = "", 0, 1, 0

    def values(self) -> Iterator[tuple[int, Any, bool]]:
        """Yields the line of each value at the top or in an array there, and if it is alone."""
        first = True
        while sign := self._peek():
            for _ in self._members("]") if sign == "[" else [None]:
                self._read_so_far = 0
                yield self._line, self._value(), first and sign != "[" and not self._peek()
            first = False

    def _error(self, problem: str, below: int = 0) -> InputError:
        return InputError(f"{self._file.source.name}, line {self._line + below}: {problem}")

    def _move(self, to: int) -> None:
        self._line, self._at = self._line + self._text.count("\n", self._at, to), to

    def _read_more(self) -> bool:
        # Doubling keeps the time linear in a long value.
        rest = self._text[self._at :]
        more = self._file.read(
            self._stream.read, max(_BLOCK, len(rest)), self._line + rest.count("\n")
        )
        self._text, self._at, self._read_so_far = rest + more, 0, self._read_so_far + len(more)
        if self._read_so_far > (most := limits.JSON_DOCUMENT_CHARACTERS):
            raise self._error(f"one value has over {most:,} characters. Save it as JSON Lines.")
        return bool(more)

    def _peek(self) -> str:
        while True:
            self._move(_BETWEEN.search(self._text, self._at).start())  # type: ignore[union-attr]
            if self._at < len(self._text) or not self._read_more():
                return self._text[self._at : self._at + 1]

    def _members(self, closing: str) -> Iterator[None]:
        """Stops at each member of an array or object, for the caller to read it."""
        self._at += 1
        while (sign := self._peek()) != closing:
            if not sign:
                raise self._error(
                    f"the {'array' if closing == ']' else 'object'} is cut off. Export it again."
                )
            yield
        self._at += 1

    def _value(self) -> Any:
        sign = self._peek()
        while True:
            try:
                value, end = _DECODER.raw_decode(self._text, self._at)
            except json.JSONDecodeError as error:
                cut_off = error.msg.startswith("Unterminated") or error.pos > len(self._text) - 12
                # An object that is left open is noticed only on the next line.
                below = self._text[self._at : error.pos].rstrip().count("\n")
            except RecursionError:
                raise self._error(f"nested more than {limits.JSON_DEPTH} deep. {REMEDY}") from None
            except ValueError:
                raise self._error("a number is too long. Quote it.") from None
            else:
                # A number may go on in the next block.
                length = end - self._at
                if sign in '{["' or end < len(self._text) - 2 or not self._read_more():
                    self._move(self._at + length)
                    return value
                continue
            if cut_off and len(self._text) - self._at > limits.ROW_CHARACTERS:
                if sign == "{":
                    return {str(self._value()): self._value() for _ in self._members("}")}
                if sign == "[":
                    return _LongList(self._value() for _ in self._members("]"))
            if not (cut_off and self._read_more()):
                raise self._error(f"not valid JSON. {REMEDY}", below)
