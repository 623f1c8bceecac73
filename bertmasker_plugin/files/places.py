"""What the names of files, folders and sheets say of their reviews' domain and class."""

import re
from collections import defaultdict
from dataclasses import replace
from pathlib import PurePath

from bertmasker_plugin.files.labels import named_class
from bertmasker_plugin.files.table import Source

_SPLIT = r"train(?:ing)?|dev|val|valid(?:ation)?|test(?:ing)?|eval"
_NUMBERED = r"(?:[-_ ]?(?:set|data))?(?:[-_ ]*(?:of[-_ ])?\d+)*"
_UNLABELLED = re.compile(r"unsup|unlabell?ed", re.IGNORECASE)
_PART = re.compile(rf"(?:{_SPLIT}){_NUMBERED}", re.IGNORECASE)
_VAGUE = re.compile(r"all|data|dataset|reviews?|export|raw|splits", re.IGNORECASE)
_SPLIT_AFFIX = re.compile(rf"^(?:{_SPLIT})[-_. ]|[-_. ](?:{_SPLIT})$", re.IGNORECASE)
_DEFAULT_SHEET = re.compile(
    r"(?:sheet|tabelle|feuil|hoja|foglio|blad|planilha|page|part|table) ?\d*", re.IGNORECASE
)
_SEQUEL = re.compile(r" *(?:\(\d+\)|\(?\bcont(?:inued|'?d)?\.?\)?)$", re.IGNORECASE)


def is_class_folder(name: str) -> bool:
    """Tells whether `name` is that of a class, or says that there is none."""
    return bool(named_class(name) or _UNLABELLED.fullmatch(name))


def class_of(place: PurePath, sheet: str | None, *, among_classes: bool = True) -> str | None:
    """Returns the class that a file's `place` or a `sheet` is named for, as in `pos/a.csv`.

    Unless it is `among_classes`, `POS` may be a point of sale, and `neu` German for new.
    """
    names = (sheet or "", place.stem, place.suffix[1:], place.parent.name)
    clear = (name for name in names if among_classes or len(name) > len("pos"))
    return next(filter(None, map(named_class, clear)), None)


def _is_part(name: str) -> bool:
    return bool(_PART.fullmatch(name)) or is_class_folder(name)


def folder_domain(folder: PurePath) -> str:
    """Returns the name of the nearest folder, from `folder` up, that says its subject."""
    names = (name for name in folder.parts[:0:-1] if not (_is_part(name) or _VAGUE.fullmatch(name)))
    return next(names, folder.name)


def with_domains(sources: list[Source]) -> list[Source]:
    """Gives each of `sources` its domain: its name or, if that says nothing, its folder's."""
    folders: dict[str, set[PurePath]] = defaultdict(set)
    splits: dict[str, set[str]] = defaultdict(set)
    for source in sources:
        folders[source.place.stem].add(source.place.parent)
        splits[_SPLIT_AFFIX.sub("", source.place.stem)].add(source.place.stem)

    def domain(source: Source) -> str:
        place, first = source.place, source.place.name.partition(".")[0]
        among_folders = source.depth > 1 or len(folders[place.stem]) > 1
        vague = _VAGUE.fullmatch(first) and (among_folders or place.suffix == ".review")
        if vague or _is_part(first):
            return folder_domain(place.parent) or place.stem
        bare = _SPLIT_AFFIX.sub("", place.stem)
        return bare if len(splits[bare]) > 1 else place.stem

    return [replace(source, stem=domain(source)) for source in sources]


def sheet_domains(titles: list[str], stem: str) -> list[str]:
    """Returns each sheet's domain: its title if `titles` differ, or else the file's `stem`."""
    bare = [_SEQUEL.sub("", title) for title in titles]
    domains = [stem if not t or _DEFAULT_SHEET.fullmatch(t) or _is_part(t) else t for t in bare]
    return domains if len(set(domains)) > 1 else [stem] * len(domains)
