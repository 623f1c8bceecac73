"""A file's encoding, and its lines."""

import codecs
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import count
from typing import Any, TextIO

from bertmasker_plugin.errors import InputError
from bertmasker_plugin.files.table import Source
from bertmasker_plugin.text import limits

_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_CODE_PAGES = ["cp1252", "cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256", "cp1257"]
_CODE_PAGES += ["cp932", "gb18030", "cp949", "cp950", "cp874"]
_MIXED = "utf-8 and cp1252"
_SURE = 0.12
_SAMPLE = 1 << 16
_UNDECODED = re.compile("[\udc80-\udcff]")


def _as_cp1252(error: Any) -> tuple[str, int]:
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


codecs.register_error("bertmasker-cp1252", _as_cp1252)


@dataclass(frozen=True)
class TextFile:
    source: Source
    encoding: str

    def open(self) -> TextIO:
        """Only \\n and \\r end a line: reviews contain U+0085."""
        if self.encoding == _MIXED:
            return self.source.path.open(encoding="utf-8", errors="bertmasker-cp1252", newline="")
        return self.source.path.open(encoding=self.encoding, errors="surrogateescape", newline="")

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
            bad = None if text.isascii() else _UNDECODED.search(text)
            if bad is None:
                return text
            line += text.count("\n", 0, bad.start())
        except UnicodeError:
            pass
        raise InputError(
            f"{self.source.name}, line {line}: not valid {self.encoding}. "
            "Name its encoding with --encoding, or save it as UTF-8."
        )


def open_text(source: Source, encoding: str | None) -> TextFile:
    if encoding is None:
        return TextFile(source, _detect(source))
    try:
        b" ".decode(encoding, "ignore")
    except (LookupError, UnicodeError):
        raise InputError(f"{encoding!r} is no encoding. Try utf-8, utf-16 or cp1252.") from None
    return TextFile(source, encoding)


def _detect(source: Source) -> str:
    with source.path.open("rb") as file:
        head = file.read(_SAMPLE)
        for mark, name in _MARKS.items():
            if head.startswith(mark):
                return name
        if head.count(0) > len(head) / 20:
            return _wide_without_mark(source, head)
        file.seek(0)
        legacy, has_utf8 = b"", False
        for line in iter(partial(file.readline, 4 * limits.ROW_CHARACTERS), b""):
            if not line.isascii():
                try:
                    line.decode()
                    has_utf8 = True
                except UnicodeDecodeError:
                    legacy += line[: max(_SAMPLE - len(legacy), 0)]
    if not legacy:
        return "utf-8"
    page = _code_page(legacy)
    return _MIXED if has_utf8 and page == "cp1252" else page


def _wide_without_mark(source: Source, head: bytes) -> str:
    even, odd = head[::2].count(0), head[1::2].count(0)
    if min(even, odd) > max(even, odd) / 5:
        raise InputError(f"{source.name}: not a text file. Save it as CSV, xlsx or JSON.")
    return "utf-16-le" if odd > even else "utf-16-be"


def _code_page(sample: bytes) -> str:
    import chardet

    guess = chardet.detect(sample, include_encodings=_CODE_PAGES)
    # A few accents among ASCII fit every Latin code page. The Western one is then likeliest.
    if guess["encoding"] is None or guess["confidence"] < _SURE:
        return "cp1252"
    return codecs.lookup(guess["encoding"]).name
