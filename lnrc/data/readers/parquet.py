"""Parquet files."""

from collections.abc import Iterator

import pyarrow as pa
import pyarrow.parquet as pq

from lnrc.data.readers import limits
from lnrc.data.readers.nested import nested_table
from lnrc.data.readers.table import Table
from lnrc.utils.errors import InputError


def parquet_table(data: bytes) -> Table:
    """Read a file a batch at a time, counting what it unpacks to."""

    def items() -> Iterator[tuple[int, object]]:
        try:
            file = pq.ParquetFile(pa.BufferReader(data))
            groups = map(file.metadata.row_group, range(file.num_row_groups))
            limits.check_size(sum(g.total_byte_size for g in groups), len(data), limits.PAIR_BYTES)
            count = size = 0
            for batch in file.iter_batches(batch_size=256, use_threads=False):
                size += batch.nbytes
                limits.check_size(size, len(data), limits.PAIR_BYTES)
                yield from enumerate(batch.to_pylist(), count + 1)
                count += len(batch)
        except (pa.ArrowException, UnicodeError) as error:
            raise InputError(f"It is a damaged Parquet file ({error}). Get it again.") from None

    return nested_table("Parquet", items, "row")
