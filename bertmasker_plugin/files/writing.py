"""Reading and writing whole files."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


def decode_lines(content: bytes) -> list[str]:
    """Lines that are each UTF-8 or cp1252. Only \\n ends one: reviews contain U+0085."""

    def decode(line: bytes) -> str:
        try:
            return line.decode("utf-8-sig")
        except UnicodeDecodeError:
            return line.decode("cp1252", errors="replace")

    return [decode(line) for line in content.split(b"\n")]


@contextmanager
def whole_file(path: Path) -> Iterator[Path]:
    """A file to write, which takes `path`'s place only once it is complete."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_whole(path: Path, content: bytes) -> None:
    with whole_file(path) as partial:
        partial.write_bytes(content)
