"""Limits on input, set well above what a review export holds. docs/data.md states them."""

from bertmasker_plugin.errors import InputError

TEXT_CHARACTERS = 200_000
ROW_CHARACTERS = 8_000_000
JSON_DOCUMENT_CHARACTERS = 256_000_000
JSON_DEPTH = 32
COLUMNS = 2_000
ENCODING_SAMPLE_BYTES = 16 << 20
CONTAINER_DEPTH = 2
UNPACKED_BYTES = 16 << 30
_ALWAYS_UNPACKED_BYTES = 256 << 20
_COMPRESSION_RATIO = 200


def check_text(text: str) -> str:
    """Returns `text`, or refuses it if it is too long."""
    if len(text) > TEXT_CHARACTERS:
        raise InputError(
            f"the text has {len(text):,} characters, and the limit is {TEXT_CHARACTERS:,}. "
            "Shorten it, or look for a quotation mark that is never closed."
        )
    return text


def unpacked_limit(packed_bytes: int) -> int:
    """Returns how many bytes a file of `packed_bytes` may unpack to."""
    return min(max(_ALWAYS_UNPACKED_BYTES, _COMPRESSION_RATIO * packed_bytes), UNPACKED_BYTES)


def check_unpacked(name: str, size: int, limit: int) -> None:
    """Refuses the file `name` if its unpacked `size` is over `limit`."""
    if size > limit:
        raise InputError(
            f"{name}: unpacks to more than {limit >> 20:,} MB, the limit for a file of its size. "
            "If you trust it, unpack it yourself, or save it as CSV."
        )
