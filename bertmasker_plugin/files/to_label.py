"""A sheet of reviews for the user to label, which `fit` then reads beside their own files."""

from collections.abc import Sequence
from pathlib import Path

from bertmasker_plugin.errors import InputError
from bertmasker_plugin.files.columns import NONE, Options
from bertmasker_plugin.files.output import writer_for
from bertmasker_plugin.files.review_files import open_reviews
from bertmasker_plugin.files.writing import whole_file
from bertmasker_plugin.text.reviews import Review


def write_to_label(path: Path, reviews: Sequence[Review], options: Options) -> None:
    """A sheet that may hold the user's work stays as it is."""
    if path.exists() and not _untouched(path, options):
        return
    # The options that the user's files need will apply to this one too.
    texts = list(options.text_columns) or ["text"]
    label, domain = (
        default if given in (None, NONE) else str(given)
        for given, default in ((options.label_column, "label"), (options.domain_column, "domain"))
    )
    lines = ((own.source, {texts[0]: own.text, domain: own.domain}) for own in reviews)
    with whole_file(path) as partial:
        writer_for(path)(partial, [label, domain, *texts], lines)


def _untouched(path: Path, options: Options) -> bool:
    label = None if options.label_column == NONE else options.label_column
    try:
        with open_reviews([path], Options(options.text_columns, label)) as files:
            return all(row.review.label is None for row in files.rows())
    except InputError:
        return False
