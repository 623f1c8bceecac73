"""Writes a file whole or not at all."""

import errno
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryFile

from bertmasker_plugin.errors import InputError


def check_writable(path: Path) -> None:
    """Fails now as writing `path` would after the work."""
    target = Path(os.path.realpath(path))
    if target.exists() and not os.access(target, os.W_OK):
        raise InputError(f"{path} is read-only. Name another output.")
    folder = next(parent for parent in target.parents if parent.exists())
    try:
        TemporaryFile(dir=folder).close()
    except OSError as error:
        raise InputError(
            f"{path} cannot be written in {folder}: {error.strerror}. Name another output."
        ) from None


@contextmanager
def whole_file(path: Path) -> Iterator[Path]:
    """Yields a file to write, which takes the place and permissions of `path` once complete."""
    name, path = str(path), Path(os.path.realpath(path))  # A link stays a link.
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name[:50]}.{os.getpid()}")
    old = path.stat() if path.exists() else None
    try:
        if old:
            partial.touch(0o600)
        yield partial
        if old:
            with suppress(OSError, AttributeError):  # Not our group, or not on Unix.
                os.chown(partial, -1, old.st_gid)
            partial.chmod(stat.S_IMODE(old.st_mode))
        partial.replace(path)
    except OSError as error:
        # A failed write names no file, or the partial one.
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise OSError(error.errno, error.strerror, name) from None
        raise
    finally:
        partial.unlink(missing_ok=True)


def write_whole(path: Path, content: bytes) -> None:
    """Writes `content` to `path`, whole or not at all."""
    with whole_file(path) as partial:
        partial.write_bytes(content)
