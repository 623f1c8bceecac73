"""Parquet, through the optional pyarrow."""

from collections.abc import Iterator

from bertmasker_plugin.errors import InputError
from bertmasker_plugin.files.sources import opening
from bertmasker_plugin.files.table import Cells, Notes, Source, Table
from bertmasker_plugin.text import limits


def read_parquet(source: Source) -> Table:
    """Returns the table in `source`."""
    try:
        from pyarrow.parquet import ParquetFile
    except ImportError:
        raise InputError(
            f"{source.name}: Parquet needs pyarrow. Run: pip install pyarrow"
        ) from None

    def rows(notes: Notes) -> Iterator[tuple[str, Cells]]:
        with opening(source, "Parquet"), ParquetFile(source.path, buffer_size=1 << 20) as file:
            groups = map(file.metadata.row_group, range(file.num_row_groups))
            limit = limits.unpacked_limit(source.path.stat().st_size)
            limits.check_unpacked(source.name, sum(g.total_byte_size for g in groups), limit)
            records = (row for batch in file.iter_batches(256) for row in batch.to_pylist())
            for number, row in enumerate(records, start=1):
                yield f"{source.name}, row {number}", row

    return Table(source.name, source.stem, "Parquet", rows)
