"""Carrying an input's other columns over to a table about its pairs."""

from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from lnrc.reading.formats.opening import Readable
from lnrc.reading.layouts.detection import PLAIN
from lnrc.reading.names import made_distinct
from lnrc.reading.text_pairs import TextPairs


def with_other_columns(table: pd.DataFrame, pairs: TextPairs, source: Readable) -> pd.DataFrame:
    """Append them to a table with a row for each pair. A DataFrame's columns keep their types."""
    added: dict[str, object] = {}
    for name, title in output_names(pairs, {"id", *table.columns}).items():
        own = None if isinstance(source, Path) else source.get(name)
        is_made = name == pairs.layout.columns.get("label") and pairs.layout.name != PLAIN
        if isinstance(own, pd.Series) and not is_made:
            added[title] = own.iloc[list(pairs.positions)].array
        else:
            added[title] = pairs.others[name]
    return pd.concat([table, pd.DataFrame(added, table.index)], axis=1)


def output_names(pairs: TextPairs, taken: Iterable[str]) -> dict[str, str]:
    """Name the other columns for an output. One whose name is taken gets `input_` before it."""
    return dict(zip(pairs.others, made_distinct(pairs.others, "input_", taken), strict=True))
