"""A file's encoding, and its lines."""

import codecs
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import count
from typing import Any, TextIO

from bertmasker_plugin.errors import InputError
from bertmasker_plugin.files.table import Notes, Source
from bertmasker_plugin.text import limits

# Each further candidate takes some short files from the common ones.
_CANDIDATES = (
    *("ascii", "utf-8", "utf-8-sig"),
    *(f"utf-{bits}{order}" for bits in (16, 32) for order in ("", "-le", "-be")),
    *("cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256", "cp1257", "cp874"),
    *("koi8-r", "cp932", "euc-jp", "gb18030", "cp949", "big5hkscs"),
)
# No decoder gives half of a surrogate pair, so it can mark the place of a fault.
_UNDECODED = "\udcff"


def _mark(error: Any) -> tuple[str, int]:
    return _UNDECODED, error.end


codecs.register_error("bertmasker-mark", _mark)


def detect_encoding(content: bytes) -> str | None:
    """None for what is no text."""
    import chardet

    name = chardet.detect(
        content,
        max_bytes=limits.ENCODING_SAMPLE_BYTES,
        include_encodings=_CANDIDATES,
        compat_names=False,
        no_match_encoding="utf-8",
    )["encoding"]
    return "utf-8" if name == "ascii" else name


def is_guess(encoding: str | None) -> bool:
    """Unicode shows itself, while most bytes fit several code pages."""
    return encoding is not None and not encoding.startswith("utf")


@dataclass(frozen=True)
class TextFile:
    source: Source
    encoding: str

    def open(self) -> TextIO:
        """Only \\n and \\r end a line: reviews contain U+0085."""
        return self.source.path.open(encoding=self.encoding, errors="bertmasker-mark", newline="")

    def lines(self, limit: int = limits.ROW_CHARACTERS) -> Iterator[str]:
        with self.open() as file:
            for number in count(1):
                if not (line := self.read(file.readline, limit + 1, number)):
                    return
                if len(line) > limit:
                    raise InputError(
                        f"{self.source.name}, line {number}: longer than {limit:,} characters. "
                        "Put each review on a line of its own."
                    )
                # Files that were joined together have a byte-order mark at each seam.
                yield line.removeprefix("\ufeff")

    def read(self, method: Callable[[int], str], size: int, line: int) -> str:
        try:
            text = method(size)
            if (bad := text.find(_UNDECODED)) < 0:
                return text
            line += text.count("\n", 0, bad)
        except UnicodeError:  # UTF-16 that lacks its mark.
            pass
        other = "cp1252" if self.encoding.startswith("utf-8") else "utf-8"
        raise InputError(
            f"{self.source.name}, line {line}: not valid {self.encoding}. "
            f"Save it as UTF-8, or name its encoding, as in --encoding {other}"
        )


def open_text(source: Source, encoding: str | None, notes: Notes) -> TextFile:
    if encoding is not None:
        try:
            b" ".decode(encoding, "ignore")
        except (LookupError, UnicodeError):
            raise InputError(f"{encoding!r} is no encoding. Try utf-8, utf-16 or cp1252.") from None
        return TextFile(source, encoding)
    with source.path.open("rb") as raw:
        # One byte more tells chardet that the sample may end inside a character.
        size = min(source.path.stat().st_size, limits.ENCODING_SAMPLE_BYTES + 1)
        encoding = detect_encoding(raw.read(size))
    if encoding is None:
        raise InputError(
            f"{source.name}: not a text file. Save it as CSV, xlsx or JSON. "
            "If it is text, name its encoding, as in --encoding utf-8"
        )
    file = TextFile(source, encoding)
    if is_guess(encoding):
        notes.add(f"file read as {encoding}, a guess that --encoding overrides", _evidence(file))
    return file


def _evidence(file: TextFile) -> str:
    """The first word by which a reader can tell whether the guess is right."""
    for number, line in enumerate(file.lines(limits.JSON_DOCUMENT_CHARACTERS), start=1):
        if not line.isascii() and (word := re.search(r"\w{0,12}[^\0-\x7f]\S{0,12}", line)):
            return f"{file.source.name}, line {number}, which reads {word[0]!r}"
    return file.source.name
