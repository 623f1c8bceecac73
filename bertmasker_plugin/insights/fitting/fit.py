"""One `fit`, from the options to the folder."""

from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bertmasker_plugin.errors import InputError, require_allennlp
from bertmasker_plugin.files.merging import each_review_once
from bertmasker_plugin.files.point_list import point_list_beside, read_point_list
from bertmasker_plugin.files.remembered import reading_of
from bertmasker_plugin.files.review_files import open_reviews
from bertmasker_plugin.files.summary import as_text, no_labels_found, summarise
from bertmasker_plugin.files.table import Table
from bertmasker_plugin.files.topic_list import read_topic_list
from bertmasker_plugin.files.where import check_columns
from bertmasker_plugin.insights.fitting.options import Options
from bertmasker_plugin.insights.fitting.workspace import Workspace, locked
from bertmasker_plugin.stored.archive import unpacked
from bertmasker_plugin.terminal import quiet_libraries, say, signs_of_life
from bertmasker_plugin.text.reviews import Review
from bertmasker_plugin.text.topic import Lists

if TYPE_CHECKING:
    from bertmasker_plugin.insights.fitting.plan import Plan


def fit(inputs: Sequence[Path | Table], options: Options) -> None:
    """Trains on the reviews of `inputs`, and writes the model, its scores and a report.

    The steps that need torch are imported late, so that bad input is refused at once.
    """
    if options.output.exists() and not options.output.is_dir():
        raise InputError(f"{options.output} is a file. Name a folder.")
    with locked(options.output):
        _fit(inputs, options)


def _fit(inputs: Sequence[Path | Table], options: Options) -> None:
    workspace = Workspace(options, [path for path in inputs if isinstance(path, Path)])
    lists = _lists(options)
    reviews, reading = _read(inputs, options)
    options.report.check(reviews)
    require_allennlp()
    say("Loading the libraries.")
    start = unpacked(options.start_from) if options.start_from else nullcontext()
    with quiet_libraries(), signs_of_life(), start:
        from bertmasker_plugin.insights.fitting.outputs import write_outputs
        from bertmasker_plugin.insights.fitting.run import train
        from bertmasker_plugin.nn.speed.batches import is_out_of_memory

        plan = _plan(reviews, options, workspace)
        for sentence in plan.sentences():
            say(sentence)
        if options.epochs is not None and not plan.tunes_encoder:
            say("--epochs is not used: the labels are too few, or of one class.")
        if options.start_from is not None:
            say(
                f"It starts from {options.start_from}. If that model saw some of these rows, "
                "the scores flatter the new one."
            )
        try:
            memo = train(plan, options, workspace)
            write_outputs(
                plan, options, workspace, reviews, lists=lists, reading=reading, memo=memo
            )
        except RuntimeError as error:
            if not is_out_of_memory(error):
                raise
            # All but the training steps have halved their batches by themselves.
            size = plan.config["data_loader"]["batch_size"]
            smaller = f"--batch-size {size // 2}" if size > 1 else "a lower --max-pieces"
            raise InputError(
                f"It ran out of memory with batches of {size}. Start again with "
                f"{smaller}{' --force' * workspace.has_run}. If that fails too, take --device cpu."
            ) from None
    workspace.remove_run()


def _lists(options: Options) -> Lists:
    """Returns the user's lists. Like its topics, the points of the model started from are kept."""
    topics, points = options.topic_list, options.point_list
    if points is None and options.start_from is not None:
        points = point_list_beside(options.start_from)
    return Lists(
        read_topic_list(topics) if isinstance(topics, Path) else topics,
        read_point_list(points) if isinstance(points, Path) else points,
    )


def _read(inputs: Sequence[Path | Table], options: Options) -> tuple[list[Review], dict[str, Any]]:
    """Returns the reviews and how they were read, and prints what was understood of the files."""
    with open_reviews(inputs, options.reading) as files:
        summary = summarise(files)
        check_columns(files)
        if not summary["labels"] and options.start_from is None:
            print(no_labels_found(summary), end="\n\n")
        print(as_text(summary, files.notes.as_lines()), end="\n\n", flush=True)
        return each_review_once(files), reading_of(files.tables, files.options)


def _plan(reviews: list[Review], options: Options, workspace: Workspace) -> "Plan":
    """Returns the plan of the run that is recovered, or else begins a run with a new one."""
    from bertmasker_plugin.insights.fitting.plan import Plan, choose_plan, fingerprint

    if not (options.recover and workspace.has_run):
        plan = choose_plan(reviews, options)
        workspace.begin(plan)
        return plan
    plan = Plan(**workspace.saved_plan())
    if plan.fingerprint not in (None, fingerprint(reviews, options)):
        raise InputError(
            f"The run in {workspace.run} differs from what these files and options give. "
            "Repeat the command that began it, or start again with --force alone."
        )
    return plan
