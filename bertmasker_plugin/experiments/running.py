"""Carries out the runs that are not finished, and says first how long that should take."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from statistics import fmean

from filelock import FileLock, Timeout

from bertmasker_plugin.errors import InputError
from bertmasker_plugin.experiments.runs import Run
from bertmasker_plugin.files.writing import write_whole

# The speed of the two cores on which the catalogue's minutes were measured.
_REFERENCE_GFLOPS = 180
_START_MINUTES = 0.3
# Predicting a split takes about this share of a short training's time.
_PREDICTING = 0.2


def expected_time(todo: Sequence[Run], runs: Iterable[Run]) -> str:
    """Says how long the runs `todo` should take.

    It goes by finished `runs` of the same kind, or else by how fast this machine multiplies
    matrices.
    """
    minutes_by_kind = defaultdict(list)
    for run in runs:
        if seconds := run.seconds:
            minutes_by_kind[run.kind].append(seconds / 60)

    def minutes(run: Run) -> float | None:
        if run.seconds is not None:
            return _PREDICTING * run.seconds / 60
        if measured := minutes_by_kind[run.kind]:
            return (1 + _PREDICTING) * fmean(measured)
        return run.minutes and run.minutes * _slowness()

    known = [max(own, _START_MINUTES) for own in map(minutes, todo) if own is not None]
    total = sum(known)
    duration = f"{max(total, 1):.0f} min" if total < 120 else f"{total / 60:.0f} hours"
    if len(known) == len(todo):
        return f"The others should take roughly {duration}."
    unknown = "An added config's time is known only once a run of it has finished."
    return f"{unknown} The other runs should take roughly {duration}." if known else unknown


@cache
def _slowness() -> float:
    from bertmasker_plugin.experiments.speed import matmul_gflops

    return _REFERENCE_GFLOPS / matmul_gflops()


def carry_out(
    runs: Sequence[Run],
    split: str,
    packages: Sequence[str],
    environment: Mapping[str, str],
    say: Callable[[str], None],
) -> list[Run]:
    """Trains each run, predicts `split`, and returns the runs that failed, which stop no other.

    Each training includes `packages`, and has the variables of `environment`. `say` shows progress.
    """
    failed = []
    for number, run in enumerate(runs, start=1):
        say(f"{number} of {len(runs)}: {run.folder}")
        start = time.monotonic()
        run.folder.mkdir(parents=True, exist_ok=True)
        try:
            with FileLock(run.folder / "lock", timeout=0):
                run.failure.unlink(missing_ok=True)
                _finish(run, split, packages, environment)
        except Timeout:
            say("  skipped: another process is at it")
        except Exception as error:  # Such as a GPU without memory.
            reason = str(error) if isinstance(error, InputError) else repr(error)
            write_whole(run.failure, f"{reason}\n".encode(errors="replace"))
            say(f"  FAILED: {reason}")
            failed.append(run)
        else:
            say(f"  done in {(time.monotonic() - start) / 60:.1f} min")
    return failed


def _finish(run: Run, split: str, packages: Sequence[str], environment: Mapping[str, str]) -> None:
    from bertmasker_plugin.experiments.predictions import write_predictions

    if run.masker is not None:
        if run.masker.seconds is None:
            raise InputError(f"It reads the masks of {run.masker.folder}, which is not trained.")
        for needed in ("train", split):
            write_predictions(run.masker, needed)
    run.train(packages, environment)
    write_predictions(run, split)
