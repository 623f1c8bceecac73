"""The apostrophe that keeps a spreadsheet from running a CSV's text as a formula."""

import re

# Where Excel splits at semicolons or tabs, it ignores the quotes of a comma-separated file.
_CELL_START = r"(?:^|(?<=[;\t\r\n]))"
_FORMULA = r"""(?=(?:[^\S\t\r\n]|['"])*[-=+@])"""
_UNGUARDED = re.compile(_CELL_START + _FORMULA)
_GUARD = re.compile(_CELL_START + "'" + _FORMULA)
_NUMBER = re.compile(r"[-+]?\d[\d.,]*([eE][-+]?\d+)?")


def guarded(text: str) -> str:
    """Puts an apostrophe before each part of `text` that could start a formula."""
    return text if _NUMBER.fullmatch(text) else _UNGUARDED.sub("'", text)


def unguarded(text: str) -> str:
    """Takes those apostrophes off `text` again."""
    return _GUARD.sub("", text) if "'" in text else text
