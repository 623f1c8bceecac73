"""What was understood of users' files, for `inspect` and `fit`."""

import shlex
from collections import Counter
from hashlib import blake2b
from itertools import groupby
from typing import Any

import regex

from bertmasker_plugin.files.labels import spelling
from bertmasker_plugin.files.merging import each_review_once
from bertmasker_plugin.files.review_files import ReviewFiles
from bertmasker_plugin.files.review_table import ReviewTable
from bertmasker_plugin.text import language
from bertmasker_plugin.text.labels import Rating
from bertmasker_plugin.text.reviews import Review, encodable, rare_label_warnings, text_key

_EXAMPLES = 3
_LANGUAGE_SAMPLE = 500
_NAMES_SHOWN = 20
_MEANINGS_SHOWN = 11


def summarise(files: ReviewFiles, *, english: bool = True) -> dict[str, Any]:
    """`unlabelled` and all after it count rows with text. `english` warns of other languages."""
    rows, no_text, stride = 0, 0, 1
    labels: Counter[str | None] = Counter()
    domains: Counter[str | None] = Counter()
    lengths: Counter[int] = Counter()
    seen: dict[bytes, str | None] = {}
    conflicts: set[bytes] = set()
    sample: list[Review] = []
    joined = any(table.is_label_sheet for table in files.tables)
    for review in each_review_once(files) if joined else (row.review for row in files.rows()):
        rows += 1
        if not review.has_text:
            no_text += 1
            files.notes.add("row without text, which cannot be used", review.source)
            continue
        labels[review.label] += 1
        domains[review.domain] += 1
        lengths[len(review.text)] += 1
        key = blake2b(encodable(text_key(review.text)).encode(), digest_size=8).digest()
        seen[key] = seen.get(key) or review.label
        if review.label not in (None, seen[key]):
            conflicts.add(key)
        # Evenly spaced over all files, however long they turn out to be.
        if (rows - no_text - 1) % stride == 0:
            sample.append(review)
            if len(sample) == 2 * _LANGUAGE_SAMPLE:
                sample, stride = sample[::2], 2 * stride

    unlabelled, no_domain = labels.pop(None, 0), domains.pop(None, 0)
    warnings = rare_label_warnings(labels)
    if english and language.is_mostly_foreign(review.text for review in sample):
        warnings.append(language.WARNING)
    return {
        "rows": rows,
        "no_text": no_text,
        "unlabelled": unlabelled,
        "labels": dict(labels.most_common()),
        "domains": dict(domains.most_common()),
        "no_domain": no_domain,
        "duplicates": rows - no_text - len(seen),
        "texts_with_conflicting_labels": len(conflicts),
        "characters": {
            name: _quantile(lengths, share)
            for name, share in {"min": 0, "median": 0.5, "p95": 0.95, "max": 1}.items()
        },
        "files": [_describe(table) for table in files.tables],
        "notes": files.notes.as_dicts(),
        "warnings": warnings,
        "examples": [
            {"text": review.text, "label": review.label, "domain": review.domain}
            for review in sample[:: max(len(sample) // _EXAMPLES, 1)][:_EXAMPLES]
        ],
    }


def _quantile(counts: Counter[int], share: float) -> int | None:
    passed, total = 0, counts.total()
    for value in sorted(counts):
        passed += counts[value]
        if passed >= share * total:
            return value
    return None


def _describe(found: ReviewTable) -> dict[str, Any]:
    numbers = sorted(
        (value for value in found.labels if not isinstance(value, str)),
        key=lambda value: value.number if isinstance(value, Rating) else value,
    )
    return {
        "name": found.table.name,
        "format": found.table.format + ("" if found.table.has_names else ", no header"),
        "columns": found.names,
        "text_columns": found.columns.text,
        "label_column": found.columns.label,
        "domain_column": found.columns.domain,
        "date_column": found.dates and found.dates.column,
        "label_meanings": {spelling(value): found.labels[value] for value in numbers},
        "likely_label_columns": list(found.columns.likely_labels),
        "likely_domain_columns": list(found.columns.likely_domains),
    }


def _meanings(meanings: dict[str, str | None]) -> str:
    if len(meanings) <= _MEANINGS_SHOWN:
        return ", ".join(f"{value} = {label}" for value, label in meanings.items())
    runs = ((label, list(values)) for label, values in groupby(meanings, meanings.get))
    return ", ".join(f"{values[0]} to {values[-1]} = {label}" for label, values in runs)


def _perhaps(file: dict[str, Any], role: str) -> str:
    options = [f"--{role}-column {shlex.quote(name)}" for name in file[f"likely_{role}_columns"]]
    return f"; perhaps {' or '.join(options)}" if options else ""


def no_labels_found(summary: dict[str, Any]) -> str:
    likely = dict.fromkeys(name for own in summary["files"] for name in own["likely_label_columns"])
    options = " or ".join(f"--label-column {shlex.quote(name)}" for name in likely)
    remedy = f"If a column holds them, add {options}" if likely else "No column looks like them"
    return printable(f"Found no labels, so the model will teach itself. {remedy}.")


def as_text(summary: dict[str, Any], notes: list[str]) -> str:
    def counts(values: dict[str, int]) -> str:
        shown = [f"{name} {count:,}" for name, count in list(values.items())[:_NAMES_SHOWN]]
        rest = len(values) - len(shown)
        return (", ".join(shown) or "none") + (f", and {rest:,} more" if rest else "")

    lines = []
    for file in summary["files"]:
        meanings = _meanings(file["label_meanings"])
        used = {*file["text_columns"], *(file[f"{r}_column"] for r in ("label", "domain", "date"))}
        lines += [
            f"{file['name']} ({file['format']})",
            f"  text column    {' + '.join(file['text_columns'])}",
            f"  label column   {file['label_column'] or 'none found'}"
            + (f" ({meanings})" if meanings else "")
            + _perhaps(file, "label"),
            f"  domain column  {file['domain_column'] or 'none found'}{_perhaps(file, 'domain')}",
        ]
        if file["date_column"]:
            lines.append(f"  date column    {file['date_column']}")
        if others := [name for name in file["columns"] if name not in used]:
            lines.append(f"  other columns  {', '.join(others)}")
    labelled = sum(summary["labels"].values())
    lines += [
        "",
        f"Rows        {summary['rows']:,}: {labelled:,} labelled, {summary['unlabelled']:,} "
        f"unlabelled, {summary['no_text']:,} without text",
        f"Labels      {counts(summary['labels'])}",
        f"Domains     {counts(summary['domains'])}"
        + (f"; {summary['no_domain']:,} rows have none" if summary["no_domain"] else ""),
        f"Duplicates  {summary['duplicates']:,} rows repeat a text; "
        f"{summary['texts_with_conflicting_labels']:,} texts have conflicting labels",
        "Characters  " + ", ".join(f"{k} {v or 0:,}" for k, v in summary["characters"].items()),
        *(
            f"Example     [{row['domain'] or '-'}, {row['label'] or '-'}] {row['text'][:70]}"
            for row in summary["examples"]
        ),
        *(f"Note        {note}" for note in notes),
        *(f"Warning     {warning}" for warning in summary["warnings"]),
    ]
    return "\n".join(map(printable, lines))


def printable(line: str) -> str:
    """A review's control characters must not steer the terminal."""
    return regex.sub(r"[\p{Cc}\p{Cs}]", " ", line)
