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
    """Returns the encoding of `content`, or None if it is no text."""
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
    """Tells whether `encoding` is a code page, which unlike Unicode does not show itself."""
    return encoding is not None and not encoding.startswith("utf")


@dataclass(frozen=True)
class TextFile:
    """A file whose encoding is known. What cannot be decoded is refused with its line."""

    source: Source
    encoding: str

    def open(self) -> TextIO:
        """Opens the file so that only \\n and \\r end a line: reviews contain U+0085."""
        return self.source.path.open(encoding=self.encoding, errors="bertmasker-mark", newline="")

    def lines(self) -> Iterator[str]:
        limit = limits.ROW_CHARACTERS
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
        """Reads `size` characters by a stream's `method`, which has reached `line`."""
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
    """Opens `source` in `encoding` or else in a detected one, and adds a guess to `notes`."""
    if encoding is not None:
        try:
            b" ".decode(encoding, "ignore")
        except (LookupError, UnicodeError):
            raise InputError(f"{encoding!r} is no encoding. Try utf-8, utf-16 or cp1252.") from None
        return TextFile(source, encoding)
    with source.path.open("rb") as raw:
        # One byte more tells chardet that the sample may end inside a character.
        size = min(source.path.stat().st_size, limits.ENCODING_SAMPLE_BYTES + 1)
        encoding = detect_encoding(sample := raw.read(size))
    if encoding is None:
        raise InputError(
            f"{source.name}: not a text file. Save it as CSV, xlsx or JSON. "
            "If it is text, name its encoding, as in --encoding utf-8"
        )
    if is_guess(encoding):
        # A reader can tell by the first such word whether the guess is right.
        text = sample.decode(encoding, "ignore")
        place = source.name
        if (word := re.search(r"[^\0-\x7f]\S{0,12}", text)) is not None:
            start = re.sub(r"(?s).*\W", "", text[max(word.start() - 12, 0) : word.start()])
            line = len(re.findall(r"\r\n?|\n", text[: word.start()])) + 1
            place += f", line {line}, which reads {start + word[0]!r}"
        notes.add(f"file read as {encoding}, a guess that --encoding overrides", place)
    return TextFile(source, encoding)
