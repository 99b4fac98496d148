"""Parquet and Arrow files, with the class names that Hugging Face's `datasets` stores in them."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from lnrc.reading.formats import limits
from lnrc.reading.formats.nested import nested_table
from lnrc.reading.formats.table import Table
from lnrc.utils.errors import InputError


def arrow_table(data: bytes) -> Table:
    """Read Parquet, or an Arrow stream as `save_to_disk` writes one, a batch at a time."""
    kind = "Parquet" if data.startswith(b"PAR1") else "Arrow"
    with _reading(kind):
        if file := pq.ParquetFile(pa.BufferReader(data)) if kind == "Parquet" else None:
            groups = map(file.metadata.row_group, range(file.num_row_groups))
            limits.check_size(sum(g.total_byte_size for g in groups), len(data), limits.PAIR_BYTES)
        schema = file.schema_arrow if file else pa.ipc.open_stream(data).schema
        info = json.loads((schema.metadata or {}).get(b"huggingface", "{}")).get("info", {})

    def items() -> Iterator[tuple[int, object]]:
        count = size = 0
        with _reading(kind):
            batches = (
                file.iter_batches(256, use_threads=False) if file else pa.ipc.open_stream(data)
            )
            for batch in batches:
                size += batch.nbytes
                limits.check_size(size, len(data), limits.PAIR_BYTES)
                yield from enumerate(batch.to_pylist(), count + 1)
                count += len(batch)

    return replace(nested_table(kind, items, "row"), class_names=class_names(info))


def class_names(info: Any) -> dict[str, list[str]]:
    """Find the names of each `ClassLabel` column, in the description of a data set."""
    features = (info.get("features") or {}).items()
    named = {name: kind.get("names") for name, kind in features if isinstance(kind, dict)}
    return {name: [*map(str, names)] for name, names in named.items() if isinstance(names, list)}


@contextmanager
def _reading(kind: str) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, ValueError, OSError) as error:
        raise InputError(f"It is a damaged {kind} file ({error}). Get it again.") from None
