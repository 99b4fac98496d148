"""A query with matches and nothing else, as in `anchor, positive`. It can be scored, not learnt."""

from dataclasses import replace

from lnrc.config.dataset import ReadOptions
from lnrc.reading.layouts import queries
from lnrc.reading.layouts.records import Cells, ExtractedPairs, NamedRecord, column_names, without
from lnrc.reading.names import label_columns, text_couples

NAME = "matches alone"


def fits(head: list[Cells], options: ReadOptions) -> bool:
    """Look for a column of matches, and one of texts beside it, with nothing that could label."""
    if options.text_columns or options.label_column:
        return False
    names = column_names(head)
    is_plain = any(usual for *_, usual in text_couples(names)) or any(label_columns(names))
    return bool(queries.with_role("match", head)) and not (is_plain or queries.is_labelled(head))


def extract_pairs(records: list[NamedRecord], options: ReadOptions) -> ExtractedPairs:
    """Pair the query with each match, and give no label."""
    pairs = queries.extract_pairs(records, options)
    unlabelled = [without(record, lambda name: name == pairs.label) for record in pairs.records]
    return replace(pairs, records=unlabelled, label=None)
