"""`model.tar.gz`: packing it, unpacking it without trusting it, and its older formats.

Format 2 renames the encoder gate's layers, and gives the readout its `doubt`.
Format 3 changes no file. Its config may hold types and keys that earlier releases lack.
"""

import gzip
import hashlib
import io
import json
import re
import shutil
import tarfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from os import PathLike
from pathlib import Path, PurePosixPath, PureWindowsPath
from tempfile import TemporaryDirectory
from typing import Any

from bertmasker_plugin.errors import InputError
from bertmasker_plugin.text import limits

FORMAT_VERSION = 3
ARCHIVE, CONFIG, WEIGHTS, ASSETS = "model.tar.gz", "config.json", "weights.th", "assets"
REMEDY = f"Give the {ARCHIVE} that `bertmasker fit` or `allennlp train` wrote."
_MOST_FILES = 1000
# These keys of a config hold the user's own words, which may begin with a slash.
_USERS_WORDS = re.compile("(prompt|tokens_to_add|label_map|parameter_groups|_domain|_columns?)$")
_UNPACKED: ContextVar[tuple[Path, Path]] = ContextVar("the archive in use, and its folder")
_RENAMED_IN_FORMAT_2 = {"_gate.hunch": "_gate.affinity"}


def check_format(version: int) -> None:
    if version > FORMAT_VERSION:
        raise InputError(
            f"This model has format {version}, and this release reads up to {FORMAT_VERSION}. "
            "Upgrade bertmasker_plugin."
        )


def upgrade_weights(state: dict[str, Any], *_: Any) -> None:
    """Gives the tensors of an archive or a checkpoint today's names, in place."""
    for old, new in _RENAMED_IN_FORMAT_2.items():
        for name in [name for name in state if old in name]:
            state[name.replace(old, new)] = state.pop(name)
    for name in [name for name in state if re.search(r"(^head|readout)\.mean$", name)]:
        no_doubt = state[name].new_zeros(2, len(state[name]) + 1)
        state.setdefault(f"{name.removesuffix('mean')}doubt", no_doubt)


def word_list_asset(source: str) -> str:
    """Returns the name under which the word list from `source` is kept."""
    return f"words-{hashlib.sha256(source.encode()).hexdigest()[:12]}"


def pack(run: Path, target: Path, *, weights: Path, included: Sequence[str] = (ASSETS,)) -> None:
    """Writes AllenNLP's archive of a run, without a trace of its author's folders or account.

    Args:
        run: The run's folder.
        target: The file to write.
        weights: The file of the weights.
        included: Patterns of further files and folders in `run`.
    """
    shorten = _PathShortener()
    rewritten = {CONFIG: shorten(_read_json(run / CONFIG))}
    left_out = set()
    for path in sorted((run / ASSETS).glob("*.json")):
        name = f"{ASSETS}/{path.name}"
        if path.stem in ("manifest", "architecture"):
            rewritten[name] = shorten(_read_json(path))
        elif path.stem.startswith("words-"):
            word_list = _read_json(path)
            word_list["source"] = shorten(word_list["source"])
            rewritten[f"{ASSETS}/{word_list_asset(word_list['source'])}.json"] = word_list
            left_out.add(name)
    rewritten[f"{ASSETS}/manifest.json"]["format"] = FORMAT_VERSION

    def anonymous(member: tarfile.TarInfo) -> tarfile.TarInfo | None:
        member.uid, member.gid, member.uname, member.gname = 0, 0, "", ""
        return None if member.name in left_out or member.name in rewritten else member

    # Compressing the weights would take longer than a small fit, and slow every opening.
    with (
        target.open("wb") as file,
        gzip.GzipFile("", "wb", compresslevel=0, fileobj=file, mtime=0) as stream,
        tarfile.open(fileobj=stream, mode="w") as archive,
    ):
        archive.add(weights, WEIGHTS, filter=anonymous)
        for pattern in ("vocabulary", "meta.json", *included):
            for path in run.glob(pattern):
                archive.add(path, path.relative_to(run).as_posix(), filter=anonymous)
        for name, value in rewritten.items():
            member, content = tarfile.TarInfo(name), json.dumps(value, indent=1).encode()
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))


@contextmanager
def unpacked(given: str | PathLike[str]) -> Iterator[Path]:
    """Yields a folder with the files of an archive, of the folder that holds one, or of a run.

    Within this context, the same archive is not unpacked again.
    """
    path = Path(given).expanduser()
    if path.is_dir() and not (path / ARCHIVE).is_file():
        yield path
        return
    path = path / ARCHIVE if path.is_dir() else path
    if not path.is_file():
        raise InputError(f"{path}: no such file. {REMEDY}")
    if (known := _UNPACKED.get(None)) and known[0] == path.resolve():
        yield known[1]
        return
    with TemporaryDirectory(prefix="bertmasker-") as folder:
        with _undamaged(path) as stream:
            _unpack(path, stream, Path(folder))
        token = _UNPACKED.set((path.resolve(), Path(folder)))
        try:
            yield Path(folder)
        finally:
            _UNPACKED.reset(token)


def verify(path: Path) -> None:
    """Raises an `InputError` if the archive fails gzip's checksum."""
    with _undamaged(path):
        pass


def without_paths(config: dict[str, Any]) -> dict[str, Any]:
    """Returns the config as an archive holds it, without its author's folders."""
    return dict(_PathShortener()(config))


class _PathShortener:
    """Turns each absolute path in a JSON value into `./NAME`, and keeps different paths apart."""

    def __init__(self) -> None:
        self._short: dict[str, str] = {}

    def __call__(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {
                key: part if _USERS_WORDS.search(key) else self(part) for key, part in value.items()
            }
        if isinstance(value, list):
            return [self(part) for part in value]
        if not isinstance(value, str):
            return value
        # `./NAME` comes from an earlier archive, and must stay apart from a new path of that name.
        if not (PureWindowsPath(value).root or value.startswith(("~", "./"))):
            return value
        if value not in self._short:
            short = f"./{PureWindowsPath(value).name}"
            taken = short in self._short.values()
            self._short[value] = f"{short}-{len(self._short)}" if taken else short
        return self._short[value]


def _read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


@contextmanager
def _undamaged(path: Path) -> Iterator[gzip.GzipFile]:
    """Reads on to gzip's checksum, which comes after the last file."""
    try:
        limit = limits.unpacked_limit(path.stat().st_size)
        with gzip.open(path) as stream:
            yield stream
            while stream.read(1 << 20):
                limits.check_unpacked(str(path), stream.tell(), limit)
    except (EOFError, OSError, tarfile.TarError, zlib.error) as error:
        reason = str(error).partition("\n")[0][:80]
        raise InputError(
            f"{path}: the archive is truncated, damaged or cannot be unpacked ({reason}). "
            "Copy or download it again."
        ) from None


def _unpack(path: Path, stream: gzip.GzipFile, folder: Path) -> None:
    size, limit = 0, limits.unpacked_limit(path.stat().st_size)
    with tarfile.open(fileobj=stream, mode="r:") as archive:
        for count, member in enumerate(archive):
            name = PurePosixPath(member.name)
            outside = name.is_absolute() or ".." in name.parts or set("\\:") & set(member.name)
            if outside or count >= _MOST_FILES or not (member.isfile() or member.isdir()):
                raise InputError(
                    f"{path}: holds {member.name!r:.80}, which no model does. {REMEDY}"
                )
            size += member.size
            limits.check_unpacked(str(path), size, limit)
            if (content := archive.extractfile(member)) is not None:
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                with (folder / name).open("wb") as target:
                    shutil.copyfileobj(content, target)
