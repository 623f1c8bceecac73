"""Finds the plain files in folders, zip files and gzip files."""

import gzip
import lzma
import os
import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path, PurePath
from tempfile import mkstemp
from typing import IO

from bertmasker_plugin.errors import InputError
from bertmasker_plugin.files.places import with_domains
from bertmasker_plugin.files.table import Notes, Source
from bertmasker_plugin.text import limits

_NOT_DATA = re.compile(
    r"(^|/)(\.|~\$|__MACOSX/|(readme|licen[cs]e|thumbs|desktop)(\.\w+)?$)"
    r"|\.(md|pdf|html?|png|svg|jpe?g|gif|docx?|py|ipynb|sha256)$"
    # What lies beside the reviews of Maas et al. (2011).
    r"|\.(feat|vocab)$|(^|/)(urls_(pos|neg|unsup)|imdbEr)\.txt$",
    re.IGNORECASE,
)
_RUN_MARKS = ("splits/unlabelled.jsonl", "unfinished-run")
_DAMAGE = (EOFError, RuntimeError, ValueError, lzma.LZMAError, zipfile.BadZipFile, zlib.error)


@contextmanager
def reading(name: str) -> Iterator[None]:
    """Turns a failure to read the file `name` into an InputError."""
    try:
        yield
    except InputError:
        raise
    except (OSError, *_DAMAGE) as error:
        if isinstance(error, OSError) and error.strerror:
            raise InputError(f"{name}: {error.strerror}. Check the path.") from None
        raise InputError(
            f"{name}: damaged or encrypted ({str(error)[:80]}). Export or download it again."
        ) from None


@contextmanager
def opening(source: Source, kind: str) -> Iterator[None]:
    """Turns a library's failure to open `source` as a file of `kind` into an InputError."""
    try:
        yield
    except (InputError, ImportError):
        raise
    except Exception as error:  # Libraries raise many kinds on a damaged file.
        raise InputError(
            f"{source.name}: not a readable {kind} file ({str(error)[:80]}). "
            "Export it again, or save it as CSV."
        ) from None


def find_sources(paths: Iterable[Path], scratch: Path, notes: Notes) -> list[Source]:
    """Finds the files in `paths`, unpacked into `scratch`. What it skips is added to `notes`."""
    plain: list[Source] = []
    for path in paths:
        before = len(plain)
        with reading(str(path)):
            sources = _on_disk(path, scratch, notes)
        for source in sources:
            with reading(source.name):
                limit = limits.unpacked_limit(source.path.stat().st_size)
                plain += _Unpacker(source.name, limit, scratch, notes).plain_files(source)
        if len(plain) == before:
            raise InputError(f"{path}: holds no data file. Name a file of reviews.")
    return with_domains(plain)


def _on_disk(path: Path, scratch: Path, notes: Notes) -> list[Source]:
    if path.is_dir():
        root = path.resolve()
        return [
            Source(file, str(file), root / relative, len(relative.parts))
            for file in data_files(path, notes)
            for relative in [file.relative_to(path)]
        ]
    place = path.parent.resolve() / path.name
    if path.is_file():
        return [Source(path, str(path), place)]
    # A pipe can be read only once.
    with path.open("rb") as pipe:
        copy = _Unpacker(str(path), limits.UNPACKED_BYTES, scratch, notes).copy(pipe)
    return [Source(copy, str(path), place)]


def data_files(folder: Path, notes: Notes) -> list[Path]:
    """Returns the files below `folder` that may hold reviews, and adds the rest to `notes`."""

    def refuse(error: OSError) -> None:
        raise InputError(f"{error.filename}: {error.strerror}. Check the folder.")

    files, seen = [], {folder.resolve()}
    for parent, folders, names in os.walk(folder, onerror=refuse, followlinks=True):
        for name in sorted(folders):
            inner = Path(parent, name)
            if inner.resolve() in seen:
                reason = "folder skipped, as it is read under another name"
            elif any((inner / mark).exists() for mark in _RUN_MARKS):
                reason = "folder skipped, as it holds a model"
            else:
                seen.add(inner.resolve())
                continue
            notes.add(reason, str(inner))
            folders.remove(name)
        files += [Path(parent, name) for name in names]
    return [f for f in sorted(files) if _is_data(f.relative_to(folder).as_posix(), str(f), notes)]


def _is_data(relative: str, name: str, notes: Notes) -> bool:
    if skipped := _NOT_DATA.search(relative):
        notes.add("file skipped, as no review data", name)
    return not skipped


class _Unpacker:
    """One budget of bytes for everything inside one file."""

    def __init__(self, name: str, limit: int, scratch: Path, notes: Notes) -> None:
        self._name, self._limit, self._scratch, self._notes = name, limit, scratch, notes
        self._size = 0

    def plain_files(self, source: Source, depth: int = 0) -> Iterator[Source]:
        with source.path.open("rb") as file:
            magic = file.read(4)
        is_gzip = magic.startswith(b"\x1f\x8b")
        if not is_gzip and magic not in (b"PK\x03\x04", b"PK\x05\x06"):
            yield source
            return
        if not is_gzip:
            with zipfile.ZipFile(source.path) as archive:
                size = sum(member.file_size for member in archive.infolist())
                limits.check_unpacked(self._name, self._size + size, self._limit)
                if {"[Content_Types].xml", "mimetype"} & set(archive.namelist()):
                    yield source  # An office document.
                    return
        if depth == limits.CONTAINER_DEPTH:
            raise InputError(f"{source.name}: packed more than {depth} deep. Unpack it first.")
        for inner in self._gunzip(source) if is_gzip else self._unzip(source):
            yield from self.plain_files(inner, depth + 1)

    def _gunzip(self, source: Source) -> Iterator[Source]:
        with gzip.open(source.path) as file:
            yield replace(source, path=self.copy(file), place=source.place.with_suffix(""))

    def _unzip(self, source: Source) -> Iterator[Source]:
        with zipfile.ZipFile(source.path) as archive:
            for member in sorted(archive.infolist(), key=lambda member: member.filename):
                name = f"{source.name}/{member.filename}"
                if not member.is_dir() and _is_data(member.filename, name, self._notes):
                    inner = PurePath(member.filename.lstrip("/"))
                    place, depth = (
                        source.place.with_suffix("") / inner,
                        source.depth + len(inner.parts),
                    )
                    with archive.open(member) as file:
                        yield Source(self.copy(file), name, place, depth)

    def copy(self, file: IO[bytes] | gzip.GzipFile) -> Path:
        descriptor, path = mkstemp(dir=self._scratch)
        with os.fdopen(descriptor, "wb") as target:
            while block := file.read(1 << 20):
                self._size += len(block)
                limits.check_unpacked(self._name, self._size, self._limit)
                target.write(block)
        return Path(path)
