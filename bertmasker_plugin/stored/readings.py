"""What the encoders made of each text: a cache, which any failure only makes slower."""

import sqlite3
import weakref
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from hashlib import blake2b
from importlib.metadata import version
from pathlib import Path

from bertmasker_plugin.stored.archive import ARCHIVE
from bertmasker_plugin.stored.export import is_export

FOLDER = ".readings"
# Raise it whenever a change alters what is read of a text, or which mentions it has.
_FORMAT = 2
_WAIT_SECONDS = 30


class Readings:
    """Values by their kind and key, for one model. Without a `path` they last as long as this."""

    def __init__(self, path: Path | None = None) -> None:
        self.path = path
        try:
            self._open(path)
        except (OSError, sqlite3.Error) as error:
            self._go_on_without(error)

    def each(
        self, kind: str, keys: Sequence[str], make: Callable[[list[int]], Iterable[bytes]]
    ) -> list[bytes]:
        """Returns a value for each key. `make` gives those of the new ones, by their places."""
        hashes = [
            blake2b(f"{kind} {key}".encode(errors="surrogatepass"), digest_size=16).digest()
            for key in keys
        ]
        values: dict[bytes, bytes] = {}
        try:
            with self._database:
                self._database.execute("BEGIN")
                for key in set(hashes):
                    values.update(self._database.execute("SELECT * FROM kept WHERE key = ?", [key]))
        except sqlite3.Error as error:
            self._go_on_without(error)
        if new := {key: place for place, key in enumerate(hashes) if key not in values}:
            made = list(zip(new, make(list(new.values())), strict=True))
            values.update(made)
            try:
                with self._database:
                    self._database.executemany("REPLACE INTO kept VALUES (?, ?)", made)
            except sqlite3.Error as error:
                self._go_on_without(error)
        return [values[key] for key in hashes]

    def one(self, kind: str, key: str, make: Callable[[], bytes]) -> bytes:
        return self.each(kind, [key], lambda _: [make()])[0]

    def leave_beside(self, archive: Path) -> None:
        """Closes the readings, and puts them in the place of any that lie beside `archive`."""
        self._database.close()
        with suppress(OSError):
            if self.path and (target := path_beside(archive)):
                target.parent.mkdir(exist_ok=True)
                for earlier in target.parent.iterdir():
                    earlier.unlink()
                self.path.replace(target)

    def _open(self, path: Path | None) -> None:
        if path:
            path.parent.mkdir(exist_ok=True)
        # SQLite keeps a nameless database in a temporary file, so memory stays bounded.
        self._database = sqlite3.connect(path or "", _WAIT_SECONDS, check_same_thread=False)
        weakref.finalize(self, self._database.close)
        self._database.execute("CREATE TABLE IF NOT EXISTS kept (key BLOB PRIMARY KEY, value BLOB)")

    def _go_on_without(self, error: Exception) -> None:
        # The subclasses mean a full disk or a lock, and this class itself a damaged file.
        if self.path and type(error) is sqlite3.DatabaseError:
            with suppress(OSError):
                self.path.unlink()
        self.path = None
        self._open(None)


def path_beside(model: Path) -> Path | None:
    """Returns where the readings of `model` lie, or None if it is not in a folder of `fit`.

    They hold the reviews' words, as that folder does anyway. Any other may be passed on.
    """
    archive = model / ARCHIVE if model.is_dir() else model
    if is_export(model) or archive.name != ARCHIVE:
        return None
    if not (archive.is_file() and archive.with_name("splits").is_dir()):
        return None
    with archive.open("rb") as file:
        # gzip ends with the checksum and the size of all that it holds.
        file.seek(max(archive.stat().st_size - 8, 0))
        name = f"{file.read().hex()}-{version('bertmasker_plugin')}-{_FORMAT}.sqlite"
    return archive.parent / FOLDER / name
