"""Reads back what a row's runs predicted."""

import json
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from bertmasker_plugin.errors import InputError
from bertmasker_plugin.experiments.evidence import published_records
from bertmasker_plugin.experiments.runs import Run
from bertmasker_plugin.text import GATES
from bertmasker_plugin.text.reviews import NO_DOMAIN, domain_key

Example = dict[str, Any]
# A record's probabilities have six digits.
_LEAST_PROBABILITY = 1e-6


class Results(NamedTuple):
    by_seed: dict[int, list[Example]]
    """Only the seeds whose runs are all finished."""
    status: str
    """The seeds that count, and what became of the others."""
    missing: str
    """What stands in a cell that has no figure."""


def collect(runs_of: Callable[[int], Sequence[Run]], seeds: Sequence[int], split: str) -> Results:
    """Returns the predictions for `split` of each seed whose runs, `runs_of(seed)`, are done."""
    by_seed, failed, unfinished = {}, 0, 0
    for seed in seeds:
        runs = runs_of(seed)
        pending = [run for run in runs if not run.is_finished(split)]
        failed += sum(run.failure.is_file() for run in pending)
        unfinished += 0 < len(pending) < len(runs)
        if not pending:
            by_seed[seed] = [example for run in runs for example in _read(run, split)]
    missing = "failed" if failed else "unfinished" if unfinished else "not run"
    status = f"{len(by_seed)} of {len(seeds)}" + (f", {failed} failed" if failed else "")
    return Results(by_seed, status, missing)


def in_domain(examples: Sequence[Example], name: str) -> list[Example]:
    key = domain_key(name)
    return [example for example in examples if example["key"] == key]


def _read(run: Run, split: str) -> list[Example]:
    examples = []
    for example in _records(run, split):
        example["hit"] = example["label"] == example["truth"]
        chance = (example["probs"] or {}).get(example["truth"], 0)
        example["loss"] = -math.log(max(chance, _LEAST_PROBABILITY))
        # Of the words, which would fill the memory, only the counts are needed.
        words = example.pop("words", [])
        example["words"] = {
            gate: sum(word.get(f"{gate}_mask", False) for word in words) for gate in GATES
        }
        if example["domain_source"] in (None, "inferred"):
            example["domain"] = NO_DOMAIN
        examples.append(example | {"key": domain_key(run.part or example["domain"])})
    return examples


def _records(run: Run, split: str) -> Iterator[Example]:
    if run.evidence and run.is_published:
        yield from published_records(run.evidence)
        return
    with run.predictions(split).open("rb") as lines:
        for number, line in enumerate(lines, start=1):
            try:
                record = json.loads(line)
                yield record | {key: record[key] for key in ("label", "truth", "probs")}
            except (KeyError, TypeError, ValueError):
                raise InputError(
                    f"{lines.name}, line {number}: damaged. Remove the file, and run again."
                ) from None
