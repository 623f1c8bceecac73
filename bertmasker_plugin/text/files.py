"""Reading and writing whole files."""

import os
from pathlib import Path


def decode_lines(content: bytes) -> list[str]:
    """Lines that are each UTF-8 or cp1252. Only \\n ends one: reviews contain U+0085."""

    def decode(line: bytes) -> str:
        try:
            return line.decode("utf-8-sig")
        except UnicodeDecodeError:
            return line.decode("cp1252", errors="replace")

    return [decode(line) for line in content.split(b"\n")]


def write_whole(path: Path, content: bytes) -> None:
    """Write so that no other process, and no later run, can see part of the file."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        partial.write_bytes(content)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
