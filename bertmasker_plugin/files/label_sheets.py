"""The sheet of labels that `fit` and `label` write, and what tells it from a user's own file."""

from bertmasker_plugin.files.columns import NONE, Options
from bertmasker_plugin.files.profile import Profile
from bertmasker_plugin.files.read_back import find_predictions
from bertmasker_plugin.files.table import Cells, Source
from bertmasker_plugin.text.reviews import Review

LABEL, DOMAIN, TEXT, ORIGIN = COLUMNS = ("label", "domain", "text", "drawn_from")


def sheet_row(review: Review) -> Cells:
    return {LABEL: review.label, DOMAIN: review.domain, TEXT: review.text, ORIGIN: review.source}


def is_sheet(found: Profile) -> bool:
    """Not if `predict` has added its columns to one."""
    return set(found.names) >= set(COLUMNS) and not find_predictions(found)


def may_be_sheet(source: Source) -> bool:
    """Before it is read: the encoding of the user's own files is not its."""
    with source.path.open("rb") as file:
        return ORIGIN.encode() in file.readline(200)


def sheet_options(options: Options) -> Options:
    """What the user says of their own files' columns does not hold for it."""
    domain = NONE if options.domain_column == NONE else DOMAIN
    return Options([TEXT], LABEL, domain)
