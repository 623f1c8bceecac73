"""The error that bad input raises."""


class InputError(ValueError):
    """A file or setting cannot be used. The message says where, why and what to do."""
