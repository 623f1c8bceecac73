"""Finds the plain files in folders, zip files and gzip files."""

import gzip
import lzma
import os
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePath
from tempfile import mkstemp
from typing import IO

from bertmasker_plugin.errors import InputError
from bertmasker_plugin.files.table import Notes, Source
from bertmasker_plugin.text import limits

_NOT_DATA = re.compile(
    r"(^|/)(\.|~\$|__MACOSX/|(readme|licen[cs]e|thumbs|desktop)(\.\w+)?$)"
    r"|\.(md|pdf|html?|png|jpe?g|gif|docx?|py|ipynb|sha256)$",
    re.IGNORECASE,
)
_DAMAGE = (EOFError, RuntimeError, ValueError, lzma.LZMAError, zipfile.BadZipFile, zlib.error)


@contextmanager
def reading(name: str) -> Iterator[None]:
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


def find_sources(path: Path, scratch: Path, notes: Notes) -> list[Source]:
    """Whatever is packed is unpacked into `scratch`, under names of our own."""
    with reading(str(path)):
        if path.is_dir():
            files = sorted(file for file in path.rglob("*") if not file.is_dir())
            sources = [
                Source(file, str(file), _stem(file.relative_to(path)))
                for file in files
                if _is_data(file.relative_to(path).as_posix(), str(file), notes)
            ]
        elif path.is_file():
            sources = [Source(path, str(path), path.stem)]
        else:
            # A pipe can be read only once.
            with path.open("rb") as pipe:
                copy = _Unpacker(str(path), limits.UNPACKED_BYTES, scratch, notes).copy(pipe)
            sources = [Source(copy, str(path), path.stem)]
    found: list[Source] = []
    for source in sources:
        with reading(source.name):
            limit = limits.unpacked_limit(source.path.stat().st_size)
            found += _Unpacker(source.name, limit, scratch, notes).plain_files(source)
    if not found:
        raise InputError(f"{path}: holds no data file. Name a file of reviews.")
    return found


def _stem(relative: PurePath) -> str:
    """In `books/positive.review` or `books/train.csv`, the folder tells the domain."""
    generic = r"(positive|negative|unlabell?ed|all|train|dev|test|data|reviews)(\..*)?"
    in_folder = relative.parent.name and re.fullmatch(generic, relative.name, re.IGNORECASE)
    return relative.parent.name if in_folder else relative.stem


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
            yield Source(self.copy(file), source.name, PurePath(source.stem).stem)

    def _unzip(self, source: Source) -> Iterator[Source]:
        with zipfile.ZipFile(source.path) as archive:
            for member in sorted(archive.infolist(), key=lambda member: member.filename):
                name = f"{source.name}/{member.filename}"
                if not member.is_dir() and _is_data(member.filename, name, self._notes):
                    with archive.open(member) as file:
                        yield Source(self.copy(file), name, _stem(PurePath(member.filename)))

    def copy(self, file: IO[bytes] | gzip.GzipFile) -> Path:
        descriptor, path = mkstemp(dir=self._scratch)
        with os.fdopen(descriptor, "wb") as target:
            while block := file.read(1 << 20):
                self._size += len(block)
                limits.check_unpacked(self._name, self._size, self._limit)
                target.write(block)
        return Path(path)
