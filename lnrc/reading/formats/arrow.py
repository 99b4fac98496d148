"""Parquet and Arrow files, with the class names that Hugging Face's `datasets` stores in them."""

import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from lnrc.reading.formats import limits
from lnrc.reading.formats.nested import nested_table
from lnrc.reading.formats.table import Table
from lnrc.utils.errors import InputError


def parquet_table(data: bytes) -> Table:
    """Read a Parquet file."""
    with _reading("Parquet"):
        file = pq.ParquetFile(pa.BufferReader(data))
        groups = map(file.metadata.row_group, range(file.num_row_groups))
        limits.check_size(sum(g.total_byte_size for g in groups), len(data), limits.PAIR_BYTES)
        schema = file.schema_arrow
    return _table("Parquet", schema, lambda: file.iter_batches(256, use_threads=False), len(data))


def arrow_table(data: bytes) -> Table:
    """Read an Arrow stream, as `save_to_disk` writes one."""
    with _reading("Arrow"):
        schema = pa.ipc.open_stream(data).schema
    return _table("Arrow", schema, lambda: pa.ipc.open_stream(data), len(data))


def class_names(info: Any) -> dict[str, list[str]]:
    """Find the names of each `ClassLabel` column, in the description of a data set."""
    features = (info.get("features") or {}).items()
    named = {name: kind.get("names") for name, kind in features if isinstance(kind, dict)}
    return {name: [*map(str, names)] for name, names in named.items() if isinstance(names, list)}


def _table(kind: str, schema: Any, batches: Callable[[], Iterable[Any]], packed: int) -> Table:
    """Go through a file a batch at a time, counting what it unpacks to."""

    def items() -> Iterator[tuple[int, object]]:
        count = size = 0
        with _reading(kind):
            for batch in batches():
                size += batch.nbytes
                limits.check_size(size, packed, limits.PAIR_BYTES)
                yield from enumerate(batch.to_pylist(), count + 1)
                count += len(batch)

    with _reading(kind):
        info = json.loads((schema.metadata or {}).get(b"huggingface", "{}")).get("info", {})
    return replace(nested_table(kind, items, "row"), class_names=class_names(info))


@contextmanager
def _reading(kind: str) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, ValueError, OSError) as error:
        raise InputError(f"It is a damaged {kind} file ({error}). Get it again.") from None
